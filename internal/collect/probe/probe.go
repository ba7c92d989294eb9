// Package probe keeps the latencies of a canary's probes.
package probe

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"capmon/internal/model"
)

// DefaultInterval is the time between two probes.
const DefaultInterval = 2 * time.Second

// window is how many of the latest probes the percentile is taken over.
const window = 30

var bounds = []float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60}

// Results are those of probes that are sent one at a time. They are safe for concurrent use.
type Results struct {
	interval time.Duration
	// settled is closed when the first probe has ended, well or not.
	settled chan struct{}
	settle  func()

	mu                 sync.Mutex
	failure            error     // stands until a probe gets through
	sentAt             time.Time // zero unless a probe waits for its confirm
	recent             []time.Duration
	confirm, roundTrip model.Histogram
}

// NewResults returns the results of no probes, which are to come at an interval.
func NewResults(interval time.Duration) *Results {
	settled := make(chan struct{})
	return &Results{
		interval: interval, settled: settled, settle: sync.OnceFunc(func() { close(settled) }),
		confirm: NewHistogram(), roundTrip: NewHistogram(),
	}
}

// Sending notes that a probe is on its way, and returns the time.
func (r *Results) Sending() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sentAt = time.Now()
	return r.sentAt
}

// Confirmed notes that the broker has taken the probe.
func (r *Results) Confirmed(took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sentAt, r.recent = time.Time{}, append(r.recent[max(0, len(r.recent)+1-window):], took)
	r.confirm.Observe(took.Seconds())
}

// Delivered notes that the probe has come back.
func (r *Results) Delivered(took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = nil
	r.roundTrip.Observe(took.Seconds())
	r.settle()
}

// Failed notes why probing has stopped.
func (r *Results) Failed(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure, r.sentAt, r.recent = err, time.Time{}, nil
	r.settle()
}

// Settled is closed when the first probe has ended, well or not.
func (r *Results) Settled() <-chan struct{} { return r.settled }

// Report returns what the probes have shown, or nil before any was sent or has failed.
func (r *Results) Report() *model.Canary {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &model.Canary{Confirm: r.confirm, RoundTrip: r.roundTrip}
	c.Confirm.Counts, c.RoundTrip.Counts = slices.Clone(r.confirm.Counts), slices.Clone(r.roundTrip.Counts)
	if len(r.recent) > 0 {
		rank := int(math.Ceil(0.95 * float64(len(r.recent))))
		c.ConfirmP95 = model.Some(slices.Sorted(slices.Values(r.recent))[rank-1])
	}
	if r.failure != nil {
		c.Failure = r.failure.Error()
	}
	switch {
	case !r.sentAt.IsZero():
		// A probe that is held up stands for all that could not be sent behind it.
		if c.Pending = time.Since(r.sentAt); c.Pending > r.interval {
			c.ConfirmP95 = model.Some(max(c.ConfirmP95.Value, c.Pending))
		}
	case r.confirm.Count == 0 && r.failure == nil:
		return nil
	}
	return c
}

// Pause waits for a time, or until the context ends.
func Pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// NewHistogram returns one that has counted nothing.
func NewHistogram() model.Histogram { return model.NewHistogram(bounds) }

// Merge adds one histogram of this package to another.
func Merge(into *model.Histogram, from model.Histogram) {
	into.Count, into.Sum = into.Count+from.Count, into.Sum+from.Sum
	for i, count := range from.Counts {
		into.Counts[i] += count
	}
}
