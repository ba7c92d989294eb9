package model

import (
	"cmp"
	"slices"
	"time"
)

// State is the verdict on a queue.
type State uint8

// The states, from nothing known to worst.
const (
	Unknown State = iota
	Parked
	KeepingUp
	Draining
	FallingBehind
	Stalled
)

// String returns the state as the state label spells it.
func (s State) String() string {
	return [...]string{"unknown", "parked", "keeping_up", "draining", "falling_behind", "stalled"}[s]
}

// Behind reports whether messages wait longer than they should.
func (s State) Behind() bool { return s >= Draining }

// Assessment is what the model makes of a queue at one time. Rates are in
// messages per second. No figure is NaN or negative.
type Assessment struct {
	// Sample is the latest one that was read, and At is when. If there is none, or
	// it is stale, Sample.Unread is set and the queue has no figures, not even a backlog.
	Sample Sample
	At     time.Time

	Purpose Purpose
	// DelayInDoubt says that a delay queue's messages may be waiting on purpose, or stuck. A setting would settle it.
	DelayInDoubt bool

	State State
	// Tolerated says that the queue is behind, but within its tolerated wait, on the course of a routine, or in a wave that may pass.
	Tolerated bool
	// Paging says that the queue pages, should it stay so. Unlike OverTarget, it stands through a lull.
	Paging bool
	// BehindSince is when the queue fell behind, and zero unless it is.
	BehindSince time.Time
	// CatchUp is 0 while the queue keeps up, Never while it is behind and not
	// draining, and unknown for a parked or an unknown queue.
	CatchUp Maybe[time.Duration]
	// CatchUpLow and CatchUpHigh hold the truth about nine times in ten, if
	// traffic stays as it is. They mean something only when CatchUp is known.
	CatchUpLow, CatchUpHigh time.Duration
	// Expected is given while the queue is behind, and Routine if it has been so at this time before.
	Expected *Expected
	Routine  *Routine
	// Week is nil until most of a day is on record.
	Week      *Week
	Diagnosis Diagnosis

	// Arrival and Service are unknown for a source that tells depth alone.
	Arrival, Service Maybe[float64]
	// Growth is the change of the backlog per second, negative while it shrinks.
	Growth Maybe[float64]
	// Loss is the rate at which messages leave without being completed.
	Loss Maybe[float64]
	// Arrived, Completed and Lost count from when the queue was first seen, and
	// never fall. They include what the system's own counters missed.
	Arrived, Completed, Lost Maybe[float64]

	Capacity        Maybe[float64]
	DrainMultiplier Maybe[float64]
	ConsumersNeeded Maybe[int]
	Headroom        Headroom

	OldestAge Maybe[time.Duration]
	// Wait is how long a message that arrives now will wait.
	Wait Maybe[time.Duration]
	// Deadlines holds the time to each limit where it can be told, soonest first.
	Deadlines []Deadline
	// Partitions are the worst few of PartitionCount: those that are stuck, then the largest. The
	// sample's own list is kept only with EveryPartition, since it would double the memory of a large cluster.
	PartitionCount int
	Partitions     []PartitionAssessment
	// Skew is the largest partition's backlog over the mean: 1 is even.
	Skew     Maybe[float64]
	Progress Progress

	// SilentConsumers hold messages and complete none while others do, the one with most first.
	SilentConsumers []SilentConsumer

	Traffic Maybe[Traffic]
	Reasons Reasons
}

// OverTarget reports whether catch-up at the present rates misses the target, and is not tolerated.
func (a *Assessment) OverTarget(s *Settings) bool {
	return a.CatchUp.Or(0) > s.CatchUpTarget && !a.Tolerated
}

// Deadline is the time until a limit is reached: Never if the queue is not heading for it.
type Deadline struct {
	Limit LimitKind
	In    time.Duration
}

// PartitionAssessment is one partition's part in a queue's assessment.
type PartitionAssessment struct {
	Partition
	// BacklogShare and ArrivalShare are its shares of the queue's, from 0 to 1.
	BacklogShare float64
	ArrivalShare Maybe[float64]
	// CatchUp is that of the partition's consumer.
	CatchUp Maybe[time.Duration]
	// StuckFor is how long it has not moved, and 0 unless it is stuck.
	StuckFor time.Duration
}

