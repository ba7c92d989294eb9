package alerts

import (
	"cmp"
	"slices"
	"time"

	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

var queueVanished = &Invariant{
	Name: "queue_vanished", Severity: Warning,
	Summary: "A queue disappeared while it was behind or busy.",
	Meaning: "A queue or consumer group that was behind is gone, though its work was not done. So is a broker's work queue that had been " +
		"receiving messages for `baseline_after`, unless it was one client's own. The finding stays for `vanished_hold`, " +
		"unless the queue comes back with its backlog.",
	Confirm:  "The queue's graphs end without its traffic having ended. The broker's log says who or what deleted it.",
	Cause:    "The queue was deleted, by hand, by auto-delete or by expiry, or the group's offsets expired.",
	Advice:   "If the work matters, have it sent again before starting the consumers. On Kafka, set the group's offsets back.",
	ofSource: checkVanished,
	linger:   func(s *Settings) time.Duration { return s.VanishedHold },
}

// mostVanished bounds the findings of a source whose queues come and go by the thousand.
const mostVanished = 100

func checkVanished(s *sourceCase) {
	held := 0
	*s.episodes = slices.DeleteFunc(*s.episodes, func(e *episode) bool {
		if e.Name != s.invariant.Name {
			return false
		}
		back := Find(s.Queues, model.QueueID{Source: s.Name, VHost: e.VHost, Group: e.Group, Queue: e.Queue})
		if back != nil && back.Reasons.Held == "" && back.Sample.Backlog >= e.Messages {
			return true
		}
		held++
		return false
	})

	var gone []*Queue
	for i := range s.Gone {
		if q := &s.Gone[i]; (leftWork(q) || wasBusy(q)) && !q.Settings.ignores(s.invariant.Name) {
			gone = append(gone, q)
		}
	}
	slices.SortStableFunc(gone, func(a, b *Queue) int { return cmp.Compare(b.Sample.Backlog, a.Sample.Backlog) })
	for _, q := range gone[:min(len(gone), max(0, mostVanished-held))] {
		id := q.Sample.ID
		switch e := s.violatedOn(concern{queueName: queueName{id.VHost, id.Group, id.Queue}}, 0); {
		case e == nil:
		case leftWork(q):
			e.Messages = q.Sample.Backlog
			e.say("It was last seen with a backlog of %s.", phrase.Count(e.Messages, "message"))
		default:
			e.say("It was last seen receiving %s.", units.Rate(q.Arrival.Value))
			e.Cause = "The queue was deleted, by hand or because it is auto-delete and its last consumer left. What is sent to it now is dropped."
			e.Advice = "Start its consumer, or declare it again. A queue whose messages matter should not be auto-delete."
		}
	}
}

func leftWork(q *Queue) bool { return q.State.Behind() && q.Sample.Backlog > 0 }

// wasBusy reports whether a queue had lasting traffic that now has nowhere to go. A log keeps its messages when a reader goes.
func wasBusy(q *Queue) bool {
	if q.Sample.Log != nil || q.Sample.Mail != nil || q.Sample.Private || q.State == model.Parked {
		return false
	}
	span := q.Settings.BaselineAfter
	return q.Traffic.Value.Over >= span && q.Arrival.Or(0)*span.Seconds() >= leastExpected
}
