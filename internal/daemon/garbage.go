package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// A daemon's heap is mostly history, which stays. So it needs far less room for garbage than Go gives it:
// roomBytes, within these shares of what is live.
const (
	roomBytes                 = 56 << 20
	leastPercent, mostPercent = 25, 50
)

// Collector moves garbage collection to the time between polls. During a poll its reading and two
// snapshots are live, so a collection then costs more, frees less, and lets the heap grow further.
// It sets no memory limit, since a poll that did not fit under one would be spent collecting.
type Collector struct {
	mu sync.Mutex
	// polled and collected are the total of bytes allocated as of the last poll and the last collection.
	polled, collected uint64
	room              uint64
}

// NewCollector takes over the pacing of the process's garbage collector.
func NewCollector() *Collector {
	debug.SetGCPercent(mostPercent)
	return new(Collector)
}

// AfterPoll collects now, if there is no room for another poll like the last.
func (c *Collector) AfterPoll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	allocated := heapBytes("/gc/heap/allocs:bytes")
	garbage, poll := allocated-c.collected, allocated-c.polled
	if c.polled = allocated; garbage+poll <= c.room {
		return
	}
	if poll > roomBytes {
		// The next poll's large arrays may not fit where these were, and both places would be resident.
		debug.FreeOSMemory()
	} else {
		runtime.GC()
	}
	live := heapBytes("/gc/heap/live:bytes")
	percent := min(max(100*roomBytes/live, leastPercent), mostPercent)
	debug.SetGCPercent(int(percent))
	c.collected, c.room = allocated, live*percent/100
}

func heapBytes(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