// Traffic sums up a queue's arrivals over the history that is kept.
type Traffic struct {
	Over    time.Duration
	Average float64
	// Peak is the rate of the busiest five minutes.
	Peak float64
	// PeakDuration is how long arrivals stayed nearer the peak than the average.
	PeakDuration time.Duration
}

// Reasons are the inputs behind an assessment, for views that explain it.
type Reasons struct {
	// Outstanding is the backlog that catch-up divides: without residue, or work
	// that is done and not yet committed.
	Outstanding float64
	// ArrivalWindow and ServiceWindow are the spans that the rates were measured over.
	ArrivalWindow, ServiceWindow time.Duration
	// ReportEvery is how often the source shows progress, where that is slower than polls.
	ReportEvery time.Duration

	// Bound says what decides the catch-up time.
	Bound Bound
	// CapacityBound and TimerBound are given for a queue with retry timers.
	CapacityBound, TimerBound Maybe[time.Duration]

	// CapacityAt is when a learned capacity was last measured.
	CapacityAt time.Time
	// PerConsumer is the capacity of one consumer that the consumers needed were worked out with.
	PerConsumer Maybe[float64]
	// ScalingFailed is given while more consumers have not raised the service rate.
	ScalingFailed *Scaling
	CapacityFrom  CapacityOrigin
	// ConsumersFrom says how the consumers needed were arrived at.
	ConsumersFrom ConsumersOrigin

	// AgeIsLowerBound says that the oldest message is older than the history, or is being overtaken.
	AgeIsLowerBound bool
	// Withheld says that the figures from before a restart are not stale yet, though they are not served.
	Withheld bool
	// Discard is how the latest loss came about.
	Discard  Discard
	ParkedBy ParkReason
	// Held says why this is an earlier assessment that could not be renewed.
	Held string
}

// Scaling compares the service rate before and after consumers were added.
type Scaling struct {
	ConsumersBefore, ConsumersAfter int
	ServiceBefore, ServiceAfter     float64
}

// Bound names what decides a catch-up time.
type Bound string

// What can decide a catch-up time.
const (
	ByRates     Bound = "rates"
	ByTrend     Bound = "depth_trend"
	ByPartition Bound = "slowest_partition"
	ByTimers    Bound = "retry_timers"
)

// CapacityOrigin says where a capacity came from.
type CapacityOrigin uint8

// Where a capacity can come from.
const (
	// Measured is the present service rate of consumers that are saturated.
	Measured CapacityOrigin = iota + 1
	// Learned is remembered from when they last were, and scaled to their number.
	Learned
	Declared
)

func (o CapacityOrigin) String() string { return [...]string{"", "measured", "learned", "declared"}[o] }

// ConsumersOrigin says how the consumers needed were arrived at.
type ConsumersOrigin uint8

// How the consumers needed can be arrived at. All but the first two keep the present count.
const (
	Computed ConsumersOrigin = iota + 1
	// Capped says that the target is out of reach with the most consumers allowed.
	Capped
	CapacityUnknown
	ConsumersStuck
	MoreDidNotHelp
	// DeliveriesFail says that most deliveries end in no completion, as in a retry storm.
	DeliveriesFail
	// MoreWouldNotHelp is for any other cause that more consumers do not mend.
	MoreWouldNotHelp
)

func (o ConsumersOrigin) String() string {
	return [...]string{"", "computed", "capped", "capacity_unknown", "stalled", "more_did_not_help", "deliveries_fail", "more_would_not_help"}[o]
}

// ParkReason says why a queue is parked.
type ParkReason string

// Why a queue can be parked.
const (
	ParkedByConfig   ParkReason = "configured"
	ParkedDeadLetter ParkReason = "dead_letter"
	ParkedDelay      ParkReason = "delay"
	ParkedMailbox    ParkReason = "mailbox"
	ParkedAbandoned  ParkReason = "abandoned"
)

// Point is a moment in a queue's history. Its rates are the means since the point before.
type Point struct {
	At               time.Time
	Backlog          float64
	Arrival, Service Maybe[float64]
}

// SortDeadlines puts the soonest first.
func SortDeadlines(deadlines []Deadline) {
	slices.SortStableFunc(deadlines, func(a, b Deadline) int { return cmp.Compare(a.In, b.In) })
}
