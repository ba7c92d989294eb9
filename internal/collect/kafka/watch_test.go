package kafka_test

import (
	"context"
	"regexp"
	"slices"
	"testing"
	"time"

	"go.uber.org/zap"

	"capmon/internal/collect"
	"capmon/internal/collect/kafka"
	"capmon/internal/model"
	"capmon/internal/monitor/state"
	"capmon/test/testbed"
)

// watcher polls a source by hand.
type watcher struct {
	t *testing.T
	collect.Source
	// ahead is added to the time of each poll.
	ahead time.Duration
	now   func() time.Time
	// reopen returns another watcher with the same config.
	reopen func() *watcher
}

const interval = 10 * time.Second

func watch(t *testing.T, config kafka.Config, filter collect.Filter) *watcher {
	t.Helper()
	if config.BrokerTimeout == 0 {
		config.BrokerTimeout = time.Minute // the machine may be busy
	}
	if err := config.Validate(); err != nil {
		t.Fatal(err)
	}
	source, err := config.Open(collect.Env{Name: "events", System: "kafka", Interval: interval, Filter: filter, Log: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Close() })
	return &watcher{t: t, Source: source, now: time.Now, reopen: func() *watcher { return watch(t, config, filter) }}
}

// restart returns a watcher that knows what this one would leave in the state file.
func (w *watcher) restart() *watcher {
	w.t.Helper()
	saved, err := state.Marshal(w.Source.(collect.Rememberer).Remember())
	must(w.t, err)
	next := w.reopen()
	next.ahead = w.ahead
	next.Source.(collect.Rememberer).Recall(func(into any) error {
		must(w.t, state.Unmarshal(saved, into))
		return nil
	})
	return next
}

// next is read, one interval later.
func (w *watcher) next() model.Sample {
	w.t.Helper()
	w.ahead += interval
	return w.read()
}

// groups is a filter that wants only the groups that match.
func groups(pattern string) collect.Filter {
	return collect.Filter{Rules: []collect.Rule{
		{Match: collect.Matcher{Group: regexp.MustCompile("^(" + pattern + ")$")}},
		{Ignore: true},
	}}
}

func (w *watcher) try() (model.Reading, error) {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	defer cancel()
	reading, err := w.Poll(ctx, w.now().Add(w.ahead))
	for i := range reading.Queues {
		reading.Queues[i] = reading.Queues[i].Listed(nil)
	}
	return reading, err
}

func (w *watcher) poll() model.Reading {
	w.t.Helper()
	reading, err := w.try()
	if err != nil {
		w.t.Fatal(err)
	}
	return reading
}

// only polls a source that must have exactly one queue.
func (w *watcher) only() model.Sample {
	w.t.Helper()
	reading := w.poll()
	if len(reading.Queues) != 1 {
		w.t.Fatalf("want one queue, got %+v", reading)
	}
	return reading.Queues[0]
}

// read is only, for a queue that must have been read.
func (w *watcher) read() model.Sample {
	w.t.Helper()
	sample := w.only()
	if sample.Unread != "" {
		w.t.Fatalf("%v was not read: %s", sample.ID, sample.Unread)
	}
	return sample
}

// await polls until the source's one queue meets a condition.
func (w *watcher) await(what string, holds func(model.Sample) bool) (sample model.Sample) {
	w.t.Helper()
	defer func() {
		if w.t.Failed() {
			w.t.Logf("the last sample: %+v", sample)
		}
	}()
	testbed.Eventually(w.t, 2*time.Minute, what, func() bool {
		queues := w.poll().Queues
		if len(queues) != 1 {
			return false
		}
		sample = queues[0]
		return sample.Unread == "" && holds(sample)
	})
	return sample
}

func ofGroup(t *testing.T, reading model.Reading, group string) model.Sample {
	t.Helper()
	i := slices.IndexFunc(reading.Queues, func(s model.Sample) bool { return s.ID.Group == group })
	if i < 0 {
		t.Fatalf("no queue of %s in %+v", group, reading)
	}
	return reading.Queues[i]
}

// totals are the figures of a sample that must add up.
type totals struct{ backlog, arrived, completed, lost float64 }

func totalsOf(s model.Sample) totals {
	return totals{s.Backlog, s.Arrived.Value, s.Completed.Value, s.Lost.Value}
}

func limitOf(s model.Sample, kind model.LimitKind) (model.Limit, bool) {
	for _, limit := range s.Limits {
		if limit.Kind == kind {
			return limit, true
		}
	}
	return model.Limit{}, false
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func near[T time.Duration | float64](t *testing.T, what string, got, want, within T) {
	t.Helper()
	if got < want-within || got > want+within {
		t.Errorf("%s: got %v, want %v ± %v", what, got, want, within)
	}
}
