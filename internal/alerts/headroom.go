package alerts

import (
	"fmt"
	"time"

	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

var peakWillNotFit = &Invariant{
	Name: "peak_will_not_fit", Severity: Warning,
	Summary: "The next peak is likely to put a queue over its target.",
	Meaning: "With the known capacity, the traffic expected in the next 24 hours, or that of a busy day, leaves messages waiting longer than " +
		"`normal_wait` and `tolerated_wait`. A routine backlog is exempt, and an autoscaled queue is judged by the most consumers that it may have.",
	Confirm: "`capmon_queue_peak_drain_multiplier` is near or under 1. `capmon review` shows the peak and the capacity.",
	Cause:   "The daily peak has grown into the capacity, or consumers were taken away.",
	Advice:  "Add consumers before the peak. If the wait does no harm, set `tolerated_wait`.",
	ofQueue: checkPeak,
	// The expected day is renewed every quarter of an hour, and may hover about the capacity.
	linger: func(*Settings) time.Duration { return time.Hour },
}

func checkPeak(q *queueCase) {
	o := q.Overload()
	if o == nil || o.Routine {
		if e := q.find(q.invariant, concern{}); e != nil && q.PeakMultiplier().Or(0) >= q.Settings.MinHeadroom && !q.Headroom.AtPeak.Floor {
			e.Absent = max(e.Absent, q.invariant.linger(q.Settings)-q.Settings.ClearAfter) // mended, and not hovering
		}
		return
	}
	// A backlog that is there has findings of its own, and its consumers may be sick.
	if q.State != model.KeepingUp {
		q.unsure()
		return
	}
	e := q.violated(q.Settings.TrendFor)
	if e == nil {
		return
	}
	at, fleet := o.At.In(q.Settings.Zone()).Format("Mon 15:04 MST"), q.Headroom.AtPeak
	e.say("A peak of %s is expected, against a capacity of %s.", units.Rate(q.Peak().Value.Rate), units.Rate(fleet.Capacity))
	if o.Busier > 0 {
		e.add("On a day that is %s busier, the queue falls behind at about %s, and messages wait up to %s.",
			units.Digits(100*o.Busier, 1)+"%", at, units.Duration(o.Wait))
	} else {
		e.add("The queue will fall behind at about %s, and messages will wait up to %s.", at, units.Duration(o.Wait))
	}
	e.Advice = Prevention(q.Queue)
}

// Prevention says what would prevent a queue's overload, which it must have.
func Prevention(q *Queue) string {
	o := q.Overload()
	switch most := q.Sample.MostConsumers(&q.Settings.Settings); {
	case o.Consumers == 0:
		return fmt.Sprintf("Raise the capacity to %s before then.", units.Rate(o.Capacity))
	case o.Consumers > most:
		return fmt.Sprintf("It takes %d consumers and at most %d may work: raise that cap, or make each one faster.", o.Consumers, most)
	default:
		return fmt.Sprintf("Add %s before then: it takes %d.", phrase.Count(max(1, o.Consumers-q.Sample.Consumers.Value), "consumer"), o.Consumers)
	}
}

var headroomRunningOut = &Invariant{
	Name: "headroom_running_out", Severity: Warning,
	Summary: "Growth will use up a queue's headroom within weeks.",
	Meaning: "At the growth of the last weeks, the busiest hour of the week will reach the known capacity within `growth_horizon`. " +
		"It takes two weeks on record. An autoscaled queue is exempt.",
	Confirm: "`capmon review` shows the growth and how long the headroom lasts. On the queue's dashboard, compare the last weeks' peaks.",
	Cause:   "Traffic grows from week to week, and the capacity has not.",
	Advice:  "Plan for more consumers: `capmon plan workers --from` sizes them.",
	ofQueue: checkGrowthAhead,
}

const (
	// leastRecordForGrowth is two weeks, less a day for gaps.
	leastRecordForGrowth = 13 * units.Day
	// leastNotableGrowth in a week is more than chance makes of steady traffic.
	leastNotableGrowth = 0.02
	// horizonMargin is how far beyond the horizon the headroom must last for the finding to clear.
	horizonMargin = 1.5
)

func checkGrowthAhead(q *queueCase) {
	if fleet := q.Headroom.AtPeak; q.Week == nil || q.Week.Known < leastRecordForGrowth || fleet.Floor || fleet.Autoscaled || q.Settings.ToleratedWait > 0 {
		return
	}
	lasts, growth := q.HeadroomLasts().Or(model.Never), q.Week.Growth.Or(0)
	// With none left, there is nothing to foretell: the next peak has a finding of its own.
	if lasts == 0 || lasts > q.Settings.GrowthHorizon || growth < leastNotableGrowth || q.State != model.KeepingUp {
		if lasts.Seconds() < horizonMargin*q.Settings.GrowthHorizon.Seconds() && growth > leastNotableGrowth/2 {
			q.unsure()
		}
		return
	}
	if e := q.violated(q.Settings.TrendFor); e != nil {
		e.say("Arrivals grow by %s a week. The week's peak of %s will reach the capacity of %s in %s.", units.Digits(100*growth, 2)+"%",
			units.Rate(q.UsualTraffic().Value.Peak), units.Rate(q.Headroom.AtPeak.Capacity), units.Weeks(lasts))
	}
}
