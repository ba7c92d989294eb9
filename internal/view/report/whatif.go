package report

import (
	"cmp"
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

// Change is the question of a what-if. The zero value changes nothing.
type Change struct {
	// MoreConsumers may be negative.
	MoreConsumers int
	// Traffic multiplies the arrivals, unless it is 0.
	Traffic float64
	// Outage is a time without service, after which the catch-up starts.
	Outage time.Duration
}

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

// trial is a queue after a change: the scenario behind its verdict, varied as far as its diagnosis allows.
type trial struct {
	*monitor.Queue
	Change
	scenario project.Scenario
	// arrival and capacity are those of the whole queue, where the scenario may be of its slowest consumer.
	arrival   float64
	capacity  model.Maybe[float64]
	consumers int
}

// WhatIf says how a queue would do after a change. The past may be nil. An error says why there is no answer.
func WhatIf(now time.Time, q *monitor.Queue, past *profile.Profile, change Change) (api.WhatIf, error) {
	if can := questions(q); !can.Possible || change.MoreConsumers != 0 && !can.MoreConsumers {
		return api.WhatIf{}, errors.New(can.Reason)
	}
	change.Traffic = cmp.Or(change.Traffic, 1)
	t := newTrial(q, past, change)
	backlog := t.backlogAfterOutage()
	out := api.WhatIf{
		Header: api.Header{At: stamp(now)}, Caveat: t.caveat(),
		Backlog: api.Known(backlog), Arrival: api.Known(t.arrival), Capacity: api.Figure(t.capacity),
		Consumers: api.Figure{Value: float64(t.consumers), Known: q.Sample.Consumers.Known}, ConsumersNeeded: t.consumersNeeded(backlog),
	}
	if t.capacity.Known {
		out.DrainMultiplier = api.Figure(model.DrainMultiplier(t.capacity.Value, t.arrival))
	}
	if change == (Change{Traffic: 1}) {
		t.describeAsItIs(&out)
	} else {
		t.describe(&out)
	}
	return out, nil
}

func newTrial(q *monitor.Queue, past *profile.Profile, change Change) *trial {
	present := q.Sample.Consumers.Or(0)
	t := &trial{
		Queue: q, Change: change, scenario: project.Of(&q.Assessment, past, &q.Settings.Settings),
		arrival: q.Arrival.Value * change.Traffic, capacity: q.Capacity, consumers: max(0, present+change.MoreConsumers),
	}
	s := &t.scenario
	switch {
	case q.State == model.Stalled:
		t.capacity = model.Some(0.0)
	case !q.State.Behind(), q.Reasons.Bound == model.ByTimers:
		// Neither is working flat out, so the pace that it shows is not its capacity.
		s.Capacity = t.capacity.Value
	}
	before, after := float64(t.working(present)), float64(t.working(t.consumers))
	switch {
	case after == before, after > before && !t.moreWouldHelp():
	case before == 0:
		added := after * q.Reasons.PerConsumer.Value
		s.Capacity, s.Pause, t.capacity.Value = s.Capacity+added, 0, t.capacity.Value+added
	default:
		factor := after / before
		// Consumers that have only just joined do not show in the service rate yet. The advice counts on them.
		if after > before && t.capacity.Value > 0 {
			factor = max(factor, after*q.Reasons.PerConsumer.Or(0)/t.capacity.Value)
		}
		s.Capacity, t.capacity.Value = s.Capacity*factor, t.capacity.Value*factor
	}
	s.Arrivals, s.Pause = project.Scaled(s.Arrivals, change.Traffic), max(s.Pause, change.Outage)
	return t
}

// working returns how many of so many consumers can have work.
func (t *trial) working(consumers int) int {
	return min(consumers, max(1, t.Sample.MaxConsumers.Or(math.MaxInt)))
}

func (t *trial) moreWouldHelp() bool { return !t.State.Behind() || t.Diagnosis.Cause.NeedsConsumers() }

// stays reports whether the backlog has a cause that neither consumers nor traffic bear on.
func (t *trial) stays() bool {
	switch t.Diagnosis.Cause {
	case model.HotPartition, model.Bottleneck, model.ConsumersSlowed, model.HandlersFail:
		return t.State == model.Stalled
	}
	return !t.moreWouldHelp() && t.Expected.CatchUp == model.Never
}

// catchUp counts from now, so it includes the outage.
func (t *trial) catchUp() time.Duration {
	// What a limit takes away has not been caught up with.
	if t.stays() || t.scenario.Capacity == 0 && (t.State.Behind() || t.arrival > 0) {
		return model.Never
	}
	return max(t.scenario.CatchUp().Expected, t.Reasons.TimerBound.Or(0))
}

func (t *trial) backlogAfterOutage() float64 {
	backlog := t.scenario.BacklogAt(t.Outage).Expected
	if t.Reasons.Bound == model.ByPartition {
		backlog = t.Reasons.Outstanding + t.arrival*t.Outage.Seconds()
	}
	return tidy(backlog)
}

// consumersNeeded is not capped, so it may be more than can work.
func (t *trial) consumersNeeded(backlog float64) api.Figure {
	perConsumer, known := t.Reasons.PerConsumer.Get()
	switch {
	case !known || !t.moreWouldHelp():
		return api.Figure{}
	case t.Traffic == 1 && t.Outage == 0 && t.Reasons.ConsumersFrom == model.Computed:
		return count(t.ConsumersNeeded)
	}
	s := t.Settings
	return api.Known(min(model.ConsumersNeeded(t.arrival, s.TargetUtilization, backlog, s.CatchUpTarget, perConsumer), math.MaxInt32))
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
	total, target := t.catchUp(), t.Settings.CatchUpTarget
	catchUp := total
	if total != model.Never {
		catchUp = max(0, total-t.Outage)
	}
	out.Verdict, out.CatchUp, out.MeetsTarget = clearing(t.At, total), api.Known(model.Seconds(catchUp)), catchUp <= target
	switch {
	case total == 0:
		out.Verdict = api.Verdict{Headline: keepingUp}
	case t.stays():
		out.Verdict.Detail = advice.Trouble(&t.Assessment)
	case total == model.Never:
		out.Verdict.Detail = t.shortfall()
	case t.Outage > 0:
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
	if t.Reasons.Bound == model.ByPartition && t.capacity.Value > t.arrival {
		return advice.Partition(t.Diagnosis) + " is overloaded"
	}
	return advice.Shortfall(t.arrival, t.capacity.Value)
}

// describeLoss names the first limit that is reached before the backlog is gone, and what is lost by then.
func (t *trial) describeLoss(out *api.WhatIf, catchUp time.Duration) {
	first := model.Deadline{In: model.Never}
	for _, l := range t.Sample.Limits {
		alone := t.scenario
		alone.MaxBacklog, alone.MaxAge = model.Maybe[float64]{}, model.Maybe[time.Duration]{}
		if !alone.Limit(l, &t.Assessment) {
			continue
		}
		if in := alone.Deadline().Expected; in < first.In {
			first = model.Deadline{Limit: l.Kind, In: in}
		}
	}
	if first.In == model.Never {
		return
	}
	out.NearestLimit = new(limitIn(t.Queue, first))
	if catchUp != model.Never {
		out.Lost = api.Known(math.Round(t.scenario.UntilCaughtUp(catchUp).Lost))
		out.Verdict.Detail += ", but about " + units.Count(twoDigits(out.Lost.Value)) + " are lost"
	}
}

// twoDigits leaves an estimate no more digits than it deserves.
func twoDigits(x float64) float64 {
	step := math.Pow10(int(math.Log10(max(x, 10))) - 1)
	return math.Round(x/step) * step
}
