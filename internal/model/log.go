package model

import "time"

// Log describes the retained log that a queue is read from.
type Log struct {
	Partitions  int
	Replication Maybe[int]
	// Retention is Never for a log that is not trimmed by age.
	Retention Maybe[time.Duration]
	// Readers counts the groups that read the log, this one included.
	Readers Maybe[int]
	// Bytes is the size of one replica of the log.
	Bytes           Maybe[float64]
	BytesPerMessage Maybe[float64]
	// Offsets says that the partitions have them, as those of a group do.
	Offsets bool
	// OpenTransactions counts the records that wait for a transaction to end.
	OpenTransactions float64

	// The rest is about this queue's place in the log.

	// Group is shared by the queues of one consumer group.
	Group *Group
	// Unwanted says why the sample's role is Abandoned.
	Unwanted Unwanted
	// Blocker is the transaction that has kept the readers waiting longest, if any does.
	Blocker *Transaction
	// LeastAge is given while the oldest age rests on timestamps that no arrival has borne out.
	// It is how old the oldest record is at least, whatever its producer's clock said.
	LeastAge Maybe[time.Duration]

	// Uncommitted counts the partitions that hold records which are left out of the backlog,
	// because they were there first and the group has never committed in them.
	Uncommitted int
	// BeyondEnd counts the partitions whose commit stays past the end of the log.
	BeyondEnd int
	// Overrun counts the records between the commits and the start of the log:
	// they were deleted unread. It is 0 again once the group has moved on.
	Overrun float64
	// Rewinds and Skips count the polls that found commits moved back, or forward
	// over records that were not read.
	Rewinds, Skips int
	// Leaps counts the polls at which new consumers were found at the end of the log, far
	// ahead of the old ones. They may have read all that, or been sent there.
	Leaps int
}

// Unwanted is what shows that nobody means to read a queue again.
type Unwanted string

// What can show that.
const (
	// TopicLeft says that the group's members subscribe to other topics.
	TopicLeft Unwanted = "topic_left"
	// ReaderGone says that the group was made by somebody who had a look, as with a console consumer.
	ReaderGone Unwanted = "reader_gone"
)

// Group is the consumer group that reads a log.
type Group struct {
	State   GroupState
	Members []Member
	// Rebalances counts the times that its members or their partitions were found changed.
	Rebalances int
	// BriefStays counts the polls that found a member gone which had joined only minutes before.
	BriefStays int
}

// GroupState is spelled as the state label spells it. It is empty if unknown.
type GroupState string

// The states of a group, whichever protocol it speaks.
const (
	GroupStable      GroupState = "stable"
	GroupRebalancing GroupState = "rebalancing"
	GroupEmpty       GroupState = "empty"
)

// Member is one consumer of a group.
type Member struct {
	// Name is how partitions name their owner.
	Name, ClientID, Host string
}

// Member returns the member of the log's group that has a name. The log may be nil.
func (l *Log) Member(name string) (Member, bool) {
	for i := 0; l != nil && l.Group != nil && i < len(l.Group.Members); i++ {
		if m := l.Group.Members[i]; m.Name == name {
			return m, true
		}
	}
	return Member{}, false
}

// HasOffsets reports whether the partitions have their commit, and their end offset as Arrived. The log may be nil.
func (l *Log) HasOffsets() bool { return l != nil && (l.Offsets || l.Group != nil) }

// Progress is what the model has seen of a log's readers.
type Progress struct {
	// Stuck counts the partitions that have work and do not move, while the queue is behind.
	Stuck int
	// MaybeEmpty is the part of the backlog that may hold nothing to read.
	MaybeEmpty float64
	// BriefStays counts the times of late that a member left soon after it had joined.
	BriefStays int
}

// Unstable reports whether members keep leaving. Once may be a deploy that was rolled back.
func (p Progress) Unstable() bool { return p.BriefStays >= 2 }

// Transaction is a producer's open transaction.
type Transaction struct {
	// ID is the producer's transactional ID, if the broker tells it.
	ID        string
	Partition string
	// Offset is that of its first record.
	Offset int64
	// OpenFor is a lower bound.
	OpenFor time.Duration
}
