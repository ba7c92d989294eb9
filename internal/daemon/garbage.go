package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// A daemon's heap is mostly history, which stays. So it needs far less room for garbage than Go gives it:
// garbagePercent of what is live, and in a large heap only roomPercent and roomBytes.
const (
	garbagePercent = 50
	roomPercent    = 15
	roomBytes      = 56 << 20
)

// Collector moves garbage collection to the time between polls. During a poll its reading and two
// snapshots are live, so a collection then costs more, frees less, and lets the heap grow further.
type Collector struct {
	mu sync.Mutex
	// allocated is the total of bytes as of the last poll, and poll is what that added.
	allocated, poll uint64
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
	poll := allocated - c.allocated
	if heapBytes("/memory/classes/heap/objects:bytes")+poll > heapBytes("/gc/heap/goal:bytes") {
		runtime.GC()
		// One poll that makes more garbage, as when the state is saved, is no reason for more room.
		debug.SetMemoryLimit(int64(memoryLimit(heapBytes("/gc/heap/live:bytes"), min(poll, c.poll)))) //nolint:gosec // no heap is that large
	}
	c.allocated, c.poll = allocated, poll
}

// memoryLimit always has room for a usual poll. One that did not fit would be spent collecting.
func memoryLimit(live, poll uint64) uint64 {
	return live + max(live*roomPercent/100+roomBytes, poll+poll/4)
}

func heapBytes(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
