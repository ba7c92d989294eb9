package kafka

import (
	"context"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"capmon/internal/collect"
	"capmon/internal/collect/kafka/canary"
	"capmon/internal/model"
)

// source reads one cluster.
type source struct {
	env           collect.Env
	cluster       *cluster
	rules         rules
	readCommitted *regexp.Regexp
	// ageLookups is each poll's budget of lookups by time, and lookupsLeft what this one has left.
	ageLookups, lookupsLeft int
	// canary is nil unless it is turned on.
	canary *canary.Canary
	// named are the groups that the config names.
	named []string

	topics map[string]*topic
	groups map[string]*group
	// polls counts those that succeeded.
	polls int
	// cursors counts those of all queues.
	cursors atomic.Int64
	// log is room that one sample after another reuses.
	log model.Log
	// remote paces the lookups that may read remote storage, and producers the requests that an ACL may deny.
	remote, producers backoff
	// offsetsRetention is how long the brokers keep the commits of a group without members.
	offsetsRetention model.Maybe[time.Duration]
	// listedAll says that the last poll had the list of every broker, so a group that it lacked is new.
	listedAll bool
	// recalled is what an earlier run knew, until the queues that it is about are found.
	recalled memory

	// The last poll saw this many groups, watched or not.
	listed int
	// It met the names of these topics and could not see them, and left out these queues.
	hidden, truncated sync.Map
}

// chore is a request for what changes slowly. Chores take turns, so that no poll has two.
type chore struct{ every, turn int }

var (
	transactionsChore = chore{every: 6, turn: 0}
	storageChore      = chore{every: 6, turn: 2}
	policiesChore     = chore{every: 30, turn: 28}
)

func (s *source) due(c chore) bool { return s.polls%c.every == c.turn }

// Poll implements collect.Source.
//
// Log starts are read before commits, and log ends after them. In any other order
// a busy consumer would at times seem to be before the start or past the end.
func (s *source) Poll(ctx context.Context, now time.Time) (model.Reading, error) {
	s.reset()
	state, err := s.readTopics(ctx)
	if err != nil {
		return model.Reading{}, err
	}
	gaps, err := s.listGroups(ctx, now)
	if err != nil {
		return model.Reading{}, err
	}
	if err := s.missingACL(ctx); err != nil && gaps == nil {
		return model.Reading{}, err
	}
	s.listedAll = gaps == nil
	s.readOffsets(ctx, s.watched(), startOffset, everyPartition)
	s.readGroups(ctx, now)
	s.settleQueues(now)
	s.restore()
	s.readLogs(ctx, now)
	s.readPolicies(ctx)
	s.readProducers(ctx, now)
	s.nameTransactions(ctx, now)
	s.readStorage(ctx, now)

	reading := model.Reading{Queues: s.samples(ctx, now), Incomplete: summary(append(gaps, s.unreadGroups()...))}
	for range s.truncated.Range {
		reading.Truncated++
	}
	if s.env.Filter.WantsCluster(s.env.Name) {
		reading.Cluster, reading.Resources = s.describeReplicas(ctx, state), s.disks(now)
		reading.Broker = s.followCanary(ctx, state)
	}
	s.polls++
	return reading, nil
}

// reset forgets what holds for one poll only.
func (s *source) reset() {
	s.cluster.steps, s.lookupsLeft = 0, s.ageLookups
	s.hidden.Clear()
	s.truncated.Clear()
	for _, b := range s.cluster.brokers {
		b.down = nil
	}
	for _, t := range s.topics {
		t.has = 0
		for i := range t.partitions {
			t.partitions[i].has, t.partitions[i].problem = 0, nil
		}
	}
}

// samples works the offsets into the queues, dates their backlogs, and describes them.
func (s *source) samples(ctx context.Context, now time.Time) []model.Sample {
	samples := make([]model.Sample, 0, s.queueCount())
	byTopic := make(map[*topic][]*queue, len(s.topics))
	for _, g := range s.groups {
		for name, q := range g.queues {
			if q == nil {
				continue
			}
			t := s.topics[name]
			if err := q.unread(t, now); err != nil {
				samples = append(samples, model.Sample{ID: q.id, Unread: err.Error(), Unavailable: t.unavailable()})
			} else {
				byTopic[t] = append(byTopic[t], q)
			}
		}
	}
	// A topic is finished in one go, while its offsets are in the processor's cache, unless a reader needs timestamps.
	var searching []*queue
	for t, readers := range byTopic {
		for _, q := range readers {
			q.advance(now, s.env.Interval, s.rules)
			if s.dating(q, now).prepare(); q.searches != nil {
				searching = append(searching, q)
			} else {
				samples = append(samples, s.sample(q, now))
			}
		}
		t.forgetPast()
	}
	s.searchAges(ctx, now, searching)
	for _, q := range searching {
		if s.polls == 1 {
			// Every queue had searches at the first poll. The few that stay would keep the memory of all from being freed.
			q.searches = slices.Clone(q.searches)
		}
		samples = append(samples, s.sample(q, now))
	}
	s.readPasts(ctx, now, samples)
	return samples
}

func (s *source) queueCount() (n int) {
	for _, t := range s.topics {
		n += len(t.readers)
	}
	return n
}

// unreadGroups returns why groups that may have further queues were not read. One that
// an ACL hides for good is no gap in the reading: Check tells of it.
func (s *source) unreadGroups() (reasons []string) {
	for _, g := range s.groups {
		if g.problem != nil && g.coordinator != nil && !g.denied() {
			reasons = append(reasons, g.problem.Error())
		}
	}
	return reasons
}

// Close implements collect.Source.
func (s *source) Close() error {
	if s.canary != nil {
		s.canary.Close()
	}
	s.cluster.close()
	return nil
}
