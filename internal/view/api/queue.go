package api

import (
	"slices"
	"strings"
	"time"
)

// ID is the labels of a queue. VHost and Group are empty in systems that have none.
type ID struct {
	Source string `json:"source"`
	System string `json:"system"`
	VHost  string `json:"vhost"`
	Group  string `json:"group"`
	Queue  string `json:"queue"`
}

// Severity says who should hear of a queue, a source or a finding.
type Severity string

// The severities. What is critical pages, should it stay so.
const (
	OK       Severity = "ok"
	Warning  Severity = "warning"
	Critical Severity = "critical"
	// Unknown is only for a Summary that has nothing to go by.
	Unknown Severity = "unknown"
)

// Queue is all that is known of a queue at one time.
type Queue struct {
	ID
	// Name joins the labels for people. It need not be unique.
	Name string `json:"name"`
	// Key is the query string that names the queue in the routes for one queue.
	Key string `json:"key"`
	// Labels are the owner's, from the config.
	Labels map[string]string `json:"labels"`
	// ReadAt is when the figures were read.
	ReadAt time.Time `json:"read_at,omitzero"`

	State    string   `json:"state"`
	Severity Severity `json:"severity"`
	Verdict  Verdict  `json:"verdict"`
	// Unavailable says why the queue cannot take or give messages.
	Unavailable string    `json:"unavailable,omitempty"`
	BehindSince time.Time `json:"behind_since,omitzero"`

	CatchUp       Figure  `json:"catch_up_seconds"`
	CatchUpLow    Figure  `json:"catch_up_low_seconds"`
	CatchUpHigh   Figure  `json:"catch_up_high_seconds"`
	CatchUpTarget float64 `json:"catch_up_target_seconds"`
	OverTarget    bool    `json:"over_target"`
	Tolerated     bool    `json:"tolerated"`
	// Paging says that the queue pages, should it stay so.
	Paging bool `json:"paging"`
	Foresight
	Headroom
	Role Role `json:"role"`
	// Diagnosis is given while the queue is behind.
	Diagnosis *Diagnosis `json:"diagnosis,omitempty"`

	Backlog      Figure       `json:"backlog"`
	BacklogBytes Figure       `json:"backlog_bytes"`
	InFlight     Figure       `json:"in_flight"`
	Messages     []StateCount `json:"messages,omitempty"`
	OldestAge    Figure       `json:"oldest_age_seconds"`
	Wait         Figure       `json:"wait_seconds"`

	Arrival         Figure `json:"arrival_per_second"`
	Service         Figure `json:"service_per_second"`
	Growth          Figure `json:"growth_per_second"`
	Loss            Figure `json:"loss_per_second"`
	Capacity        Figure `json:"capacity_per_second"`
	DrainMultiplier Figure `json:"drain_multiplier"`

	Arrived   Figure `json:"arrived_total"`
	Completed Figure `json:"completed_total"`
	Lost      Figure `json:"lost_total"`

	Consumers       Figure `json:"consumers"`
	ConsumersNeeded Figure `json:"consumers_needed"`
	// MaxConsumers is how many the system lets work at once.
	MaxConsumers Figure `json:"max_consumers"`
	Prefetch     Figure `json:"prefetch"`

	SilentConsumers []SilentConsumer `json:"silent_consumers,omitempty"`

	// NearestLimit is the first that the queue will run into, if any. Limits has all, soonest first.
	NearestLimit *Limit      `json:"nearest_limit"`
	Limits       []Limit     `json:"limits"`
	Findings     []Finding   `json:"findings"`
	FedBy        []string    `json:"fed_by,omitempty"`
	Partitions   []Partition `json:"partitions,omitempty"`
	Skew         Figure      `json:"skew"`

	Reasons  Reasons  `json:"reasons"`
	Settings Settings `json:"settings"`
	Traffic  *Traffic `json:"traffic,omitempty"`
	Log      *Log     `json:"log,omitempty"`
	Retry    *Retry   `json:"retry,omitempty"`
	Mail     *Mail    `json:"mail,omitempty"`

	// Sparkline is the recent backlog at even steps, given on request.
	Sparkline []Figure `json:"sparkline,omitempty"`
}

