package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/monitor/incident"
	"capmon/internal/text"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// narrate puts an incident's figures in words.
func narrate(now time.Time, i api.Incident) api.Incident {
	i.Title, i.Forecast = causeTitle(i.Cause), forecastBesideOutcome(i.Drain)
	if i.Subject != "" {
		i.Title += " (" + i.Subject + ")"
	}
	for n := range i.Timeline {
		i.Timeline[n].Text = eventText(i.Timeline[n])
	}
	i.Summary = postMortem(now, &i)
	return i
}

// causeTitle words a diagnosis, or the name of a finding.
func causeTitle(name string) string {
	if cause := advice.Of(model.Cause(name)); string(cause.Name) == name {
		return cause.Title
	}
	return cmp.Or(phrase.Words(name), "cause unknown")
}

func pageTitle(name string) string {
	if name == incident.CatchUpPage {
		return "catch-up over target"
	}
	return phrase.Words(name)
}

func eventText(e api.IncidentEvent) string {
	switch incident.EventKind(e.Kind) {
	case incident.CauseChanged:
		return "diagnosis: " + causeTitle(e.Name)
	case incident.ConsumersChanged:
		return "consumers: " + e.Name
	case incident.PageBegan:
		return "paged: " + pageTitle(e.Name)
	case incident.PageEnded:
		return "page ended: " + pageTitle(e.Name)
	case incident.FindingBegan:
		return "warning: " + phrase.Words(e.Name)
	case incident.FindingEnded:
		return "warning ended: " + phrase.Words(e.Name)
	default:
		return phrase.Words(e.Name)
	}
}

func wholeSeconds(seconds float64) string { return units.Duration(model.Duration(math.Round(seconds))) }

func forecastBesideOutcome(d *api.Drain) string {
	if d == nil {
		return ""
	}
	said := "still said that it was not draining"
	if d.CatchUp.Finite() {
		said = fmt.Sprintf("forecast %s (%s to %s)", wholeSeconds(d.CatchUp.Value), wholeSeconds(d.Low.Value), wholeSeconds(d.High.Value))
	}
	return fmt.Sprintf("A tenth of the way into the drain capmon %s, and it took %s. %s",
		said, wholeSeconds(d.Took), shares("Over the drain", d.Close, d.Covered))
}

func shares(over string, near, covered float64) string {
	return fmt.Sprintf("%s, %.0f%% of the forecasts came within %s of the real time, and their bounds held it in %.0f%%.",
		over, 100*near, units.Percent(incident.Tolerance), 100*covered)
}

func accuracySentence(a api.Accuracy) string {
	if a.Drains == 0 {
		return "No backlog has yet drained for long enough to check the forecasts against it."
	}
	return shares("Over this daemon's "+phrase.Count(a.Drains, "drain"), a.Close.Value, a.Covered.Value)
}

// incidentSituation goes by a list that has those under way first.
func incidentSituation(list []api.Incident, matched int) string {
	switch underWay := slices.IndexFunc(list, func(i api.Incident) bool { return i.Outcome != "" }); {
	case underWay == 0 || len(list) == 0:
		return "No incident is under way"
	case underWay > 0:
		return phrase.CountAs(underWay, "incident is", "incidents are") + " under way"
	case matched > len(list):
		return "At least " + phrase.CountAs(len(list), "incident is", "incidents are") + " under way"
	default:
		return phrase.CountAs(len(list), "incident is", "incidents are") + " under way"
	}
}

// postMortem is plain text that also reads as Markdown. Its times are in UTC, since its readers may be anywhere.
func postMortem(now time.Time, i *api.Incident) string {
	when := func(t time.Time) string {
		if t.YearDay() == i.Began.YearDay() {
			return t.Format(time.TimeOnly)
		}
		return t.Format(time.DateTime)
	}
	after := func(t time.Time) string { return when(t) + ", after " + wholeSeconds(t.Sub(i.Began).Seconds()) }
	paged, ended := "no", "not by "+after(stamp(now))
	if i.Pages > 0 {
		paged = after(i.Paged) + ", for " + strings.Join(each(i.PagedFor, pageTitle), ", ")
	}
	if i.Outcome != "" {
		ended = after(i.Cleared) + " (" + i.Outcome + ")"
	}
	var out strings.Builder
	item := func(title, value string, known bool) {
		if known {
			fmt.Fprintf(&out, "- %s %s\n", title, text.Safe(value))
		}
	}
	fmt.Fprintf(&out, "Incident on %s\n\n", text.Safe(i.Name))
	item("Began:", i.Began.Format(time.DateTime)+" UTC", true)
	item("Paged:", paged, true)
	item("Ended:", ended, true)
	item("Cause:", i.Title, true)
	item("Evidence:", i.Evidence, i.Evidence != "")
	item("Largest backlog:", units.Count(i.PeakBacklog.Value)+" at "+when(i.PeakAt), i.PeakBacklog.Known)
	item("Messages lost:", units.Count(i.Lost.Value), i.Lost.Known)
	item("Forecast:", i.Forecast, i.Forecast != "")
	out.WriteString("\nTimeline (UTC)\n\n")
	for _, e := range i.Timeline {
		item(when(e.At), e.Text, true)
	}
	return out.String()
}
