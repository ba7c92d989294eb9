package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// A daemon's heap is mostly history, which stays. So a large one needs far less room for garbage
// than Go gives it: roomBytes, within these shares of what is live.
const (
	roomBytes                 = 56 << 20
	leastPercent, mostPercent = 25, 150
	// firstPercent holds while the state is read and the first poll builds the heap.
	firstPercent = 50
	// Go's own limit is raised to twice a poll's garbage, up to pollPercent, since a collection during one frees little.
	pollPercent = 100
	// largePoll is the garbage from which it pays to give memory back, at a tenth more CPU.
	largePoll = 80 << 20
	// Go may begin a collection of its own once this share of the room is used.
	safeShare = 0.7
)

// Collector moves garbage collection to the time between polls. During a poll its reading and two
// snapshots are live, so a collection then costs more, frees less, and lets the heap grow further.
// It sets no memory limit, since a poll that did not fit under one would be spent collecting.
type Collector struct {
	mu sync.Mutex
	// polled and collected are the total of bytes allocated as of the last poll and the last collection.
	polled, collected uint64
	// before is the garbage of the poll before, and read that of its reading.
	room, before, read uint64
}

// NewCollector takes over the pacing of the process's garbage collector.
func NewCollector() *Collector {
	debug.SetGCPercent(firstPercent)
	return new(Collector)
}

// AfterReading gives back what a large reading has used, if that is clearly more than the one before did, as when a source has
// read its catalog too. The next snapshot would else come on top of it.
func (c *Collector) AfterReading() {
	c.mu.Lock()
	defer c.mu.Unlock()
	read := heapBytes("/gc/heap/allocs:bytes") - c.polled
	if c.before > largePoll && read > c.read+c.read/8 {
		debug.FreeOSMemory()
	}
	c.read = read
}

// AfterPoll collects now, if there is no room for another poll like the last.
func (c *Collector) AfterPoll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	allocated := heapBytes("/gc/heap/allocs:bytes")
	garbage, poll := allocated-c.collected, allocated-c.polled
	// A first poll, or one that met a save, says little of the next.
	usual := min(poll, c.before)
	if c.polled, c.before = allocated, poll; garbage+poll <= c.room {
		return
	}
	if usual > largePoll {
		// The next poll's large arrays may not fit where these were, and both places would be resident.
		debug.FreeOSMemory()
	} else {
		runtime.GC()
	}
	live := heapBytes("/gc/heap/live:bytes")
	percent := min(max(100*roomBytes/live, leastPercent), mostPercent)
	debug.SetGCPercent(int(max(percent, min(2*100*usual/live, pollPercent))))
	c.collected, c.room = allocated, uint64(safeShare*float64(live*percent/100))
}

// AfterSave gives back the memory that a large save has used. It lies in small pieces, where a poll's arrays do not fit.
func (c *Collector) AfterSave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if heapBytes("/gc/heap/live:bytes")*leastPercent/100 > roomBytes {
		debug.FreeOSMemory()
		c.polled = heapBytes("/gc/heap/allocs:bytes")
	}
}

func heapBytes(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
