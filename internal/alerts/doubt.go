package alerts

import (
	"time"

	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/units"
)

var cannotTell = &Invariant{
	Name: "cannot_tell", Severity: Warning,
	Summary: "capmon cannot tell from outside whether a queue is healthy.",
	Meaning: "A healthy and a broken queue would look the same, as when messages wait in a retry topic whose delay is unknown. " +
		"Or a declared limit rests on a figure that the source does not give.",
	Confirm: "`capmon status` gives the question, and the entry of `queues` that settles it.",
	Cause:   "The answer depends on what the application means to do, which the broker does not show.",
	Advice:  "Add the entry to the config.",
	ofQueue: checkDoubt,
}

func checkDoubt(q *queueCase) {
	var evidence, step, setting string
	unchecked := func(key, figure string) {
		evidence = "The queue has " + key + ", but its source does not tell " + figure + "."
		step, setting = "Have the source report that, or set a limit that it can check: ", "max_backlog: 1000"
	}
	switch age := q.OldestAge; {
	case q.DelayInDoubt:
		evidence = "A message has waited " + units.Duration(age.Value) + " in what looks like a delay queue. It may be stuck."
		step, setting = "Give the longest wait that is meant, or role: work if none is: ", "delay: "+units.Duration(age.Value.Truncate(time.Hour)+time.Hour)
	case q.State == model.Unknown:
		return
	case q.Settings.MaxAge.Known && !age.Known:
		unchecked("max_age", "the age of its messages")
	case q.Settings.NoConsumersFor.Known && !q.Sample.Consumers.Known:
		unchecked("no_consumers_for", "its consumers")
	default:
		return
	}
	if e := q.violated(q.Settings.FindingFor); e != nil {
		e.Suspected, e.Evidence, e.Advice = true, evidence, step+advice.Entry(q.Sample.ID, setting)
	}
}
