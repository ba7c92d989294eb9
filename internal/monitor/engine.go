package monitor

import (
	"slices"
	"sync"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/collect"
	"capmon/internal/model"
	"capmon/internal/model/profile"
	"capmon/internal/monitor/incident"
)

// Spec is what the engine needs to know of a source.
type Spec struct {
	Name, System string
	// Fingerprint changes when the name comes to stand for another system, whose
	// history this is not. It is saved in the state file, so it holds no secret.
	Fingerprint string
	Interval    time.Duration
	// StaleAfter is how long a forecast is held without news, if that is at least three polls.
	StaleAfter time.Duration
	// Settings is asked once for each queue, and for the source as a whole with an
	// ID that has only Source and System. What it returns is never changed.
	Settings func(model.QueueID) *alerts.Settings
	// Filter is the source's. A queue that it has stopped wanting is dropped, and has not vanished.
	Filter collect.Filter
}

// Poll is the outcome of asking a source once.
type Poll struct {
	At      time.Time
	Took    time.Duration
	Reading model.Reading
	Err     error
	// Backfilled says that the source told this of its past, and was not asked at the time.
	Backfilled bool
	// Memory is what a collect.Rememberer wants kept.
	Memory any
}

// Options are for the log of incidents. The zero value has the defaults.
type Options struct {
	// PageFor is how long catch-up must stay over its target to count as a page.
	PageFor model.Maybe[time.Duration]
	// Log takes the incidents that are over, in place of a log of the source's own.
	// Sources that share one must not be polled at the same time.
	Log *incident.Log
}

// Engine keeps the history of every queue and turns polls into snapshots. It is
// safe for concurrent use, and a snapshot never waits for a poll to be worked in.
// The zero value has no sources.
type Engine struct {
	mu      sync.RWMutex
	sources []*SourceEngine
}

// Configure replaces the set of sources. One whose name and fingerprint are
// unchanged keeps its history, and takes its new settings at its next poll.
func (e *Engine) Configure(specs []Spec) {
	sources := make([]*SourceEngine, len(specs))
	for i, spec := range specs {
		if s := e.source(spec.Name); s != nil && s.fingerprint == spec.Fingerprint {
			s.Configure(spec)
			sources[i] = s
		} else {
			sources[i] = NewSourceEngine(spec, Options{})
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sources = sources
}

// Observe works in one poll of a source. It ignores a source that is not configured.
func (e *Engine) Observe(source string, poll Poll) {
	if s := e.source(source); s != nil {
		s.Observe(poll)
	}
}

// Snapshot returns what is known at the time now. It is cheap.
func (e *Engine) Snapshot(now time.Time) *Snapshot {
	sources := e.all()
	snapshot := &Snapshot{At: now, Sources: make([]*Source, len(sources))}
	for i, s := range sources {
		snapshot.Sources[i] = s.View(now)
	}
	return snapshot
}

// History returns a queue's past, oldest first: every poll of the last minutes,
// and ever fewer before that.
func (e *Engine) History(id model.QueueID) (points []model.Point) {
	e.withQueue(id, func(q *trackedQueue) { points = q.tracker.History() })
	return points
}

// Profile returns a copy of a queue's last four weeks, or nil if there is no such queue.
func (e *Engine) Profile(id model.QueueID) (copied *profile.Profile) {
	e.withQueue(id, func(q *trackedQueue) { copied = q.tracker.Profile() })
	return copied
}

func (e *Engine) withQueue(id model.QueueID, use func(*trackedQueue)) {
	if s := e.source(id.Source); s != nil {
		s.withQueue(id, use)
	}
}

// memory returns what a source last wanted kept.
func (e *Engine) memory(source string) any {
	s := e.source(source)
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.memory
}

func (e *Engine) all() []*SourceEngine {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.sources
}

func (e *Engine) source(name string) *SourceEngine {
	sources := e.all()
	if i := slices.IndexFunc(sources, func(s *SourceEngine) bool { return s.name == name }); i >= 0 {
		return sources[i]
	}
	return nil
}
