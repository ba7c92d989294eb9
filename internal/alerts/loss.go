package alerts

import (
	"time"

	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

var messagesLost = &Invariant{
	Name: "messages_lost", Severity: Page,
	Summary: "A queue keeps losing messages that nobody has read.",
	Milder:  "Messages left a queue unread.",
	Meaning: "Again and again for `finding_for`, unread messages have been expired, dropped or refused; " +
		"or over one in a hundred were rejected, or met the delivery limit, in a queue without a dead-letter route. " +
		"A single loss, such as a purge, only warns, as does one that no limit accounts for. " +
		"Parked queues, those with `lossy: true` and the residue of a mail server are exempt.",
	Confirm: "`capmon_queue_loss_messages_per_second` is above 0. The queue may look short and healthy: compare its arrival and service rates.",
	Cause:   "The queue is at a limit, because its consumers do not keep up.",
	Advice:  "Raise the limit to stop the loss, then restore the consumers. If the queue is meant to drop messages, set `lossy: true`.",
	ofQueue: checkLoss,
}

// lossMemory follows a run of losses, which ends when there has been none for TrendFor.
type lossMemory struct {
	Messages float64 `json:"messages"`
	// Events counts the losses that were at least a window apart.
	Events int `json:"events"`
	// Span is the time from the first event to the last, and Quiet the time since.
	Span  time.Duration `json:"span_ns,omitzero"`
	Quiet time.Duration `json:"quiet_ns,omitzero"`
	// Limit is the one that accounts for the losses, if any does.
	Limit model.LimitKind `json:"limit,omitempty"`
	// Discard says how consumers gave up on the latest of them, if they did.
	Discard model.Discard `json:"discard,omitempty"`
}

// leastInferredLoss is above what a difference between counters is off by.
const leastInferredLoss = 5

func checkLoss(q *queueCase) {
	total := q.Lost
	if mail := q.Sample.Mail; mail != nil {
		// The rest is residue that has had its retries, or what the postmaster deleted.
		total = model.Some(mail.ExpiredInOutage)
	}
	lost, counts := q.memory.Lost.advance(total), q.Sample.Lost.Known || q.Sample.Mail != nil
	// Dead letters that cannot leave are kept, and have a finding of their own.
	if q.State == model.Parked || q.Settings.Lossy || holdsDeadLetters(q) {
		q.memory.Loss = nil
		return
	}
	run := followLoss(q, lost)
	if run == nil || run.Messages < leastInferredLoss && !counts {
		return
	}
	e := q.violated(0)
	if e == nil {
		return
	}
	if run.Discard != model.NotDiscarded {
		reportDiscards(q, e, run)
		return
	}
	e.say("%s left unread", phrase.Count(run.Messages, "message"))
	if run.Events > 1 {
		e.add("over %s", units.Duration(run.Span))
	}
	if run.Limit != "" {
		e.Evidence += ", by " + advice.Limits[run.Limit].Words
	}
	e.Evidence += "."
	if q.Sample.Mail != nil {
		e.Cause = "An outage has outlasted the time for which the server retries."
		e.Advice = "Raise the queue lifetime or put the mail on hold, and then restore delivery."
	}
	switch repeated := run.repeated(q.Settings); {
	case !repeated && q.Sample.Mail != nil:
		e.Severity = Warning
	case !repeated:
		e.Severity = Warning
		e.Cause = "A purge, a reset of offsets, or a burst that met a limit."
		e.Advice = "Find out whether it was meant. If not, have the producers send the messages again."
	case run.Limit == "" && !counts:
		e.Severity, e.Suspected = Warning, true
		e.Cause = "The queue is near no limit: messages expire by their own TTL, are purged, or go to consumers that the broker does not count."
		e.Advice = "Find out which. If the loss is meant, set lossy: true."
	case run.stopped(q.Settings):
		e.Severity = Warning
		e.add("None has for %s.", units.Duration(run.Quiet))
		e.Advice = "The loss has stopped. Have the producers send the messages again, if they can."
	}
}

func (run *lossMemory) repeated(s *Settings) bool {
	return run.Events >= windowsInARow && run.Span >= s.FindingFor
}

// stopped reports whether a run that was repeated has paused for far longer than it used to.
func (run *lossMemory) stopped(s *Settings) bool {
	return run.Quiet > max(s.ClearAfter, 2*run.Span/time.Duration(run.Events-1))
}

// discardShare of the arrivals is how much consumers may give up on without that being an outage.
const discardShare = 0.01

func reportDiscards(q *queueCase, e *episode, run *lossMemory) {
	how := "rejected"
	if limit, _ := q.Sample.Limit(model.LimitDeliveries); run.Discard == model.DeliveredTooOften {
		how = "handed back until the delivery limit of " + units.Count(limit.Setting)
	}
	e.say("%s %s, and destroyed.", phrase.CountAs(run.Messages, "message was", "messages were"), how)
	e.Cause = "Handlers fail on the messages, and the queue has no dead-letter exchange that leads to a queue."
	e.Advice = "Give it one by a policy, and fix the failure. More consumers will not help. If they are meant to be dropped, set lossy: true."
	few := run.Messages <= discardShare*q.Arrival.Or(0)*run.Span.Seconds() && q.Diagnosis.Cause != model.HandlersDiscard
	if !run.repeated(q.Settings) || run.stopped(q.Settings) || few {
		e.Severity = Warning
	}
}

// followLoss adds what was lost since the last poll to the run of losses, and returns that, if there is one.
func followLoss(q *queueCase, lost float64) *lossMemory {
	run := q.memory.Loss
	switch {
	case run == nil && lost == 0:
		return nil
	case run == nil:
		run = &lossMemory{Events: 1}
		q.memory.Loss = run
	default:
		run.Quiet += q.step
	}
	switch {
	case lost == 0 && run.Quiet >= q.Settings.TrendFor:
		q.memory.Loss = nil
		return nil
	case lost == 0:
		return run
	case run.Quiet > 0 && run.Quiet >= window(q.Settings):
		run.Events, run.Span, run.Quiet = run.Events+1, run.Span+run.Quiet, 0
	}
	run.Messages, run.Discard = run.Messages+lost, q.Reasons.Discard
	if limit, ok := limitAtWork(q); ok {
		run.Limit = limit
	}
	return run
}

// limitAtWork returns the limit that the queue is nearest to, if it may have met that between two polls.
func limitAtWork(q *queueCase) (kind model.LimitKind, ok bool) {
	if q.Sample.Mail != nil {
		return model.LimitBounce, true
	}
	// A burst of this much of the queue's traffic may come and go unseen.
	const unseen = time.Minute
	burst := q.Arrival.Or(0) * unseen.Seconds()
	nearest := 0.5
	for _, limit := range q.Sample.Limits {
		if !limit.Kind.DropsBacklog() || limit.Kind == model.LimitExpiry {
			continue
		}
		var share float64
		switch limit.Measure {
		case model.ByMessages:
			share = (limit.Used.Or(q.Sample.Backlog) + burst) / max(1, limit.Max)
		case model.ByBytes:
			share = limit.Used.Or(q.Sample.Bytes.Or(limit.Max)) * (1 + burst/max(1, q.Sample.Backlog)) / max(1, limit.Max)
		case model.ByAge:
			share = (limit.Used.Or(model.Seconds(q.OldestAge.Or(model.Never))) + unseen.Seconds()) / max(1, limit.Max)
		case model.ByDeadline:
			share = unseen.Seconds() / max(1, limit.Max)
		}
		if share >= nearest {
			kind, ok, nearest = limit.Kind, true, share
		}
	}
	return kind, ok
}
