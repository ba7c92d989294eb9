package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/model"
)

// replicas is what the metadata says of the replicas of all partitions.
type replicas struct {
	controller int32
	leaderless int
	// canary holds the partitions of the canary's topic.
	canary []kmsg.MetadataResponseTopicPartition
	// missing counts the replicas that are not in sync, for each partition that has any.
	missing map[partitionName]int
}

type partitionName struct {
	topic  string
	number int32
}

func (r *replicas) add(listed *kmsg.MetadataResponseTopic, brokers map[int32]*broker) {
	for i := range listed.Partitions {
		switch p := &listed.Partitions[i]; {
		case brokers[p.Leader] == nil:
			r.leaderless++
		case len(p.ISR) < len(p.Replicas):
			if r.missing == nil {
				r.missing = map[partitionName]int{}
			}
			r.missing[partitionName{*listed.Topic, p.Partition}] = len(p.Replicas) - len(p.ISR)
		}
	}
}

func (r *replicas) keepCanary(listed *kmsg.MetadataResponseTopic) {
	for _, p := range listed.Partitions {
		r.canary = append(r.canary, kmsg.MetadataResponseTopicPartition{Partition: p.Partition, Leader: p.Leader, Replicas: slices.Clone(p.Replicas)})
	}
}

// describeReplicas counts as Kafka does: a replica that a reassignment is adding is not missing.
func (s *source) describeReplicas(ctx context.Context, r replicas) model.Cluster {
	if len(r.missing) > 0 {
		for _, t := range s.reassignments(ctx, r.controller) {
			for _, p := range t.Partitions {
				if name := (partitionName{t.Topic, p.Partition}); r.missing[name] <= len(p.AddingReplicas) {
					delete(r.missing, name)
				}
			}
		}
	}
	return model.Cluster{UnderReplicated: model.Some(len(r.missing)), Leaderless: model.Some(r.leaderless)}
}

// reassignments returns those under way, or none if the cluster does not tell.
func (s *source) reassignments(ctx context.Context, controller int32) []kmsg.ListPartitionReassignmentsResponseTopic {
	ctx, cancel := step(ctx)
	defer cancel()
	reply, err := kmsg.NewPtrListPartitionReassignmentsRequest().RequestWith(ctx, s.cluster.controller(controller))
	if err != nil || reply.ErrorCode != 0 {
		return nil
	}
	return reply.Topics
}
