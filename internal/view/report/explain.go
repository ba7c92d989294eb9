package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// explain says how each of a queue's main figures came about. Each sum gives the result that
// it shows, and a note says so where the model has a reason to go by another.
func explain(q *monitor.Queue) []api.Step {
	if q.Sample.Unread != "" {
		return []api.Step{{Figure: "Catch-up", Note: "There are no figures: " + q.Sample.Unread + "."}}
	}
	steps := []api.Step{}
	for _, step := range []api.Step{
		explainExpected(q), explainCatchUp(q), explainRates(q), explainCapacity(q), explainMultiplier(q), explainPeak(q), explainConsumers(q),
		explainAge(q), explainRole(q),
	} {
		if step.Figure != "" {
			steps = append(steps, step)
		}
	}
	return steps
}

func explainCatchUp(q *monitor.Queue) api.Step {
	step := api.Step{Figure: "Catch-up"}
	if foreseen(q) {
		step.Figure = "At the present rates"
	}
	switch {
	case q.State == model.Parked:
		step.Note = "A parked queue is meant to hold messages, or is wanted by nobody, so it has no catch-up time. " +
			"If this one should be drained, set role: work for it."
	case !q.CatchUp.Known:
		step.Note = "Unknown until there are enough polls to tell a trend from noise."
	case q.State == model.KeepingUp:
		step.Note = sentences(whyKeepingUp(q), leftOut(q))
	default:
		step.Formula, step.Working, step.Note = whyBehind(q)
		step.Note = sentences(step.Note, leftOut(q), likelyRange("if traffic stays as it is", q.CatchUp.Value, q.CatchUpLow, q.CatchUpHigh))
	}
	return step
}

func whyKeepingUp(q *monitor.Queue) string {
	if !q.Arrival.Known {
		return "0, because the depth has no lasting trend."
	}
	return fmt.Sprintf("0, because work does not wait longer than the normal %s. Messages in flight are not waiting.",
		units.Duration(q.Settings.NormalWait))
}

const timersNote = "Deferred mail is not tried before its timer fires, however idle the server is."

func whyBehind(q *monitor.Queue) (formula, working, note string) {
	r, result := &q.Reasons, " = "+units.Duration(q.CatchUp.Value)
	switch {
	case q.Sample.Retry != nil && q.Sample.Retry.Blocked > 0:
		return "", "", fmt.Sprintf("Never, while %s messages are held up by %s.",
			units.Count(q.Sample.Retry.Blocked), advice.Destinations(q.Diagnosis))
	case q.State == model.Stalled && advice.Recovering(&q.Assessment):
		return "", "", "Never, until messages have been completed for a few polls."
	case q.State == model.Stalled:
		return "", "", "Never, while messages wait and none is completed."
	case r.Bound == model.ByPartition:
		return "the catch-up time of the slowest consumer", "that of " + advice.Partition(q.Diagnosis) + result,
			"A partition has one consumer, so the spare capacity of the others does not help it."
	case r.Bound == model.ByTimers && !r.CapacityBound.Known:
		return "the time until the last retry timer", units.Duration(q.CatchUp.Value), timersNote
	case r.Bound == model.ByTimers:
		return "the later of the time to work off the backlog and the last retry timer",
			fmt.Sprintf("the later of %s and %s%s", units.Duration(r.CapacityBound.Value), units.Duration(r.TimerBound.Value), result), timersNote
	case r.Bound == model.ByTrend || !q.Arrival.Known || !q.Service.Known:
		if growth := q.Growth.Or(0); growth < 0 {
			working, note = drainWorking(q, "%s ÷ %s = %s", -growth)
			return "backlog ÷ the rate at which it shrinks", working, note
		}
		return "", "", "Never, while the depth does not fall."
	case q.CatchUp.Value == model.Never && q.Loss.Or(0) > 0 && q.Service.Value > q.Arrival.Value:
		return "", "", "Never, while messages leave unread."
	}
	working, note = drainWorking(q, "%s ÷ (%s − %s) = %s", q.Service.Value, q.Arrival.Value)
	return "backlog ÷ (service − arrivals)", working, note
}

// heldError is how far a sum may be from the verdict before that needs a word.
const heldError = 0.03

