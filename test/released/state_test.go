// Package released_test holds capmon to the files that earlier releases wrote.
package released_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"capmon/internal/collect"
	"capmon/internal/config"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/test/testbed/story"
)

// said is what the release said of a queue as it saved its state.
type said struct {
	ID              model.QueueID
	State           string
	Backlog         float64
	Paging, PagesOn bool
	Capacity        float64
	CapacityFrom    string
	BehindSince     time.Time
	History         int
	HistoryFrom     time.Time
	HistoryPeak     float64
	Findings        []string
}

func file(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func restored(t *testing.T, state []byte, now time.Time) *monitor.Engine {
	t.Helper()
	c, err := config.Load("testdata/capmon.yml")
	if err != nil {
		t.Fatal(err)
	}
	var specs []monitor.Spec
	for _, job := range c.Jobs(collect.Shard{}) {
		specs = append(specs, job.Spec)
	}
	engine := &monitor.Engine{}
	engine.Configure(specs)
	if err := engine.Restore(bytes.NewReader(state), now); err != nil {
		t.Fatal(err)
	}
	return engine
}

func TestAStateFileOfFormat1OpensWhole(t *testing.T) {
	for name, sourceFindings := range map[string][]string{
		"state-minute-8":  {"abandoned", "disk_filling", "unroutable"},
		"state-minute-20": {"abandoned", "confirm_pressure", "disk_filling", "memory_alarm", "under_replicated"},
	} {
		queues, next := parse[[]said](t, file(t, name+".json")), story.Load(t, "testdata/"+name+"-next.rec")
		direct := restored(t, file(t, name), next.Start)
		var resaved bytes.Buffer
		if err := direct.Save(&resaved); err != nil {
			t.Fatal(err)
		}
		for way, engine := range map[string]*monitor.Engine{"as it is": direct, "saved again": restored(t, resaved.Bytes(), next.Start)} {
			t.Run(name+" "+way, func(t *testing.T) {
				snapshot := engine.Snapshot(next.Start)
				var found []string
				for _, source := range snapshot.Sources {
					for _, f := range source.Findings {
						found = append(found, f.Name)
					}
				}
				if slices.Sort(found); !slices.Equal(found, sourceFindings) {
					t.Errorf("the sources' findings are %v", found)
				}
				for _, want := range queues {
					checkRestored(t, &want, snapshot.Find(want.ID), engine.History(want.ID))
				}
				checkGoesOn(t, engine, next, queues)
			})
		}
	}
}

func checkRestored(t *testing.T, want *said, q *monitor.Queue, history []model.Point) {
	t.Helper()
	if q == nil {
		t.Fatalf("%s is missing", want.ID)
	}
	var findings []string
	for _, f := range q.Findings {
		findings = append(findings, fmt.Sprintf("%s %s since %s", f.Severity, f.Name, f.Since.UTC().Format(time.TimeOnly)))
	}
	if slices.Sort(findings); !slices.Equal(findings, want.Findings) {
		t.Errorf("%s has the findings %q, not %q", want.ID, findings, want.Findings)
	}
	if q.Paging != want.Paging {
		t.Errorf("%s: paging is %v; want %+v", want.ID, q.Paging, want)
	}
	if want.Paging && (q.State.String() != want.State || q.Sample.Backlog != want.Backlog || !q.BehindSince.Equal(want.BehindSince)) {
		t.Errorf("%s is %s with %v since %s; want %+v", want.ID, q.State, q.Sample.Backlog, q.BehindSince, want)
	}
	var peak float64
	for _, point := range history {
		peak = max(peak, point.Backlog)
	}
	if len(history) < want.History/2 || history[0].At.Sub(want.HistoryFrom).Abs() > time.Second || math.Abs(peak-want.HistoryPeak) > want.HistoryPeak/20 {
		t.Errorf("%s has %d points with a peak of %v; want %+v", want.ID, len(history), peak, want)
	}
}

func checkGoesOn(t *testing.T, engine *monitor.Engine, next *story.Story, queues []said) {
	t.Helper()
	for _, poll := range next.Polls {
		engine.Observe(poll.Source.Name, poll.Poll)
		for _, want := range queues {
			if want.ID.Source != poll.Source.Name {
				continue
			}
			q := engine.Snapshot(poll.At).Find(want.ID)
			if want.PagesOn && !q.Paging {
				t.Fatalf("the page of %s ended %s after the restart", want.ID, poll.At.Sub(next.Start))
			}
			if poll.At.Equal(next.Start) && want.CapacityFrom == model.Learned.String() && math.Abs(q.Capacity.Value-want.Capacity) > want.Capacity/100 {
				t.Errorf("%s has a capacity of %v, and had learned %v", want.ID, q.Capacity, want.Capacity)
			}
		}
	}
}
