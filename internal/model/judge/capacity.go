package judge

import (
	"cmp"
	"math"

	"capmon/internal/model"
	"capmon/internal/model/measure"
)

// capacity remembers what the consumers managed when they had all the work they could do.
type capacity struct {
	learned   throughput
	learnedAt float64
	// consumers is their number since the service rate was last measured afresh.
	consumers int
	// before is what fewer consumers managed earlier in this incident.
	before        throughput
	scalingFailed *model.Scaling
	// delivered and completed count those of about the last failureMemory seconds.
	delivered, completed float64
	// usual is what one consumer has been completing while the queue kept up.
	usual float64
	// floor is nil until the consumers have completed something.
	floor *floor
	// ahead is nil until the queue has an expected peak.
	ahead *ahead
}

// throughput is a saturated service rate, with the number of consumers behind it if that is known.
type throughput struct {
	rate      float64
	consumers int
}

const (
	// learnError is the largest relative standard error of a rate that teaches capacity.
	learnError = 0.15
	// resizeShare is the change in consumers after which service is measured afresh.
	resizeShare = 0.2
	// helpShare is the part of a proportional gain that more consumers must bring.
	helpShare       = 0.25
	failureMemory   = 30
	usualRateMemory = 10 * 60
	// collapseShare of their usual rate is where consumers are as good as stuck.
	collapseShare = 0.1
	// overtaken is how many times a learned capacity the floor must be, for more than noise to explain it.
	overtaken = 1.1
)

// working returns how many consumers can have work, or 0 if that is unknown.
func working(m *measure.Measurement) int {
	return min(m.Consumers.Or(0), m.MaxConsumers.Or(math.MaxInt))
}

// saturated reports whether every consumer has work waiting.
func saturated(m *measure.Measurement) bool {
	least := m.ClearWait()
	if m.Retry != nil {
		least = max(least, 1.5*m.Elapsed) // One poll may catch a queue run in the moment that it takes up its mail.
	}
	return (m.Wait.Or(0) > least || losing(m) && m.Moved.Lost > 0 && m.Waiting > 0) && allBusy(m.Assignments)
}

// describeCapacity fills in the capacity, the drain multiplier and the consumers needed.
func (q *Queue) describeCapacity(m *measure.Measurement, a *model.Assessment) {
	c := &q.capacity
	a.Reasons.ScalingFailed = c.scalingFailed

	if a.State.Behind() && !idleForMail(m) {
		if m.Service.Known {
			a.Capacity, a.Reasons.CapacityFrom = model.Some(m.Service.Rate), model.Measured
		}
	} else if rate, known := c.remembered(m); known {
		a.Capacity, a.Reasons.CapacityFrom = model.Some(rate), model.Declared
		if !declares(m) {
			a.Reasons.CapacityFrom, a.Reasons.CapacityAt = model.Learned, m.Wall(c.learnedAt)
		}
	}
	if a.Capacity.Known && m.Arrival.Known {
		a.DrainMultiplier = model.DrainMultiplier(a.Capacity.Value, m.Arrival.Rate)
	}
	if m.Consumers.Known {
		perConsumer := c.perConsumer(m, a)
		a.Reasons.PerConsumer = model.Maybe[float64]{Value: perConsumer, Known: perConsumer > 0}
		needed, origin := consumersNeeded(m, a)
		a.ConsumersNeeded, a.Reasons.ConsumersFrom = model.Some(needed), origin
	}
}

func (q *Queue) learnCapacity(m *measure.Measurement, state model.State) {
	c := &q.capacity
	if n := working(m); n > 0 && math.Abs(float64(n-c.consumers)) > resizeShare*float64(c.consumers) {
		if state.Behind() && c.consumers > 0 {
			m = q.measureServiceSince(m, m.Now)
		}
		c.consumers = n
	}
	fade := failureMemory / (failureMemory + m.Elapsed)
	c.delivered, c.completed = fade*c.delivered+m.Moved.Delivered, fade*c.completed+m.Moved.Completed
	trusted := m.Moved.Served > 0 && !c.failing() && !c.collapsed(m) && m.ServiceSettled() && m.Service.Stderr < learnError*m.Service.Rate
	c.learnFloor(m, state)
	switch {
	case state == model.KeepingUp:
		c.before, c.scalingFailed = throughput{}, nil
		if n := working(m); n > 0 {
			c.usual += min(m.Elapsed/usualRateMemory, 0.5) * (m.Service.Rate/float64(n) - c.usual)
		}
		// Completing more than was thought possible shows that the figure is out of date.
		if trusted && m.Service.Rate-2*m.Service.Stderr > c.learned.scaledTo(m) && !m.Unattended() {
			c.learned = throughput{}
		}
	case trusted && state.Behind() && state != model.Stalled && saturated(m) && (m.Retry == nil || m.Retry.Blocked == 0):
		c.learned, c.learnedAt = throughput{m.Service.Rate, working(m)}, m.Now
		c.compareWithFewer(m)
	}
}

