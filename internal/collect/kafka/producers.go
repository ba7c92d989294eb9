package kafka

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// producers is what is known of those who write to a partition.
type producers struct {
	// transactional counts those who use transactions, as far as any were seen. Each can leave a marker at the end.
	transactional uint8
	// plain says that the broker knows of none, and would.
	plain bool
	// nextPoll is the first at which the broker may be asked again.
	nextPoll int32
}

const (
	// producerMemory is a little under the default producer.id.expiration.ms, after which a broker forgets a producer.
	producerMemory = 23 * time.Hour
	// producersEvery is the fewest polls between two questions about one partition.
	producersEvery = 30
	// mostProducerQuestions bounds the partitions that one poll asks about.
	mostProducerQuestions = 5_000
)

// readProducers asks who writes to the partitions that have gone quiet with a lag.
// Kafka tells that only to those who may read the topic, and capmon can do without.
func (s *source) readProducers(ctx context.Context, now time.Time) {
	if s.rules.idleLag.Known || s.producers.waits() {
		return
	}
	requests := s.producerQuestions()
	if len(requests) == 0 {
		return
	}
	answered := false
	var unsure []lookup
	for _, found := range gather(ctx, s.cluster, func(ctx context.Context, b *broker) []kmsg.DescribeProducersResponseTopic {
		if requests[b.id] == nil {
			return nil
		}
		reply, err := requests[b.id].RequestWith(ctx, b)
		if err != nil {
			return nil
		}
		return reply.Topics
	}) {
		t := s.topics[found.Topic]
		for _, about := range found.Partitions {
			p := t.partition(about.Partition)
			if p == nil || p.ends.empty() || about.ErrorCode != 0 {
				continue
			}
			if answered = true; !p.noteProducers(about.ActiveProducers) && !t.policy.Value.tiered {
				unsure = append(unsure, lookup{t, about.Partition, now.Add(-producerMemory).UnixMilli()})
			}
		}
	}
	if !answered {
		s.producers.fail()
	}
	// No producer is known either if none is idempotent, or if the last record is so old that its producer was forgotten.
	s.lookUp(ctx, slices.Values(unsure), 0, func(l lookup, a answer) {
		l.topic.partitions[l.number].producers.plain = a.err == nil && a.offset >= 0
	})
}

// producerQuestions returns a request for each leader that has partitions to ask about.
func (s *source) producerQuestions() map[int32]*kmsg.DescribeProducersRequest {
	requests, asked := map[int32]*kmsg.DescribeProducersRequest{}, 0
	for _, t := range s.watched() {
		for i := range t.partitions {
			p := &t.partitions[i]
			if p.grew || int(p.producers.nextPoll) > s.polls || p.has&endOffset == 0 || asked == mostProducerQuestions || !t.unexplained(i) {
				continue
			}
			p.producers.nextPoll, asked = int32(s.polls+producersEvery), asked+1
			if requests[p.leader] == nil {
				requests[p.leader] = kmsg.NewPtrDescribeProducersRequest()
			}
			r := requests[p.leader]
			if len(r.Topics) == 0 || r.Topics[len(r.Topics)-1].Topic != t.name {
				r.Topics = append(r.Topics, kmsg.DescribeProducersRequestTopic{Topic: t.name})
			}
			last := &r.Topics[len(r.Topics)-1]
			last.Partitions = append(last.Partitions, int32(i))
		}
	}
	return requests
}

func (t *topic) unexplained(number int) bool {
	for _, q := range t.readers {
		if number < len(q.cursors) && q.cursors[number].unexplained(&t.partitions[number]) {
			return true
		}
	}
	return false
}

// noteProducers takes the broker's list, and reports whether that settles it.
func (p *partition) noteProducers(active []kmsg.DescribeProducersResponseTopicPartitionActiveProducer) (settled bool) {
	transactional := int(p.producers.transactional)
	seen := 0
	for _, producer := range active {
		if producer.CoordinatorEpoch >= 0 || producer.CurrentTxnStartOffset >= 0 {
			seen++
		}
	}
	transactional = min(max(transactional, seen), math.MaxUint8)
	arrival, watched := p.ends.arrival(p.end - 1)
	watched = watched && p.ends.last.time-arrival < producerMemory.Milliseconds()
	settled = transactional > 0 || len(active) > 0 || watched || p.producers.plain
	p.producers.transactional, p.producers.plain = uint8(transactional), settled && transactional == 0
	return settled
}