// drainWorking divides the backlog by the rate at which it leaves, less that at which it arrives, if there is one.
func drainWorking(q *monitor.Queue, format string, rates ...float64) (working, note string) {
	backlog := math.Round(q.Reasons.Outstanding)
	printed, seconds := sum{rates, func(rates []float64) float64 {
		return model.Seconds(model.CatchUp(backlog, rates[0], append(rates, 0)[1]))
	}}.print()
	switch {
	case !near(math.Round(seconds), math.Round(model.Seconds(q.CatchUp.Value)), heldError):
		note = "The verdict stays at " + wholeSeconds(model.Seconds(q.CatchUp.Value)) + " until these rates have lasted for a few polls."
	case q.CatchUp.Value == model.Never:
		note = "Service is not above arrivals, so the backlog does not clear."
	}
	figures := slices.Concat([]string{units.Count(backlog)}, printed, []string{units.Duration(model.Duration(seconds))})
	return fmt.Sprintf(format, each(figures, func(figure string) any { return figure })...), note
}

// explainExpected is for a verdict that goes by the queue's past weeks.
func explainExpected(q *monitor.Queue) api.Step {
	if !foreseen(q) {
		return api.Step{}
	}
	step, e := api.Step{Figure: "Expected catch-up"}, q.Expected
	switch e.From {
	case model.FromRoutine:
		step.Note = fmt.Sprintf("%s, as its last %s went.", wholeSeconds(model.Seconds(e.CatchUp)), phrase.Count(q.Routine.Seen, "run"))
	case model.FromProfile:
		step.Note = fmt.Sprintf("%s: the backlog is run through the traffic that earlier days had at these hours, with the consumers at their pace.",
			wholeSeconds(model.Seconds(e.CatchUp)))
	default:
		return api.Step{}
	}
	step.Note = sentences(step.Note, likelyRange("if the consumers stay as they are", e.CatchUp, e.Low, e.High))
	return step
}

// leftOut accounts for the part of the backlog that catch-up does not divide.
func leftOut(q *monitor.Queue) string {
	s := &q.Sample
	switch rest := s.Backlog - q.Reasons.Outstanding; {
	case s.Retry != nil && s.Retry.Residue >= 1:
		return fmt.Sprintf("The %s for the few failing destinations that every server has are left out.",
			phrase.Count(int(s.Retry.Residue), "message"))
	case s.Committed && q.State.Behind() && rest >= 1:
		return fmt.Sprintf("About %s of the backlog is done but not yet committed, and is left out.", units.Count(rest))
	case q.State.Behind() && rest >= 1 && rest == s.InFlight.Or(0):
		return fmt.Sprintf("What is in flight (%s) is not waiting, and is left out.", units.Count(rest))
	default:
		return ""
	}
}

func likelyRange(condition string, catchUp, low, high time.Duration) string {
	switch odds := "Nine times in ten, " + condition + ", "; {
	case catchUp == model.Never || low == high:
		return ""
	case high == model.Never:
		return odds + "it takes at least " + units.Duration(low.Round(time.Second)) + ", and it may not clear at all."
	default:
		return odds + "it takes from " + units.Duration(low.Round(time.Second)) + " to " + units.Duration(high.Round(time.Second)) + "."
	}
}

func explainRates(q *monitor.Queue) api.Step {
	step, r := api.Step{Figure: "Rates"}, &q.Reasons
	switch {
	case q.Arrival.Known && q.Service.Known:
		step.Note = fmt.Sprintf("Arrivals are %s%s, and service is %s%s.",
			units.Rate(q.Arrival.Value), overTheLast(r.ArrivalWindow), units.Rate(q.Service.Value), overTheLast(r.ServiceWindow))
	case q.CatchUp.Known:
		step.Note = "Unknown: the source tells the depth of this queue, but not what comes and goes."
	default:
		return api.Step{}
	}
	if r.ReportEvery > 0 {
		step.Note += " The source shows progress only every " + units.Duration(r.ReportEvery) + "."
	}
	if q.Loss.Or(0) > 0 {
		step.Note += " Another " + units.Rate(q.Loss.Value) + " leave unread, which is not service."
	}
	return step
}

func overTheLast(window time.Duration) string {
	if window <= 0 {
		return ""
	}
	return " over the last " + units.Duration(window.Round(time.Second))
}

