package export

import (
	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/metric"
)

var queueFamilies = []family{
	ofQueue(metric.QueueCatchUp, func(e *encoder, q *monitor.Queue) { e.maybeDuration(q.CatchUp) }),
	ofQueue(metric.QueueCatchUpTarget, func(e *encoder, q *monitor.Queue) {
		if q.CatchUp.Known {
			e.duration(q.Settings.CatchUpTarget)
		}
	}),
	whileBehind(metric.QueueCatchUpLow, func(e *encoder, q *monitor.Queue) {
		if q.CatchUp.Known {
			e.duration(q.CatchUpLow)
		}
	}),
	whileBehind(metric.QueueCatchUpHigh, func(e *encoder, q *monitor.Queue) {
		if q.CatchUp.Known {
			e.duration(q.CatchUpHigh)
		}
	}),
	whileBehind(metric.QueueBacklogTolerated, func(e *encoder, q *monitor.Queue) {
		if q.Settings.ToleratedWait > 0 || q.Tolerated || q.Routine != nil {
			e.flag(q.Tolerated)
		}
	}),
	ofQueue(metric.QueuePaging, func(e *encoder, q *monitor.Queue) {
		if q.CatchUp.Known {
			e.flag(q.Paging)
		}
	}),
	whileBehind(metric.QueueCause, func(e *encoder, q *monitor.Queue) { e.value(1, string(advice.Of(q.Diagnosis.Cause).Name)) }),
	ofQueue(metric.QueueRole, func(e *encoder, q *monitor.Queue) {
		if q.Purpose.Role != model.Work {
			e.value(1, q.Purpose.Role.String())
		}
	}),
	ofQueue(metric.QueueState, func(e *encoder, q *monitor.Queue) { e.value(1, q.State.String()) }),
	ofQueue(metric.QueueTimeToLimit, func(e *encoder, q *monitor.Queue) {
		for _, deadline := range q.Deadlines {
			e.duration(deadline.In, string(deadline.Limit))
		}
	}),

	ofQueue(metric.QueueBacklog, func(e *encoder, q *monitor.Queue) {
		if q.Sample.Unread == "" {
			e.value(q.Sample.Backlog)
		}
	}),
	ofQueue(metric.QueueMessages, func(e *encoder, q *monitor.Queue) {
		for _, state := range q.Sample.States {
			e.value(state.Messages, state.State)
		}
	}),
	ofQueue(metric.QueueBacklogBytes, func(e *encoder, q *monitor.Queue) { e.maybe(q.Sample.Bytes) }),
	ofQueue(metric.QueueOldestAge, func(e *encoder, q *monitor.Queue) { e.maybeDuration(q.OldestAge) }),
	whileBehind(metric.QueueWait, func(e *encoder, q *monitor.Queue) { e.maybeDuration(q.Wait) }),

	ofQueue(metric.QueueArrival, func(e *encoder, q *monitor.Queue) { e.maybe(q.Arrival) }),
	ofQueue(metric.QueueService, func(e *encoder, q *monitor.Queue) { e.maybe(q.Service) }),
	ofQueue(metric.QueueLoss, func(e *encoder, q *monitor.Queue) {
		if q.Loss.Or(0) > 0 {
			e.maybe(q.Loss)
		}
	}),
	ofQueue(metric.QueueGrowth, func(e *encoder, q *monitor.Queue) {
		if q.State.Behind() || !q.Arrival.Known {
			e.maybe(q.Growth)
		}
	}),
	ofQueue(metric.QueueArrived, func(e *encoder, q *monitor.Queue) { e.maybe(q.Arrived) }),
	ofQueue(metric.QueueCompleted, func(e *encoder, q *monitor.Queue) { e.maybe(q.Completed) }),
	ofQueue(metric.QueueLost, func(e *encoder, q *monitor.Queue) {
		if q.Sample.Lost.Known && q.Lost.Or(0) > 0 {
			e.maybe(q.Lost)
		}
	}),

	ofQueue(metric.QueueCapacity, func(e *encoder, q *monitor.Queue) { e.maybe(q.Capacity) }),
	ofQueue(metric.QueueDrainMultiplier, func(e *encoder, q *monitor.Queue) { e.maybe(q.DrainMultiplier) }),
	ofQueue(metric.QueueConsumers, func(e *encoder, q *monitor.Queue) { e.count(q.Sample.Consumers) }),
	ofQueue(metric.QueueConsumersNeeded, func(e *encoder, q *monitor.Queue) { e.count(q.ConsumersNeeded) }),
}

// whileBehind is for detail that healthy queues, which are nearly all, need not pay for.
func whileBehind(m *metric.Metric, write func(*encoder, *monitor.Queue)) family {
	return family{metric: m, queue: write, needs: isBehind}
}
