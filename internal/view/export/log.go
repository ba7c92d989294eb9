package export

import (
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/metric"
)

var logFamilies = []family{
	ofLog(metric.LogPartitions, func(e *encoder, l *model.Log) { e.value(float64(l.Partitions)) }),
	ofLog(metric.LogBytes, func(e *encoder, l *model.Log) { e.maybe(l.Bytes) }),
	ofLogIfAny(metric.LogOpenTransactions, func(l *model.Log) float64 { return l.OpenTransactions }),

	ofLogIfAny(metric.LogOverrun, func(l *model.Log) float64 { return l.Overrun }),
	ofLogIfAny(metric.LogUncommitted, func(l *model.Log) float64 { return float64(l.Uncommitted) }),
	ofLogIfAny(metric.LogBeyondEnd, func(l *model.Log) float64 { return float64(l.BeyondEnd) }),
	ofLogIfAny(metric.LogRewinds, func(l *model.Log) float64 { return float64(l.Rewinds) }),
	ofLogIfAny(metric.LogSkips, func(l *model.Log) float64 { return float64(l.Skips) }),

	whileBehind(metric.QueueSkew, func(e *encoder, q *monitor.Queue) { e.maybe(q.Skew) }),
	ofQueue(metric.QueueStuckPartitions, func(e *encoder, q *monitor.Queue) {
		if q.Progress.Stuck > 0 {
			e.value(float64(q.Progress.Stuck))
		}
	}),
	ofQueue(metric.PartitionBacklog, partitionBacklogs),
	ofOffsets(metric.PartitionCommit, func(e *encoder, p *model.Partition) {
		if p.Condition != model.NeverCommitted {
			e.value(float64(p.Commit), p.Name)
		}
	}),
	ofOffsets(metric.PartitionEnd, func(e *encoder, p *model.Partition) { e.value(p.Arrived, p.Name) }),
	ofPartition(metric.PartitionArrivalShare, func(e *encoder, p *model.PartitionAssessment) { e.maybe(p.ArrivalShare, p.Name) }),
	ofPartition(metric.PartitionCatchUp, func(e *encoder, p *model.PartitionAssessment) { e.maybeDuration(p.CatchUp, p.Name) }),
	ofPartition(metric.PartitionOldestAge, func(e *encoder, p *model.PartitionAssessment) { e.maybeDuration(p.OldestAge, p.Name) }),

	ofGroup(metric.GroupState, func(e *encoder, name string, g *model.Group) { e.value(1, name, string(g.State)) }),
	ofGroup(metric.GroupRebalances, func(e *encoder, name string, g *model.Group) { e.value(float64(g.Rebalances), name) }),

	ofBrokerCanary(metric.BrokerCanaryUp, func(e *encoder, c *model.BrokerCanary) { e.flag(c.Failure == "", c.Name) }),
	ofBrokerCanary(metric.BrokerCanaryConfirm, func(e *encoder, c *model.BrokerCanary) { e.histogram(&c.Confirm, c.Name) }),
	ofBrokerCanary(metric.BrokerCanaryRoundTrip, func(e *encoder, c *model.BrokerCanary) { e.histogram(&c.RoundTrip, c.Name) }),
}

func ofLog(m *metric.Metric, write func(*encoder, *model.Log)) family {
	return family{metric: m, needs: hasLog, queue: func(e *encoder, q *monitor.Queue) { write(e, q.Sample.Log) }}
}

// ofLogIfAny is for what a healthy queue has none of, and so spends no series on.
func ofLogIfAny(m *metric.Metric, count func(*model.Log) float64) family {
	return ofLog(m, func(e *encoder, l *model.Log) {
		if n := count(l); n > 0 {
			e.value(n)
		}
	})
}

func ofPartition(m *metric.Metric, write func(*encoder, *model.PartitionAssessment)) family {
	return whileBehind(m, func(e *encoder, q *monitor.Queue) {
		for i := range q.Partitions {
			write(e, &q.Partitions[i])
		}
	})
}

func partitionBacklogs(e *encoder, q *monitor.Queue) {
	for i := range q.Sample.Partitions {
		e.value(q.Sample.Partitions[i].Backlog, q.Sample.Partitions[i].Name)
	}
	for i := 0; q.Sample.Partitions == nil && q.State.Behind() && i < len(q.Partitions); i++ {
		e.value(q.Partitions[i].Backlog, q.Partitions[i].Name)
	}
}

// ofOffsets is for the queues that keep every partition.
func ofOffsets(m *metric.Metric, write func(*encoder, *model.Partition)) family {
	return ofQueue(m, func(e *encoder, q *monitor.Queue) {
		for i := 0; i < len(q.Sample.Partitions) && q.Sample.Log.HasOffsets(); i++ {
			write(e, &q.Sample.Partitions[i])
		}
	})
}

// ofGroup writes each group once, by the first of its queues that this poll has read.
func ofGroup(m *metric.Metric, write func(*encoder, string, *model.Group)) family {
	return ofSource(m, func(e *encoder, s *monitor.Source) {
		written := ""
		for i := range s.Queues {
			q := &s.Queues[i]
			if name, log := q.Sample.ID.Group, q.Sample.Log; name != written && log != nil && log.Group != nil && q.Reasons.Held == "" {
				write(e, name, log.Group)
				written = name
			}
		}
	})
}

func ofBrokerCanary(m *metric.Metric, write func(*encoder, *model.BrokerCanary)) family {
	return ofCanary(m, func(e *encoder, c *model.Canary) {
		for i := range c.Brokers {
			write(e, &c.Brokers[i])
		}
	})
}
