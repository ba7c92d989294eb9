package report

import (
	"errors"
	"math"
	"time"

	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/model/profile"
	"capmon/internal/model/project"
	"capmon/internal/monitor"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

func questions(q *monitor.Queue) api.Questions {
	switch {
	case q.State == model.Parked:
		return api.Questions{Reason: "a parked queue has no catch-up time to change"}
	case !q.Arrival.Known || q.Sample.Unread != "":
		return api.Questions{Reason: "a what-if needs the queue's arrivals, which are not known"}
	case !q.CatchUp.Known || q.State.Behind() && q.Expected == nil:
		return api.Questions{Reason: "a what-if needs a few more polls"}
	case !q.Capacity.Known && q.State != model.Stalled:
		return api.Questions{Reason: "a what-if needs the queue's capacity, which is learned the next time it works off a backlog, " +
			"or can be given as capacity or handler_time in the config"}
	case !q.Sample.Consumers.Known:
		return api.Questions{Possible: true, Reason: "its source does not count consumers"}
	case q.Sample.Consumers.Value == 0 && !q.Reasons.PerConsumer.Known:
		return api.Questions{Possible: true, Reason: "it is not yet known what one consumer can do"}
	default:
		return api.Questions{Possible: true, MoreConsumers: true}
	}
}

// trial puts a queue after a change into words.
type trial struct {
	*monitor.Queue
	after *project.Trial
}

// WhatIf says how a queue would do after a change. The past may be nil. An error says why there is no answer.
func WhatIf(now time.Time, q *monitor.Queue, past *profile.Profile, change project.Change) (api.WhatIf, error) {
	if can := questions(q); !can.Possible || change.MoreConsumers != 0 && !can.MoreConsumers {
		return api.WhatIf{}, errors.New(can.Reason)
	}
	after := project.Try(&q.Assessment, past, &q.Settings.Settings, change)
	t, backlog := trial{q, after}, tidy(after.Backlog())
	out := api.WhatIf{
		Header: api.Header{At: stamp(now)}, Caveat: t.caveat(),
		Backlog: api.Known(backlog), Arrival: api.Known(after.Arrival), Capacity: api.Figure(after.Capacity),
		Consumers: api.Figure{Value: float64(after.Consumers), Known: q.Sample.Consumers.Known}, ConsumersNeeded: api.Figure(after.ConsumersNeeded(backlog)),
	}
	if after.Capacity.Known {
		out.DrainMultiplier = api.Figure(model.DrainMultiplier(after.Capacity.Value, after.Arrival))
	}
	if after.Change == (project.Change{Traffic: 1}) {
		t.describeAsItIs(&out)
	} else {
		t.describe(&out)
	}
	return out, nil
}

// describeAsItIs repeats the verdict, which may be up to a few polls older than the scenario's figures.
func (t *trial) describeAsItIs(out *api.WhatIf) {
	expected, _ := t.ExpectedCatchUp()
	out.Verdict, out.Severity, out.CatchUp = verdict(t.Queue), severity(t.Queue), api.Known(model.Seconds(expected.CatchUp))
	out.MeetsTarget = expected.CatchUp <= t.Settings.CatchUpTarget
	if first := nearestLimit(t.Queue); first.In != model.Never {
		out.NearestLimit = new(deadline(t.Queue, first))
	}
}

func (t *trial) describe(out *api.WhatIf) {
	total, target, outage := t.after.CatchUp(), t.Settings.CatchUpTarget, t.after.Change.Outage
	catchUp := total
	if total != model.Never {
		catchUp = max(0, total-outage)
	}
	out.Verdict, out.CatchUp, out.MeetsTarget = clearing(t.At, total), api.Known(model.Seconds(catchUp)), catchUp <= target
	switch {
	case total == 0:
		out.Verdict = api.Verdict{Headline: keepingUp}
	case t.after.Stays():
		out.Verdict.Detail = advice.Trouble(&t.Assessment)
	case total == model.Never:
		out.Verdict.Detail = t.shortfall()
	case outage > 0:
		out.Verdict.Detail = clauses(roughly(catchUp)+" after the outage", againstTarget(catchUp, target))
	default:
		out.Verdict.Detail = againstTarget(catchUp, target)
	}
	t.describeLoss(out, total)
	if out.Severity = api.OK; !out.MeetsTarget || out.Lost.Value > 0 && !t.Settings.Lossy {
		out.Severity = api.Critical
	}
}

func (t *trial) shortfall() string {
	if t.Reasons.Bound == model.ByPartition && t.after.Capacity.Value > t.after.Arrival {
		return advice.Partition(t.Diagnosis) + " is overloaded"
	}
	return advice.Shortfall(t.after.Arrival, t.after.Capacity.Value)
}

// describeLoss names the first limit that is reached before the backlog is gone, and what is lost by then.
func (t *trial) describeLoss(out *api.WhatIf, catchUp time.Duration) {
	first := t.after.NearestLimit()
	if first.In == model.Never {
		return
	}
	out.NearestLimit = new(limitIn(t.Queue, first))
	if catchUp != model.Never {
		out.Lost = api.Known(math.Round(t.after.Scenario.UntilCaughtUp(catchUp).Lost))
		out.Verdict.Detail += ", but about " + units.Count(twoDigits(out.Lost.Value)) + " are lost"
	}
}

// twoDigits leaves an estimate no more digits than it deserves.
func twoDigits(x float64) float64 {
	step := math.Pow10(int(math.Log10(max(x, 10))) - 1)
	return math.Round(x/step) * step
}
