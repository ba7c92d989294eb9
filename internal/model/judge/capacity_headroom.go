package judge

import (
	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/profile"
)

// noFloor stands in for that of consumers who have completed nothing.
var noFloor floor

func (c *capacity) shown() *floor {
	if c.floor == nil {
		return &noFloor
	}
	return c.floor
}

// describeHeadroom fills in the floor, what the next peak will find, and the consumers wanted.
func (c *capacity) describeHeadroom(m *measure.Measurement, past *profile.Profile, a *model.Assessment) {
	h := &a.Headroom
	atLeast, from := c.shown().of(working(m))
	if a.Reasons.CapacityFrom == model.Measured {
		atLeast = min(atLeast, a.Capacity.Value)
	}
	h.AtLeast, h.AtLeastFrom = model.Maybe[float64]{Value: atLeast, Known: atLeast > 0}, from
	h.AtPeak = c.fleetAtPeak(m)

	var expected float64
	if !a.Peak().Known {
		c.ahead = nil
	} else {
		c.ahead = c.ahead.renew(m, past, h.AtPeak, a.State.Behind())
		h.Ahead, expected = c.ahead.Ahead, c.ahead.expected
	}
	h.Wanted, h.WantedFrom = c.wanted(m, a, expected)
}

// fleetAtPeak returns the present consumers or, if their number follows the traffic, as many as a peak has had.
func (c *capacity) fleetAtPeak(m *measure.Measurement) model.Fleet {
	shown, fleet := c.shown(), model.Fleet{Consumers: working(m)}
	if follows, most := shown.autoscaled(); follows {
		fleet.Autoscaled, fleet.Consumers = true, min(max(fleet.Consumers, most), m.MostConsumers(m.Settings))
	}
	consumers := float64(fleet.Consumers)
	if !m.Consumers.Known {
		consumers = 1
	}
	atLeast, _ := shown.of(fleet.Consumers)
	each := shown.capacityEach(m)
	_, most := shown.inFlight.each()
	slowedSince := shown.inFlight.serial && each > 0 && most > 0 && c.learned.each() > most
	switch s := m.Settings; {
	case s.Capacity.Known:
		fleet.Capacity = s.Capacity.Value
	case s.HandlerTime.Known:
		fleet.Capacity = declaredPerConsumer(s) * consumers
	case c.learned.consumers == 0 && c.learned.rate > 0:
		fleet.Capacity = c.learned.rate
	case c.learned.rate > 0 && !slowedSince:
		fleet.Capacity = c.learned.each() * consumers
	case each > 0 && consumers > 0:
		fleet.Capacity = each * consumers
	default:
		fleet.Capacity, fleet.Floor = atLeast, atLeast > 0
	}
	return fleet
}

// expectedLoadFactor is how many times their proven pace consumers are left to meet expected traffic. Were it 1,
// a fleet would go back to its old size for each peak, and never show that it needs less.
const expectedLoadFactor = 1.5

// wanted returns the consumers for an autoscaler. Nothing that it rests on grows with their present number.
func (c *capacity) wanted(m *measure.Measurement, a *model.Assessment, expected float64) (model.Maybe[int], model.WantedOrigin) {
	cause, shown := a.Diagnosis.Cause, c.shown()
	if !m.Consumers.Known || cause != "" && !cause.NeedsConsumers() {
		return model.Maybe[int]{}, 0
	}
	arrival, origin := m.Arrival.Rate, model.ForArrivals
	if expected > arrival {
		arrival, origin = expected, model.ForExpected
	}
	var backlog float64
	if a.State.Behind() || saturated(m) {
		backlog, origin = max(a.Reasons.Outstanding, m.Outstanding()), model.ForBacklog
	}
	each := c.paceToScaleBy(m)
	switch proved := shown.fastest().each(); {
	case m.Unattended() && m.Backlog > 0 && (each == 0 || !m.Arrival.Known):
		return model.Some(1), model.ForBacklog
	case !m.Arrival.Known:
	case each > 0:
		wanted, _ := consumersFor(m, arrival, scaledUtilization(m.Settings), backlog, each)
		return model.Some(wanted), origin
	case proved > 0 && origin != model.ForBacklog:
		// Throughput alone is shared among however many there are, so it can only show that fewer would do.
		if enough, _ := consumersFor(m, arrival, scaledUtilization(m.Settings), 0, proved); enough < m.Consumers.Value {
			return model.Some(enough), model.ForFloor
		}
		_, most := shown.autoscaled()
		if ready := min(int(model.RoundUp(expected/expectedLoadFactor/proved)), most, m.MostConsumers(m.Settings)); ready > m.Consumers.Value {
			return model.Some(ready), model.ForExpected
		}
	}
	return model.Maybe[int]{}, 0
}

// scaledUtilization keeps half the reserve of a fixed fleet. An autoscaler adds consumers within a
// minute, and holds some reserve of its own by stepping down late.
func scaledUtilization(s *model.Settings) float64 { return (1 + s.TargetUtilization) / 2 }

// paceToScaleBy returns what one consumer can do, by evidence that does not depend on how many there are, or else 0.
// A declared capacity is none, since it is that of all of them.
func (c *capacity) paceToScaleBy(m *measure.Measurement) float64 {
	shown := c.shown()
	rough := shown.strain.each(roughlyStrained)
	switch each := shown.capacityEach(m); {
	case m.Settings.HandlerTime.Known && (each == 0 || !saturated(m)):
		return max(declaredPerConsumer(m.Settings), shown.leastEach())
	case each > 0:
		return each
	case rough > 0 && saturated(m):
		return rough
	case c.learned.consumers > 0 && m.Now-c.learnedAt < daySeconds/4:
		return c.learned.each()
	case shown.leastEach() > shown.fastest().each():
		return shown.leastEach()
	}
	return 0
}
