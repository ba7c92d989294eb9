package rabbitmq

import (
	"math"
	"time"

	"capmon/internal/model"
)

// describe fills in the sample of a queue whose figures can be believed.
func (s *source) describe(now time.Time, w *watch, q *queueFigures, d *definition, sample *model.Sample, counted bool) {
	sample.Backlog, sample.InFlight = q.backlog(), q.unacked
	sample.Consumers = model.Maybe[int]{Value: int(min(q.consumers.Value, 1e9)), Known: q.consumers.Known}
	if sample.Stranded = sample.Backlog - q.ready.Value - q.unacked.Value; sample.Stranded > 0 {
		sample.States = append(sample.States, model.StateCount{State: "dead_lettering", Messages: sample.Stranded})
	}
	d.describe(q, sample)
	consumers := s.describeConsumers(w, q, d, sample)
	s.size(w, q)
	sample.Bytes = q.bytes
	sample.Limits = w.deadlines(now, d, consumers, d.limits(model.Some(q.ready.Value+sample.Stranded), q.readyBytes))
	if counted {
		q.totals(sample, consumers.uncounted)
	}
	// The head of a priority queue is that of the highest priority, and not the oldest message.
	if !d.prioritized {
		sample.OldestAge = w.stamps.age(now, q.headStamp, sample, w.inquiry != nil && w.inquiry.stopped)
	}
}

func (d *definition) describe(q *queueFigures, sample *model.Sample) {
	sample.Role, sample.FedBy, sample.DeadLetters = d.role, d.fedBy, d.fate
	sample.Prioritized, sample.Private = d.prioritized && !d.quorum, d.private(q.name.name)
	switch {
	case d.role == model.Delay:
		sample.Delay = model.Some(model.Duration(d.ttl.Value))
	case d.autoDelete && d.expires.Known && q.consumers.Value == 0:
		// It would have gone with a consumer, so its reader has yet to come, as for a reply.
		sample.Role = model.Mailbox
	}
}

func (s *source) describeConsumers(w *watch, q *queueFigures, d *definition, sample *model.Sample) consumption {
	active := q.consumers.Value
	if d.singleActive {
		sample.MaxConsumers, active = model.Some(1), min(active, 1)
	}
	consumers, known := d.consumers.Get()
	switch {
	case active == 0:
		consumers = consumption{}
	case consumers.acking > 0 && !consumers.uncounted:
		sample.Prefetch = model.Some(consumers.prefetch / consumers.acking * active)
	case !known && sample.Backlog > 0 && s.catalog.hasConsumers && s.mayRead(q.vhost):
		s.schedule.hurried = true
	}
	sample.Schedules = consumers.schedules

	// A prefetch for the whole channel reads as none. It shows when consumers leave ready messages where they are.
	fullBefore := w.full
	if w.full = 0; q.ready.Value > 0 {
		w.full = q.unacked.Value
	}
	if math.IsInf(sample.Prefetch.Value, 1) && w.full > 0 && w.full <= fullBefore {
		sample.Prefetch = model.Some(w.full)
	}
	if w.inquiry != nil && w.inquiry.fresh {
		sample.Holders, w.inquiry.fresh = w.inquiry.holders, false
	}
	return consumers
}

// size fills in a queue's bytes from its mean message size, at a poll that did not ask for them.
func (s *source) size(w *watch, q *queueFigures) {
	switch backlog := q.backlog(); {
	case q.bytes.Known && backlog > 0:
		w.messageSize = model.Some(q.bytes.Value / backlog)
	case q.bytes.Known || s.plugin == nil:
	case w.messageSize.Known || backlog == 0:
		q.bytes, q.readyBytes = model.Some(backlog*w.messageSize.Value), model.Some(q.ready.Value*w.messageSize.Value)
	default:
		s.schedule.hurried = true
	}
}

// totals gives a sample the counters that can be trusted to have seen its traffic.
func (q *queueFigures) totals(sample *model.Sample, uncountedConsumers bool) {
	if q.published > 0 {
		sample.Arrived = model.Some(q.published)
	}
	// With no delivery counted, nothing was completed only if there is nobody who could have.
	delivers := q.delivered+q.completed > 0
	if !uncountedConsumers && (delivers || q.published > 0 && q.consumers.Value == 0) {
		sample.Completed, sample.Delivered, sample.Redelivered = model.Some(q.completed), model.Some(q.delivered), model.Some(q.redelivered)
	}
}
