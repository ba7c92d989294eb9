package rabbitmq

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"capmon/internal/collect/rabbitmq/jsonscan"
	"capmon/internal/model"
	"capmon/internal/units"
)

// definition is what changes slowly about a queue.
type definition struct {
	name                  name
	stream, quorum        bool
	exclusive, autoDelete bool
	// node runs the queue or its leader, and members hold the replicas of a quorum queue or a stream.
	node    string
	members []string
	*features
	// policyKnown says that the features include those of its policy, if it has one.
	policyKnown bool
	// consumers is unknown if none were listed.
	consumers model.Maybe[consumption]

	// The rest is found by following the dead-letter routes.
	// exit is its own route. Those in entries end here, and fedBy names the queues that have them.
	exit    *passage
	entries passages
	fedBy   []string
	// subscribes says that it is bound to an exchange which no dead letters pass.
	subscribes bool
	// retries says that its own dead letters come back to it after a delay.
	retries bool
	use     usage
	fed     feeding
	role    model.Role
	fate    model.Fate
}

// definitions are those of all queues. Nil stands for definitions that were not asked for, and has none.
type definitions struct {
	byName map[name]*definition
	// list has them in the broker's order, which is their order in memory too.
	list []*definition
}

func newDefinitions(expect int) *definitions {
	return &definitions{make(map[name]*definition, expect), make([]*definition, 0, expect)}
}

// add lets a queue share its features with the one before, as most can.
func (all *definitions) add(queue name, d definition, f features) {
	if all == nil || all.byName[queue] != nil {
		return
	}
	if last := len(all.list) - 1; last >= 0 && *all.list[last].features == f {
		d.features = all.list[last].features
	} else {
		d.features = new(f)
	}
	kept := new(d)
	kept.name, all.byName[queue], all.list = queue, kept, append(all.list, kept)
}

func (all *definitions) of(queue name) *definition {
	if all == nil {
		return nil
	}
	return all.byName[queue]
}

// undefined stands in for the definition of a queue that the catalog does not have yet.
var undefined = &definition{features: &features{}}

func (all *definitions) orUndefined(queue name) *definition { return cmp.Or(all.of(queue), undefined) }

// features are what a queue's arguments or its policy set. Times are in seconds.
type features struct {
	maxLength, maxBytes, ttl, maxAge figure
	expires, ackTimeout              figure
	segmentBytes                     figure
	// deliveries is the delivery limit, and negative for none.
	deliveries                figure
	deadLetterExchange        model.Maybe[string]
	deadLetterKey             model.Maybe[string]
	singleActive, prioritized bool
}

// scanFeatures reads arguments or a policy, whose keys differ only in a prefix.
func scanFeatures(s *jsonscan.Scanner, prefix string) (f features) {
	for key := range s.Fields() {
		key, ok := bytes.CutPrefix(key, []byte(prefix))
		if !ok {
			continue
		}
		switch string(key) {
		case "max-length":
			f.maxLength = number(s)
		case "max-length-bytes":
			f.maxBytes = number(s)
		case "message-ttl":
			f.ttl = milliseconds(s)
		case "expires":
			f.expires = milliseconds(s)
		case "consumer-timeout":
			f.ackTimeout = milliseconds(s)
		case "delivery-limit":
			f.deliveries.Value, f.deliveries.Known = s.Number()
		case "max-priority":
			f.prioritized = number(s).Value > 0
		case "stream-max-segment-size-bytes":
			f.segmentBytes = number(s)
		case "max-age":
			f.maxAge = parseMaxAge(text(s))
		case "dead-letter-exchange":
			f.deadLetterExchange.Value, f.deadLetterExchange.Known = s.Text()
		case "dead-letter-routing-key":
			f.deadLetterKey.Value, f.deadLetterKey.Known = s.Text()
		case "single-active-consumer":
			f.singleActive, _ = s.Bool()
		}
	}
	return f
}

// milliseconds reads a time, and returns it in seconds.
func milliseconds(s *jsonscan.Scanner) figure {
	ms := number(s)
	return figure{Value: ms.Value / 1000, Known: ms.Known}
}

var ageUnits = map[byte]time.Duration{
	's': time.Second, 'm': time.Minute, 'h': time.Hour, 'D': units.Day, 'M': 30 * units.Day, 'Y': 365 * units.Day,
}

// parseMaxAge reads a stream's retention, such as 7D.
func parseMaxAge(age string) figure {
	if age == "" {
		return figure{}
	}
	count, err := strconv.ParseUint(age[:len(age)-1], 10, 32)
	unit, ok := ageUnits[age[len(age)-1]]
	return figure{Value: float64(count) * unit.Seconds(), Known: ok && err == nil}
}

// under combines arguments with a policy as the broker does: the lower of two
// limits applies, a policy's retention, and an argument's dead-letter route.
func (f features) under(policy features) features {
	f.maxLength, f.maxBytes = lower(f.maxLength, policy.maxLength), lower(f.maxBytes, policy.maxBytes)
	f.ttl, f.expires = lower(f.ttl, policy.ttl), lower(f.expires, policy.expires)
	f.ackTimeout, f.segmentBytes = lower(f.ackTimeout, policy.ackTimeout), lower(f.segmentBytes, policy.segmentBytes)
	if !f.deliveries.Known || policy.deliveries.Or(-1) >= 0 && (f.deliveries.Value < 0 || policy.deliveries.Value < f.deliveries.Value) {
		f.deliveries = policy.deliveries
	}
	if policy.maxAge.Known {
		f.maxAge = policy.maxAge
	}
	if !f.deadLetterExchange.Known {
		f.deadLetterExchange = policy.deadLetterExchange
	}
	if !f.deadLetterKey.Known {
		f.deadLetterKey = policy.deadLetterKey
	}
	return f
}

func lower(a, b figure) figure {
	if !a.Known || b.Known && b.Value < a.Value {
		return b
	}
	return a
}

// defaultDeliveries is the delivery limit of a quorum queue that sets none, from 4.0.
const defaultDeliveries = 20

// limits returns a queue's limits. The broker does not hold unacked messages against length and size.
func (d *definition) limits(ready, readyBytes figure) (limits []model.Limit) {
	f := d.features
	if f.maxLength.Known {
		limits = append(limits, model.Limit{Kind: model.LimitLength, Measure: model.ByMessages, Max: f.maxLength.Value, Used: ready})
	}
	if f.maxBytes.Known {
		limits = append(limits, model.Limit{Kind: model.LimitBytes, Measure: model.ByBytes, Max: f.maxBytes.Value, Used: readyBytes})
	}
	if f.ttl.Known {
		limits = append(limits, model.Limit{Kind: model.LimitTTL, Measure: model.ByAge, Max: f.ttl.Value})
	}
	if d.quorum && f.deliveries.Or(-1) >= 0 {
		limits = append(limits, model.Limit{Kind: model.LimitDeliveries, Measure: model.ByDeadline, Max: math.Inf(1), Setting: f.deliveries.Value})
	}
	return limits
}

// private reports whether a queue is one client's own: exclusive, named by the broker, or set to go both with its consumer and with time.
func (d *definition) private(queue string) bool {
	return d.exclusive || d.autoDelete && (d.expires.Known || strings.HasPrefix(queue, "amq.gen-"))
}
