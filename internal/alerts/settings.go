package alerts

import (
	"fmt"
	"slices"
	"time"

	"capmon/internal/mailhealth"
	"capmon/internal/model"
	"capmon/internal/plan"
	"capmon/internal/text/spelling"
	"capmon/internal/units"
)

// Settings are all that an operator may say about a queue: the model's settings
// and the thresholds of the invariants. The tags are the keys of a `queues` entry.
type Settings struct {
	model.Settings `yaml:",inline"`
	Owner          `yaml:",inline"`
	Declared       `yaml:",inline"`

	LimitHorizon   time.Duration              `yaml:"limit_horizon" doc:"How far ahead a limit pages, or a filling disk warns."`
	LatencyTarget  model.Maybe[time.Duration] `yaml:"latency_target" above:"0" doc:"The longest that a message may take before wait_over_target."`
	MinConsumers   int                        `yaml:"min_consumers" doc:"The fewest consumers that a queue with work may have."`
	MinArrivalRate model.Maybe[float64]       `yaml:"min_arrival_rate" unit:"rate" doc:"The arrival rate under which arrivals_stopped is raised."`
	MinHeadroom    float64                    `yaml:"min_headroom" unit:"factor" doc:"The drain multiplier under which low_headroom is raised."`
	GrowthHorizon  time.Duration              `yaml:"growth_horizon" doc:"How far ahead headroom_running_out looks."`
	MaxUnacked     int                        `yaml:"max_unacked" min:"1" doc:"How many unacked messages make a mountain, whatever the prefetch."`
	MaxRetryShare  float64                    `yaml:"max_retry_share" unit:"percent" above:"0" max:"100%" doc:"The share of deliveries that may fail before retry_storm."`
	ConfirmTarget  time.Duration              `yaml:"confirm_target" above:"0" doc:"The canary's confirm latency (p95) above which confirm_pressure is raised."`
	MaxFanout      model.Maybe[float64]       `yaml:"max_fanout" above:"0" doc:"The most copies of a message that an exchange may make."`
	JumpFactor     float64                    `yaml:"jump_factor" unit:"factor" above:"1" doc:"How many times its usual value is a jump in fanout, redeliveries, mail or bounces."`

	MaxDeferredShare float64       `yaml:"max_deferred_share" unit:"percent" max:"100%" doc:"The share of mail that may be deferred before high_deferral or greylisting_wave."`
	OldMailAge       time.Duration `yaml:"old_mail_age" above:"0" doc:"The age from which mail is old."`
	MinMail          int           `yaml:"min_mail" min:"1" doc:"The fewest messages that a finding about mail rests on."`

	Plan *plan.Baseline `yaml:"plan" doc:"A worksheet saved by capmon plan, which the queue should stay within."`

	FindingFor         time.Duration `yaml:"finding_for" doc:"How long evidence must last before a finding is raised, unless a key below applies."`
	TrendFor           time.Duration `yaml:"trend_for" doc:"The same for slow findings, such as growing. It is also how long a single event stays a finding."`
	ConfirmFor         time.Duration `yaml:"confirm_for" doc:"The same for slow confirms and flow control."`
	UnavailableFor     time.Duration `yaml:"unavailable_for" doc:"The same for unavailable. Keep it above the time that a node takes to restart."`
	UnderReplicatedFor time.Duration `yaml:"under_replicated_for" doc:"The same for under_replicated."`
	SilentFor          time.Duration `yaml:"silent_for" above:"0" doc:"The same for arrivals_stopped."`
	ClearAfter         time.Duration `yaml:"clear_after" doc:"How long evidence must be gone before its finding is."`
	VanishedHold       time.Duration `yaml:"vanished_hold" doc:"How long queue_vanished stays."`
	BaselineAfter      time.Duration `yaml:"baseline_after" above:"0" doc:"How long traffic is watched before it counts as usual."`

	IgnoreFindings []KnownName `yaml:"ignore_findings" doc:"Names of findings that are never raised."`
}

// DefaultSettings returns the settings of a queue about which nothing is said.
func DefaultSettings() Settings {
	return Settings{
		Settings:      model.DefaultSettings(),
		Owner:         Owner{Severity: Page},
		LimitHorizon:  6 * time.Hour,
		MinConsumers:  1,
		MinHeadroom:   1.2,
		GrowthHorizon: 6 * 7 * units.Day,
		MaxUnacked:    1000,
		MaxRetryShare: 0.5,
		ConfirmTarget: time.Second,
		JumpFactor:    3,

		MaxDeferredShare: mailhealth.RiskDeferral,
		OldMailAge:       mailhealth.WatchAge,
		MinMail:          20,

		// Half of the page's wait, so that a finding is there in time to explain it.
		FindingFor:         time.Minute,
		TrendFor:           10 * time.Minute,
		ConfirmFor:         5 * time.Minute,
		UnavailableFor:     3 * time.Minute,
		UnderReplicatedFor: 15 * time.Minute,
		SilentFor:          5 * time.Minute,
		ClearAfter:         2 * time.Minute,
		VanishedHold:       time.Hour,
		BaselineAfter:      15 * time.Minute,
	}
}

// KnownName is the name of a finding that exists.
type KnownName string

// UnmarshalText refuses any other name.
func (n *KnownName) UnmarshalText(text []byte) error {
	if *n = KnownName(text); rank(string(text)) >= 0 {
		return nil
	}
	names := make([]string, len(Invariants))
	for i, invariant := range Invariants {
		names[i] = invariant.Name
	}
	return fmt.Errorf("there is no finding %q: %s", text, spelling.Hint(string(text), names))
}

func (s *Settings) ignores(finding string) bool {
	return slices.Contains(s.IgnoreFindings, KnownName(finding))
}
