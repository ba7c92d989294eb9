package report

import (
	"fmt"
	"time"

	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

// caveat says why a change does less than one might think, or what the answer leaves out.
func (t *trial) caveat() string {
	most := t.Sample.MostConsumers(&t.Settings.Settings)
	switch {
	case !t.after.MoreWouldHelp():
		return sentences(t.whyNoHelp(), t.onceWorking())
	case t.after.Consumers > t.after.Working:
		return phrase.Count(t.after.Consumers-t.after.Working, "consumer") + " would be idle: no more can work on this queue."
	case t.after.Consumers > most:
		return "Its max_consumers allows no more than " + units.Count(float64(most)) + "."
	case t.Reasons.ConsumersFrom == model.Capped:
		return "No more than " + phrase.Count(t.ConsumersNeeded.Value, "consumer") + " can work on this queue."
	case t.Reasons.Bound == model.ByPartition:
		return "The consumer of " + advice.Partition(t.Diagnosis) + " decides the time."
	case !t.State.Behind():
		return t.laterBacklog()
	default:
		return ""
	}
}

func (t *trial) whyNoHelp() string {
	title := advice.Of(t.Diagnosis.Cause).Title
	switch {
	case t.after.Stays():
		return "No change here ends the backlog: " + title + "."
	case t.Reasons.Bound == model.ByTimers:
		return timersNote
	case t.after.Change.MoreConsumers > 0:
		return "The added consumers are counted as adding nothing: " + title + "."
	default:
		return ""
	}
}

// onceWorking says how long consumers that hang will need once they are put right.
func (t *trial) onceWorking() string {
	perConsumer, known := t.Reasons.PerConsumer.Get()
	if !known || t.Diagnosis.Cause != model.NothingCompletes {
		return ""
	}
	s := t.after.Scenario
	s.Capacity = perConsumer * float64(t.after.Working)
	needs := "fall behind all the same"
	if catchUp := s.CatchUp().Expected; catchUp != model.Never {
		needs = "need " + roughly(catchUp)
	}
	return fmt.Sprintf("Once they work at their earlier pace, %s would %s.", phrase.Count(t.after.Consumers, "consumer"), needs)
}

// laterBacklog is for a queue that keeps up now, and would not at a busier time of day.
func (t *trial) laterBacklog() string {
	day := t.after.Scenario.Within(maxHorizon, 0.5)
	if t.after.CatchUp() > 0 || day.Highest <= t.after.Scenario.Capacity*t.Settings.NormalWait.Seconds() {
		return ""
	}
	return fmt.Sprintf("With its usual traffic a backlog would form later, of about %s in %s.",
		units.Count(twoDigits(day.Highest)), roughly(day.HighestAt.Round(5*time.Minute)))
}
