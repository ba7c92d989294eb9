package metric

var queues = &Area{
	Title: "Queues",
	Intro: "Kafka's `queue` is the topic, and a mail server's whole queue is `queue=\"mail\"`. " +
		"A healthy broker queue costs at most 25 series: detail appears when it falls behind.",
}

const whileBehind = "While the queue is behind."

// The forecast.
var (
	QueueCatchUp = queues.gauge(OfQueue, "capmon_queue_catch_up_seconds",
		"Time until the backlog is cleared: 0 while the queue keeps up, +Inf while it is behind and not draining.").
		when("Not for a parked or unknown queue.")
	QueueCatchUpTarget = queues.gauge(OfQueue, "capmon_queue_catch_up_target_seconds",
		"Catch-up time above which the queue pages.").when("With the catch-up time.")
	QueueCatchUpLow = queues.gauge(OfQueue, "capmon_queue_catch_up_low_seconds",
		"Low bound of the catch-up time, if traffic stays as it is.").when(whileBehind)
	QueueCatchUpHigh = queues.gauge(OfQueue, "capmon_queue_catch_up_high_seconds",
		"High bound of the catch-up time, if traffic stays as it is.").when(whileBehind)
	QueueBacklogTolerated = queues.gauge(OfQueue, "capmon_queue_backlog_tolerated",
		"1 while the page is held back: the oldest message is within the tolerated wait, or the queue's past says that the backlog is routine or may pass.").
		when("While a queue is behind, if it has a `tolerated_wait` or a routine, or is tolerated.")
	QueuePaging = queues.gauge(OfQueue, "capmon_queue_paging",
		"1 while the page for catch-up is due, before the rule's own wait. It stands through a lull.").when("With the catch-up time.")
	QueueCause = queues.gauge(OfQueue, "capmon_queue_cause",
		"1 for the cause of the backlog.", "cause").when(whileBehind)
	QueueRole = queues.gauge(OfQueue, "capmon_queue_role",
		"1 for the role: dead_letter, delay, mailbox or abandoned.", "role").when("Not for a work queue.")
	QueueState = queues.gauge(OfQueue, "capmon_queue_state",
		"1 for the present state: keeping_up, draining, falling_behind, stalled, parked or unknown.", "state")
	QueueTimeToLimit = queues.gauge(OfQueue, "capmon_queue_time_to_limit_seconds",
		"Time until the queue reaches a limit, or +Inf if it is not heading there. The limit is max_length, "+
			"max_bytes, ttl, retention, retention_bytes, offsets_retention, expires, delivery_limit, consumer_timeout, bounce, disk or inodes.", "limit").
		when("For the limits that exist.")
)

// What waits.
var (
	QueueBacklog = queues.gauge(OfQueue, "capmon_queue_backlog_messages",
		"Messages accepted and not finished.")
	QueueMessages = queues.gauge(OfQueue, "capmon_queue_messages",
		"Messages in each of the system's own states: ready, unacked or dead_lettering; incoming, active, deferred, hold, maildrop or corrupt.", "state")
	QueueBacklogBytes = queues.gauge(OfQueue, "capmon_queue_backlog_bytes",
		"Size of the backlog.")
	QueueOldestAge = queues.gauge(OfQueue, "capmon_queue_oldest_age_seconds",
		"Age of the oldest message. It is a lower bound where that message is older than capmon's history.")
	QueueWait = queues.gauge(OfQueue, "capmon_queue_wait_seconds",
		"How long a message that arrives now will wait, in the slowest partition.").when(whileBehind)
)

// What comes and goes.
var (
	QueueArrival = queues.gauge(OfQueue, "capmon_queue_arrival_messages_per_second",
		"Rate at which messages arrive.")
	QueueService = queues.gauge(OfQueue, "capmon_queue_service_messages_per_second",
		"Rate at which messages are completed. Purged, expired, dropped and skipped ones do not count.")
	QueueLoss = queues.gauge(OfQueue, "capmon_queue_loss_messages_per_second",
		"Rate at which messages leave without being completed.").when("While above 0.")
	QueueGrowth = queues.gauge(OfQueue, "capmon_queue_growth_messages_per_second",
		"Trend of the backlog, negative while it shrinks.").
		when("While the queue is behind, or where the source tells depth alone.")
	QueueArrived = queues.counter(OfQueue, "capmon_queue_arrived_messages_total",
		"Messages that have arrived since capmon first saw the queue.")
	QueueCompleted = queues.counter(OfQueue, "capmon_queue_completed_messages_total",
		"Messages completed since capmon first saw the queue.")
	QueueLost = queues.counter(OfQueue, "capmon_queue_lost_messages_total",
		"Messages that have left unread since capmon first saw the queue.").when("Once above 0, where the system counts them.")
)

// Who does the work.
var (
	QueueCapacity = queues.gauge(OfQueue, "capmon_queue_capacity_messages_per_second",
		"Rate that the consumers can sustain: learned while they were saturated, or declared.")
	QueueDrainMultiplier = queues.gauge(OfQueue, "capmon_queue_drain_multiplier",
		"Capacity divided by the arrival rate. At 1 or less the queue never drains.").when("Not without arrivals.")
	QueueConsumers = queues.gauge(OfQueue, "capmon_queue_consumers",
		"Consumers attached.")
	QueueConsumersNeeded = queues.gauge(OfQueue, "capmon_queue_consumers_needed",
		"Consumers that would carry the arrivals and clear the backlog within the target. Always finite.")
)
