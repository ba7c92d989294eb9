package series

import (
	"math"
	"testing"
)

// An hour without consumers and an hour's catching up, at 10 messages a second, between calm days.
func TestAHistoryIsDetailedOnlyWhileItShowsABacklog(t *testing.T) {
	const hour, outage = 3600.0, 24 * 3600.0
	var h History
	var now float64
	runUntil := func(end float64) {
		for ; now <= end; now += 15 {
			backlog := 10 * max(0, hour-math.Abs(now-outage-hour))
			h.Add(Point{At: now, Backlog: backlog, Arrived: 10 * now, Served: 10*now - backlog})
		}
	}
	for _, step := range []struct {
		when   string
		at     float64
		points int
	}{
		{"before the outage", outage, calmPoints},
		{"at its end", outage + hour, mostPoints},
		{"an hour after the queue has caught up", outage + 3*hour, mostPoints},
		{"three days later", outage + 72*hour, calmPoints},
	} {
		if runUntil(step.at); len(h.Points) != step.points || cap(h.Points) != step.points {
			t.Errorf("%s there are %d points in room for %d, want %d", step.when, len(h.Points), cap(h.Points), step.points)
		}
	}
}
