package alerts

import (
	"slices"
	"time"

	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

// Declared are the limits that an operator sets. They page whatever the model thinks of a queue.
type Declared struct {
	MaxAge         model.Maybe[time.Duration] `yaml:"max_age" above:"0" doc:"Pages when the oldest message is older, whatever the queue's role or state."`
	MaxBacklog     model.Maybe[int]           `yaml:"max_backlog" doc:"Pages when the backlog has been larger for finding_for, whatever the queue's role or state."`
	NoConsumersFor model.Maybe[time.Duration] `yaml:"no_consumers_for" doc:"Pages when the queue has had no consumers for this long, even if it is empty."`
	MustExist      bool                       `yaml:"must_exist" doc:"Pages when the source has no queue that this entry matches."`

	// Required is what the source must have, and Meets what of that this queue is. The config works both out.
	Required, Meets []*Requirement `yaml:"-"`
}

// Requirement is a queue or a group that must exist.
type Requirement struct {
	// VHost, Group and Queue are as the config has them, and empty for any.
	VHost, Group, Queue string
	// Elsewhere says that another shard may have it, so that this one cannot tell.
	Elsewhere bool
}

var overMaxAge = &Invariant{
	Name: "over_max_age", Severity: Page,
	Summary: "A message is older than the queue's max_age.",
	Meaning: "The oldest message has waited longer than the `max_age` in the config.",
	Confirm: "`capmon_queue_oldest_age_seconds` is above that limit.",
	Cause:   "The consumers are behind or stopped, or one message is stuck.",
	Advice:  "Follow the queue's verdict if it is behind. Otherwise look at its oldest message.",
	ofQueue: func(q *queueCase) {
		limit, declared := q.Settings.MaxAge.Get()
		switch {
		case !declared:
		case !q.OldestAge.Known && q.State.Behind():
			q.unsure()
		case q.OldestAge.Or(0) > limit:
			if e := q.violated(0); e != nil {
				e.say("The oldest message has waited %s, and max_age is %s.", units.Duration(q.OldestAge.Value), units.Duration(limit))
			}
		}
	},
}

var overMaxBacklog = &Invariant{
	Name: "over_max_backlog", Severity: Page,
	Summary: "The backlog is larger than the queue's max_backlog.",
	Meaning: "The backlog has been over the `max_backlog` in the config for `finding_for`.",
	Confirm: "`capmon_queue_backlog_messages` is above that limit.",
	Cause:   "More has arrived than the consumers have completed.",
	Advice:  "Follow the queue's verdict, which says whether it will clear by itself.",
	ofQueue: func(q *queueCase) {
		limit, declared := q.Settings.MaxBacklog.Get()
		if !declared || q.Sample.Backlog <= float64(limit) {
			return
		}
		if e := q.violated(q.Settings.FindingFor); e != nil {
			e.say("The backlog is %s, and max_backlog is %s.", phrase.Count(q.Sample.Backlog, "message"), units.Count(float64(limit)))
		}
	},
}

var consumersGone = &Invariant{
	Name: "consumers_gone", Severity: Page,
	Summary: "A queue that must have consumers has none.",
	Meaning: "The queue has had no consumers for the `no_consumers_for` in the config, whether or not it holds messages.",
	Confirm: "`capmon_queue_consumers` is 0.",
	Cause:   "The consumers have stopped, or cannot connect.",
	Advice:  "Start the consumers, or look at why they cannot connect.",
	ofQueue: func(q *queueCase) {
		limit, declared := q.Settings.NoConsumersFor.Get()
		switch {
		case !declared:
		case !q.Sample.Consumers.Known:
			q.unsure()
		case q.Sample.Consumers.Value == 0:
			if e := q.violated(limit); e != nil {
				e.say("It has had no consumers for %s.", units.Duration(q.at.Sub(e.Since)))
			}
		}
	},
}

var queueMissing = &Invariant{
	Name: "queue_missing", Severity: Page,
	Summary:  "A queue or group that must exist does not.",
	Milder:   "This shard cannot tell whether a queue or group exists.",
	Meaning:  "For `finding_for`, the source has had no queue that matches an entry with `must_exist: true`.",
	Confirm:  "`capmon status` lists no such queue.",
	Cause:    "The queue or group was deleted or never made, its name has changed, or capmon ignores it or may not see it.",
	Advice:   "Start the application that declares it. If it has another name now, change the entry.",
	ofSource: checkRequired,
}

func checkRequired(s *sourceCase) {
	missing := slices.Clone(s.Settings.Required)
	for i := 0; i < len(s.Queues) && len(missing) > 0; i++ {
		if meets := s.Queues[i].Settings.Meets; len(meets) > 0 {
			missing = slices.DeleteFunc(missing, func(r *Requirement) bool { return slices.Contains(meets, r) })
		}
	}
	for _, r := range missing {
		name := concern{queueName: queueName{r.VHost, r.Group, r.Queue}}
		if s.Partial {
			s.unsureOn(name)
			continue
		}
		e := s.violatedOn(name, s.Settings.FindingFor)
		if e == nil {
			continue
		}
		e.say("Nothing matches %s.", model.QueueID{VHost: r.VHost, Group: r.Group, Queue: r.Queue})
		if r.Elsewhere {
			e.Severity, e.Suspected = Warning, true
			e.Cause = "The source is split over shards, and the entry does not say which of them has the queue."
			e.Advice = "Give the entry's match the plain name of the vhost or group."
		}
	}
}
