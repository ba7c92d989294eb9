package judge

import (
	"cmp"

	"capmon/internal/model"
	"capmon/internal/model/measure"
)

// heldBecause has the causes that have a name of their own for keeping the present count.
var heldBecause = map[model.Cause]model.ConsumersOrigin{
	model.NothingCompletes: model.ConsumersStuck,
	model.ConsumersSlowed:  model.ConsumersStuck,
	model.HandlersFail:     model.DeliveriesFail,
	model.Bottleneck:       model.MoreDidNotHelp,
}

func consumersNeeded(m *measure.Measurement, a *model.Assessment) (int, model.ConsumersOrigin) {
	present, perConsumer := max(m.Consumers.Value, leastConsumers(m)), a.Reasons.PerConsumer.Value
	if cause := a.Diagnosis.Cause; cause != "" && !cause.NeedsConsumers() {
		return present, cmp.Or(heldBecause[cause], model.MoreWouldNotHelp)
	}
	if perConsumer <= 0 || !m.Arrival.Known {
		return present, model.CapacityUnknown
	}
	needed, capped := consumersFor(m, m.Arrival.Rate, m.Settings.TargetUtilization, a.Reasons.Outstanding, perConsumer)
	if capped {
		return needed, model.Capped
	}
	return needed, model.Computed
}

// consumersFor returns how many consumers carry some arrivals and clear a backlog within the target, or else the most allowed.
func consumersFor(m *measure.Measurement, arrival, utilization, backlog, perConsumer float64) (consumers int, capped bool) {
	needed := model.ConsumersNeeded(arrival, utilization, backlog, m.Settings.CatchUpTarget, perConsumer)
	if seconds := m.Handling; seconds > m.NormalWait() {
		// Jobs that are running need their consumers, though nothing more arrives.
		needed = max(needed, min(float64(m.Consumers.Value), model.RoundUp(m.InFlight.Or(0)/seconds/perConsumer)))
	}
	if most := m.MostConsumers(m.Settings); !(needed <= float64(most)) {
		return most, true
	}
	return max(int(needed), leastConsumers(m)), false
}

func leastConsumers(m *measure.Measurement) int {
	if m.Backlog > 0 {
		return 1
	}
	return 0
}
