package judge

import (
	"capmon/internal/model"
	"capmon/internal/model/stored"
)

func (c *capacity) save(clock stored.Clock) stored.Capacity {
	kept := stored.Capacity{
		Learned: c.learned.save(), LearnedAt: clock.Time(c.learnedAt),
		Before:    c.before.save(),
		Consumers: c.consumers, Delivered: c.delivered, Completed: c.completed, Usual: c.usual, Floor: c.floor.save(clock),
	}
	if s := c.scalingFailed; s != nil {
		kept.Futile = &[2]stored.Throughput{{Rate: s.ServiceBefore, Consumers: s.ConsumersBefore}, {Rate: s.ServiceAfter, Consumers: s.ConsumersAfter}}
	}
	return kept
}

func restoreCapacity(clock stored.Clock, kept *stored.Capacity) capacity {
	c := capacity{
		learned: restoreThroughput(kept.Learned), learnedAt: clock.Seconds(kept.LearnedAt),
		before:    restoreThroughput(kept.Before),
		consumers: kept.Consumers, delivered: kept.Delivered, completed: kept.Completed, usual: kept.Usual, floor: restoreFloor(clock, kept.Floor),
	}
	if f := kept.Futile; f != nil {
		c.scalingFailed = &model.Scaling{ConsumersBefore: f[0].Consumers, ConsumersAfter: f[1].Consumers, ServiceBefore: f[0].Rate, ServiceAfter: f[1].Rate}
	}
	return c
}
