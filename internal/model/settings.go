package model

import "time"

// PageFor is how long a page is due before the alert rules send it, by default. From then on only recovery ends it.
const PageFor = 2 * time.Minute

// Settings are what an operator may say about a queue. The tags give each its key
// in a `queues` entry of the config file, its unit and range, and its line in the manual.
type Settings struct {
	CatchUpTarget  time.Duration `yaml:"catch_up_target" above:"0" doc:"The catch-up time above which the queue pages. For mail the default is 2h."`
	NormalWait     time.Duration `yaml:"normal_wait" above:"0" doc:"The longest that a message waits in a queue that keeps up."`
	ToleratedWait  time.Duration `yaml:"tolerated_wait" doc:"Holds the page back until the oldest message is this old, as for a nightly batch."`
	AbandonedAfter time.Duration `yaml:"abandoned_after" above:"0" doc:"The age at which a queue that nobody has consumed counts as parked. For Kafka the default is 4h."`
	Lossy          bool          `yaml:"lossy" doc:"The queue is meant to drop or expire unread messages."`
	HotShare       float64       `yaml:"hot_partition_share" unit:"percent" min:"50%" max:"100%" doc:"The share of the backlog that makes one partition hot."`
	EveryPartition bool          `yaml:"every_partition" doc:"Exports the backlog and the offsets of every partition, and not only of the worst few while the queue is behind."`

	Role        Maybe[RoleName]      `yaml:"role" doc:"What the queue is for. It overrules the guess, and parked."`
	Delay       Maybe[time.Duration] `yaml:"delay" above:"0" doc:"How long messages are meant to wait. Without a role it makes the queue a delay queue."`
	Parked      Maybe[bool]          `yaml:"parked" doc:"Whether the queue is meant to hold messages. With false it is a work queue."`
	Conventions bool                 `yaml:"conventions" doc:"Whether a name such as orders_error or orders-retry-0 gives the queue its role."`

	Learn    bool           `yaml:"learn" doc:"Whether to keep four weeks of the queue's past, for expected catch-up, the peak and routine backlogs."`
	TimeZone *time.Location `yaml:"time_zone" doc:"The zone whose clock the traffic follows, such as Europe/Berlin."`
	// TargetDeclared says that the operator set CatchUpTarget, so that no routine overrules it.
	TargetDeclared bool `yaml:"-"`

	Capacity          Maybe[float64]       `yaml:"capacity" unit:"rate" above:"0" doc:"The rate that all consumers together can complete."`
	HandlerTime       Maybe[time.Duration] `yaml:"handler_time" above:"0" doc:"How long one message takes."`
	Concurrency       int                  `yaml:"concurrency" min:"1" doc:"How many messages one consumer handles at once."`
	TargetUtilization float64              `yaml:"target_utilization" unit:"percent" above:"0" max:"100%" doc:"The share of capacity that arrivals should use."`
	MaxConsumers      Maybe[int]           `yaml:"max_consumers" min:"1" doc:"The cap on consumers needed."`
	StartupTime       time.Duration        `yaml:"startup_time" max:"6h" doc:"How long before expected traffic the consumers wanted rise."`
}

// DefaultSettings returns the settings of a queue about which nothing is said.
func DefaultSettings() Settings {
	return Settings{
		CatchUpTarget:     5 * time.Minute,
		NormalWait:        30 * time.Second,
		AbandonedAfter:    24 * time.Hour,
		HotShare:          0.6,
		Conventions:       true,
		Learn:             true,
		Concurrency:       1,
		TargetUtilization: 0.8,
		StartupTime:       2 * time.Minute,
	}
}

// Zone returns the time zone that a queue's days follow.
func (s *Settings) Zone() *time.Location {
	if s.TimeZone == nil {
		return time.UTC
	}
	return s.TimeZone
}
