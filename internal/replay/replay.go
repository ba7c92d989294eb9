// Package replay gives the past to the daemon's engine, and tells what capmon would have said.
package replay

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/monitor/incident"
	"capmon/internal/recording"
	"capmon/internal/view/api"
	"capmon/internal/view/queuecsv"
	"capmon/internal/view/report"
)

// Limits that keep a replay's memory bounded. A recording's queues were bounded as it was made.
const (
	MaxQueues    = 100_000
	MaxIncidents = 100_000
	MaxSources   = 10_000
)

// Replay takes either whole polls or the rows of a trace.
type Replay struct {
	// Spec gives a source its settings. It is asked once for each.
	Spec func(recording.Source) monitor.Spec
	// PageFor is how long catch-up must stay over its target to page, as the rule's `for`.
	PageFor time.Duration
	// Rows, if set, is given each queue after each of its polls.
	Rows *queuecsv.Writer

	specs   map[recording.Source]monitor.Spec
	sources map[string]*polledSource
	traced  map[model.QueueID]*tracedQueue
	// seen has a hash for each queue that a poll listed.
	seen   map[uint64]struct{}
	log    incident.Log
	report Report

	// sample and row are used again for each row, of which there may be millions.
	sample [1]model.Sample
	row    api.Queue
}

// Report is what a replay found.
type Report struct {
	Rows, Queues int
	From, To     time.Time
	// Incidents are those that would have paged, in the order in which they began.
	Incidents []*incident.Incident
	Tally     incident.Tally
}

type polledSource struct {
	recording.Source
	engine *monitor.SourceEngine
}

var queueSeed = maphash.MakeSeed()

// Poll takes a source's next poll.
func (r *Replay) Poll(source recording.Source, poll *monitor.Poll) error {
	r.start()
	s := r.sources[source.Name]
	switch {
	case s != nil && s.Source == source:
	case len(r.specs) >= MaxSources:
		return fmt.Errorf("more than %d sources: replay a shorter time", MaxSources)
	case s != nil && s.Fingerprint == source.Fingerprint:
		s.Source = source
		s.engine.Configure(r.spec(source))
	default:
		if s != nil {
			r.fileUnderWay(s.engine)
		}
		s = &polledSource{source, r.newEngine(source)}
		r.sources[source.Name] = s
	}
	if filter := r.spec(source).Filter; len(filter.Rules) > 0 {
		poll.Reading.Queues = slices.DeleteFunc(slices.Clone(poll.Reading.Queues), func(s model.Sample) bool { return !filter.Wants(s.ID) })
	}
	for i := range poll.Reading.Queues {
		r.seen[maphash.Comparable(queueSeed, poll.Reading.Queues[i].ID)] = struct{}{}
	}
	s.engine.Observe(*poll)
	return r.tell(poll.At, s.engine)
}

func (r *Replay) start() {
	if r.specs == nil {
		r.specs, r.sources = map[recording.Source]monitor.Spec{}, map[string]*polledSource{}
		r.traced, r.seen, r.log.Keep = map[model.QueueID]*tracedQueue{}, map[uint64]struct{}{}, MaxIncidents+MaxQueues
	}
}

func (r *Replay) spec(source recording.Source) monitor.Spec {
	spec, ok := r.specs[source]
	if !ok {
		spec = r.Spec(source)
		r.specs[source] = spec
	}
	return spec
}

func (r *Replay) newEngine(source recording.Source) *monitor.SourceEngine {
	return monitor.NewSourceEngine(r.spec(source), monitor.Options{PageFor: model.Some(r.PageFor), Log: &r.log})
}

// tell counts and writes a row for each queue that an engine shows.
func (r *Replay) tell(at time.Time, engine *monitor.SourceEngine) error {
	if r.log.Tally.Paged > MaxIncidents {
		return fmt.Errorf("more than %d incidents: replay a shorter time or fewer queues", MaxIncidents)
	}
	if r.report.From.IsZero() || at.Before(r.report.From) {
		r.report.From = at
	}
	if at.After(r.report.To) {
		r.report.To = at
	}
	source := engine.View(at)
	r.report.Rows += len(source.Queues)
	if r.Rows == nil {
		return nil
	}
	for i := range source.Queues {
		r.row = report.Queue(source, &source.Queues[i])
		if err := r.Rows.Write(at, &r.row); err != nil {
			return err
		}
	}
	return nil
}

func (r *Replay) fileUnderWay(engine *monitor.SourceEngine) {
	for _, i := range engine.UnderWay() {
		r.log.Add(i)
	}
}

// Finish ends the replay. Incidents that are not over are reported as they stand.
func (r *Replay) Finish() *Report {
	for _, s := range r.sources {
		r.fileUnderWay(s.engine)
	}
	for _, q := range r.traced {
		r.fileUnderWay(q.engine)
	}
	r.report.Queues, r.report.Incidents, r.report.Tally = len(r.seen)+len(r.traced), r.log.Paged, r.log.Tally
	slices.SortStableFunc(r.report.Incidents, func(a, b *incident.Incident) int {
		return cmp.Or(a.Began.Compare(b.Began), a.About.Compare(b.About))
	})
	return &r.report
}
