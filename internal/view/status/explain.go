package status

import (
	"cmp"
	"strings"
	"time"

	"capmon/internal/text"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// explain prints what the queue's own page shows, but for the charts.
func (p *printer) explain(detail *api.Detail) {
	q := &detail.Queue
	title := q.Name + " (" + q.System + ")"
	if detail.Simulated {
		title = q.Name + " (" + q.System + ", simulated data)"
	}
	p.say("", bold, title)
	p.say("", tones[q.State], p.sentence(q.Verdict, detail.At))
	if q.Reasons.Held != "" && q.Backlog.Known {
		p.say("", yellow, "These figures are "+wholeSeconds(detail.At.Sub(q.ReadAt).Seconds())+" old: "+q.Reasons.Held)
	}
	urgent, other := sourceTroubles(detail.At, detail.Source)
	p.troubles(urgent)
	p.figures(q, detail.At)
	p.findings(q.Findings, detail.At)
	p.heading("Why this number")
	for _, step := range detail.Explanation {
		if step.Formula != "" {
			step.Figure += " = " + step.Formula
		}
		p.say("  ", plain, step.Figure)
		p.say("    ", bold, step.Working)
		p.say("    ", faint, step.Note)
	}
	p.partitions(q.Partitions)
	if q.Mail != nil {
		p.mail(q.Mail)
	}
	if len(other) > 0 {
		p.heading("About its source")
		p.troubles(other)
	}
}

func (p *printer) figures(q *api.Queue, now time.Time) {
	state := phrase.Words(q.State)
	if !q.BehindSince.IsZero() {
		state += ", behind for " + wholeSeconds(now.Sub(q.BehindSince).Seconds())
	}
	var parts []string
	for _, m := range q.Messages {
		parts = append(parts, units.Count(m.Messages)+" "+m.State)
	}
	backlog := figure(q.Backlog, units.Count)
	if q.BacklogBytes.Known {
		backlog += " (" + units.Bytes(q.BacklogBytes.Value) + ")"
	}
	table := text.Table{Columns: []text.Column{{}, {Min: 20, Wrap: true}}}
	for _, row := range [][2]string{
		{"State", state},
		{"Severity", string(q.Severity)},
		{"Target", wholeSeconds(q.CatchUpTarget)},
		{"Backlog", backlog},
		{"Messages", cmp.Or(strings.Join(parts, ", "), unknown)},
		{"Arrivals", figure(q.Arrival, units.Rate)},
		{"Service", figure(q.Service, units.Rate)},
		{"Consumers", figure(q.Consumers, units.Count)},
		{"Oldest", oldestAge(q)},
		{"Nearest limit", nearestLimit(q)},
	} {
		table.Add("  "+row[0], row[1])
	}
	p.WriteString("\n")
	p.table(&table)
}

func (p *printer) findings(findings []api.Finding, now time.Time) {
	if len(findings) > 0 {
		p.heading("Findings")
	}
	for _, f := range findings {
		about := []string{string(f.Severity)}
		if f.Suspected {
			about = append(about, "suspected")
		}
		if f.Subject != "" {
			about = append(about, f.Subject)
		}
		if !f.LastSeen.IsZero() {
			about = append(about, "last seen "+wholeSeconds(now.Sub(f.LastSeen).Seconds())+" ago")
		} else if !f.Since.IsZero() {
			about = append(about, "for "+wholeSeconds(now.Sub(f.Since).Seconds()))
		}
		p.say("  ", tones[string(f.Severity)], f.Name+" ("+strings.Join(about, ", ")+")")
		p.say("    ", plain, f.Evidence)
		p.say("    ", faint, f.Cause)
		if f.Advice != "" {
			p.say("    ", plain, "Do: "+f.Advice)
		}
	}
}

func (p *printer) partitions(worst []api.Partition) {
	if len(worst) == 0 {
		return
	}
	p.heading("Worst partitions")
	table := text.Table{Columns: []text.Column{
		{Title: "  PARTITION"}, {Title: "BACKLOG", Right: true}, {Title: "TRAFFIC", Right: true},
		{Title: "OLDEST", Right: true}, {Title: "CATCH-UP", Right: true}, {Title: "CONSUMER", Min: 10, Name: true, Drop: 1},
	}}
	for _, part := range worst {
		table.Add("  "+part.Name, units.Count(part.Backlog), figure(part.ArrivalShare, units.Percent),
			figure(part.OldestAge, wholeSeconds), figure(part.CatchUp, wholeSeconds), cmp.Or(part.Owner, unknown))
	}
	p.table(&table)
}
