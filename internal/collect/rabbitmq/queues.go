package rabbitmq

import (
	"context"

	"capmon/internal/collect/rabbitmq/jsonscan"
	"capmon/internal/model"
)

const (
	nameColumns   = "columns=name,vhost,type"
	figureColumns = ",state,online,segments,messages,messages_ready,messages_unacknowledged,consumers," +
		"message_bytes,message_bytes_ready,head_message_timestamp," +
		"message_stats.publish,message_stats.ack,message_stats.deliver,message_stats.deliver_no_ack," +
		"message_stats.get,message_stats.get_no_ack,message_stats.redeliver"
	definitionColumns = ",node,members,exclusive,auto_delete,arguments,effective_policy_definition"
)

// listQueues returns the figures of each queue, and their definitions too if these are asked for.
// The broker's work goes into finding the queues, so one request for both costs little more than one for either.
func (m *management) listQueues(ctx context.Context, in scope, expect int, define bool) ([]queueFigures, *definitions, error) {
	query := nameColumns + figureColumns
	var defined *definitions
	if define {
		query, defined = query+definitionColumns, newDefinitions(expect)
	}
	queues := make([]queueFigures, 0, expect)
	err := m.listIn(ctx, in, "queues", query, func(s *jsonscan.Scanner) {
		if q, d, f := m.scanQueue(s); in.has(q.vhost) {
			queues = append(queues, q)
			defined.add(q.name, d, f)
		}
	})
	return queues, defined, err
}

// readDefinitions is the cheapest way to ask when the figures come from elsewhere.
func (m *management) readDefinitions(ctx context.Context, in scope) (*definitions, error) {
	query := nameColumns + definitionColumns
	if m.overview.version.atLeast(4, 0, 0) {
		// Earlier releases keep a queue's policy among its statistics.
		query += "&disable_stats=true"
	}
	defined := newDefinitions(0)
	err := m.listIn(ctx, in, "queues", query, func(s *jsonscan.Scanner) {
		if q, d, f := m.scanQueue(s); in.has(q.vhost) {
			defined.add(q.name, d, f)
		}
	})
	return defined, err
}

func (m *management) scanQueue(s *jsonscan.Scanner) (q queueFigures, d definition, f features) {
	var arguments, policy features
	for key := range s.Fields() {
		switch string(key) {
		case "name":
			q.name.name = text(s)
		case "vhost":
			q.vhost = text(s)
		case "type":
			kind := text(s)
			q.stream, d.quorum = kind == "stream", kind == "quorum"
		case "node":
			d.node = text(s)
		case "members":
			d.members = nil
			for range s.Items() {
				d.members = append(d.members, text(s))
			}
		case "exclusive":
			d.exclusive, _ = s.Bool()
		case "auto_delete":
			d.autoDelete, _ = s.Bool()
		case "arguments":
			arguments = scanFeatures(s, "x-")
		case "effective_policy_definition":
			policy, d.policyKnown = scanFeatures(s, ""), true
		default:
			q.scanFigure(key, s)
		}
	}
	d.stream, f = q.stream, arguments.under(policy)
	if d.quorum && !f.deliveries.Known && m.overview.version.atLeast(4, 0, 0) {
		f.deliveries = model.Some[float64](defaultDeliveries)
	}
	return q, d, f
}

func (q *queueFigures) scanFigure(key []byte, s *jsonscan.Scanner) {
	switch string(key) {
	case "state":
		state := text(s)
		q.down = state == "down" || state == "crashed" || state == "stopped"
	case "online":
		q.online = model.Maybe[int]{Known: s.IsList()}
		for range s.Items() {
			q.online.Value++
		}
	case "messages":
		q.messages = number(s)
	case "messages_ready":
		q.ready = number(s)
	case "messages_unacknowledged":
		q.unacked = number(s)
	case "consumers":
		q.consumers = number(s)
	case "message_bytes":
		q.bytes = number(s)
	case "message_bytes_ready":
		q.readyBytes = number(s)
	case "head_message_timestamp":
		q.headStamp = number(s)
	case "segments":
		q.segments = number(s)
	case "message_stats":
		q.counters = scanCounters(s)
	}
}

func scanCounters(s *jsonscan.Scanner) (c counters) {
	for key := range s.Fields() {
		switch n := number(s).Value; string(key) {
		case "publish":
			c.published = n
		case "ack":
			c.count(acked, n)
		case "deliver", "get":
			c.count(sentForAck, n)
		case "deliver_no_ack", "get_no_ack":
			c.count(sentWithoutAck, n)
		case "redeliver":
			c.count(redelivered, n)
		}
	}
	return c
}
