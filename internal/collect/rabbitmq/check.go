package rabbitmq

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"capmon/internal/collect"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

type notes []collect.Note

func (n *notes) say(format string, args ...any) {
	*n = append(*n, collect.Note{Text: fmt.Sprintf(format, args...)})
}

func (n *notes) problem(format string, args ...any) {
	*n = append(*n, collect.Note{Problem: true, Text: fmt.Sprintf(format, args...)})
}

// Check implements collect.Checker.
func (s *source) Check(ctx context.Context) []collect.Note {
	var n notes
	if s.management != nil {
		s.checkManagement(ctx, &n)
	} else {
		n.say("without url, limits, prefetch and lost quorums are unknown, and dead-letter and delay queues are known only by their names")
	}
	if s.plugin != nil {
		s.checkPlugin(&n)
	}
	for _, what := range slices.Sorted(maps.Keys(s.shortfalls)) {
		if err := s.shortfalls[what]; err != nil {
			n.problem("cannot read %s: %v", what, err)
		}
	}
	var unread []string
	for stream, state := range s.streams {
		if len(state.readers) == 0 && s.management != nil {
			unread = append(unread, stream.name)
		}
	}
	if slices.Sort(unread); len(unread) > 0 {
		n.say("no backlog is known for the stream %s: only readers that use the stream protocol show an offset", phrase.FewQuoted(unread, 3))
	}
	if s.canary != nil {
		if took, err := s.canary.Await(ctx); err != nil {
			n.problem("the canary fails: %v", err)
		} else {
			n.say("the canary's probe was confirmed in %s", units.Duration(took))
		}
	}
	return n
}

func (s *source) checkManagement(ctx context.Context, n *notes) {
	m := s.management
	if m.overview.version == "" {
		return // the poll has said why
	}
	if at := m.addresses[m.current].base; m.overview.lavin {
		n.say("LavinMQ %s answers at %s: it is read as RabbitMQ is, which is untested", m.overview.version, at)
	} else {
		n.say("RabbitMQ %s answers at %s", m.overview.version, at)
	}
	if s.plugin == nil && len(s.watches) >= manyForManagement && m.overview.version.atLeast(4, 0, 0) {
		n.say("with %s queues the Prometheus plugin would cost the broker far less: list every node's in metrics_urls",
			units.Count(float64(len(s.watches))))
	}
	for i, a := range m.addresses {
		if i == m.current {
			continue
		}
		standby := management{client: m.client, addresses: []address{a}}
		if err := standby.readOverview(ctx); err != nil {
			n.problem("cannot fail over to %v", err)
		}
	}
	for _, member := range s.cluster.members {
		if !member.running {
			n.problem("the node %s is not running", member.name)
		}
	}
	if len(s.cluster.members) > 1 && len(m.addresses) == 1 {
		n.say("the cluster has %d nodes: unless url is a load balancer, list them in urls to fail over", len(s.cluster.members))
	}
	if len(s.exchanges.hidden) > 0 && s.plugin != nil {
		n.problem("limits and roles are unknown where %s", noPermission(s.exchanges.hidden))
	}
	if m.overview.ratesOff {
		n.problem("management.rates_mode is none, so forecasts go by depth alone: set it to basic for rates and capacity")
	}
	if m.overview.statsOff {
		n.say("management metrics are off, so prefetch, blocked connections and the names of stream readers are unknown")
	}
}

func (s *source) checkPlugin(n *notes) {
	for i, scraper := range s.plugin.scrapers {
		switch {
		case s.plugin.failures[i] != nil:
		case scraper.hasCounters():
			n.say("the plugin of %s answers at %s", scraper.node.name, scraper.address.base)
		default:
			n.say("the plugin of %s (%s) has no counters by queue, so forecasts go by depth alone: "+
				"before 4.0, leave out metrics_urls for rates and capacity", scraper.node.name, scraper.version)
		}
	}
}