// learnFloor also drops a learned capacity that the floor has overtaken, as one learned from sick consumers.
func (c *capacity) learnFloor(m *measure.Measurement, state model.State) {
	if c.floor == nil {
		if !m.Counted || m.Moved.Served == 0 {
			return
		}
		c.floor = &floor{consumers: working(m), since: m.Now}
	}
	stuck, _ := m.Stuck()
	blocked := m.Retry != nil && m.Retry.Blocked > 0 && state.Behind()
	sick := c.failing() || state == model.Stalled || stuck > 0 || blocked || state.Behind() && c.collapsed(m)
	c.floor.learn(m, !sick)
	if atLeast, _ := c.floor.of(working(m)); state == model.KeepingUp && atLeast > overtaken*c.learned.scaledTo(m) && !m.Unattended() {
		c.learned = throughput{}
	}
}

// failing reports whether most deliveries fail. More consumers would only fail faster.
func (c *capacity) failing() bool { return c.delivered > 2*c.completed+10 }

// collapsed reports whether the consumers do a fraction of what they used to, as behind a sick database.
func (c *capacity) collapsed(m *measure.Measurement) bool {
	return m.Service.Known && m.Service.Rate < collapseShare*c.usual*float64(working(m))
}

// compareWithFewer checks whether the consumers added in this incident have raised the service rate.
func (c *capacity) compareWithFewer(m *measure.Measurement) {
	before, now := c.before, c.learned
	if before.consumers == 0 || float64(now.consumers) <= (1+resizeShare)*float64(before.consumers) {
		if c.scalingFailed == nil || now.rate > (1+resizeShare)*before.rate {
			c.before, c.scalingFailed = now, nil
		}
		return
	}
	enough := before.rate * (1 + helpShare*(float64(now.consumers)/float64(before.consumers)-1))
	switch margin := 2 * m.Service.Stderr; {
	case now.rate-margin > enough:
		c.before, c.scalingFailed = now, nil
	case now.rate+margin < enough:
		c.scalingFailed = &model.Scaling{ConsumersBefore: before.consumers, ConsumersAfter: now.consumers, ServiceBefore: before.rate, ServiceAfter: now.rate}
	}
}

// scaledTo returns what the present consumers would manage.
func (t throughput) scaledTo(m *measure.Measurement) float64 {
	if t.consumers == 0 || !m.Consumers.Known {
		return t.rate
	}
	return t.rate * float64(working(m)) / float64(t.consumers)
}

func declares(m *measure.Measurement) bool {
	return m.Settings.Capacity.Known || m.Settings.HandlerTime.Known
}

// remembered returns the capacity that was declared, or else learned.
func (c *capacity) remembered(m *measure.Measurement) (rate float64, known bool) {
	if rate, declared := m.Settings.Capacity.Get(); declared {
		return rate, true
	}
	if m.Settings.HandlerTime.Known {
		return throughput{declaredPerConsumer(m.Settings), 1}.scaledTo(m), true
	}
	return c.learned.scaledTo(m), c.learned.rate > 0
}

func declaredPerConsumer(s *model.Settings) float64 {
	return float64(s.Concurrency) / s.HandlerTime.Value.Seconds()
}

// perConsumer returns one consumer's capacity, or 0 if it is unknown. What this
// incident has shown counts for more than what was declared.
func (c *capacity) perConsumer(m *measure.Measurement, a *model.Assessment) float64 {
	switch {
	case c.learned.consumers > 0 && (!declares(m) || a.State.Behind() && c.before.consumers > 0):
		return c.learned.rate / float64(c.learned.consumers)
	case m.Settings.HandlerTime.Known:
		return declaredPerConsumer(m.Settings)
	case m.Settings.Capacity.Known && c.consumers > 0:
		return m.Settings.Capacity.Value / float64(cmp.Or(working(m), c.consumers))
	}
	return 0
}
