package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/model"
)

// topic is one life of a topic: if it is created again, it is another.
type topic struct {
	name string
	// id is zero before Kafka 2.8, and on clusters that have not moved to its formats.
	id          [16]byte
	partitions  []partition
	replication int
	// readers are the watched queues that read it. Without any, nothing is asked about it.
	readers []*queue
	// readCommitted says that one of them cannot read past an open transaction.
	readCommitted bool
	// has says which offsets this poll has read of all partitions, and open counts their records that wait for a transaction.
	has  offsetKinds
	open int64

	policy        model.Maybe[policy]
	policyProblem error
	// policyAsked and sizeAsked say that it has had its first turn at the rare requests.
	policyAsked, sizeAsked bool
	bytes, bytesPerMessage model.Maybe[float64]
	// holds is how many records of a partition size retention keeps, where that was seen and not worked out.
	holds model.Maybe[float64]
	clock clock
	past  past
}

// partition is what the latest poll read of one partition, and its past.
type partition struct {
	leader int32
	// has says which offsets this poll has read, and problem why it lacks one.
	has     offsetKinds
	problem error

	start, end int64
	// stable is where the oldest open transaction began, or the end.
	stable int64
	// open counts the records after stable, as of when that was last read.
	open int64
	// transaction is the last that was seen open, if any was.
	transaction *transaction
	producers   producers
	// read says that this run has read its end, grew that the end moved in this poll, and woke that it had not in the one before.
	read, grew, woke bool
	// trimmed says that the start has moved since the log's size was last worked out.
	trimmed bool
	bytes   model.Maybe[int64]
	ends    timeline
}

const (
	noLeader     = -1
	offsetsTopic = "__consumer_offsets"
)

var errNoLeader = errors.New("it has no leader")

// readTopics renews the topics and their leaders, and returns the state of their replicas.
func (s *source) readTopics(ctx context.Context) (replicas, error) {
	reply, err := s.cluster.metadata(ctx)
	if err != nil {
		return replicas{}, err
	}
	state := replicas{controller: reply.ControllerID}
	topics := make(map[string]*topic, len(s.topics))
	for listed := range reply.EachTopic {
		if listed.Topic == nil || len(listed.Partitions) == 0 {
			continue
		}
		t := s.topics[*listed.Topic]
		if t == nil || t.replacedBy(listed) {
			t = &topic{name: *listed.Topic}
		}
		t.update(listed, s.cluster.brokers)
		topics[t.name] = t
		state.add(listed, s.cluster.brokers)
		if s.canary != nil && t.name == s.canary.Topic {
			state.keepCanary(listed)
		}
	}
	s.topics = topics
	return state, nil
}

func (t *topic) replacedBy(listed *kmsg.MetadataResponseTopic) bool {
	if none := [16]byte{}; t.id != none && listed.TopicID != none {
		return t.id != listed.TopicID
	}
	return len(listed.Partitions) < len(t.partitions)
}

// update never takes partitions away: a broker that lists fewer is behind the times.
func (t *topic) update(listed *kmsg.MetadataResponseTopic, brokers map[int32]*broker) {
	t.id, t.replication = listed.TopicID, len(listed.Partitions[0].Replicas)
	if added := len(listed.Partitions) - len(t.partitions); added > 0 {
		t.partitions = append(t.partitions, make([]partition, added)...)
	}
	for _, l := range listed.Partitions {
		if p := t.partition(l.Partition); p != nil {
			p.leader = l.Leader
			if brokers[l.Leader] == nil {
				p.leader = noLeader
			}
		}
	}
}

// partition returns nil for a topic or a number that is not known.
func (t *topic) partition(number int32) *partition {
	if t == nil || number < 0 || int(number) >= len(t.partitions) {
		return nil
	}
	return &t.partitions[number]
}

// unavailable says which part of the topic has no leader, if any. The topic may be nil.
func (t *topic) unavailable() string {
	var leaderless []string
	for i := 0; t != nil && i < len(t.partitions); i++ {
		if t.partitions[i].leader == noLeader {
			leaderless = append(leaderless, strconv.Itoa(i))
		}
	}
	switch len(leaderless) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("partition %s has no leader", leaderless[0])
	}
	return fmt.Sprintf("%d of %d partitions have no leader", len(leaderless), len(t.partitions))
}

// watched returns the topics that have readers.
func (s *source) watched() []*topic {
	var topics []*topic
	for _, t := range s.topics {
		if len(t.readers) > 0 {
			topics = append(topics, t)
		}
	}
	return topics
}
