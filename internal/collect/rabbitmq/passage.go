package rabbitmq

import (
	"math"
	"slices"
	"strings"

	"capmon/internal/model"
)

// maxFedBy bounds the feeders named for a dead-letter queue, which thousands may share.
const maxFedBy = 20

// passage is a dead-letter route with the queues at both its ends.
type passage struct {
	from, to []*definition
	// uncertain says that it may end at other queues as well.
	uncertain bool
	// toWork says whether it leads to a work queue, once that has been worked out.
	toWork model.Maybe[bool]
}

// passages are the dead-letter routes of all queues.
type passages []*passage

// trace follows the dead-letter routes, and notes in each definition what they alone tell of its queue.
func (all *definitions) trace(t topology) (routes passages) {
	byRoute, passed := map[route]*passage{}, map[*exchange]bool{}
	for _, d := range all.list {
		if !d.deadLetterExchange.Known {
			continue
		}
		r := t.simplify(route{exchange: name{d.name.vhost, d.deadLetterExchange.Value}, key: d.deadLetterKey})
		if d.exit = byRoute[r]; d.exit == nil {
			p := &passage{}
			p.uncertain = t.follow(r, passed, func(end name) { p.endAt(all.of(end)) })
			d.exit, byRoute[r], routes = p, p, append(routes, p)
		}
		d.exit.from = append(d.exit.from, d)
	}
	t.boundOutside(passed, func(queue name) {
		if d := all.of(queue); d != nil {
			d.subscribes = true
		}
	})
	for _, p := range routes {
		p.nameFeeders()
		p.findRetries()
	}
	return routes
}

// endAt adds a queue to the passage's end, unless it is there already or does not exist.
func (p *passage) endAt(d *definition) {
	if d != nil && (len(d.entries) == 0 || d.entries[len(d.entries)-1] != p) {
		p.to, d.entries = append(p.to, d), append(d.entries, p)
	}
}

func (p *passage) nameFeeders() {
	slices.SortFunc(p.from, func(a, b *definition) int { return strings.Compare(a.name.name, b.name.name) })
	for _, d := range p.to {
		// A policy for all queues gives the dead-letter queue a route to itself.
		for _, feeder := range p.from[:min(len(p.from), maxFedBy+1)] {
			if feeder != d {
				d.fedBy = append(d.fedBy, feeder.name.name)
			}
		}
		slices.Sort(d.fedBy)
		d.fedBy = d.fedBy[:min(len(d.fedBy), maxFedBy)]
	}
}

// findRetries marks the feeders that get their dead letters back by way of a queue with a shorter TTL than their own.
func (p *passage) findRetries() {
	// The queues at the end send on what expires: by these passages, and after at least so long.
	delays := map[*passage]float64{}
	for _, d := range p.to {
		if shortest, known := delays[d.exit]; d.ttl.Known && d.exit != nil && (!known || d.ttl.Value < shortest) {
			delays[d.exit] = d.ttl.Value
		}
	}
	for _, d := range p.from {
		d.retries = slices.ContainsFunc(d.entries, func(back *passage) bool {
			delay, known := delays[back]
			return known && delay < d.ttl.Or(math.Inf(1))
		})
	}
}
