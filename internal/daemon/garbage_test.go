package daemon

import (
	"runtime"
	"runtime/debug"
	"testing"
)

var garbage []byte

func TestCollectionsFallBetweenPolls(t *testing.T) {
	const live, polls = 100 << 20, 12
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	history := make([]byte, live)
	for _, c := range []struct {
		name                    string
		pollBytes, fewest, most int
	}{
		// There is room for 0.7 of 56 MB, so these are collected after every fourth.
		{"small polls", 8 << 20, polls / 5, polls / 3},
		{"large polls", 30 << 20, polls, polls},
	} {
		runtime.GC()
		collector := NewCollector()
		collector.AfterPoll()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range polls {
			for range c.pollBytes >> 20 {
				garbage = make([]byte, 1<<20)
			}
			collector.AfterPoll()
		}
		runtime.ReadMemStats(&after)
		between := int(after.NumForcedGC - before.NumForcedGC)
		if during := int(after.NumGC-before.NumGC) - between; during > 0 || between < c.fewest || between > c.most {
			t.Errorf("%s: %d collections during them and %d between, want none and %d to %d", c.name, during, between, c.fewest, c.most)
		}
	}
	runtime.KeepAlive(history)
}
