// Package monitor turns polls into a Snapshot. Its Engine reads no clock and does
// no I/O; the poll schedule and the state file stand apart from it.
package monitor

import (
	"iter"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
)

// Snapshot is all that capmon knows at one time. Nothing in it changes, so any
// number of views may read it at once.
type Snapshot struct {
	At time.Time
	// Sources are in the order of the config.
	Sources []*Source
}

// Queue is a queue's assessment, settings and findings.
type Queue = alerts.Queue

// Source is one source's health and what was last learned from it. Once that is
// stale, it has no queues, resources or findings.
type Source struct {
	alerts.Source

	// Up is unknown until the first poll has ended.
	Up model.Maybe[bool]
	// Failure says why the source is down.
	Failure string
	// Incomplete and Truncated are those of the last reading.
	Incomplete string
	Truncated  int

	Interval     time.Duration
	PollDuration time.Duration
	// LastSuccess is zero until a poll has succeeded.
	LastSuccess time.Time
}

// Queues yields every queue of every source.
func (s *Snapshot) Queues() iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) {
		for _, source := range s.Sources {
			for i := range source.Queues {
				if !yield(&source.Queues[i]) {
					return
				}
			}
		}
	}
}

// Find returns a queue, or nil. The ID need not have its System.
func (s *Snapshot) Find(id model.QueueID) *Queue {
	for _, source := range s.Sources {
		if source.Name == id.Source {
			return alerts.Find(source.Queues, id)
		}
	}
	return nil
}
