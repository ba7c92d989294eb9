package kafka

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/model"
)

// description is a group's members, in the same terms for every kind of group.
type description struct {
	// group is nil if the broker describes one that was not asked about.
	group   *group
	members []member
	// unsettled says that who reads what is not known, as during a classic rebalance.
	unsettled bool
	// state is the broker's word, and epoch rises with each rebalance where the protocol has one.
	state string
	epoch int32
	// digest, if known, stands for the members and their claims. These are left out if the group has them already.
	digest model.Maybe[uint64]
}

// member is one consumer of a group.
type member struct {
	model.Member
	// topics are those that it subscribes to or has partitions of, perhaps more than once.
	topics []claim
}

type claim struct {
	topic      string
	partitions []int32
}

// describers hold the request for the members of each kind of group. They leave out
// the groups that the broker gave an error for. A description is good only until take returns.
var describers = map[groupKind]func(ctx context.Context, b *broker, groups []*group, take func(description)){
	classicGroup:  describeClassic,
	consumerGroup: describeConsumers,
	shareGroup:    describeShare,
	streamsGroup:  describeStreams,
}

// readMembers describes the groups that are not known to be empty. One that cannot
// be described still has a lag, so its members are just left unknown.
func (s *source) readMembers(ctx context.Context, b *broker, groups []*group, now time.Time) {
	for kind, describe := range describers {
		due := only(groups, func(g *group) bool { return g.kind == kind && !g.members.Known })
		for batch := range slices.Chunk(due, groupsPerRequest) {
			describe(ctx, b, batch, func(r description) {
				if r.group != nil {
					s.assign(r, now)
				}
			})
		}
	}
	for _, g := range groups {
		if g.members == model.Some(0) {
			s.assign(description{group: g}, now)
		}
	}
}

// assign notes who reads each of a group's queues.
func (s *source) assign(r description, now time.Time) {
	g := r.group
	g.observe(r, now)
	g.members, g.settled = model.Some(len(r.members)), !r.unsettled || len(r.members) == 0
	switch {
	case !g.settled:
		g.keepOwners()
	case !g.has(r.digest):
		s.renewOwners(g, r)
	}
}

func (g *group) has(digest model.Maybe[uint64]) bool { return digest.Known && digest == g.assigned }

func (s *source) renewOwners(g *group, r description) {
	for _, q := range g.queues {
		q.clearOwners()
	}
	for n, m := range r.members {
		for _, claim := range m.topics {
			if q := s.queue(g, claim.topic); q != nil {
				q.addOwner(n+1, m.Name, claim.partitions)
			} else if _, ignored := g.queues[claim.topic]; !ignored {
				r.digest.Known = false // its queue may be there at the next poll
			}
		}
	}
	g.assigned = r.digest
}

// keepOwners goes by the last assignment. A queue that had nobody then may be anybody's now.
func (g *group) keepOwners() {
	g.assigned.Known = false
	for _, q := range g.queues {
		if q != nil && q.consumers.Or(0) == 0 {
			q.consumers = model.Maybe[int]{}
		}
	}
}

func subscribed(topics []string) []claim {
	claims := make([]claim, len(topics), 2*len(topics))
	for i, topic := range topics {
		claims[i].topic = topic
	}
	return claims
}

// newMember gives a member a name that is unique in its group, and starts with the client's own.
func newMember(id, clientID, host string, topics []claim) member {
	if !strings.HasPrefix(id, clientID) {
		id = clientID + "-" + id
	}
	// Brokers write the host as Java does, after a name that is mostly empty and a slash.
	return member{model.Member{Name: id, ClientID: clientID, Host: host[strings.LastIndexByte(host, '/')+1:]}, topics}
}

func describeClassic(ctx context.Context, b *broker, groups []*group, take func(description)) {
	reply, err := (&kmsg.DescribeGroupsRequest{Groups: names(groups)}).RequestWith(ctx, b)
	if err != nil {
		return
	}
	var decoder claimDecoder
	for i := range reply.Groups {
		// A group that has just changed its kind is called dead.
		found := &reply.Groups[i]
		if g := named(groups, found.Group); g != nil && found.ErrorCode == 0 && found.State != "Dead" {
			take(decoder.describe(found, g))
		}
	}
}

func describeConsumers(ctx context.Context, b *broker, groups []*group, take func(description)) {
	reply, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: names(groups)}).RequestWith(ctx, b)
	if err != nil {
		return
	}
	for _, g := range reply.Groups {
		if g.ErrorCode != 0 {
			continue
		}
		r := description{group: named(groups, g.Group), state: g.State, epoch: g.Epoch}
		for _, m := range g.Members {
			claims := subscribed(m.SubscribedTopics)
			for _, t := range m.Assignment.TopicPartitions {
				claims = append(claims, claim{t.Topic, t.Partitions})
			}
			r.members = append(r.members, newMember(m.MemberID, m.ClientID, m.ClientHost, claims))
		}
		take(r)
	}
}

// describeShare gives no owners, since the members of a share group share partitions.
func describeShare(ctx context.Context, b *broker, groups []*group, take func(description)) {
	reply, err := (&kmsg.ShareGroupDescribeRequest{GroupIDs: names(groups)}).RequestWith(ctx, b)
	if err != nil {
		return
	}
	for _, g := range reply.Groups {
		if g.ErrorCode != 0 {
			continue
		}
		r := description{group: named(groups, g.GroupID), state: g.GroupState, epoch: g.GroupEpoch}
		for _, m := range g.Members {
			r.members = append(r.members, newMember(m.MemberID, m.ClientID, m.ClientHost, subscribed(m.SubscribedTopicNames)))
		}
		take(r)
	}
}

func describeStreams(ctx context.Context, b *broker, groups []*group, take func(description)) {
	reply, err := (&kmsg.StreamsGroupDescribeRequest{Groups: names(groups)}).RequestWith(ctx, b)
	if err != nil {
		return
	}
	for _, g := range reply.Groups {
		if g.ErrorCode != 0 || g.Topology == nil {
			continue
		}
		// A task is one partition number of all the topics that a subtopology reads.
		reads := map[string][]string{}
		for _, sub := range g.Topology.Subtopologies {
			reads[sub.SubtopologyID] = sub.SourceTopics
			for _, t := range sub.RepartitionSourceTopics {
				reads[sub.SubtopologyID] = append(reads[sub.SubtopologyID], t.Topic)
			}
		}
		r := description{group: named(groups, g.Group), state: g.State, epoch: g.Epoch, unsettled: g.State != "Stable"}
		for _, m := range g.Members {
			var claims []claim
			for _, tasks := range m.Assignment.ActiveTasks {
				for _, topic := range reads[tasks.SubtopologyID] {
					claims = append(claims, claim{topic, tasks.Partitions})
				}
			}
			r.members = append(r.members, newMember(m.MemberID, m.ClientID, m.ClientHost, claims))
		}
		take(r)
	}
}
