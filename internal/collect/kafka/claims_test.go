package kafka

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/model"
)

func claiming(id string, partitions ...int32) kmsg.DescribeGroupsResponseGroupMember {
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "orders", Partitions: partitions}}}
	return kmsg.DescribeGroupsResponseGroupMember{MemberID: id, MemberAssignment: assignment.AppendTo(nil)}
}

func TestOwnersFollowWhatChangesWhileTheMembersStay(t *testing.T) {
	s, g := &source{topics: map[string]*topic{}}, &group{name: "billing", queues: map[string]*queue{}}
	s.groups = map[string]*group{g.name: g}
	poll := func(step, want string, members ...kmsg.DescribeGroupsResponseGroupMember) {
		t.Helper()
		found := kmsg.DescribeGroupsResponseGroup{Group: g.name, State: "Stable", ProtocolType: "consumer", Members: members}
		s.assign(new(claimDecoder).describe(&found, g), time.Now())
		s.settleQueues(time.Now())
		var owners []string
		for i := 0; g.queues["orders"] != nil && i < len(g.queues["orders"].cursors); i++ {
			q := g.queues["orders"]
			owners = append(owners, slices.Concat([]string{"-"}, q.owners)[q.cursors[i].owner])
		}
		if got := strings.Join(owners, ""); got != want {
			t.Errorf("%s: the owners are %q, want %q", step, got, want)
		}
	}
	a, b := claiming("a", 0, 2), claiming("b", 1)
	poll("before the topic is listed", "", a, b)
	s.topics["orders"] = &topic{name: "orders", partitions: make([]partition, 3)}
	poll("once it is", "aba", a, b)
	poll("in another order", "aba", b, a)
	a, b = claiming("a", 1), claiming("b", 0, 2)
	poll("after a rebalance between two polls", "bab", a, b)

	g.members = model.Maybe[int]{}
	s.settleQueues(time.Now())
	poll("after a poll that could not describe the group", "bab", a, b)

	s.topics["orders"] = &topic{name: "orders", partitions: make([]partition, 3)}
	s.settleQueues(time.Now())
	poll("after the topic was made anew", "bab", a, b)
}
