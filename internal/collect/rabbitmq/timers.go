package rabbitmq

import (
	"math"
	"time"

	"capmon/internal/model"
)

// consumerMemory is how long a queue counts as consumed after its last consumer. It outlasts
// the night of workers that scale to zero, and forgets someone who once emptied a delay queue.
const consumerMemory = 48 * time.Hour

// timers are the times in a queue's past on which its role, its deadlines and its pages depend.
type timers struct {
	// Down is since when the queue has not been running.
	Down time.Time `cbor:"1,keyasint,omitzero"`
	// Consumed is when it last had a consumer or completed a message.
	Consumed time.Time `cbor:"2,keyasint,omitzero"`
	// Unused is since when nothing that can be seen has put off its expiry.
	Unused time.Time `cbor:"3,keyasint,omitzero"`
	// Held is since when it has had unacked messages, of which none was acked or handed back.
	Held time.Time `cbor:"4,keyasint,omitzero"`
}

// follow moves a queue's timers on to a poll.
func (w *watch) follow(now time.Time, q *queueFigures, c consumption) {
	first, before, elapsed := w.countedAt.IsZero(), w.counted, now.Sub(w.countedAt).Seconds()
	w.counted, w.countedAt = q.counters, now
	attended, completes := q.consumers.Value > 0, q.completed > before.completed
	if attended || completes {
		w.Consumed = now
	}
	if attended || !first && q.delivered > before.delivered {
		w.Unused = time.Time{}
	} else if w.Unused.IsZero() {
		w.Unused = now
	}
	if q.unacked.Value == 0 || q.delivered == 0 {
		w.Held = time.Time{}
	} else if w.Held.IsZero() || !first && (completes || q.redelivered > before.redelivered) {
		w.Held = now
	}
	w.use = usage{consumed: now.Sub(w.Consumed) < consumerMemory, published: w.use.published || q.published > 0}
	if w.wanted {
		w.suspect(now, q, c, max(0, q.completed-before.completed)/max(1, elapsed))
	}
}

// deadlines returns the limits that go by a queue's timers.
func (w *watch) deadlines(now time.Time, d *definition, c consumption, limits []model.Limit) []model.Limit {
	if expires, ok := d.expires.Get(); ok {
		left := math.Inf(1)
		if !w.Unused.IsZero() {
			// Declaring a queue again renews it unseen, and that is so of one that has outlived its time.
			left = expires - math.Mod(now.Sub(w.Unused).Seconds(), max(1, expires))
		}
		limits = append(limits, model.Limit{Kind: model.LimitExpiry, Measure: model.ByDeadline, Max: left, Setting: expires})
	}
	timeout := c.ackTimeout
	if !timeout.Known {
		timeout = d.ackTimeout
	}
	if timeout.Known && !w.Held.IsZero() && w.inquiry != nil {
		left := max(0, timeout.Value-now.Sub(w.Held).Seconds())
		limits = append(limits, model.Limit{Kind: model.LimitAckTimeout, Measure: model.ByDeadline, Max: left, Setting: timeout.Value})
	}
	return limits
}

// remembered is one queue's part of what outlives a restart.
type remembered struct {
	VHost  string `cbor:"1,keyasint"`
	Queue  string `cbor:"2,keyasint"`
	Timers timers `cbor:"3,keyasint"`
}

// Remember implements collect.Rememberer.
func (s *source) Remember() any {
	var all []remembered
	for queue, w := range s.watches {
		d := w.definition
		if d == nil && w.countedAt.IsZero() || !w.Down.IsZero() || w.inquiry != nil || d != nil && d.goesByTimers() {
			all = append(all, remembered{queue.vhost, queue.name, w.timers})
		}
	}
	return all
}

// goesByTimers reports whether the queue's role or its expiry depends on how it has been used.
func (d *definition) goesByTimers() bool {
	return d.expires.Known || d.exit != nil && d.ttl.Known || len(d.fedBy) > 0
}

// Recall implements collect.Rememberer.
func (s *source) Recall(decode func(into any) error) {
	var all []remembered
	if decode(&all) != nil {
		return
	}
	for _, r := range all {
		s.watchOf(name{r.VHost, r.Queue}).timers = r.Timers
	}
}
