package model

import "time"

// Partition is one part of a queue. Its figures are included in the queue's.
type Partition struct {
	Name string
	// Owner names the consumer that reads it, if known. Partitions with one owner
	// share that consumer's capacity.
	Owner   string
	Backlog float64
	// Arrived is a total, like the queue's: an end offset will do.
	Arrived   float64
	OldestAge Maybe[time.Duration]
	// Commit is the offset that its consumer reads next, where the log has offsets.
	Commit    int64
	Condition Condition
}

// PartitionLister gives the partitions of a sample, until its source is polled again.
type PartitionLister interface {
	AppendPartitions([]Partition) []Partition
}

// Listed returns the sample with its Partitions filled in from its Parts, in the room given.
func (s *Sample) Listed(room []Partition) Sample {
	listed := *s
	if s.Parts != nil {
		listed.Partitions, listed.Parts = s.Parts.AppendPartitions(room[:0]), nil
	}
	return listed
}

// Condition is what a source knows of a partition's backlog besides its size.
type Condition uint8

const (
	// Readable is the usual condition.
	Readable Condition = iota
	// NeverCommitted has no commit. Its backlog is what has arrived since the group was first seen.
	NeverCommitted
	// MaybeEmpty has a backlog that may hold nothing to read: the markers that end transactions, or aborted records.
	MaybeEmpty
	// AtTransaction is read up to an open transaction.
	AtTransaction
	// Overrun has its commit before the start of the log, so its backlog falls only as records are deleted.
	Overrun
)
