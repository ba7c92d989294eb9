package rabbitmq

import (
	"context"
	"time"

	"go.uber.org/zap"

	"capmon/internal/collect"
	"capmon/internal/collect/rabbitmq/canary"
	"capmon/internal/model"
)

type source struct {
	env      collect.Env
	interest interest
	client   *client
	// Either of management and plugin may be nil, and so may canary.
	management *management
	plugin     *plugin
	canary     *canary.Canary

	catalog  catalog
	schedule schedule
	roster   roster
	// exchanges is the last list of them, which also tells the vhosts that may be read.
	exchanges *exchanges
	cluster   cluster
	heldBack  heldBack
	links     []model.Link
	// lacks holds the kinds of link whose management plugin is not enabled.
	lacks map[model.LinkKind]bool
	// shortfalls are the errors, by what they leave unknown, of the requests that a poll can do without.
	shortfalls map[string]error

	watches map[name]*watch
	// listed are those of the latest survey's queues, in its order.
	listed  []*watch
	streams map[name]*stream
	routing routing
	// depthlessSince is when the management API began to list every queue without its depth.
	depthlessSince time.Time
}

func newSource(env collect.Env, c *client, metadataInterval time.Duration, managementAt, pluginAt []address) *source {
	s := &source{
		env: env, client: c, schedule: schedule{interval: metadataInterval}, exchanges: &exchanges{}, lacks: map[model.LinkKind]bool{},
		shortfalls: map[string]error{}, watches: map[name]*watch{}, streams: map[name]*stream{},
	}
	s.interest = interest{&s.env}
	if len(managementAt) > 0 {
		s.management = &management{client: c, addresses: managementAt}
	}
	if len(pluginAt) > 0 {
		s.plugin = newPlugin(c, &s.interest, pluginAt)
	}
	return s
}

// Poll implements collect.Source.
func (s *source) Poll(ctx context.Context, now time.Time) (model.Reading, error) {
	if s.canary != nil {
		s.canary.Start()
	}
	take := s.surveyByManagement
	if s.plugin != nil {
		take = s.surveyByPlugin
	}
	survey, err := take(ctx, now)
	if err != nil {
		return model.Reading{}, err
	}
	counted := s.cluster.continues(survey.nodes) && !survey.partial
	reading := model.Reading{Incomplete: survey.whyIncomplete(), Broker: s.routing.observe(survey, counted)}
	reading.Broker.Links = s.links
	s.followQueues(now, survey)
	s.roster.follow(now, survey.queues, s.listed)
	s.askAboutHolders(ctx, now, survey)
	reading.Queues, reading.Cluster = s.sampleQueues(now, survey, counted)
	reading.Queues = append(reading.Queues, s.sampleStreams(survey)...)
	if !s.interest.wantsCluster() {
		reading.Broker.Unroutable, reading.Broker.Unrouted = figure{}, nil
		return reading, nil
	}
	reading.Resources, reading.Broker.Nodes = resources(survey.nodes), s.cluster.describe(survey.nodes)
	reading.Broker.Blocked, reading.Broker.InFlowControl = s.heldBack.blocked, s.heldBack.inFlowControl
	if s.canary != nil {
		reading.Broker.Canary = s.canary.Report()
	}
	return reading, nil
}

// Close implements collect.Source.
func (s *source) Close() error {
	if s.canary != nil {
		s.canary.Close()
	}
	s.client.http.CloseIdleConnections()
	return nil
}

// failedToRead notes whether something could not be read, logs when that changes, and reports it.
func (s *source) failedToRead(what string, err error) bool {
	switch before := s.shortfalls[what]; {
	case err != nil && before == nil:
		s.env.Log.Warn("cannot read "+what, zap.Error(err))
	case err == nil && before != nil:
		s.env.Log.Info("can read " + what + " again")
	}
	s.shortfalls[what] = err
	return err != nil
}
