package alerts

import (
	"cmp"
	"sort"
	"time"

	"capmon/internal/model"
)

// Queue is a queue as the invariants see it.
type Queue struct {
	model.Assessment
	Settings *Settings
	// Findings are in the order in which one should act on them.
	Findings []Finding
}

// Source is a source as the invariants see it, after one poll.
type Source struct {
	Name, System string
	// Settings are those that match the source whatever the queue.
	Settings *Settings
	// Queues are in the order of their IDs.
	Queues []Queue
	// Partial says that the source may have queues that this poll did not list.
	Partial bool
	// Gone are the queues that this poll showed to be gone, as they were last seen.
	Gone      []Queue
	Resources []model.ResourceAssessment
	Cluster   model.Cluster
	Broker    *model.Broker
	// Findings are those that are about none of Queues.
	Findings []Finding
}

// Find returns one of some queues that are in order, or nil.
func Find(queues []Queue, id model.QueueID) *Queue {
	// By index, as a Queue is too large to be handed around by value.
	if i, found := sort.Find(len(queues), func(i int) int { return id.Compare(queues[i].Sample.ID) }); found {
		return &queues[i]
	}
	return nil
}

// Watcher checks the invariants of one source, and keeps what they must remember.
// The zero value is ready to use. Its JSON is saved as a cache: see Stored.
type Watcher struct {
	// At is the time of the last review, and Gap how long after the one before it came.
	At  time.Time     `json:"at,omitzero"`
	Gap time.Duration `json:"gap_ns,omitzero"`

	// Queues are in the order of their IDs.
	Queues   []*queueMemory `json:"queues,omitempty"`
	Broker   brokerMemory   `json:"broker,omitzero"`
	Episodes []*episode     `json:"episodes,omitempty"`

	// spare is the storage of the list of queues before this one, kept for the next.
	spare []*queueMemory
}

// Review sets the findings of the source and of its queues, after a poll. Given
// the time of the last review again, as after a restart, it only lists them.
func (w *Watcher) Review(at time.Time, s *Source) {
	again := at.Equal(w.At)
	step := w.advance(at)
	w.recall(s.Queues)

	q := &queueCase{source: s}
	for i, memory := range w.Queues {
		q.Queue, q.memory = &s.Queues[i], memory
		q.findingCheck = findingCheck{at: at, step: step, settings: q.Settings, episodes: &memory.Episodes}
		if again {
			q.unsureOfAll()
		} else {
			q.check()
		}
		q.Findings = q.close(&q.Sample.ID)
	}

	whole := &sourceCase{Source: s, memory: &w.Broker}
	whole.findingCheck = findingCheck{at: at, step: step, settings: s.Settings, episodes: &w.Episodes}
	if again {
		whole.unsureOfAll()
	} else {
		whole.check()
	}
	s.Findings = whole.close(&model.QueueID{Source: s.Name, System: s.System})
}

// advance returns the time that this poll vouches for: that since the last one,
// unless there is a hole between them, in which anything may have happened.
func (w *Watcher) advance(at time.Time) (step time.Duration) {
	if gap := at.Sub(w.At); gap > 0 && !w.At.IsZero() {
		step, w.Gap = min(gap, 2*cmp.Or(w.Gap, gap)), gap
	}
	w.At = at
	return step
}

// recall lines the memories up with the queues, and forgets those of the rest.
func (w *Watcher) recall(queues []Queue) {
	before, now := w.Queues, w.spare[:0]
	for i := range queues {
		id := queues[i].Sample.ID
		name := queueName{id.VHost, id.Group, id.Queue}
		for len(before) > 0 && (before[0] == nil || before[0].compare(name) < 0) {
			before = before[1:]
		}
		if len(before) > 0 && before[0].queueName == name {
			now, before = append(now, before[0]), before[1:]
		} else {
			now = append(now, &queueMemory{queueName: name})
		}
	}
	clear(w.Queues)
	w.Queues, w.spare = now, w.Queues
}

// queueCase is what a check of one queue has before it.
type queueCase struct {
	*Queue
	findingCheck
	memory *queueMemory
	source *Source
	// elapsed is the time since the queue was last read, and arrived what came in since.
	elapsed time.Duration
	arrived float64
}

func (q *queueCase) check() {
	stale, held := q.Sample.Unread != "" && !q.Reasons.Withheld, q.Reasons.Held != ""
	if !stale && (held || q.State == model.Unknown) {
		q.unsureOfAll()
	}
	if stale || held {
		q.invariant = unavailable
		checkQueueAvailable(q)
		return
	}
	q.elapsed, q.arrived = q.memory.advance(&q.Assessment)
	for _, q.invariant = range queueInvariants {
		q.invariant.ofQueue(q)
	}
}

// sourceCase is what a check of a whole source has before it.
type sourceCase struct {
	*Source
	findingCheck
	memory *brokerMemory
}

func (s *sourceCase) check() {
	for _, s.invariant = range Invariants {
		if s.invariant.ofSource != nil {
			s.invariant.ofSource(s)
		}
	}
}
