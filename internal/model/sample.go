package model

import (
	"cmp"
	"math"
	"strings"
	"time"
)

// Reading is all that one poll of a source saw. Whoever receives it keeps it, so
// a source must not change it, or what it points to, afterwards.
//
// Recordings hold it by the names of its fields, and of all below them, so those stay.
type Reading struct {
	Queues    []Sample
	Resources []Resource
	Cluster   Cluster
	Broker    *Broker

	// Incomplete says why the list of queues may lack some, such as a node that
	// did not answer. Queues that a complete reading lacks are gone.
	Incomplete string
	// Truncated counts the queues left out to stay within a stated limit.
	Truncated int
}

// Partial reports whether queues may exist that the reading lacks.
func (r *Reading) Partial() bool { return r.Incomplete != "" || r.Truncated > 0 }

// Cluster is the state of a source's servers as a whole.
type Cluster struct {
	// UnderReplicated counts partitions or queues that are short of replicas.
	UnderReplicated Maybe[int]
	// Leaderless counts partitions or queues that have no leader or no quorum.
	Leaderless Maybe[int]
	// Refusing says why the system takes no new work: it is stopped, or full.
	Refusing string
}

// QueueID names a queue. Its fields are the labels of the queue's series; VHost
// and Group are empty in systems that have none.
type QueueID struct {
	Source, System, VHost, Group, Queue string
}

// String joins the parts of the name that exist. It is for people, and not unique.
func (id QueueID) String() string {
	parts := make([]string, 0, 4)
	for _, part := range [...]string{id.Source, id.VHost, id.Group, id.Queue} {
		if part != "" && part != "/" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "/")
}

// Compare orders queues by name.
func (id QueueID) Compare(other QueueID) int {
	return cmp.Or(
		strings.Compare(id.Source, other.Source),
		strings.Compare(id.VHost, other.VHost),
		strings.Compare(id.Group, other.Group),
		strings.Compare(id.Queue, other.Queue),
	)
}

// Sample is one queue as one poll saw it. Only ID and Backlog are required.
//
// Totals count up from any start. One that falls is taken to have been reset, and
// one may be unknown in some polls. A source that adds up several counters must
// add their increases, since a sum falls when one of its terms goes away.
type Sample struct {
	ID QueueID

	// Unread says why this poll has no figures for a queue that still exists. The
	// rest of the sample is then ignored, and the last assessment is held.
	Unread string

	// Backlog counts the messages accepted and not finished.
	Backlog float64
	// InFlight is the part of the backlog that consumers are working on.
	InFlight Maybe[float64]
	// States splits the messages by the system's own terms, for display.
	States []StateCount
	// Bytes is the size of the backlog.
	Bytes Maybe[float64]
	// OldestAge is given only where the system has a true figure.
	OldestAge Maybe[time.Duration]

	// Arrived is the total of messages that the system counted coming in.
	Arrived Maybe[float64]
	// Completed is the total of messages that consumers finished.
	Completed Maybe[float64]
	// Lost is the total that left unread, where the system can tell: expired,
	// dropped or skipped. Elsewhere the model infers it from the other figures.
	Lost Maybe[float64]
	// Delivered is the total handed to consumers, redeliveries included.
	Delivered Maybe[float64]
	// Redelivered is the total handed to consumers again.
	Redelivered Maybe[float64]

	Consumers Maybe[int]
	// MaxConsumers is how many consumers can work at once, such as one a partition.
	MaxConsumers Maybe[int]
	// Prefetch is how many messages all consumers together may hold: +Inf for no limit.
	Prefetch Maybe[float64]
	// Holders tell each consumer's progress. A source gives them only while messages
	// stay in flight, and may leave them out of some polls even then.
	Holders []Holder

	// Role is what the system's topology makes of the queue, and Work where that says nothing.
	Role Role
	// DeadLetters says what becomes of the messages that expire here or that consumers give up on.
	DeadLetters Fate
	// Committed says that Completed advances only when consumers commit, so that
	// part of the backlog may be done already.
	Committed bool
	// Schedules says that the consumers take messages before these are due, and keep
	// them in flight until then.
	Schedules bool
	// Prioritized says that newer messages may overtake older ones without end.
	Prioritized bool
	// Private says that the queue belongs to one client, and is meant to go when that does.
	Private bool

	Limits []Limit
	// Delay is how long the topology means a delay queue's messages to wait.
	Delay Maybe[time.Duration]
	// FedBy names the queues whose dead letters come here.
	FedBy []string
	// Stranded is the part of the backlog that is dead already, and that the system has yet to pass on.
	Stranded float64
	// Unavailable says why the queue cannot take or give messages, such as a lost
	// quorum. Unlike the other figures, it counts on an unread sample too.
	Unavailable string

	// Past is given once, in any poll, by a source that has found out the weeks before.
	Past []PastPoint

	// Partitions is given for a queue whose parts are consumed separately.
	Partitions []Partition
	// Parts may be given in its place. A large cluster has a million, and the model needs only one queue's at a time.
	Parts PartitionLister `cbor:"-"`
	// Retry is given for a queue whose messages wait for retry timers.
	Retry *Retry
	Log   *Log
	Mail  *Mail
}

// MostConsumers returns how many consumers can work at once, and are allowed to.
func (s *Sample) MostConsumers(settings *Settings) int {
	return min(s.MaxConsumers.Or(math.MaxInt32), settings.MaxConsumers.Or(math.MaxInt32))
}

// StateCount is the number of messages in one of the system's own states.
type StateCount struct {
	State    string
	Messages float64
}

// Holder is one of the consumers that share a queue's messages.
type Holder struct {
	// Name lets an operator find it, and stays the same while it is connected.
	Name string
	// Client is what it calls itself, if that is known.
	Client string
	// Held counts the messages that it has in flight, and Completed is the total that
	// it has finished. Both include those of any other queues that it reads.
	Held, Completed float64
}

// Fate is what becomes of a queue's dead letters.
type Fate uint8

const (
	// FateUnknown is for a system that does not tell.
	FateUnknown Fate = iota
	// Destroyed dead letters have no route, or one that leads to no queue.
	Destroyed
	// SetAside dead letters end in a queue where they stay.
	SetAside
	// Forwarded dead letters come to a work queue, at once or after delays.
	Forwarded
)
