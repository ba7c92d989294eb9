package statefile

import (
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
)

func TestALargeStateIsSavedSeldomUnlessAVerdictChanges(t *testing.T) {
	began := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	after := func(d time.Duration, q monitor.Queue) *monitor.Snapshot {
		return &monitor.Snapshot{At: began.Add(d), Sources: []*monitor.Source{{Source: alerts.Source{Queues: []monitor.Queue{q}}, Interval: 10 * time.Second}}}
	}
	calm := monitor.Queue{Assessment: model.Assessment{State: model.KeepingUp}}
	behind := monitor.Queue{Assessment: model.Assessment{State: model.FallingBehind}}
	paging := monitor.Queue{Assessment: model.Assessment{State: model.FallingBehind, Paging: true}}
	warned := monitor.Queue{Assessment: calm.Assessment, Findings: []alerts.Finding{{Name: "messages_lost"}}}
	for name, c := range map[string]struct {
		encoding, later time.Duration
		saved, now      monitor.Queue
		due             bool
	}{
		"a small state":            {time.Millisecond, 30 * time.Second, calm, calm, true},
		"a large one":              {time.Second, 4 * time.Minute, calm, calm, false},
		"before five minutes pass": {time.Second, 4*time.Minute + 31*time.Second, calm, calm, true},
		"a page that stands":       {time.Second, 30 * time.Second, paging, paging, false},
		"a backlog begins":         {time.Second, 30 * time.Second, calm, behind, true},
		"a page begins":            {time.Second, 30 * time.Second, behind, paging, true},
		"a page ends":              {time.Second, 30 * time.Second, paging, calm, true},
		"a finding":                {time.Second, 30 * time.Second, calm, warned, true},
	} {
		var p pace
		if p.saved(after(0, c.saved), c.encoding); p.due(after(c.later, c.now)) != c.due {
			t.Errorf("%s: due should be %v", name, c.due)
		}
	}
}