func explainCapacity(q *monitor.Queue) api.Step {
	step := api.Step{Figure: "Capacity"}
	switch rate := units.Rate(q.Capacity.Value); {
	case q.State == model.Parked:
		return api.Step{}
	case !q.Capacity.Known && q.Headroom.AtLeast.Known:
		step.Note = "At least " + units.Rate(q.Headroom.AtLeast.Value) + ", " + floorWords[q.Headroom.AtLeastFrom] +
			". The whole of it shows the next time that all consumers are busy, or you can set capacity or handler_time."
	case !q.Capacity.Known:
		step.Note = "Unknown: until all consumers are busy, the service rate says nothing of how much more they could do. " +
			"It is learned the next time they are, or you can set capacity or handler_time."
	case q.Reasons.CapacityFrom == model.Declared:
		step.Note = rate + ", as declared in the config."
	case q.Reasons.CapacityFrom == model.Learned:
		step.Note = fmt.Sprintf("%s, learned under a backlog %s ago, and scaled as consumers come and go.",
			rate, roughly(q.At.Sub(q.Reasons.CapacityAt)))
	default:
		step.Note = rate + ", measured now: with a backlog to work on, the service rate is all that can be done."
	}
	return step
}

func explainConsumers(q *monitor.Queue) api.Step {
	needed, ok := q.ConsumersNeeded.Get()
	if !ok {
		return api.Step{}
	}
	step := api.Step{Figure: "Consumers needed"}
	held := "Held at " + units.Count(float64(needed))
	switch r := &q.Reasons; r.ConsumersFrom {
	case model.CapacityUnknown:
		step.Note = held + " until it is known what one consumer can do."
	case model.MoreWouldNotHelp:
		step.Note = held + ": " + advice.Of(q.Diagnosis.Cause).Title + ", which more consumers do not mend."
	case model.ConsumersStuck:
		step.Note = held + ": the consumers that are attached complete next to nothing, and more would be stuck as well."
	case model.DeliveriesFail:
		step.Note = held + ": most deliveries fail, and more consumers would only fail faster."
	case model.MoreDidNotHelp:
		s := r.ScalingFailed
		step.Note = fmt.Sprintf("%s: going from %d to %d consumers took service from %s to %s, so the limit is elsewhere.",
			held, s.ConsumersBefore, s.ConsumersAfter, units.Rate(s.ServiceBefore), units.Rate(s.ServiceAfter))
	case model.Capped:
		step.Formula, step.Working, _ = consumersWorking(q)
		step.Note = fmt.Sprintf("No more than %d can work on this queue, which puts the target out of reach.", needed)
	default:
		var result float64
		if step.Formula, step.Working, result = consumersWorking(q); !near(result, float64(needed), sumError) {
			step.Note = held + " for the work that is under way."
		}
	}
	return step
}

func consumersWorking(q *monitor.Queue) (formula, working string, result float64) {
	if !q.Reasons.PerConsumer.Known || !q.Arrival.Known {
		return "", "", 0
	}
	s, backlog := q.Settings, math.Round(q.Reasons.Outstanding)
	rates, result := sum{[]float64{q.Arrival.Value, q.Reasons.PerConsumer.Value}, func(r []float64) float64 {
		return model.ConsumersNeeded(r[0], s.TargetUtilization, backlog, s.CatchUpTarget, r[1])
	}}.print()
	return "(arrivals ÷ target utilization + backlog ÷ target) ÷ capacity of one, rounded up",
		fmt.Sprintf("(%s ÷ %s + %s ÷ %s) ÷ %s = %s",
			rates[0], units.Percent(s.TargetUtilization), units.Count(backlog), units.Duration(s.CatchUpTarget), rates[1], units.Count(result)), result
}

func explainAge(q *monitor.Queue) api.Step {
	step, age := api.Step{Figure: "Oldest age"}, units.Duration(q.OldestAge.Value)
	switch {
	case q.OldestAge.Or(0) == 0:
		return api.Step{}
	case q.Reasons.AgeIsLowerBound:
		step.Note = "At least " + age + ": the oldest message came before the history that capmon has."
	case q.Sample.OldestAge.Known:
		step.Note = age + ", as the system tells it."
	default:
		step.Note = age + ": that long ago, as many messages had arrived as have left by now."
	}
	return step
}
