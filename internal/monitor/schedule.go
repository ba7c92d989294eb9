package monitor

import (
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"capmon/internal/collect"
)

// Job is a source to poll.
type Job struct {
	Spec
	Open func(*zap.Logger) (collect.Source, error)
	// Revision changes whenever Open would give another source. While it does not,
	// a reload keeps the open one, with its connections and its place in a log.
	Revision string
	// Timeout is the deadline of each poll.
	Timeout time.Duration
	// MaxQueues is the most queues that are watched, or 0 for any number.
	MaxQueues int
	// Archives are asked for the queues' past weeks, in the background.
	Archives []collect.Archive
}

// Schedule polls sources in the background, each by itself, and gives the
// outcomes to an engine. Its methods are called from one goroutine at a time.
type Schedule struct {
	Engine *Engine
	Log    *zap.Logger
	// Record, if set, is given each poll that the engine is, from that source's goroutine.
	Record func(*Spec, Poll)
	// These, if set, are called from there before the poll is worked in, and when it has been and is let go of.
	AfterReading, AfterPoll func()

	pollers map[string]*poller
}

// Apply replaces the set of jobs. If a source cannot be opened, it changes nothing.
// Once the engine knows the new sources, and before any is polled, it calls prepare.
func (s *Schedule) Apply(jobs []Job, prepare func()) error {
	next, err := s.open(jobs)
	if err != nil {
		return err
	}
	s.retire(next)
	specs := make([]Spec, len(jobs))
	for i, job := range jobs {
		specs[i] = job.Spec
	}
	s.Engine.Configure(specs)
	if prepare != nil {
		prepare()
	}
	for _, job := range jobs {
		next[job.Name].assign(job)
	}
	s.pollers = next
	return nil
}

// Stop ends all polls and closes the sources. It does not wait long for one that hangs.
func (s *Schedule) Stop() {
	s.retire(nil)
	s.pollers = nil
}

// open returns a poller for each job: the running one, if its source is unchanged.
func (s *Schedule) open(jobs []Job) (map[string]*poller, error) {
	next := make(map[string]*poller, len(jobs))
	for _, job := range jobs {
		if p := s.pollers[job.Name]; p != nil && p.serves(job) {
			next[job.Name] = p
			continue
		}
		p, err := newPoller(s, job)
		if err != nil {
			stopAllBut(next, s.pollers)
			return nil, fmt.Errorf("%s: %w", job.Name, err)
		}
		next[job.Name] = p
	}
	return next, nil
}

func (s *Schedule) retire(kept map[string]*poller) { stopAllBut(s.pollers, kept) }

func stopAllBut(pollers, kept map[string]*poller) {
	var stopping sync.WaitGroup
	for name, p := range pollers {
		if kept[name] != p {
			stopping.Go(p.stop)
		}
	}
	stopping.Wait()
}
