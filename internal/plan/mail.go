package plan

import (
	"errors"
	"time"

	"capmon/internal/mailhealth"
	"capmon/internal/model"
)

// Mail sizes a mail server's spool.
var Mail = &Kind{
	Name: "mail", Help: "Size a mail spool: queued messages, disk and drain time.",
	solve: solveMail,
	Fields: []Field{
		{Key: "inbound_rate", Unit: Rate, Help: "Incoming mail in the busiest five minutes."},
		{Key: "outbound_rate", Unit: Rate, Help: "Outgoing mail in the busiest five minutes."},
		{Key: "failure_rate", Unit: Percent, allows: share, Help: "The share of mail that is deferred."},
		{Key: "retry_delay", Unit: Duration, Help: "The time until deferred mail is tried again."},
		{Key: "queue_age", Unit: Duration, Help: "How long deferred mail goes on piling up."},
		{Key: "lifetime", Unit: Duration, allows: positive, Help: "The age at which mail bounces."},
		payloadField,
		{Key: "metadata", Unit: Factor, Default: "1.2", allows: atLeastOne, Help: "Size on disk over the size of a message."},
		{Key: "bounce_amplification", Unit: Factor, Default: "1.1", allows: atLeastOne, Help: "Mail with its bounces and notices over mail alone."},
		{Key: "reserve", Unit: Percent, Default: "50%", Help: "Disk to add for safety."},
		{Key: "drain_rate", Unit: Rate, Help: "What the server can deliver."},
		{Key: "concurrency", Unit: Count, allows: atLeastOne, Help: "Deliveries at once."},
		{Key: "delivery_time", Unit: Duration, allows: positive, Help: "How long one delivery takes."},
		{Key: "spool", Unit: Bytes, allows: positive, Help: "The disk that the queue has."},
		targetField,
		{Key: "mta", Unit: Word, Choices: namesOf(mtas), Help: "Presets the retry delay and the lifetime, and names the settings to look at."},
		{Key: "scenario", Unit: Word, Choices: namesOf(scenarios), Help: "Stresses the inputs, and shows what it changed."},
		growthField,
		trafficField,
		outageField,
		addConsumersField,
	},
}

func solveMail(w *work) error {
	applyMTA(w)
	if w.has("inbound_rate") || w.has("outbound_rate") {
		w.assume("inbound_rate", constant(0), "only outbound mail was given")
		w.assume("outbound_rate", constant(0), "only inbound mail was given")
	}
	w.assume("queue_age", w.in("lifetime"), "the worst case: deferred mail stays until it bounces")
	applyScenario(w)
	w.scaleTraffic("inbound_rate", "outbound_rate")
	if err := w.addConsumers("concurrency"); err != nil {
		return err
	}
	if w.has("concurrency") && w.has("add_consumers") && !w.has("delivery_time") {
		return errors.New("add_consumers changes nothing without the time of a delivery: give --delivery-time")
	}

	flow := w.step("total_flow", Rate, w.in("inbound_rate").plus(w.in("outbound_rate")))
	deferredFlow := w.step("deferred_flow", Rate, flow.times(w.in("failure_rate")))
	retrying := w.step("retry_backlog", Count, deferredFlow.times(w.in("retry_delay")))
	aging := w.step("age_backlog", Count, deferredFlow.times(w.in("queue_age")))
	queued := w.step("queued_messages", Count, retrying.plus(aging))
	bytes := w.step("spool_bytes", Bytes, spoolFor(w, queued))
	drain := drainRate(w)
	drained := w.step("drain_seconds", Duration, catchUp(queued, drain.minus(flow)))

	if bytes.known() && !w.has("spool") {
		w.check(Stated, "needs %s of spool with the reserve", bytes.numbers)
	}
	w.checkLimit(bytes, "spool", "needs %s of a spool of %s")
	judgeDrain(w, "", drained, drain, flow)
	mailBands(w, bytes, drain, flow)

	if w.has("outage") {
		const lead = "after an outage of "
		held := w.step("outage_backlog", Count, queued.plus(flow.times(w.in("outage"))))
		w.checkLimit(w.step("outage_spool_bytes", Bytes, spoolFor(w, held)), "spool", lead+w.in("outage").numbers+", needs %s of a spool of %s")
		if after := w.step("outage_drain_seconds", Duration, catchUp(held, drain.minus(flow))); drain.exceeds(flow) {
			judgeDrain(w, lead+w.in("outage").numbers+", ", after, drain, flow)
		}
		if w.in("outage").exceeds(w.in("lifetime")) {
			w.check(Missed, "mail bounces after %s, before the outage ends", w.in("lifetime").numbers)
		}
	}
	w.checkGrowth("capacity_used_up_seconds", flow, drain, "the flow uses up the drain rate")
	w.checkGrowth("disk_used_up_seconds", bytes, w.in("spool"), "the spool is used up")
	return nil
}

func spoolFor(w *work, messages term) term {
	return messages.times(w.in("payload")).times(w.in("metadata")).times(w.in("bounce_amplification")).raisedBy(w.in("reserve"))
}

// drainRate is the lower of the rate given and what the concurrency allows.
func drainRate(w *work) term {
	rate, allowed := w.in("drain_rate"), w.in("concurrency").over(w.in("delivery_time"))
	switch {
	case rate.known() && allowed.known():
		limit := "drain_rate"
		if rate.exceeds(allowed) {
			limit = "concurrency"
		}
		w.record("bottleneck", Word, limit, derive(0, atom, ", ", rate, allowed).enclose("the slowest of ", ""))
		return w.step("effective_drain_rate", Rate, lowest(rate, allowed))
	case !rate.known() && (w.has("concurrency") || w.has("delivery_time")):
		return w.step("effective_drain_rate", Rate, allowed)
	default:
		return rate
	}
}

func judgeDrain(w *work, lead string, drained, drain, flow term) {
	switch {
	case drain.minus(flow).value <= 0:
		w.check(Missed, "never drains: a drain rate of %s has nothing to spare at %s", drain.numbers, flow.numbers)
	case w.has("catch_up_target"):
		w.checkLimit(drained, "catch_up_target", lead+"drains in %s against a target of %s")
	case drained.known():
		w.check(Met, "%sdrains in %s", lead, drained.numbers)
	}
}

// mailBands grades the worksheet as a live server is graded.
func mailBands(w *work, bytes, drain, flow term) {
	health := &w.report.Health
	if age := w.in("queue_age"); age.known() && w.inputs["queue_age"].Origin != Assumed {
		lifetime := w.in("lifetime")
		w.used = union(w.used, lifetime.uses)
		*health = append(*health, mailhealth.OfAge(model.Duration(age.value), model.Maybe[time.Duration]{Value: model.Duration(w.values["lifetime"]), Known: lifetime.known()}))
	}
	if free := w.step("spool_free", Percent, highest(constant(0), constant(1).minus(bytes.over(w.in("spool"))))); free.known() {
		*health = append(*health, mailhealth.OfSpool(tidy(free.value), false))
	}
	if deferred := w.in("failure_rate"); deferred.known() {
		*health = append(*health, mailhealth.OfDeferrals(tidy(deferred.value)))
	}
	if ratio := drain.over(flow); !ratio.known() || model.DrainMultiplier(drain.value, flow.value).Known {
		if multiplier := w.step("drain_multiplier", Factor, ratio); multiplier.known() {
			*health = append(*health, mailhealth.OfDrain(tidy(multiplier.value)))
		}
	}
}
