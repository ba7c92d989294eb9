package kafka

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/collect/kafka/wire"
)

// offsetKinds is a set of the offsets that a partition has.
type offsetKinds uint8

const (
	startOffset offsetKinds = 1 << iota
	endOffset
	stableOffset
)

// The times by which ListOffsets means the two ends of a log, and the record with the highest timestamp.
const (
	earliest = -2
	latest   = -1
	newest   = -3
)

// lookup asks for the first offset of a partition at or after a time.
type lookup struct {
	topic  *topic
	number int32
	// time is in Unix milliseconds, or earliest or latest.
	time int64
}

// answer is the result of a lookup. Its offset is -1 if no record is that new.
type answer struct {
	offset, time int64
	err          error
}

const (
	// lookupsPerRequest keeps each reply well within a broker's time.
	lookupsPerRequest = 50_000
	readCommitted     = 1
)

var errNoAnswer = errors.New("its leader's reply left it out")

// lookUp sends lookups to the leaders, at most one for each partition, and those
// of one topic together. Calls of found for different partitions may run at once.
func (s *source) lookUp(ctx context.Context, lookups iter.Seq[lookup], isolation int8, found func(lookup, answer)) {
	for _, b := range s.cluster.brokers {
		b.lookups = b.lookups[:0]
	}
	asked := false
	for l := range lookups {
		asked = true
		if b := s.cluster.brokers[l.topic.partitions[l.number].leader]; b != nil {
			b.lookups = append(b.lookups, l)
		} else {
			found(l, answer{err: errNoLeader})
		}
	}
	if !asked {
		return
	}
	s.cluster.each(ctx, func(ctx context.Context, b *broker) {
		for batch := range slices.Chunk(b.lookups, lookupsPerRequest) {
			b.lookUp(ctx, batch, isolation, found)
		}
	})
}

func (b *broker) lookUp(ctx context.Context, lookups []lookup, isolation int8, found func(lookup, answer)) {
	defer clear(b.open)
	request := &wire.ListOffsets{ListOffsetsRequest: kmsg.NewListOffsetsRequest(), Take: func(topic string, answers []wire.Offset) {
		if open := b.open[topic]; len(open) > 0 {
			b.open[open[0].topic.name] = b.match(open, answers, found)
		}
	}}
	request.IsolationLevel, b.asked = isolation, slices.Grow(b.asked[:0], len(lookups))
	request.Topics = b.askedTopics[:0]
	first := 0
	for i, l := range lookups {
		b.asked = append(b.asked, kmsg.ListOffsetsRequestTopicPartition{Partition: l.number, CurrentLeaderEpoch: -1, Timestamp: l.time})
		if i+1 == len(lookups) || lookups[i+1].topic != l.topic {
			request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: l.topic.name, Partitions: b.asked[first:]})
			b.open[l.topic.name], first = lookups[first:i+1], i+1
		}
	}
	b.askedTopics = request.Topics
	_, err := b.Request(ctx, request)
	for _, unanswered := range b.open {
		for _, l := range unanswered {
			found(l, answer{err: cmp.Or(err, errNoAnswer)})
		}
	}
}

// match gives the lookups of one topic their answers, and returns those that have none.
func (b *broker) match(open []lookup, answers []wire.Offset, found func(lookup, answer)) []lookup {
	if !slices.EqualFunc(open, answers, func(l lookup, a wire.Offset) bool { return l.number == a.Partition }) {
		slices.SortFunc(open, func(a, b lookup) int { return cmp.Compare(a.number, b.number) })
		slices.SortFunc(answers, func(a, b wire.Offset) int { return cmp.Compare(a.Partition, b.Partition) })
	}
	unanswered := open[:0]
	for _, l := range open {
		for len(answers) > 0 && answers[0].Partition < l.number {
			answers = answers[1:]
		}
		if len(answers) > 0 && answers[0].Partition == l.number {
			found(l, answer{answers[0].Offset, answers[0].Timestamp, b.codeOf(answers[0].ErrorCode)})
			answers = answers[1:]
		} else {
			unanswered = append(unanswered, l)
		}
	}
	return unanswered
}

func everyPartition(*topic, int) bool { return true }

// readOffsets reads one kind of offset for the wanted partitions that lack it in this poll.
func (s *source) readOffsets(ctx context.Context, topics []*topic, kind offsetKinds, wanted func(*topic, int) bool) {
	at, isolation := int64(latest), int8(0)
	switch kind {
	case startOffset:
		at = earliest
	case stableOffset:
		isolation = readCommitted
	}
	lacking := func(yield func(lookup) bool) {
		for _, t := range topics {
			for i := range t.partitions {
				if t.partitions[i].has&kind == 0 && wanted(t, i) && !yield(lookup{t, int32(i), at}) {
					return
				}
			}
		}
	}
	s.lookUp(ctx, lacking, isolation, func(l lookup, a answer) { l.topic.partitions[l.number].set(kind, a) })
}

func (p *partition) set(kind offsetKinds, a answer) {
	if a.err == nil && a.offset < 0 {
		a.err = errNoAnswer
	}
	if a.err != nil {
		p.problem = a.err
		return
	}
	p.has |= kind
	switch kind {
	case startOffset:
		p.trimmed = p.trimmed || p.read && a.offset > p.start
		p.start = a.offset
	case endOffset:
		grew := p.read && a.offset > p.end
		p.end, p.read, p.grew, p.woke = a.offset, true, grew, grew && !p.grew
	case stableOffset:
		// It is read after the end, so that new records do not look like an open transaction.
		p.stable = min(a.offset, p.end)
		p.open = p.end - p.stable
	}
}

// readLogs reads the offsets that the watched topics still lack. Where a leader has
// moved, it renews the metadata and tries once more.
func (s *source) readLogs(ctx context.Context, now time.Time) {
	s.readLacking(ctx)
	if slices.ContainsFunc(s.watched(), (*topic).worthRetrying) {
		s.cluster.guide = nil // it may be the one that is behind the times
		if _, err := s.readTopics(ctx); err == nil {
			s.readLacking(ctx)
		}
	}
	for _, t := range s.watched() {
		t.has, t.open = startOffset|endOffset|stableOffset, 0
		for i := range t.partitions {
			p := &t.partitions[i]
			t.has, t.open = t.has&p.has, t.open+p.open
			if p.has&endOffset != 0 {
				p.ends.add(now.UnixMilli(), p.end)
			}
			if p.has&stableOffset != 0 {
				p.followTransaction(now)
			}
		}
	}
}

func (s *source) readLacking(ctx context.Context) {
	topics := s.watched()
	s.readOffsets(ctx, topics, startOffset, everyPartition)
	s.readOffsets(ctx, topics, endOffset, everyPartition)
	if s.due(transactionsChore) {
		s.readOffsets(ctx, topics, stableOffset, everyPartition)
	} else {
		s.readOffsets(ctx, topics, stableOffset, (*topic).followsTransactions)
	}
}

// worthRetrying reports whether a partition of the topic had a leader, and yet was not read.
func (t *topic) worthRetrying() bool {
	for i := range t.partitions {
		if p := &t.partitions[i]; p.problem != nil && p.leader != noLeader {
			return true
		}
	}
	return false
}
