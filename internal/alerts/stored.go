package alerts

import (
	"encoding/json"
	"slices"
	"sort"
	"time"

	"capmon/internal/model"
)

// Stored is what the state file keeps for the invariants of one queue, or of one source as a whole.
type Stored struct {
	// Findings are those that are raised. They outlive any change to the checks.
	Findings []StoredFinding `cbor:"1,keyasint,omitempty"`
	// Cache is the checks' memory as JSON, with baselines and evidence that has yet to last.
	// A release takes from it the fields that it knows.
	Cache []byte `cbor:"2,keyasint,omitempty"`
}

// StoredFinding is a raised finding. Its keys are a released format.
type StoredFinding struct {
	Name     string   `cbor:"1,keyasint"`
	Severity Severity `cbor:"2,keyasint"`
	// VHost, Group and Queue are given where it is not about its owner.
	VHost   string    `cbor:"3,keyasint,omitempty"`
	Group   string    `cbor:"4,keyasint,omitempty"`
	Queue   string    `cbor:"5,keyasint,omitempty"`
	Subject string    `cbor:"6,keyasint,omitempty"`
	Since   time.Time `cbor:"7,keyasint"`
	// Absent is how long its evidence has been gone.
	Absent    time.Duration `cbor:"8,keyasint,omitempty"`
	Messages  float64       `cbor:"9,keyasint,omitempty"`
	Suspected bool          `cbor:"10,keyasint,omitempty"`
	Evidence  string        `cbor:"11,keyasint,omitempty"`
	Cause     string        `cbor:"12,keyasint,omitempty"`
	Advice    string        `cbor:"13,keyasint,omitempty"`
}

// SaveSource returns what is kept of the source, apart from its queues.
func (w *Watcher) SaveSource() Stored {
	whole := *w
	whole.Queues = nil
	return store(&whole, w.Episodes)
}

// SaveQueue returns what is kept of a queue.
func (w *Watcher) SaveQueue(id model.QueueID) Stored {
	i, found := w.place(id)
	if !found {
		return Stored{}
	}
	return store(w.Queues[i], w.Queues[i].Episodes)
}

// RestoreSource takes up what SaveSource returned, as of the time of the last review. It is called first.
func (w *Watcher) RestoreSource(at time.Time, stored Stored) {
	_ = json.Unmarshal(stored.Cache, w) // what does not fit is learned again
	w.At, w.Queues, w.Episodes = at, nil, stored.raise(w.Episodes)
}

// RestoreQueue takes up what SaveQueue returned.
func (w *Watcher) RestoreQueue(id model.QueueID, stored Stored) {
	memory := &queueMemory{}
	_ = json.Unmarshal(stored.Cache, memory) // what does not fit is learned again
	memory.queueName, memory.Episodes = queueName{id.VHost, id.Group, id.Queue}, stored.raise(memory.Episodes)
	if i, found := w.place(id); !found {
		w.Queues = slices.Insert(w.Queues, i, memory)
	}
}

func (w *Watcher) place(id model.QueueID) (index int, found bool) {
	name := queueName{id.VHost, id.Group, id.Queue}
	return sort.Find(len(w.Queues), func(i int) int { return name.compare(w.Queues[i].queueName) })
}

func store(memory any, episodes []*episode) (stored Stored) {
	stored.Cache, _ = json.Marshal(memory) // without it, only baselines are lost
	for _, e := range episodes {
		if e.raised() {
			stored.Findings = append(stored.Findings, StoredFinding{
				Name: e.Name, Severity: e.Severity, VHost: e.VHost, Group: e.Group, Queue: e.Queue, Subject: e.Subject, Since: e.Since,
				Absent: e.Absent, Messages: e.Messages, Suspected: e.Suspected, Evidence: e.Evidence, Cause: e.Cause, Advice: e.Advice,
			})
		}
	}
	return stored
}

// raise returns the episodes of the stored findings, and those from the cache that are not raised yet.
func (s *Stored) raise(cached []*episode) (episodes []*episode) {
	cached = slices.DeleteFunc(cached, func(e *episode) bool { return e == nil })
	for _, f := range s.Findings {
		about := concern{queueName: queueName{f.VHost, f.Group, f.Queue}, Subject: f.Subject}
		e := &episode{Name: f.Name, concern: about}
		if i := slices.IndexFunc(cached, func(c *episode) bool { return c.raised() && c.Name == f.Name && c.concern == about }); i >= 0 {
			e = cached[i]
		}
		e.Severity, e.Since, e.Absent, e.Messages = f.Severity, f.Since, f.Absent, f.Messages
		e.Suspected, e.Evidence, e.Cause, e.Advice = f.Suspected, f.Evidence, f.Cause, f.Advice
		episodes = append(episodes, e)
	}
	return append(episodes, slices.DeleteFunc(cached, (*episode).raised)...)
}
