package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"capmon/internal/model"
	"capmon/internal/text/phrase"
)

// plugin reads the Prometheus plugin of every node, and puts their parts together.
type plugin struct {
	client   *client
	interest *interest
	scrapers []*scraper
	// failures holds the error of each scraper at the last poll, or nil.
	failures []error
	// places is each queue's index in the survey being made.
	places map[name]int
}

// fewQueues is how many queues a node may have for their sizes to be read at every poll.
const fewQueues = 2000

func newPlugin(c *client, i *interest, addresses []address) *plugin {
	p := &plugin{client: c, interest: i, failures: make([]error, len(addresses)), places: map[name]int{}}
	for _, a := range addresses {
		p.scrapers = append(p.scrapers, &scraper{address: a, queues: map[string]*nodeQueue{}, exchanges: map[string]*nodeExchange{}})
	}
	return p
}

// survey fails only if no node answers. With thorough, even a large node is asked for sizes.
func (p *plugin) survey(ctx context.Context, thorough bool) (*survey, error) {
	var reads sync.WaitGroup
	for i, n := range p.scrapers {
		reads.Go(func() { p.failures[i] = p.read(ctx, n, thorough) })
	}
	reads.Wait()

	clear(p.places)
	s := &survey{queues: make([]queueFigures, 0, len(p.scrapers[0].queues)), unrouted: map[name]float64{}}
	exchanges := map[name]model.Exchange{}
	for i, n := range p.scrapers {
		switch {
		case p.failures[i] != nil:
			s.partial, s.incomplete = true, append(s.incomplete, p.failures[i].Error())
		case !slices.ContainsFunc(s.nodes, func(read node) bool { return read.name == n.node.name }):
			s.nodes = append(s.nodes, n.node)
			p.addQueues(s, n)
			addExchanges(exchanges, s.unrouted, n)
			s.unroutable = sum(s.unroutable, figure{Value: n.unroutable, Known: n.hasCounters()})
		}
	}
	if len(s.nodes) == 0 {
		return nil, errors.New(strings.Join(s.incomplete, "; "))
	}
	s.queues = slices.DeleteFunc(s.queues, func(q queueFigures) bool { return !q.listed })
	for _, e := range exchanges {
		if p.interest.wantsVHost(e.VHost) {
			s.exchanges = append(s.exchanges, e)
		}
	}
	return s, nil
}

func (p *plugin) read(ctx context.Context, n *scraper, thorough bool) error {
	vhosts, err := n.greet(ctx, p.client)
	if err != nil {
		return err
	}
	// A node that does not list its queues shows a stream only by its lack of a size.
	n.sized = thorough || len(n.queues) <= fewQueues || !n.listsQueues
	return n.scrape(ctx, p.client, p.interest.scope(vhosts))
}

func (p *plugin) addQueues(s *survey, n *scraper) {
	for _, part := range n.queues {
		place, known := p.places[part.name]
		if !known {
			place, p.places[part.name] = len(s.queues), len(s.queues)
			s.queues = append(s.queues, queueFigures{name: part.name})
		}
		q := &s.queues[place]
		q.add(part.counters)
		q.listed = q.listed || part.listed || part.ready.Known
		q.stream = q.stream || part.stream
		if part.offsetLag.Known {
			q.offsetLag = model.Some(max(q.offsetLag.Value, part.offsetLag.Value))
		}
		q.down = (q.down || part.down) && !q.ready.Known
		// A former leader may still have the depth that it last knew.
		if part.ready.Known && (part.leads || !n.listsQueues) {
			q.ready, q.unacked, q.consumers = part.ready, part.unacked, part.consumers
			q.messages, q.segments, q.down = part.messages, part.segments, false
			q.bytes, q.readyBytes = part.bytes, part.readyBytes
			q.stream = q.stream || !n.listsQueues && !part.bytes.Known
			if len(n.queues) <= fewQueues {
				q.headStamp = part.headStamp
			}
		}
	}
}

func addExchanges(totals map[name]model.Exchange, unrouted map[name]float64, n *scraper) {
	for _, part := range n.exchanges {
		key := name{part.VHost, part.Name}
		e := part.Exchange
		e.In, e.Out = e.In+totals[key].In, e.Out+totals[key].Out
		if totals[key] = e; part.unrouted > 0 {
			unrouted[key] += part.unrouted
		}
	}
}

// listsQueues reports whether a queue that no node names is known to be gone, and not between two leaders.
func (p *plugin) listsQueues() bool {
	return slices.ContainsFunc(p.scrapers, func(n *scraper) bool { return n.listsQueues })
}

// compare corrects a survey by the cluster's own list of its nodes. A node that
// is stopped has no clients whose counters could be missing.
func (s *survey) compare(cluster []node) {
	var unread []string
	for _, member := range cluster {
		if member.running && !slices.ContainsFunc(s.nodes, func(n node) bool { return n.name == member.name }) {
			unread = append(unread, member.name)
		}
	}
	if s.partial = len(unread) > 0; s.partial && len(s.incomplete) == 0 {
		s.incomplete = append(s.incomplete, fmt.Sprintf("metrics_urls lacks the node %s: list every node", phrase.FewQuoted(unread, 3)))
	}
}