// Verdict is a queue's state in words.
type Verdict struct {
	// Headline is such as "clears in 4m" or "not draining".
	Headline string `json:"headline"`
	// ClearsAt is left for the reader to put in its own time zone.
	ClearsAt time.Time `json:"clears_at,omitzero"`
	// Detail is such as "750/s short, add 5 consumers".
	Detail string `json:"detail,omitempty"`
}

// Diagnosis is why a queue is behind.
type Diagnosis struct {
	Cause string `json:"cause"`
	// Subject is the partition, consumer or destination at fault, if there is one.
	Subject string `json:"subject,omitempty"`
	// Title is the cause in a few words, and Step what to do first.
	Title string `json:"title"`
	Step  string `json:"step"`
	// NeedsConsumers says that more consumers would clear the backlog sooner.
	NeedsConsumers bool `json:"needs_consumers"`
}

// StateCount is the number of messages in one of the system's own states.
type StateCount struct {
	State    string  `json:"state"`
	Messages float64 `json:"messages"`
}

// Limit is a point at which a queue starts to lose or refuse messages.
type Limit struct {
	Kind string `json:"kind"`
	// Title is the kind in words.
	Title string `json:"title"`
	// Max is in Unit: messages, bytes or seconds of age. A limit that only has a time has neither.
	Max  Figure `json:"max"`
	Unit string `json:"unit,omitempty"`
	In   Figure `json:"reached_in_seconds"`
	// When is the same in words, such as "in 12m" or "reached".
	When string `json:"when"`
}

// Finding is a violated invariant.
type Finding struct {
	Name     string   `json:"name"`
	Severity Severity `json:"severity"`
	// Subject is the node, disk, exchange, destination or vanished queue concerned.
	Subject string    `json:"subject,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// LastSeen is set while the evidence is gone and the finding has yet to clear.
	LastSeen  time.Time `json:"last_seen,omitzero"`
	Suspected bool      `json:"suspected"`
	Evidence  string    `json:"evidence"`
	Cause     string    `json:"cause"`
	Advice    string    `json:"advice"`
}

// Reasons are the inputs behind a queue's figures.
type Reasons struct {
	Outstanding   Figure `json:"outstanding"`
	ArrivalWindow Figure `json:"arrival_window_seconds"`
	ServiceWindow Figure `json:"service_window_seconds"`
	ReportEvery   Figure `json:"report_every_seconds"`

	Bound         string `json:"bound,omitempty"`
	CapacityBound Figure `json:"capacity_bound_seconds"`
	TimerBound    Figure `json:"timer_bound_seconds"`

	CapacityFrom  string    `json:"capacity_from,omitempty"`
	CapacityAt    time.Time `json:"capacity_at,omitzero"`
	PerConsumer   Figure    `json:"per_consumer_per_second"`
	ConsumersFrom string    `json:"consumers_from,omitempty"`
	ScalingFailed *Scaling  `json:"scaling_failed,omitempty"`

	AgeIsLowerBound bool   `json:"age_is_lower_bound"`
	ParkedBy        string `json:"parked_by,omitempty"`
	// Held says why the figures are earlier ones, or missing.
	Held string `json:"held,omitempty"`
}

// Scaling compares the service rate before and after consumers were added.
type Scaling struct {
	ConsumersBefore int    `json:"consumers_before"`
	ConsumersAfter  int    `json:"consumers_after"`
	ServiceBefore   Figure `json:"service_before_per_second"`
	ServiceAfter    Figure `json:"service_after_per_second"`
}

// Settings are those of a queue's settings that its figures depend on.
type Settings struct {
	NormalWait        float64 `json:"normal_wait_seconds"`
	ToleratedWait     float64 `json:"tolerated_wait_seconds"`
	Capacity          Figure  `json:"capacity_per_second"`
	HandlerTime       Figure  `json:"handler_time_seconds"`
	Concurrency       int     `json:"concurrency"`
	TargetUtilization float64 `json:"target_utilization"`
	MaxConsumers      Figure  `json:"max_consumers"`
}

// Traffic sums up a queue's arrivals over the history that is kept.
type Traffic struct {
	Over         float64 `json:"over_seconds"`
	Average      float64 `json:"average_per_second"`
	Peak         float64 `json:"peak_per_second"`
	PeakDuration float64 `json:"peak_seconds"`
}

// FindingNames lists each kind of finding once, with spaces between.
func (q *Queue) FindingNames() string {
	var names []string
	for i := range q.Findings {
		if name := q.Findings[i].Name; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}
