package alerts

import (
	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

var starved = &Invariant{
	Name: "starved", Severity: Warning,
	Summary: "Messages of low priority may never get a turn.",
	Meaning: "A priority queue seems to keep up, but for `trend_for` it has never run out of waiting messages. " +
		"The broker does not tell how old these are, so the oldest age is only a lower bound.",
	Confirm: "The backlog is level and above zero, while messages arrive and are completed.",
	Cause:   "Messages of higher priority take all that the consumers can do.",
	Advice:  "Add a consumer until the queue empties now and then, or give the low priority a queue of its own.",
	ofQueue: checkStarved,
}

func checkStarved(q *queueCase) {
	waiting := q.Sample.Backlog - q.Sample.InFlight.Or(0)
	if !q.Sample.Prioritized || waiting == 0 {
		return
	}
	if q.State != model.KeepingUp {
		q.unsure()
		return
	}
	if e := q.violated(q.Settings.TrendFor); e != nil {
		e.Suspected = true
		e.say("%s wait, and the queue has not been empty for %s. The oldest may have waited that long.",
			phrase.Count(waiting, "message"), units.Duration(q.at.Sub(e.Since)))
	}
}
