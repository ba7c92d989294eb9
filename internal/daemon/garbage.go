package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// A daemon's heap is mostly history, which stays. So it needs far less room for garbage than Go gives it:
// garbagePercent of what is live, and in a large heap only roomPercent and roomBytes, which hold about one poll.
const (
	garbagePercent = 50
	roomPercent    = 15
	roomBytes      = 56 << 20
)

// Collector moves garbage collection to the time between polls. During a poll its reading and two
// snapshots are live, so a collection then costs more, frees less, and lets the heap grow further.
type Collector struct {
	mu sync.Mutex
	// allocated is the total of bytes as of the last poll.
	allocated uint64
}

// NewCollector takes over the pacing of the process's garbage collector.
func NewCollector() *Collector {
	debug.SetGCPercent(garbagePercent)
	return new(Collector)
}

// AfterPoll collects now, if another poll like the last would otherwise set that off.
func (c *Collector) AfterPoll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	allocated := heapBytes("/gc/heap/allocs:bytes")
	if heapBytes("/memory/classes/heap/objects:bytes")+allocated-c.allocated > heapBytes("/gc/heap/goal:bytes") {
		runtime.GC()
		debug.SetMemoryLimit(int64(heapBytes("/gc/heap/live:bytes")*(100+roomPercent)/100 + roomBytes)) //nolint:gosec // no heap is that large
	}
	c.allocated = allocated
}

func heapBytes(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
