package alerts

import (
	"time"

	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/units"
)

var limitNear = &Invariant{
	Name: "limit_near", Severity: Page,
	Summary: "A queue will reach a limit before it catches up.",
	Milder:  "A parked queue is nearing a limit.",
	Meaning: "The queue is behind, and a length limit, TTL, retention, expiry of the queue, bounce lifetime or full disk comes before catch-up " +
		"and within `limit_horizon`, and has for twice `finding_for`. Within its `tolerated_wait` a queue pages only for a limit under `trend_for` away. " +
		"A parked queue only warns. Delay queues, abandoned queues, those with `lossy: true` and the residue of a mail server are exempt.",
	Confirm: "`capmon_queue_time_to_limit_seconds` names the limit. Compare it with `capmon_queue_catch_up_seconds`.",
	Cause:   "The backlog will not clear in time, and messages will then be dropped, expired or refused.",
	Advice:  "Buy time by raising the limit or pausing producers, then restore the consumers.",
	ofQueue: checkLimits,
}

// nearMargin is how far past its threshold a forecast must be before its finding clears.
const nearMargin = 1.25

func checkLimits(q *queueCase) {
	parked := q.State == model.Parked
	if !parked && !q.State.Behind() || q.Sample.Backlog == 0 ||
		parked && (q.Reasons.ParkedBy == model.ParkedDelay || q.Reasons.ParkedBy == model.ParkedAbandoned) {
		return
	}
	horizon := min(q.Settings.LimitHorizon, q.CatchUp.Or(model.Never))
	if q.Tolerated {
		// A batch ends, and its consumers come, long before a straight line says.
		horizon = min(horizon, q.Settings.TrendFor)
	}
	switch deadline := firstThreat(q); {
	case deadline.In < horizon:
		reportLimit(q, deadline)
	case model.Seconds(deadline.In) < nearMargin*horizon.Seconds():
		q.unsure()
	}
}

// firstThreat returns the soonest limit that would lose messages which are wanted.
func firstThreat(q *queueCase) model.Deadline {
	first := model.Deadline{In: model.Never}
	for _, deadline := range q.Deadlines {
		if !deadline.Limit.DropsBacklog() || deadline.Limit == model.LimitTTL && q.Diagnosis.Cause == model.DeadLettersStuck {
			continue
		}
		if q.Settings.Lossy && deadline.Limit != model.LimitDisk && deadline.Limit != model.LimitInodes {
			continue
		}
		if mail := q.Sample.Mail; mail != nil && deadline.Limit == model.LimitBounce {
			// In any outage the first to bounce is residue, which would have anyway.
			deadline.In = mail.OutageBounce.Or(model.Never)
		}
		if deadline.In < first.In {
			first = deadline
		}
	}
	return first
}

func reportLimit(q *queueCase, deadline model.Deadline) {
	// As long as the page for catch-up waits, so that a passing burst pages by neither.
	e := q.violated(2 * q.Settings.FindingFor)
	if e == nil {
		return
	}
	if deadline.In < time.Second {
		e.say("The queue has reached %s.", advice.Limits[deadline.Limit].Words)
	} else {
		e.say("The queue reaches %s in %s.", advice.Limits[deadline.Limit].Words, units.Duration(deadline.In))
	}
	if deadline.Limit == model.LimitExpiry {
		e.Cause = "The queue has x-expires and no consumer, so the broker will delete it with all that it holds."
		e.Advice = "Start a consumer, which stops the clock. Declaring the queue again restarts it."
	}
	switch catchUp := q.CatchUp.Or(model.Never); {
	case q.State == model.Parked:
		e.Severity = Warning
		e.Cause = "Nothing consumes the queue, so what it holds will be lost."
		e.Advice = "Process or save the messages, or raise the limit. If they may go, set lossy: true."
	case catchUp == model.Never:
		e.add("It is not draining.")
	default:
		e.add("It needs %s to catch up.", units.Duration(catchUp))
	}
}
