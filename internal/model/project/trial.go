package project

import (
	"cmp"
	"math"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/profile"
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

// Trial is a queue after a change: the scenario behind its verdict, varied as far as its diagnosis allows.
type Trial struct {
	// Change has a Traffic of 1 where none was given.
	Change   Change
	Scenario Scenario
	// Arrival and Capacity are those of the whole queue, where the scenario may be of its slowest consumer.
	Arrival  float64
	Capacity model.Maybe[float64]
	// Working is how many of the Consumers can have work.
	Consumers, Working int

	before   *model.Assessment
	settings *model.Settings
}

// Try changes a queue whose arrivals and catch-up are known, and its capacity too unless it is stalled. The past may be nil.
func Try(a *model.Assessment, past *profile.Profile, settings *model.Settings, change Change) *Trial {
	change.Traffic = cmp.Or(change.Traffic, 1)
	present := a.Sample.Consumers.Or(0)
	t := &Trial{
		Arrival: a.Arrival.Value * change.Traffic, Capacity: a.Capacity, Consumers: max(0, present+change.MoreConsumers),
		before: a, settings: settings, Change: change, Scenario: Of(a, past, settings),
	}
	s := &t.Scenario
	switch {
	case a.State == model.Stalled:
		t.Capacity = model.Some(0.0)
	case !a.State.Behind(), a.Reasons.Bound == model.ByTimers:
		// Neither is working flat out, so the pace that it shows is not its capacity.
		s.Capacity = t.Capacity.Value
	}
	most := max(1, a.Sample.MaxConsumers.Or(math.MaxInt))
	t.Working = min(t.Consumers, most)
	t.resize(float64(min(present, most)), float64(t.Working))
	s.Arrivals, s.Pause = Scaled(s.Arrivals, change.Traffic), max(s.Pause, change.Outage)
	return t
}

// resize takes the capacity from one number of working consumers to another.
func (t *Trial) resize(before, after float64) {
	s, perConsumer := &t.Scenario, t.before.Reasons.PerConsumer.Or(0)
	switch {
	case after == before, after > before && !t.MoreWouldHelp():
	case before == 0:
		added := after * perConsumer
		s.Capacity, s.Pause, t.Capacity.Value = s.Capacity+added, 0, t.Capacity.Value+added
	default:
		factor := after / before
		// Consumers that have only just joined do not show in the service rate yet. The advice counts on them.
		if after > before && t.Capacity.Value > 0 {
			factor = max(factor, after*perConsumer/t.Capacity.Value)
		}
		s.Capacity, t.Capacity.Value = s.Capacity*factor, t.Capacity.Value*factor
	}
}

// MoreWouldHelp reports whether more consumers would add to the capacity.
func (t *Trial) MoreWouldHelp() bool {
	return !t.before.State.Behind() || t.before.Diagnosis.Cause.NeedsConsumers()
}

// Stays reports whether the backlog has a cause that neither consumers nor traffic bear on.
func (t *Trial) Stays() bool {
	switch t.before.Diagnosis.Cause {
	case model.HotPartition, model.Bottleneck, model.ConsumersSlowed, model.HandlersFail:
		return t.before.State == model.Stalled
	}
	return !t.MoreWouldHelp() && t.before.Expected.CatchUp == model.Never
}

// CatchUp counts from now, so it includes the outage.
func (t *Trial) CatchUp() time.Duration {
	// What a limit takes away has not been caught up with.
	if t.Stays() || t.Scenario.Capacity == 0 && (t.before.State.Behind() || t.Arrival > 0) {
		return model.Never
	}
	return max(t.Scenario.CatchUp().Expected, t.before.Reasons.TimerBound.Or(0))
}

// Backlog returns the queue's at the end of the outage.
func (t *Trial) Backlog() float64 {
	if r := &t.before.Reasons; r.Bound == model.ByPartition {
		return r.Outstanding + t.Arrival*t.Change.Outage.Seconds()
	}
	return t.Scenario.BacklogAt(t.Change.Outage).Expected
}

// ConsumersNeeded returns how many would clear a backlog in time. It is not capped, so it may be more than can work.
func (t *Trial) ConsumersNeeded(backlog float64) model.Maybe[float64] {
	a, s := t.before, t.settings
	perConsumer, known := a.Reasons.PerConsumer.Get()
	switch {
	case !known || !t.MoreWouldHelp():
		return model.Maybe[float64]{}
	case t.Change.Traffic == 1 && t.Change.Outage == 0 && a.Reasons.ConsumersFrom == model.Computed:
		return model.Some(float64(a.ConsumersNeeded.Value))
	}
	return model.Some(min(model.ConsumersNeeded(t.Arrival, s.TargetUtilization, backlog, s.CatchUpTarget, perConsumer), math.MaxInt32))
}

// NearestLimit returns the first limit that is reached before the backlog is gone, which is in Never if none is.
func (t *Trial) NearestLimit() model.Deadline {
	first := model.Deadline{In: model.Never}
	for _, l := range t.before.Sample.Limits {
		alone := t.Scenario
		alone.MaxBacklog, alone.MaxAge = model.Maybe[float64]{}, model.Maybe[time.Duration]{}
		if !alone.Limit(l, t.before) {
			continue
		}
		if in := alone.Deadline().Expected; in < first.In {
			first = model.Deadline{Limit: l.Kind, In: in}
		}
	}
	return first
}
