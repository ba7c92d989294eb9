package agreement

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// Each rule returns what a reader would find odd, or "". It goes by the reply of the API alone.
var rules = map[string]func(*view) string{
	"the headline fits the state":        headlineFitsState,
	"the headline fits the time":         headlineFitsTime,
	"the words fit the rates":            wordsFitRates,
	"the words fit the target":           wordsFitTarget,
	"keeping up has nothing against it":  keepingUpIsUnopposed,
	"the findings fit the diagnosis":     findingsFitDiagnosis,
	"the capacity fits the row":          capacityFitsRow,
	"the disk has one forecast":          diskHasOneForecast,
	"the sums can be redone":             sumsCanBeRedone,
	"the cone fits the verdict":          coneFitsVerdict,
	"the cone fits the limit":            coneFitsLimit,
	"the untouched what-if repeats":      untouchedWhatIfRepeats,
	"a slight change is a slight one":    slightChangeIsSlight,
	"no change does what is ruled out":   noChangeDoesWhatIsRuledOut,
	"taking the advice meets the target": takingTheAdviceWorks,
	"an outage is told from now":         outageIsToldFromNow,
}

func (v *view) says(words string) bool { return strings.Contains(v.Verdict.Detail, words) }

func (v *view) behind() bool {
	return slices.Contains([]string{"draining", "falling_behind", "stalled"}, v.State)
}

// foreseen reports whether the verdict goes by the traffic to come, and so need not fit the present rates.
func (v *view) foreseen() bool { return v.ExpectedFrom != string(model.AtPresentRates) }

// within reports whether two figures differ by no more than a share of the larger, and some slack.
func within(a, b, share, slack float64) bool {
	return a == b || !math.IsInf(a+b, 0) && math.Abs(a-b) <= share*max(a, b)+slack
}

func headlineFitsState(v *view) string {
	allowed := map[string][]string{
		"unknown": {"warming up", "no figures"}, "parked": {"parked"}, "keeping_up": {"keeping up"},
		"draining": {"clears in "}, "falling_behind": {"not draining"}, "stalled": {"not draining"},
	}[v.State]
	if v.behind() && v.foreseen() {
		allowed = []string{"clears in ", "routine, clears in ", "not draining"}
	}
	if !slices.ContainsFunc(allowed, func(start string) bool { return strings.HasPrefix(v.Verdict.Headline, start) }) {
		return fmt.Sprintf("it should begin with one of %q", allowed)
	}
	if v.behind() != (v.Diagnosis != nil) {
		return fmt.Sprintf("the diagnosis is %+v", v.Diagnosis)
	}
	return ""
}

// clearsIn reads the seconds in a headline, which are infinite if it has none.
func clearsIn(verdict api.Verdict) float64 {
	_, span, _ := strings.Cut(verdict.Headline, "clears in ")
	if d, err := units.ParseDuration(span); err == nil {
		return d.Seconds()
	}
	if verdict.Headline == "keeping up" {
		return 0
	}
	return math.Inf(1)
}

// toldTwice compares a headline's span with its time of day.
func toldTwice(verdict api.Verdict, from time.Time) string {
	said, until := clearsIn(verdict), verdict.ClearsAt.Sub(from)
	if !verdict.ClearsAt.IsZero() && until < units.Year && !within(said, until.Seconds(), 0.05, 5) {
		return fmt.Sprintf("%q comes with a time that is %v away", verdict.Headline, until)
	}
	return ""
}

func headlineFitsTime(v *view) string {
	expected := v.ExpectedCatchUp.Value
	switch {
	case !v.behind() || expected > units.Year.Seconds() && v.ExpectedCatchUp.Finite():
		return ""
	case !within(clearsIn(v.Verdict), expected, 0.05, 5):
		return fmt.Sprintf("the expected catch-up is %.0f s", expected)
	case v.ExpectedCatchUpLow.Value > expected || v.ExpectedCatchUpHigh.Value < expected:
		return fmt.Sprintf("%.0f s is outside its bounds, %.0f and %.0f", expected, v.ExpectedCatchUpLow.Value, v.ExpectedCatchUpHigh.Value)
	}
	return toldTwice(v.Verdict, v.ReadAt)
}

var shortBy = regexp.MustCompile(`(\S+) short`)

func wordsFitRates(v *view) string {
	in, out := v.Arrival.Value, v.Service.Value
	// noise is the share by which two rates may differ and still look the same in a row.
	const noise = 0.05
	if v.State == "keeping_up" {
		out = v.Capacity.Value
	}
	if short := shortBy.FindStringSubmatch(v.Verdict.Detail); short != nil && !within(number(short[1]), in-out, 0.01, 0) {
		return "that is not what the rates lack"
	}
	switch {
	case v.says("only matching arrivals") && !within(in, out, noise, 0):
		return "the rates do not match"
	case v.says("nothing completes") && out > noise*in:
		return "something does complete"
	case v.says("no consumers") && v.Consumers.Value > 0:
		return "it has consumers"
	case v.State == "draining" && v.Reasons.Bound == string(model.ByRates) && v.Mail == nil && in > out+v.Loss.Value && !v.foreseen():
		return "more comes than goes"
	case v.State == "falling_behind" && v.Verdict.Detail == "":
		return "it does not say why"
	case v.Retry != nil && v.Retry.StillDeferring && v.State == "draining" && v.Reasons.Bound == string(model.ByTimers) && !v.says("still being deferred") && !v.says("queue run"):
		return "mail is still being deferred"
	}
	return ""
}

