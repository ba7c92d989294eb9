package monitor

import (
	"maps"
	"slices"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/model/track"
	"capmon/internal/monitor/incident"
)

// forgetAfter bounds how long incomplete readings keep a queue that they never list.
const forgetAfter = time.Hour

const deleted = "it has been deleted"

// queueSet is the queues of one source.
type queueSet struct {
	queues map[model.QueueID]*trackedQueue
	// order has them by ID, as they are published.
	order []*trackedQueue
	// missing are queues that went missing while behind. One that is soon back is the same incident.
	missing map[model.QueueID]*trackedQueue
	// completeAt is when a reading last listed all queues under the present settings.
	completeAt time.Time
}

// trackedQueue is the engine's memory of one queue.
type trackedQueue struct {
	id       model.QueueID
	tracker  track.Tracker
	settings *alerts.Settings
	incident *incident.Open
	// sample is the queue's place in the poll being worked in, if that lists it.
	sample *model.Sample
	// listedAt is when a poll last listed it, and readAt when one last had its figures.
	listedAt, readAt time.Time
	// withheld is the assessment from before a restart, while that is not served.
	withheld *model.Assessment
	// deleted says that it has gone, and is shown only so that its page stands.
	deleted bool
	private bool
}

// assessQueues returns the queues that exist after a reading, and those that it shows to be gone.
func (s *SourceEngine) assessQueues(at time.Time, reading *model.Reading, before []Queue) (queues, gone []Queue) {
	s.list(at, reading.Queues)
	if !reading.Partial() {
		s.completeAt = at
	}
	defer s.tidy()
	queues = make([]Queue, 0, len(s.order))
	for _, q := range s.order {
		var a model.Assessment
		switch {
		case q.sample != nil && q.sample.Unread == "":
			a = q.assess(at)
		case q.sample != nil:
			a = s.hold(at, q, q.sample, before)
		case s.pageOutlivesQueue(at, q, reading) && alerts.Find(before, q.id) != nil:
			last := *alerts.Find(before, q.id)
			if q.withheld != nil {
				last.Assessment, q.withheld = *q.withheld, nil
			}
			if !q.deleted {
				gone, q.deleted = append(gone, last), true
			}
			a = last.Assessment
			a.Reasons.Held = deleted
		case reading.Incomplete != "" && !q.deleted && at.Sub(q.listedAt) <= forgetAfter:
			a = s.hold(at, q, &model.Sample{ID: q.id, Unread: reading.Incomplete}, before)
		default:
			if last := s.drop(q, before); last != nil && reading.Truncated == 0 && !q.deleted {
				gone = append(gone, *last)
			}
			continue
		}
		queues = append(queues, Queue{Assessment: a, Settings: q.settings})
	}
	return queues, gone
}

// pageOutlivesQueue reports whether a queue that a reading lacks is still to be shown.
// Its work was not done, so its going is no recovery.
func (s *SourceEngine) pageOutlivesQueue(at time.Time, q *trackedQueue, reading *model.Reading) bool {
	gone := q.deleted || !reading.Partial()
	return gone && q.incident != nil && (len(q.incident.Pages) > 0 || q.incident.CatchUpFires()) && !q.private &&
		at.Sub(q.listedAt) < q.settings.VanishedHold && !slices.Contains(q.settings.IgnoreFindings, "queue_vanished") && s.spec.Filter.Wants(q.id)
}

// assess forgets a history that makes the model panic, so that it spoils one poll and not all.
func (q *trackedQueue) assess(at time.Time) model.Assessment {
	assessed := false
	defer func() {
		if !assessed {
			q.tracker = track.Tracker{}
		}
	}()
	a := q.tracker.Observe(at, q.sample, &q.settings.Settings)
	assessed, q.readAt, q.withheld, q.private = true, at, nil, q.sample.Private
	return a
}

// tidy lets go of the reading, and of the queues that were dropped.
func (s *queueSet) tidy() {
	for _, q := range s.order {
		q.sample = nil
	}
	if len(s.order) != len(s.queues) {
		s.order = slices.DeleteFunc(s.order, func(q *trackedQueue) bool { return s.queues[q.id] == nil })
	}
}

// list gives each queue its sample, and begins to track those that are new.
func (s *SourceEngine) list(at time.Time, samples []model.Sample) {
	maps.DeleteFunc(s.missing, func(_ model.QueueID, q *trackedQueue) bool {
		expired := at.Sub(q.listedAt) > s.staleAfter()
		if expired {
			s.endIncident(q, q.listedAt, incident.Gone)
		}
		return expired
	})
	known := len(s.order)
	for i := range samples {
		sample := &samples[i]
		q := s.queues[sample.ID]
		if q == nil {
			if q = s.missing[sample.ID]; q == nil {
				q = &trackedQueue{id: sample.ID}
				if at.Sub(s.completeAt) <= s.staleAfter() {
					q.tracker.Appeared()
				}
			}
			delete(s.missing, q.id)
			s.add(q)
		}
		q.sample, q.listedAt, q.deleted = sample, at, false
	}
	if len(s.order) > known {
		s.sort()
	}
}

func (s *SourceEngine) add(q *trackedQueue) {
	q.settings = s.spec.Settings(q.id)
	put(&s.queues, q.id, q)
	s.order = append(s.order, q)
}

func (s *queueSet) sort() {
	slices.SortFunc(s.order, func(a, b *trackedQueue) int { return a.id.Compare(b.id) })
}

// put makes a map only when it is needed, since a replay has a source for each queue of a trace.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// drop ceases to track a queue, and returns it as it was last seen if it is still wanted.
func (s *SourceEngine) drop(q *trackedQueue, before []Queue) *Queue {
	delete(s.queues, q.id)
	last := alerts.Find(before, q.id)
	if last != nil && q.withheld != nil {
		last = &Queue{Assessment: *q.withheld, Settings: last.Settings, Findings: last.Findings}
	}
	if !s.spec.Filter.Wants(q.id) {
		last = nil
	}
	if last != nil && last.State.Behind() && !q.deleted {
		put(&s.missing, q.id, q)
	} else {
		s.endIncident(q, q.listedAt, incident.Gone)
	}
	return last
}

// hold stands in for a queue that could not be read: with its last assessment
// until that is stale, and after that with no figures.
func (s *SourceEngine) hold(at time.Time, q *trackedQueue, unread *model.Sample, before []Queue) model.Assessment {
	held := model.Assessment{Sample: model.Sample{ID: q.id, Unread: unread.Unread}}
	switch last := alerts.Find(before, q.id); {
	case at.Sub(q.readAt) > s.staleAfter():
		q.withheld = nil
	case last != nil && last.Sample.Unread == "":
		held = last.Assessment
	}
	held.Sample.Unavailable, held.Reasons.Held, held.Reasons.Withheld = unread.Unavailable, unread.Unread, q.withheld != nil
	return held
}
