package demo

import (
	"math"
	"time"

	"capmon/internal/collect"
	"capmon/internal/model"
)

// brokerState is what is going on in a broker as a whole.
type brokerState struct {
	// copies is how many queues each message to the events exchange reaches.
	copies     float64
	unroutable float64
	// leaking fills the first node's memory and slows confirms, until its alarm goes off.
	leaking, alarm             bool
	diskFull                   bool
	partitioned, shovelStopped bool
}

// broker is a simulated RabbitMQ.
type broker struct {
	nodes  []string
	story  story[brokerState]
	queues []*queue

	unroutable, leaked float64
	events             model.Exchange
	confirm, roundTrip model.Histogram
}

const (
	nodeMemory = 3.2e9
	nodeDisk   = 80e9
	idleMemory = 400e6
	// leakRate fills what is left of a node's memory in about six minutes.
	leakRate  = 7.2e6
	eventRate = 120
)

var latencyBounds = []float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10}

func (b *broker) step(m *moment) {
	for _, q := range b.queues {
		q.step(m)
	}
	now := b.story.at(m)
	b.unroutable += m.count(now.unroutable)
	published := m.count(eventRate)
	b.events.In += published
	b.events.Out += published * now.copies
	if b.leaked += leakRate; !now.leaking {
		b.leaked = 0
	}
	latency := now.confirmTime().Seconds() * math.Exp(m.random.NormFloat64()/2) / 2
	observe(&b.confirm, latency)
	observe(&b.roundTrip, 1.5*latency)
}

func (s brokerState) confirmTime() time.Duration {
	if s.leaking {
		return 1800 * time.Millisecond
	}
	return 6 * time.Millisecond
}

// observe leaves the counts of earlier readings as they were.
func observe(h *model.Histogram, seconds float64) {
	counts := make([]uint64, len(latencyBounds))
	copy(counts, h.Counts)
	h.Bounds, h.Counts = latencyBounds, counts
	h.Observe(seconds)
}

func (b *broker) read(env *collect.Env, m *moment) model.Reading {
	now := b.story.at(m)
	reading := model.Reading{
		Cluster: model.Cluster{UnderReplicated: model.Some(0), Leaderless: model.Some(0)},
		Broker: &model.Broker{
			Unroutable: model.Some(b.unroutable), Blocked: model.Some(0), InFlowControl: model.Some(0),
			Exchanges: []model.Exchange{{VHost: "/", Name: "events", In: b.events.In, Out: b.events.Out}},
			Canary:    &model.Canary{ConfirmP95: model.Some(now.confirmTime()), Confirm: b.confirm, RoundTrip: b.roundTrip},
		},
	}
	b.describeNodes(reading.Broker, now)
	switch {
	case now.alarm, now.diskFull:
		reading.Broker.Blocked = model.Some(2)
	case now.leaking:
		reading.Broker.InFlowControl = model.Some(2)
	}
	queued := 0.0
	for _, q := range b.queues {
		if load := q.story.at(m); !load.deleted {
			sample := q.sample(env.ID("/", "", q.name), load)
			if q.rhythm != nil && !q.toldPast {
				sample.Past, q.toldPast = q.past(m), true
			}
			reading.Queues = append(reading.Queues, sample)
			queued += sample.Bytes.Value / float64(len(b.nodes))
		}
	}
	for i, node := range b.nodes {
		// Messages are on disk, and only their index is in memory.
		const indexShare = 0.02
		memory := resource(model.Memory, node, nodeMemory, idleMemory, queued*indexShare)
		if i == 0 {
			memory.Headroom, memory.Alarm = max(0, memory.Headroom-b.leaked), now.alarm
		}
		if memory.Alarm {
			memory.Headroom = 0
		}
		disk := resource(model.Disk, node, nodeDisk, nodeDisk/10, queued)
		if now.diskFull {
			disk.Headroom, disk.Alarm = 0, true
		}
		reading.Resources = append(reading.Resources, memory, disk)
	}
	return reading
}

// resource returns one of the given size, used by queued messages and by other things.
func resource(kind model.ResourceKind, name string, size, other, queued float64) model.Resource {
	return model.Resource{Kind: kind, Name: name, Usable: model.Some(size), Queued: model.Some(queued), Headroom: max(0, size-other-queued)}
}
