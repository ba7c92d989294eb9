package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/collect"
	"capmon/internal/text/phrase"
)

// Kafka leaves out of a list what the user may not see, without a word. Asked about
// one name, it does say whether that is denied, even if no such thing exists. So a
// name that nobody uses shows whether the user may see all.
const unusedName = "capmon-check-5f1c0e"

func (b *broker) hidesGroups(ctx context.Context) bool {
	reply, err := (&kmsg.DescribeGroupsRequest{Groups: []string{unusedName}}).RequestWith(ctx, b)
	return err == nil && len(reply.Groups) == 1 && reply.Groups[0].ErrorCode == int16(kafka.GroupAuthorizationFailed)
}

// deniedTopics returns those of some topics that the user may not describe.
func (b *broker) deniedTopics(ctx context.Context, names ...string) (denied []string) {
	// Earlier versions cannot be told not to create the topics.
	if len(names) == 0 || !b.speaks(ctx, kmsg.Metadata, 4) {
		return nil
	}
	request := &kmsg.MetadataRequest{AllowAutoTopicCreation: false}
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	reply, err := request.RequestWith(ctx, b)
	if err != nil {
		return nil
	}
	for _, t := range reply.Topics {
		if t.Topic != nil && t.ErrorCode == int16(kafka.TopicAuthorizationFailed) {
			denied = append(denied, *t.Topic)
		}
	}
	return denied
}

// missingACL returns an error if a cluster looks empty only for want of an ACL.
func (s *source) missingACL(ctx context.Context) error {
	var unseen, grants []string
	b := s.cluster.anyUp()
	if s.listed == 0 && len(s.groups) == 0 && b.hidesGroups(ctx) {
		unseen, grants = append(unseen, "groups"), append(grants, "Describe on Group *")
	}
	if len(s.topics) == 0 && len(b.deniedTopics(ctx, unusedName)) > 0 {
		unseen, grants = append(unseen, "topics"), append(grants, "Describe on Topic *")
	}
	if unseen == nil {
		return nil
	}
	return fmt.Errorf("the user may see no %s: add the ACL %s", strings.Join(unseen, " and no "), strings.Join(grants, " and "))
}

// Check implements collect.Checker.
func (s *source) Check(ctx context.Context) []collect.Note {
	if s.polls == 0 {
		return nil // the poll's error says it all
	}
	var notes []collect.Note
	note := func(problem bool, format string, args ...any) {
		notes = append(notes, collect.Note{Problem: problem, Text: fmt.Sprintf(format, args...)})
	}
	note(false, "brokers: %d, topics: %d, groups: %d", len(s.cluster.brokers), len(s.topics), s.listed)

	b := s.cluster.anyUp()
	var groups, topics, configs []string
	for _, g := range s.groups {
		if g.denied() {
			groups = append(groups, g.name)
		}
	}
	for name := range s.hidden.Range {
		topics = append(topics, name.(string))
	}
	for _, t := range s.watched() {
		if errors.Is(t.policyProblem, kafka.TopicAuthorizationFailed) {
			configs = append(configs, t.name)
		}
	}

	if groups != nil {
		note(true, "missing ACL: Describe on Group %s, without which their lag is not seen", quoted(groups))
	} else if b.hidesGroups(ctx) {
		note(false, "there may be more groups: Kafka hides those without an ACL, and Describe on Group * is missing")
	}
	if topics = b.deniedTopics(ctx, topics...); topics != nil {
		note(true, "missing ACL: Describe on Topic %s, which watched groups read", quoted(topics))
	} else if b.deniedTopics(ctx, unusedName) != nil {
		note(false, "there may be more topics: Kafka hides those without an ACL, and Describe on Topic * is missing")
	}
	if configs != nil {
		note(false, "no time until retention deletes unread records: that needs DescribeConfigs on Topic %s", quoted(configs))
	}
	if !s.offsetsRetention.Known {
		note(false, "no time until an empty group's offsets expire: that needs DescribeConfigs on Cluster")
	}
	switch {
	case errors.Is(b.disksProblem, kafka.ClusterAuthorizationFailed):
		note(false, "no log sizes or disk space: they need Describe on Cluster")
	case b.disksProblem != nil:
		note(false, "no log sizes or disk space: %v", b.disksProblem)
	case len(b.disks) == 0 && s.env.Filter.WantsCluster(s.env.Name):
		note(false, "no disk space: brokers tell it from Kafka 3.3 on")
	}
	if s.canary != nil {
		notes = append(notes, s.checkCanary(ctx)...)
	}
	return notes
}

// quoted lists the first few of some names, in order.
func quoted(names []string) string {
	const most = 5
	slices.Sort(names)
	return phrase.FewQuoted(names, most)
}
