package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"capmon/internal/text/phrase"
)

func (s *source) surveyByManagement(ctx context.Context, now time.Time) (*survey, error) {
	m, due := s.management, s.schedule.due(now)
	var result survey
	var defined *definitions
	err := m.visit(ctx, func() (err error) {
		s.readCluster(ctx)
		if err = s.readAccess(ctx); err == nil {
			result.queues, defined, err = s.readQueues(ctx, now, due)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if hidden := s.exchanges.hidden; len(hidden) > 0 {
		if len(result.queues) == 0 {
			return nil, errors.New(noPermission(hidden))
		}
		result.incomplete = append(result.incomplete, noPermission(hidden))
	}
	if err := s.requireDepth(now, result.queues); err != nil {
		return nil, err
	}
	result.nodes, result.exchanges, result.unroutable = s.cluster.running(), s.exchanges.totals, m.overview.unroutable
	s.supplement(ctx, now, &result, defined)
	return &result, nil
}

func noPermission(vhosts []string) string {
	return fmt.Sprintf("the user sees no queues in the vhost %s: give it a permission entry there, "+
		"which can be empty (rabbitmqctl set_permissions -p VHOST USER '^$' '^$' '^$'), or ignore the vhost", phrase.FewQuoted(vhosts, 3))
}

// requireDepth refuses a list of queues without figures, which the API gives with a 200 when its metrics are off.
func (s *source) requireDepth(now time.Time, queues []queueFigures) error {
	// A broker that has just started, or a queue just declared, has none for some seconds either.
	const patience = time.Minute
	runs := func(q queueFigures) bool {
		return !q.down && s.cluster.replicas(&q, s.catalog.queues.orUndefined(q.name)).lostQuorum() == ""
	}
	if slices.ContainsFunc(queues, func(q queueFigures) bool { return q.ready.Known }) || !slices.ContainsFunc(queues, runs) {
		s.depthlessSince = time.Time{}
		return nil
	}
	if s.depthlessSince.IsZero() {
		s.depthlessSince = now
	}
	if !s.management.overview.statsOff && now.Sub(s.depthlessSince) < patience {
		return nil
	}
	return errors.New("the management API lists queues without their depth, because its metrics are turned off: " +
		"list every node's Prometheus plugin in metrics_urls, or set management_agent.disable_metrics_collector " +
		"and management.disable_stats to false in rabbitmq.conf")
}

func (s *source) surveyByPlugin(ctx context.Context, now time.Time) (*survey, error) {
	due := s.schedule.due(now)
	// A node that hangs must leave time for the management API.
	scraping, cancel := share(ctx, 2)
	result, err := s.plugin.survey(scraping, due)
	cancel()
	if err != nil {
		return nil, err
	}
	if s.management != nil {
		s.annotate(ctx, now, result, due)
	} else if due {
		s.schedule.done(now)
	}
	return result, nil
}

// annotate adds what only the management API knows to a survey by the plugin, which stands even if that fails.
func (s *source) annotate(ctx context.Context, now time.Time, result *survey, due bool) {
	m := s.management
	var defined *definitions
	err := m.visit(ctx, func() (err error) {
		s.readCluster(ctx)
		if !due {
			return nil
		}
		if err = s.readAccess(ctx); err == nil {
			defined, err = m.readDefinitions(ctx, s.exchanges.visible)
		}
		return err
	})
	if err != nil {
		s.cluster.members, s.heldBack = nil, heldBack{}
		result.incomplete = append(result.incomplete, "limits, roles and stream readers are not up to date: "+err.Error())
		return
	}
	if s.cluster.members != nil {
		result.compare(s.cluster.members)
	}
	if !result.unroutable.Known {
		result.unroutable = m.overview.unroutable
	}
	s.supplement(ctx, now, result, defined)
}

func (s *source) readCluster(ctx context.Context) {
	var err error
	s.cluster.members, err = s.management.readNodes(ctx)
	s.failedToRead("nodes, memory, disk and alarms", err)
}

// readAccess finds the vhosts that are wanted, and which of them may be read.
func (s *source) readAccess(ctx context.Context) error {
	vhosts, err := s.management.readVHosts(ctx)
	if err != nil {
		return err
	}
	if len(vhosts) == 0 {
		return errors.New("the user sees no vhost: give it the tag monitoring, and a permission entry in each vhost")
	}
	exchanges, err := s.management.readExchanges(ctx, s.interest.scope(vhosts))
	if err == nil {
		s.exchanges = exchanges
	}
	return err
}

// supplement reads what a poll can do without. With new definitions, that includes the rest of the catalog.
func (s *source) supplement(ctx context.Context, now time.Time, result *survey, defined *definitions) {
	m, renewing := s.management, defined != nil
	if renewing {
		s.renewCatalog(ctx, now, defined)
	}
	result.managed, s.links = true, s.readLinks(ctx, renewing)
	s.findCutOff(ctx, result)
	if m.overview.statsOff {
		s.heldBack = heldBack{}
		return
	}
	s.readStreams(ctx, now, result, renewing)
	// The list of connections can be long, so it is followed only while there is something to see.
	pressed := s.heldBack.blocked.Value+s.heldBack.inFlowControl.Value > 0 || slices.ContainsFunc(result.nodes, node.alarmed)
	if s.interest.wantsCluster() && (renewing || pressed || !s.heldBack.blocked.Known && s.shortfalls[connections] == nil) {
		var err error
		s.heldBack, err = m.readConnections(ctx)
		s.failedToRead(connections, err)
	}
}

// findCutOff looks for nodes that answer though the cluster has them stopped. With Khepri, that is how a partition shows.
func (s *source) findCutOff(ctx context.Context, result *survey) {
	if !slices.ContainsFunc(s.cluster.members, func(n node) bool { return !n.running }) {
		return
	}
	for _, n := range result.nodes {
		s.cluster.answers(n.name)
	}
	if s.plugin != nil {
		return
	}
	// A node that is down may not even refuse the connection.
	const patience = time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	others := make([]management, len(s.management.addresses))
	var asking sync.WaitGroup
	for i, a := range s.management.addresses {
		others[i] = management{client: s.client, addresses: []address{a}}
		asking.Go(func() { _ = others[i].readOverview(ctx) })
	}
	asking.Wait()
	for i := range others {
		s.cluster.answers(others[i].overview.node)
	}
}

const connections = "blocked connections"

func (s *source) renewCatalog(ctx context.Context, now time.Time, defined *definitions) {
	m, in, topology := s.management, s.exchanges.visible, s.exchanges.topology
	s.schedule.done(now)
	if s.failedToRead("dead-letter routes and super streams", m.readBindings(ctx, routed(in, defined, topology), topology)) {
		// Definitions without their roles would turn parked queues into work.
		s.schedule.hurried = true
		if s.catalog.queues != nil {
			return
		}
	}
	switch {
	case m.overview.statsOff:
		s.catalog.hasConsumers = false
	case s.failedToRead("prefetch limits", m.readConsumers(ctx, in, defined)):
		for _, d := range defined.list {
			d.consumers = s.catalog.queues.orUndefined(d.name).consumers
		}
	default:
		s.catalog.hasConsumers = true
	}
	s.catalog.routes, s.catalog.rolesDue = defined.trace(topology), true
	s.catalog.queues, s.catalog.superStreams = defined, topology.superStreams()
	for _, w := range s.watches {
		s.catalog.describe(w)
	}
}
