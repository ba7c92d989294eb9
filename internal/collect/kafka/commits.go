package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/collect/kafka/wire"
)

var errLeftOut = errors.New("its coordinator's reply left it out")

// readCommits asks a coordinator for all the commits of its groups. That also tells
// which topics a group reads, even if it has no members.
func (s *source) readCommits(ctx context.Context, b *broker, groups []*group) {
	if len(groups) == 0 {
		return
	}
	for _, g := range groups {
		g.problem = errLeftOut
	}
	sharing := only(groups, func(g *group) bool { return g.kind == shareGroup })
	others := only(groups, func(g *group) bool { return g.kind != shareGroup })
	for batch := range slices.Chunk(others, b.batchSize(ctx, kmsg.OffsetFetch, wire.BatchedFetchFrom)) {
		failAll(batch, s.fetchCommits(ctx, b, batch))
	}
	for batch := range slices.Chunk(sharing, groupsPerRequest) {
		failAll(batch, s.fetchShares(ctx, b, batch))
	}
}

func failAll(groups []*group, err error) {
	if err != nil {
		for _, g := range groups {
			g.problem = err
		}
	}
}

func (s *source) fetchCommits(ctx context.Context, b *broker, groups []*group) error {
	request := &wire.FetchCommits{Take: func(group string, code int16, topics []wire.TopicCommits) {
		g := named(groups, group)
		if g == nil || !g.open(b, code) {
			return
		}
		for _, t := range topics {
			q := s.queue(g, t.Topic)
			for i := 0; q != nil && i < len(t.Commits); i++ {
				c := &t.Commits[i]
				q.note(c.Partition, c.Offset, c.LeaderEpoch >= 0, b.codeOf(c.ErrorCode))
			}
		}
	}}
	request.Group = groups[0].name
	for _, g := range groups {
		request.Groups = append(request.Groups, kmsg.OffsetFetchRequestGroup{Group: g.name, MemberEpoch: -1})
	}
	_, err := b.Request(ctx, request)
	return err
}

func (s *source) fetchShares(ctx context.Context, b *broker, groups []*group) error {
	request := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, g := range groups {
		request.Groups = append(request.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: g.name})
	}
	reply, err := request.RequestWith(ctx, b)
	if err != nil {
		return err
	}
	for _, found := range reply.Groups {
		g := named(groups, found.GroupID)
		if g == nil || !g.open(b, found.ErrorCode) {
			continue
		}
		for _, t := range found.Topics {
			q := s.queue(g, t.Topic)
			for i := 0; q != nil && i < len(t.Partitions); i++ {
				p := &t.Partitions[i]
				q.note(p.Partition, p.StartOffset, g.members.Or(1) > 0, b.codeOf(p.ErrorCode))
				if reply.Version >= 1 && p.Lag >= 0 {
					q.noteUnfinished(p.Partition, p.Lag)
				}
			}
		}
	}
	return nil
}

// open takes a coordinator's verdict on a group, and reports whether its commits follow.
func (g *group) open(b *broker, code int16) bool {
	if errors.Is(wire.Error(code), kafka.GroupIdNotFound) {
		code = 0 // a clean answer: it has no commits
	}
	if g.problem = b.codeOf(code); g.problem != nil {
		return false
	}
	for _, q := range g.queues {
		q.forgetCommits()
	}
	return true
}

// note takes the commit of one partition.
func (q *queue) note(number int32, offset int64, byConsumer bool, err error) {
	switch {
	case err != nil:
		q.problem = cmp.Or(q.problem, err)
	case offset < 0 || number < 0:
	case int(number) >= len(q.cursors):
		q.committed, q.strays = true, true
	default:
		q.committed, q.cursors[number].commit, q.cursors[number].byConsumer = true, offset, byConsumer
	}
}

// noteUnfinished takes a share group's own count of what it has left in a partition.
func (q *queue) noteUnfinished(number int32, records int64) {
	if q.unfinished == nil {
		q.unfinished = map[int32]int64{}
	}
	q.unfinished[number] = records
}
