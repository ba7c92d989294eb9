package agreement

import (
	"fmt"
	"slices"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/project"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// An expected catch-up counts down between its projections, so a fresh one may differ by a share. Headlines are rounded to some seconds.
const drift, rounding = 0.1, 10

func coneFitsVerdict(v *view) string {
	f, expected := v.detail.Forecast, v.ExpectedCatchUp.Value
	if f == nil {
		if v.behind() && expected > 0 {
			return "there is no cone"
		}
		return ""
	}
	if first := f.Points[0]; !within(first.Expected, v.Backlog.Value, 0.001, 1) {
		return fmt.Sprintf("it starts at %.0f", first.Expected)
	}
	if i := slices.IndexFunc(f.Points, func(p api.Projection) bool { return p.Low > p.Expected || p.High < p.Expected }); i >= 0 {
		return fmt.Sprintf("it leaves its edges: %+v", f.Points[i])
	}
	end := f.Points[len(f.Points)-1]
	switch shown := end.At.Sub(v.ReadAt).Seconds(); {
	case v.ExpectedCatchUp.Infinite() && end.Expected < 0.99*v.Backlog.Value-1 && !v.foreseen() && f.Limit == nil:
		return fmt.Sprintf("it falls to %.0f", end.Expected)
	case expected > units.Day.Seconds():
		return ""
	case shown < (1-drift)*expected:
		return fmt.Sprintf("it ends after %.0f s", shown)
	case end.Expected > v.Backlog.Value-v.Reasons.Outstanding.Value+1:
		return fmt.Sprintf("it ends at %.0f", end.Expected)
	}
	gone := f.Points[slices.IndexFunc(f.Points, func(p api.Projection) bool { return p.Expected <= end.Expected+0.01 })]
	if after := gone.At.Sub(v.ReadAt).Seconds(); v.Reasons.Outstanding.Value >= 1 && !within(after, expected, drift, rounding) {
		return fmt.Sprintf("it is gone after %.0f s", after)
	}
	return ""
}

func coneFitsLimit(v *view) string {
	f, limit := v.detail.Forecast, v.NearestLimit
	switch {
	case f == nil:
		return ""
	case (f.Limit != nil) != (limit != nil && limit.In.Value < units.Day.Seconds()):
		return fmt.Sprintf("it shows %+v, and the row %+v", f.Limit, limit)
	case f.Limit == nil:
		return ""
	case f.Limit.Title != limit.Title || !within(f.Limit.At.Sub(v.ReadAt).Seconds(), limit.In.Value, 0, 1):
		return fmt.Sprintf("it shows %+v, and the row %+v", f.Limit, limit)
	case limit.Kind == string(model.LimitLength) && !within(f.Limit.Backlog, limit.Max.Value, drift, v.InFlight.Value):
		return fmt.Sprintf("it meets a limit of %.0f at %.0f", limit.Max.Value, f.Limit.Backlog)
	}
	return ""
}

func untouchedWhatIfRepeats(v *view) string {
	if v.ask == nil {
		return ""
	}
	if got := v.ask(project.Change{}); got.Verdict != v.Verdict || got.Severity != v.Severity || got.CatchUp != v.ExpectedCatchUp {
		return fmt.Sprintf("it says %+v, %s", got.Verdict, got.Severity)
	}
	return ""
}

// slightChangeIsSlight holds the arithmetic of a what-if against the verdict, which the untouched one could merely quote.
func slightChangeIsSlight(v *view) string {
	if v.ask == nil {
		return ""
	}
	got := v.ask(project.Change{Traffic: 1 + 1e-9})
	// "For now" says already that keeping up will not last.
	if !v.says("for now") && !within(got.CatchUp.Value, v.ExpectedCatchUp.Value, drift, rounding) {
		return fmt.Sprintf("it says %q: %q", got.Verdict.Headline, got.Verdict.Detail)
	}
	return ""
}

// fixed are the causes that neither traffic nor the number of consumers bears on.
var fixed = []model.Cause{
	model.NothingCompletes, model.PartitionStuck, model.OpenTransaction, model.NextHopDown, model.MailOnHold, model.DestinationsFail, model.DeadLettersStuck,
}

func noChangeDoesWhatIsRuledOut(v *view) string {
	if v.ask == nil || !v.behind() {
		return ""
	}
	if got := v.ask(project.Change{Traffic: 0.5}); slices.Contains(fixed, model.Cause(v.Diagnosis.Cause)) && v.ExpectedCatchUp.Infinite() && got.CatchUp.Finite() {
		return "with half the traffic: " + got.Verdict.Headline
	}
	if !v.detail.WhatIf.MoreConsumers || v.Diagnosis.NeedsConsumers {
		return ""
	}
	if got := v.ask(project.Change{MoreConsumers: 10}); got.CatchUp.Value < (1-drift)*v.ExpectedCatchUp.Value-rounding || got.Caveat == "" {
		return fmt.Sprintf("with 10 more consumers: %q, %q", got.Verdict.Headline, got.Caveat)
	}
	return ""
}

func takingTheAdviceWorks(v *view) string {
	more := addsConsumers.FindStringSubmatch(v.Verdict.Detail)
	if more == nil || more[1] == "" || v.says("the most it can use") {
		return ""
	}
	if !v.detail.WhatIf.MoreConsumers {
		return "the what-if cannot try it: " + v.detail.WhatIf.Reason
	}
	if got := v.ask(project.Change{MoreConsumers: int(number(more[1]))}); !got.MeetsTarget {
		return fmt.Sprintf("that gives %q: %q", got.Verdict.Headline, got.Verdict.Detail)
	}
	return ""
}

func outageIsToldFromNow(v *view) string {
	if v.ask == nil {
		return ""
	}
	const outage = 5 * time.Minute
	got := v.ask(project.Change{Outage: outage})
	for _, limit := range v.Limits {
		overflows := v.Backlog.Value+v.Arrival.Value*outage.Seconds() > (1+drift)*limit.Max.Value+v.InFlight.Value
		if limit.Kind == string(model.LimitLength) && overflows && !v.foreseen() && got.NearestLimit == nil {
			return fmt.Sprintf("%q: %q leaves out the limit of %.0f", got.Verdict.Headline, got.Verdict.Detail, limit.Max.Value)
		}
	}
	if said := clearsIn(got.Verdict); said > 0 && said < outage.Seconds() {
		return got.Verdict.Headline + ", before the outage is over"
	}
	return toldTwice(got.Verdict, v.ReadAt)
}
