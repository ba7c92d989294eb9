package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/model"
)

// groupKind is the protocol that a group's members speak, as ListGroups spells it.
type groupKind string

const (
	classicGroup  groupKind = "classic"
	consumerGroup groupKind = "consumer" // KIP-848
	shareGroup    groupKind = "share"
	streamsGroup  groupKind = "streams"
)

// group is a watched group. While the brokers are asked, only the goroutine of its
// coordinator touches it.
type group struct {
	name string
	kind groupKind
	// manual says that nobody has ever joined it: its consumers assign partitions themselves.
	manual bool
	// readsCommitted says that it cannot read past an open transaction.
	readsCommitted bool
	// queues are by topic. An ignored topic has nil.
	queues map[string]*queue
	// seenAt is when a broker last listed it, or gave commits of it.
	seenAt time.Time
	// unlisted says that it was found by its name alone.
	unlisted bool
	membership
	// assigned is the digest of the claims that its queues have their owners from. It is forgotten when a queue comes, goes or grows.
	assigned model.Maybe[uint64]

	// The rest is found afresh by each poll.
	coordinator *broker
	// members is unknown if they could not be described.
	members model.Maybe[int]
	// settled says that it is known which of them read what.
	settled bool
	// problem is why its commits were not read.
	problem error
}

const (
	// groupsPerRequest bounds the size of a reply, and how long it takes.
	groupsPerRequest = 100
	// forgetAfter is how long a group that no broker tells of is kept for want of proof that it is gone.
	forgetAfter = time.Hour
)

// listGroups finds each group's coordinator. It returns why the list may lack some,
// and an error if no broker answered at all.
func (s *source) listGroups(ctx context.Context, now time.Time) (gaps []string, err error) {
	for _, g := range s.groups {
		g.coordinator, g.members, g.settled, g.problem = nil, model.Maybe[int]{}, false, nil
	}
	var mu sync.Mutex
	s.listed = 0
	s.cluster.each(ctx, func(ctx context.Context, b *broker) {
		reply, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, b)
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			// A coordinator that is loading still lists the groups that it has.
			for i := range reply.Groups {
				s.noteGroup(&reply.Groups[i], b, now)
			}
			s.listed += len(reply.Groups)
			err = b.codeOf(reply.ErrorCode)
		}
		if err != nil {
			gaps = append(gaps, err.Error())
		}
	})
	if s.cluster.anyUp().down != nil {
		return nil, fmt.Errorf("no broker answers at the address that it advertises: %s", summary(gaps))
	}
	if why := s.topics[offsetsTopic].unavailable(); why != "" {
		gaps = append(gaps, fmt.Sprintf("some groups have no coordinator: in %s, %s", offsetsTopic, why))
	}
	for _, name := range slices.Concat(s.named, s.recalled.Unlisted) {
		if s.groups[name] == nil && s.group(name) != nil {
			s.groups[name].seenAt, s.groups[name].Fresh = now, false
		}
	}
	s.recalled.Unlisted = nil
	s.traceUnlisted(ctx, now)
	return gaps, nil
}

// group returns the group that has a name, or nil if that is not watched.
func (s *source) group(name string) *group {
	g := s.groups[name]
	if g == nil && s.env.Filter.WantsPart(s.env.ID("", name, "")) {
		g = &group{name: name, kind: classicGroup, readsCommitted: s.readCommitted.MatchString(name), queues: map[string]*queue{}}
		g.Fresh = s.listedAll
		if past, ok := s.recalled.Groups[name]; ok {
			g.groupPast = past
			delete(s.recalled.Groups, name)
		}
		s.groups[name] = g
	}
	return g
}

func (s *source) noteGroup(listed *kmsg.ListGroupsResponseGroup, from *broker, now time.Time) {
	g := s.group(listed.Group)
	if g == nil {
		return
	}
	g.coordinator, g.seenAt, g.unlisted = from, now, false
	switch kind := groupKind(strings.ToLower(listed.GroupType)); kind {
	case consumerGroup, shareGroup, streamsGroup:
		g.kind = kind
	default:
		g.kind = classicGroup
	}
	g.manual = g.kind == classicGroup && listed.ProtocolType == ""
	if strings.EqualFold(listed.GroupState, "Empty") {
		g.members = model.Some(0)
	}
}

// traceUnlisted looks for the coordinators of groups that no broker listed. A group
// on its way between two brokers is in neither's list, so only its coordinator's
// word that it has no commits proves it gone.
func (s *source) traceUnlisted(ctx context.Context, now time.Time) {
	var unlisted []*group
	for _, g := range s.groups {
		switch {
		case g.coordinator != nil:
		case len(g.queues) == 0 && g.seenAt.Before(now) && !slices.Contains(s.named, g.name), now.Sub(g.seenAt) > forgetAfter:
			delete(s.groups, g.name)
		default:
			g.problem, g.unlisted = errors.New("no broker lists it"), true
			unlisted = append(unlisted, g)
		}
	}
	if len(unlisted) == 0 {
		return
	}
	ctx, cancel := step(ctx)
	defer cancel()
	b := s.cluster.anyUp()
	const batchedFrom = 4
	for batch := range slices.Chunk(unlisted, b.batchSize(ctx, kmsg.FindCoordinator, batchedFrom)) {
		request := &kmsg.FindCoordinatorRequest{CoordinatorKey: batch[0].name, CoordinatorKeys: names(batch)}
		reply, err := request.RequestWith(ctx, b)
		if err != nil {
			return
		}
		if reply.Version < batchedFrom {
			reply.Coordinators = []kmsg.FindCoordinatorResponseCoordinator{{Key: batch[0].name, NodeID: reply.NodeID, ErrorCode: reply.ErrorCode}}
		}
		for _, found := range reply.Coordinators {
			if g := named(batch, found.Key); g != nil && found.ErrorCode != 0 {
				g.problem = b.codeOf(found.ErrorCode)
			} else if g != nil {
				g.coordinator = s.cluster.brokers[found.NodeID]
			}
		}
	}
}

// batchSize returns how many groups go into a request that takes several from some version on.
func (b *broker) batchSize(ctx context.Context, key kmsg.Key, from int16) int {
	if b.speaks(ctx, key, from) {
		return groupsPerRequest
	}
	return 1
}

// readGroups reads the members and the commits of all groups, each from its coordinator.
func (s *source) readGroups(ctx context.Context, now time.Time) {
	s.cluster.steps++ // this step has two
	held := map[*broker][]*group{}
	for _, g := range s.groups {
		held[g.coordinator] = append(held[g.coordinator], g)
	}
	s.cluster.each(ctx, func(ctx context.Context, b *broker) {
		s.readMembers(ctx, b, held[b], now)
		s.readCommits(ctx, b, held[b])
		for _, g := range held[b] {
			if g.problem == nil && len(g.queues) > 0 {
				g.seenAt = now
			}
		}
	})
}

// denied reports whether an ACL keeps the group's commits from capmon.
func (g *group) denied() bool { return errors.Is(g.problem, kafka.GroupAuthorizationFailed) }

func names(groups []*group) []string {
	names := make([]string, len(groups))
	for i, g := range groups {
		names[i] = g.name
	}
	return names
}

// named finds a group of a request by the name in the reply, so that a reply cannot reach any other.
func named(groups []*group, name string) *group {
	if i := slices.IndexFunc(groups, func(g *group) bool { return g.name == name }); i >= 0 {
		return groups[i]
	}
	return nil
}

// only returns the groups that meet a condition.
func only(groups []*group, wanted func(*group) bool) []*group {
	return slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return !wanted(g) })
}
