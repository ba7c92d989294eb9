package rabbitmq

import (
	"context"
	"math"
	"strings"

	"capmon/internal/collect/rabbitmq/jsonscan"
)

// consumer is one subscription to a queue.
type consumer struct {
	queue               name
	tag                 string
	channel, connection string
	prefetch            float64
	// ackTimeout is in seconds, and told from 3.12.
	ackTimeout             figure
	acks, active, numbered bool
}

func scanConsumer(s *jsonscan.Scanner) consumer {
	c := consumer{active: true}
	for key := range s.Fields() {
		switch string(key) {
		case "queue":
			c.queue = scanName(s)
		case "consumer_tag":
			c.tag = text(s)
		case "prefetch_count":
			c.prefetch = number(s).Value
		case "consumer_timeout":
			c.ackTimeout = milliseconds(s)
		case "ack_required":
			c.acks, _ = s.Bool()
		case "active":
			c.active, _ = s.Bool()
		case "channel_details":
			c.scanChannel(s)
		}
	}
	return c
}

func (c *consumer) scanChannel(s *jsonscan.Scanner) {
	for key := range s.Fields() {
		switch string(key) {
		case "name":
			c.channel = text(s)
		case "connection_name":
			c.connection = text(s)
		case "number":
			c.numbered = true
		}
	}
}

// consumption sums up the consumers of a queue.
type consumption struct {
	// acking counts the active consumers that acknowledge, and prefetch is what they may hold together.
	acking, prefetch float64
	// ackTimeout is the shortest of theirs.
	ackTimeout figure
	// uncounted says that one of them is not on an AMQP 0-9-1 channel, so that no counter sees its work.
	uncounted bool
	// schedules says that one of them is a Celery worker, which keeps a task unacked until it is due.
	schedules bool
}

func (all *consumption) add(c *consumer) {
	switch {
	case !c.numbered && c.prefetch == 0:
		all.uncounted = true
	case c.active && c.acks:
		all.acking, all.ackTimeout = all.acking+1, lower(all.ackTimeout, c.ackTimeout)
		if all.prefetch += c.prefetch; c.prefetch == 0 {
			all.prefetch = math.Inf(1)
		}
	}
}

// isCelery reports whether a consumer gives its connection away as a Celery worker's. The worker takes
// commands from a pidbox queue, and its tags are a number after "None" unless it was given a prefix.
func (c *consumer) isCelery() bool {
	number, untagged := strings.CutPrefix(c.tag, "None")
	return strings.HasSuffix(c.queue.name, ".pidbox") || untagged && number != "" && strings.Trim(number, "0123456789") == ""
}

// readConsumers sums up the consumers of each queue in its definition.
func (m *management) readConsumers(ctx context.Context, in scope, all *definitions) error {
	const query = "columns=queue,consumer_tag,prefetch_count,consumer_timeout,ack_required,active," +
		"channel_details.number,channel_details.connection_name"
	workers := map[string]bool{}
	// Celery's prefetch is one for the whole channel, which it raises for each task that is not due.
	channelWide := map[string][]*consumption{}
	err := m.listIn(ctx, in, "consumers", query, func(s *jsonscan.Scanner) {
		c := scanConsumer(s)
		if c.isCelery() {
			workers[c.connection] = true
		}
		d := all.of(c.queue)
		if d == nil {
			return
		}
		d.consumers.Value.add(&c)
		if d.consumers.Known = true; c.acks && c.prefetch == 0 {
			channelWide[c.connection] = append(channelWide[c.connection], &d.consumers.Value)
		}
	})
	for connection := range workers {
		for _, sum := range channelWide[connection] {
			sum.schedules = true
		}
	}
	return err
}
