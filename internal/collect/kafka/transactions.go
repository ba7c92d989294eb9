package kafka

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/model"
)

// transaction is one that was seen to hold a partition's stable offset back.
type transaction struct {
	// Offset is that of its first record, and Since when it was first seen open.
	Offset int64     `cbor:"1,keyasint"`
	Since  time.Time `cbor:"2,keyasint"`
	// id is the producer's transactional ID, and asked says that the brokers were asked for it.
	id    string
	asked bool
	// endedAt is the end of the log when it was first seen to be over, and 0 until then.
	endedAt int64
	// before is how long the one before it was seen open.
	before time.Duration
}

const (
	// nameAfter is longer than most transactions, and shorter than a page takes.
	nameAfter = 30 * time.Second
	// hangAfter is longer than most stream processors take between two checkpoints.
	hangAfter = 5 * time.Minute
	// mostTransactions bounds those that one broker is asked to describe.
	mostTransactions = 1000
)

// followTransaction takes note of a stable offset that was just read.
func (p *partition) followTransaction(now time.Time) {
	t := p.transaction
	if t.open() && (p.open == 0 || p.stable != t.Offset) {
		t.endedAt, t.before = p.end, now.Sub(t.Since)
	}
	if p.open == 0 || t.open() {
		return
	}
	p.transaction = &transaction{Offset: p.stable, Since: now}
	if t != nil {
		p.transaction.before = t.before
	}
	p.producers.transactional, p.producers.plain = max(1, p.producers.transactional), false
}

func (t *transaction) open() bool { return t != nil && t.endedAt == 0 }

// hangs reports whether the transaction has been open for much longer than is usual. It may be nil.
func (t *transaction) hangs(now time.Time) bool {
	return t.open() && now.Sub(t.Since) > max(hangAfter, min(2*t.before, 3*hangAfter))
}

// holdsUp reports whether a cursor stands where the transaction began, but for markers.
func (t *transaction) holdsUp(c *cursor) bool {
	return c.position <= t.Offset && t.Offset-c.work() <= mostMarkers
}

// followsTransactions reports whether a partition's stable offset is needed in this poll: it matters to a
// reader, or may explain a lag. A transaction on a quiet partition would otherwise come and go unseen.
func (t *topic) followsTransactions(number int) bool {
	p := &t.partitions[number]
	return p.open > 0 || p.woke && !p.producers.plain || t.readCommitted
}

// noteBlocked marks the partitions that are read up to an open transaction.
func (q *queue) noteBlocked(sample *model.Sample, now time.Time) {
	for i := 0; sample.Log.OpenTransactions > 0 && i < len(q.cursors); i++ {
		c, p := &q.cursors[i], &q.topic.partitions[i]
		t := p.transaction
		if !t.open() || c.backlog() == 0 || c.commit < 0 || !t.holdsUp(c) || now.Sub(t.Since) < nameAfter {
			continue
		}
		c.blocked = true
		if longest := sample.Log.Blocker; longest == nil || now.Sub(t.Since) > longest.OpenFor {
			sample.Log.Blocker = &model.Transaction{ID: t.id, Partition: strconv.Itoa(i), Offset: t.Offset, OpenFor: now.Sub(t.Since)}
		}
	}
}

// nameTransactions asks, once, whose transactions have been open for a while. That takes an ACL that capmon can do without.
func (s *source) nameTransactions(ctx context.Context, now time.Time) {
	// nameless holds the start of the oldest transaction that was found for each.
	nameless := map[*transaction]int64{}
	for _, t := range s.watched() {
		for i := range t.partitions {
			if open := t.partitions[i].transaction; open.open() && !open.asked && now.Sub(open.Since) >= nameAfter {
				open.asked, nameless[open] = true, math.MaxInt64
			}
		}
	}
	if len(nameless) == 0 {
		return
	}
	for _, found := range gather(ctx, s.cluster, ongoingTransactions) {
		for _, t := range found.Topics {
			for _, number := range t.Partitions {
				// One that began after the offset was seen held back is not the one that holds it.
				p := s.topics[t.Topic].partition(number)
				if p != nil && found.StartTimestamp < nameless[p.transaction] && found.StartTimestamp < p.transaction.Since.Add(nameAfter/2).UnixMilli() {
					p.transaction.id, nameless[p.transaction] = found.TransactionalID, found.StartTimestamp
				}
			}
		}
	}
}

func ongoingTransactions(ctx context.Context, b *broker) []kmsg.DescribeTransactionsResponseTransactionState {
	listed, err := (&kmsg.ListTransactionsRequest{StateFilters: []string{"Ongoing"}}).RequestWith(ctx, b)
	if err != nil || len(listed.TransactionStates) == 0 {
		return nil
	}
	request := kmsg.NewPtrDescribeTransactionsRequest()
	for _, t := range listed.TransactionStates[:min(len(listed.TransactionStates), mostTransactions)] {
		request.TransactionalIDs = append(request.TransactionalIDs, t.TransactionalID)
	}
	described, err := request.RequestWith(ctx, b)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(described.TransactionStates, func(t kmsg.DescribeTransactionsResponseTransactionState) bool {
		return t.ErrorCode != 0 || t.StartTimestamp < 0
	})
}
