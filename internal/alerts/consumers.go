package alerts

import (
	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

var scalingDoesNotHelp = &Invariant{
	Name: "scaling_does_not_help", Severity: Warning,
	Summary: "More consumers have not raised the service rate.",
	Meaning: "Consumers were added while the queue was behind, and no more messages are completed than before. `capmon_queue_consumers_needed` stops asking for more.",
	Confirm: "Lay `capmon_queue_consumers` over the service rate: one rose and the other did not. Look at the latency of what the handlers call.",
	Cause:   "The limit is downstream: a database, an API or a lock that the consumers share.",
	Advice:  "Stop adding consumers, and pause the autoscaler: more only load the bottleneck. Find it, or shed load.",
	ofQueue: checkScaling,
}

func checkScaling(q *queueCase) {
	scaling := q.Reasons.ScalingFailed
	if scaling == nil || !q.State.Behind() {
		return
	}
	e := q.violated(0)
	if e == nil {
		return
	}
	e.say("Consumers went from %d to %d, and the service rate from %s to %s.", scaling.ConsumersBefore, scaling.ConsumersAfter,
		units.Rate(scaling.ServiceBefore), units.Rate(scaling.ServiceAfter))
	if most, ok := q.Sample.MaxConsumers.Get(); ok && scaling.ConsumersAfter > most {
		e.Cause = "Only " + phrase.Count(most, "consumer") + " can work at once, and the rest are idle."
		e.Advice = "Stop adding consumers. Make each one faster, or add partitions."
	}
}

var hotPartition = &Invariant{
	Name: "hot_partition", Severity: Warning,
	Summary: "One partition holds most of the backlog.",
	Meaning: "The queue is behind, and one partition holds `hot_partition_share` of its backlog and four times as much as any other.",
	Confirm: "Compare `capmon_partition_backlog_messages` across partitions. If `capmon_partition_arrival_ratio` is uneven too, the key is skewed; if not, one consumer is slow.",
	Cause:   "The key is skewed, so one consumer gets most of the work.",
	Advice:  "More consumers will not help. Find the hot key and spread or throttle it, or make that consumer faster.",
	ofQueue: checkPartitions,
}

// evenShare is how many times an even share of the arrivals is still no skew.
const evenShare = 1.3

func checkPartitions(q *queueCase) {
	partitions := q.PartitionCount
	if !q.State.Behind() || q.Tolerated || partitions < 2 || len(q.Partitions) == 0 {
		return
	}
	hot := &q.Partitions[0]
	if q.Diagnosis.Cause != model.HotPartition {
		if hot.BacklogShare >= 0.5 {
			q.unsure()
		}
		return
	}
	e := q.violated(q.Settings.FindingFor)
	if e == nil {
		return
	}
	e.say("Partition %s, one of %d, holds %s of the backlog (%s).", hot.Name, partitions, units.Percent(hot.BacklogShare), phrase.Count(hot.Backlog, "message"))
	share, known := hot.ArrivalShare.Get()
	if e.Suspected = !known; !known {
		return
	}
	e.add("It gets %s of the arrivals.", units.Percent(share))
	if share < evenShare/float64(partitions) {
		e.Cause = "Its traffic is no more than its share, so its consumer is slow or stuck, perhaps on one message."
		e.Advice = "More consumers will not help. Look at the log of the consumer that owns the partition, and restart it."
	}
}

var tooFewConsumers = &Invariant{
	Name: "too_few_consumers", Severity: Warning,
	Summary: "A queue has work and too few consumers.",
	Meaning: "Work arrives or waits, and the queue has no consumers or fewer than `min_consumers`. " +
		"Clients that poll for messages, and so are not counted, satisfy a `min_consumers` of 1. A planned backlog is exempt.",
	Confirm: "`capmon_queue_consumers` shows when they left. Compare that with deployments and with the consumers' own logs.",
	Cause:   "Consumers have crashed, were scaled down, or cannot connect.",
	Advice:  "Start them, or roll back what stopped them.",
	ofQueue: checkConsumers,
}

func checkConsumers(q *queueCase) {
	consumers, known := q.Sample.Consumers.Get()
	if !known || consumers >= q.Settings.MinConsumers || q.State <= model.Parked || q.Diagnosis.Cause == model.DeadLettersStuck {
		return
	}
	arrival, behind := q.Arrival.Or(0), q.State.Behind()
	planned := q.Tolerated || q.Settings.ToleratedWait > 0 && !behind
	// With no consumer and none asked for, whether anything polls shows in the state.
	polled := q.Settings.MinConsumers == 1 && (q.State != model.Stalled && q.Service.Or(0) > 0 || !behind && q.Reasons.ReportEvery > 0 || q.Sample.Backlog == 0)
	if planned || polled && q.State != model.FallingBehind || arrival == 0 && !behind {
		return
	}
	if e := q.violated(q.Settings.FindingFor); e != nil {
		e.say("It has %s and needs at least %d.", phrase.Count(consumers, "consumer"), q.Settings.MinConsumers)
		e.add("The backlog is %s", units.Count(q.Sample.Backlog))
		if q.Arrival.Known {
			e.add("and %s arrive", units.Rate(arrival))
		}
		e.Evidence += "."
	}
}
