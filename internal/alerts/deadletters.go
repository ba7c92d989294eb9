package alerts

import (
	"cmp"
	"slices"
	"strings"

	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

var deadLetters = &Invariant{
	Name: "dead_letters", Severity: Warning,
	Summary: "A dead-letter queue is receiving messages.",
	Meaning: "A dead-letter queue has received a message within `trend_for`. The work queue of a retry loop does not count.",
	Confirm: "`capmon status` names the queues that feed it. The `x-death` header of a message gives its queue and the reason.",
	Cause:   "Messages are being rejected, or are expiring or overflowing, in a queue that feeds this one.",
	Advice:  "Fix the cause in the feeding queue first, and only then move the messages back.",
	ofQueue: checkDeadLetters,
	linger:  forTrend,
}

// mostFeeders is as many names as a sentence can hold.
const mostFeeders = 5

func checkDeadLetters(q *queueCase) {
	if q.Purpose.Role != model.DeadLetter {
		return
	}
	arrived := q.arrived
	if q.elapsed == 0 && q.step > 0 {
		arrived = q.Sample.Backlog // Frameworks make the queue for its first dead letter.
	}
	receiving := arrived > 0 || !q.Arrived.Known && q.Growth.Or(0) > 0
	if !receiving || q.State != model.Parked && fedByDelay(q) {
		return
	}
	e := q.violated(0)
	if e == nil {
		return
	}
	if e.Messages += arrived; q.Arrived.Known {
		e.say("It has received %s, and holds %s.", phrase.Count(e.Messages, "dead letter"), units.Count(q.Sample.Backlog))
	} else {
		e.say("It holds %s, and is growing.", phrase.Count(q.Sample.Backlog, "dead letter"))
	}
	if len(q.Sample.FedBy) > 0 {
		e.add("It is fed by %s.", phrase.Few(q.Sample.FedBy, mostFeeders))
	}
}

// fedByDelay reports whether a queue's dead letters may be messages whose delay is over.
// That is so unless its name says otherwise, or all of its feeders are in sight and none is a delay queue.
func fedByDelay(q *queueCase) bool {
	if q.Purpose.From != model.FromTopology || q.Purpose.Convention != nil {
		return false
	}
	return len(q.Sample.FedBy) == 0 ||
		slices.ContainsFunc(feeders(q), func(f *Queue) bool { return f == nil || f.Purpose.Role == model.Delay || f.State == model.Parked })
}

var workFailing = &Invariant{
	Name: "work_failing", Severity: Page,
	Summary: "Most of a queue's messages end in its dead-letter queue.",
	Meaning: "For three times `finding_for`, a dead-letter queue has received over half as many messages as the queues that feed it, and at least one a minute. " +
		"They look healthy, as their consumers move each message away. The feeders are known from the broker's routes, or from a name such as `payments.dlq`.",
	Confirm: "The arrival rate of the dead-letter queue is near that of its feeder.",
	Cause:   "The handlers fail on most messages, as after a bad deploy or when something that they need is down.",
	Advice:  "Read the error of a recent dead letter, and roll back or mend the handlers. Then move the messages back.",
	ofQueue: checkWorkFailing,
}

const (
	// failingShare of its feeders' arrivals is how much a dead-letter queue may take.
	failingShare = 0.5
	// leastFailing is the rate under which a few bad messages could be most of them.
	leastFailing = 1.0 / 60
)

func checkWorkFailing(q *queueCase) {
	failing := q.Arrival.Or(q.Growth.Or(0))
	if q.Purpose.Role != model.DeadLetter || failing < leastFailing || q.State != model.Parked && fedByDelay(q) {
		return
	}
	var names []string
	var work float64
	for _, feeder := range feeders(q) {
		if feeder == nil || feeder.Paging && !q.raised() {
			return // one page is enough
		}
		if !feeder.Arrival.Known {
			q.unsure()
			return
		}
		if feeder.Purpose.Role == model.Work {
			names, work = append(names, feeder.Sample.ID.Queue), work+feeder.Arrival.Value
		}
	}
	switch {
	case work == 0:
	case failing > failingShare*work:
		if e := q.violated(3 * q.Settings.FindingFor); e != nil {
			e.say("It receives %s, of %s that arrive in %s.", units.Rate(failing), units.Rate(work), phrase.Few(names, mostFeeders))
		}
	case failing*nearMargin > failingShare*work:
		q.unsure()
	}
}

// feeders returns the queues whose failures come to one, with nil for each that is out of sight.
func feeders(q *queueCase) (all []*Queue) {
	id := q.Sample.ID
	for _, id.Queue = range q.Sample.FedBy {
		all = append(all, Find(q.source.Queues, id))
	}
	if named := q.Purpose.Convention; len(all) == 0 && named != nil && named.Feeder != "" {
		// The group that reads a dead-letter topic may be named with the same ending.
		ending := strings.TrimPrefix(q.Sample.ID.Queue, named.Feeder)
		id.Queue = named.Feeder
		feeder := Find(q.source.Queues, id)
		id.Group = strings.TrimSuffix(id.Group, ending)
		all = append(all, cmp.Or(feeder, Find(q.source.Queues, id)))
	}
	return all
}

var deadLettersStuck = &Invariant{
	Name: "dead_letters_stuck", Severity: Page,
	Summary: "A queue cannot pass on its dead letters.",
	Meaning: "For twice `finding_for`, a quorum queue with at-least-once dead-lettering has held more dead letters than arrive in `normal_wait`. " +
		"They count against its length limit.",
	Confirm: "`capmon_queue_messages{state=\"dead_lettering\"}` is above 0 and does not fall. The broker's log says why it cannot forward them.",
	Cause:   "The dead-letter exchange or the queue behind it is gone, or that queue is full and refuses messages.",
	Advice:  "Declare and bind the target again, or make room in it. The broker then forwards them by itself, within minutes.",
	ofQueue: checkStranded,
}

func checkStranded(q *queueCase) {
	if !holdsDeadLetters(q) {
		return
	}
	if e := q.violated(2 * q.Settings.FindingFor); e != nil {
		e.say("It holds %s that no queue has taken.", phrase.Count(q.Sample.Stranded, "dead letter"))
	}
}

// holdsDeadLetters allows for those that are always on their way.
func holdsDeadLetters(q *queueCase) bool {
	return q.Sample.Stranded > q.Arrival.Or(0)*q.Settings.NormalWait.Seconds()
}