func wordsFitTarget(v *view) string {
	over := v.ExpectedCatchUp.Value > v.CatchUpTarget
	critical := slices.ContainsFunc(v.Findings, func(f api.Finding) bool { return f.Severity == api.Critical })
	switch {
	case v.says("within its") && over:
		return "it is over its target"
	case v.says("over its") && !over && !v.says("at the present rates"):
		return "it is within its target"
	case (v.Severity == api.Critical) != (v.Paging || critical):
		return fmt.Sprintf("paging is %v, and a critical finding %v", v.Paging, critical)
	case v.Paging && v.says("within its") && !v.says("page stands"):
		return "it pages, and does not say why"
	case v.behind() && over && !v.Paging && v.Routine == nil && !v.says("tolerated") && !v.says("may pass"):
		return "it does not page, and does not say why"
	}
	return ""
}

// againstKeepingUp are the findings that say that work waits or is lost.
var againstKeepingUp = []string{"growing", "partition_stuck", "too_few_consumers", "provider_outage", "next_hop_down", "dead_letters_stuck"}

func keepingUpIsUnopposed(v *view) string {
	if v.State != "keeping_up" {
		return ""
	}
	for _, f := range v.Findings {
		if f.LastSeen.IsZero() && slices.Contains(againstKeepingUp, f.Name) {
			return f.Name + " stands: " + f.Evidence
		}
	}
	switch {
	case v.NearestLimit != nil && v.NearestLimit.When == "reached":
		return "the " + v.NearestLimit.Title + " is reached"
	case v.Retry != nil && v.Retry.Blocked > 0:
		return "mail is blocked"
	case v.Log != nil && v.Log.StuckPartitions > 0:
		return "a partition is stuck"
	case slices.ContainsFunc(v.SilentConsumers, func(c api.SilentConsumer) bool { return c.Stuck }):
		return "a consumer is stuck"
	case v.Loss.Value > 0 && !v.says("losing"):
		return "it loses messages"
	}
	return ""
}

var (
	addsConsumers = regexp.MustCompile(`(?i)(?:^|[.,:] )(?:add|start) (?:([\d,]+)(?: consumers?\b|$)|consumers)`)
	quoted        = regexp.MustCompile("`[^`]*`")
)

func findingsFitDiagnosis(v *view) string {
	more := addsConsumers.FindStringSubmatch(v.Verdict.Detail)
	if more != nil && !v.Diagnosis.NeedsConsumers {
		return "the diagnosis is " + v.Diagnosis.Title
	}
	for _, f := range v.Findings {
		for _, invariant := range alerts.Invariants {
			if strings.Contains(invariant.Name, "_") && strings.Contains(quoted.ReplaceAllString(f.Cause+f.Advice, ""), invariant.Name) {
				return f.Name + " speaks of " + invariant.Name
			}
		}
		switch advised := addsConsumers.FindStringSubmatch(f.Advice); {
		case advised == nil || v.Diagnosis == nil || !f.LastSeen.IsZero():
		case !v.Diagnosis.NeedsConsumers, more != nil && advised[1] != "" && advised[1] != more[1]:
			return fmt.Sprintf("%s says %q, and the diagnosis is %s", f.Name, f.Advice, v.Diagnosis.Title)
		}
	}
	return ""
}

func capacityFitsRow(v *view) string {
	switch measured := v.Capacity.Known && v.Reasons.CapacityFrom == model.Measured.String(); {
	case measured && v.Retry != nil && v.Retry.Blocked > 0 && v.Diagnosis.Cause == string(model.DestinationsFail) && v.State == "stalled":
		return fmt.Sprintf("blocked mail has taught a capacity of %.3g/s", v.Capacity.Value)
	case v.DrainMultiplier.Finite() && !within(v.DrainMultiplier.Value, v.Capacity.Value/v.Arrival.Value, 0.01, 0):
		return fmt.Sprintf("a capacity of %.3g/s does not give %.3g×", v.Capacity.Value, v.DrainMultiplier.Value)
	}
	return ""
}

func diskHasOneForecast(v *view) string {
	for _, limit := range v.Limits {
		for _, r := range v.detail.Source.Resources {
			if limit.Kind == string(model.LimitDisk) && r.Kind == string(model.Spool) && limit.In.Finite() && limit.In != r.FullIn {
				return fmt.Sprintf("the queue fills it in %.0f s, and its source in %.0f s", limit.In.Value, r.FullIn.Value)
			}
		}
	}
	return ""
}
