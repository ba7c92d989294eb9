package status

import (
	"strings"
	"time"

	"capmon/internal/text"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// marks show severity where there is no color.
var marks = map[api.Severity]string{api.Critical: "!!", api.Warning: "!"}

// The columns that have a part of their own to play.
const (
	noteColumn = iota - 1
	markColumn
	stateColumn
	nameColumn
)

// verdictWidth is that of the longest usual headline. What more there is to say goes on a line of its own.
const verdictWidth = len("clears in 3m30s, about 14:32")

// listColumns give way so that 80 columns still hold the state, the name, the backlog and the verdict.
func listColumns(width int) []text.Column {
	return []text.Column{
		{},
		{Title: "STATE"},
		{Title: "QUEUE", Min: max(16, width/3-5), Name: true},
		{Title: "CATCH-UP", Min: min(verdictWidth, max(12, width/2-12)), Wrap: true},
		{Title: "BACKLOG", Right: true, Drop: 1},
		{Title: "IN", Right: true, Drop: 2},
		{Title: "OUT", Right: true, Drop: 3},
		{Title: "MULT", Right: true, Drop: 5},
		{Title: "OLDEST", Right: true, Drop: 4},
	}
}

func (p *printer) list(page *api.Page) {
	p.say("", tones[string(page.Matched.Severity)], situation(page))
	urgent, other := sourceTroubles(page.At, page.Sources...)
	p.troubles(urgent)
	if len(page.Queues) > 0 {
		p.WriteString("\n")
		p.queues(page)
	}
	if len(other) > 0 {
		p.WriteString("\n")
		p.troubles(other)
	}
}

func (p *printer) queues(page *api.Page) {
	table := text.Table{Columns: listColumns(p.Width), Paint: func(row, column int, cell string) string {
		if row < 0 {
			return p.paint(bold, cell)
		}
		switch q := &page.Queues[row]; {
		case column == noteColumn && q.Severity == api.OK:
			return p.paint(faint, cell)
		case column == markColumn:
			return p.paint(tones[string(q.Severity)], cell)
		case column == stateColumn:
			return p.paint(tones[q.State], cell)
		default:
			return cell
		}
	}}
	for i := range page.Queues {
		q := &page.Queues[i]
		verdict, note := p.outlook(q, page.At), ""
		if p.Width > 0 && text.Width(verdict) > verdictWidth {
			headline := p.sentence(api.Verdict{Headline: q.Verdict.Headline, ClearsAt: q.Verdict.ClearsAt}, page.At)
			verdict, note = headline, strings.TrimLeft(strings.TrimPrefix(verdict, headline), ":; ")
		}
		table.Add(marks[q.Severity], phrase.Words(q.State), q.Name, verdict, figure(q.Backlog, units.Count),
			figure(q.Arrival, units.Rate), figure(q.Service, units.Rate), multiplier(q), oldestAge(q))
		table.Note(nameColumn, note)
	}
	p.table(&table)
	p.more(page.Matched.Queues - len(page.Queues))
}

func (p *printer) more(unlisted int) {
	if unlisted > 0 {
		p.say("", faint, "… and "+units.Count(float64(unlisted))+" more: see --limit")
	}
}

func situation(page *api.Page) string {
	sentence := codeOf(page.Matched.Severity).String() + ": " + strings.Join(page.Matched.Situation, ", ")
	if page.Simulated {
		sentence += " (simulated data)"
	}
	return sentence
}

// outlook is the verdict, with the nearest limit and the names of the findings.
func (p *printer) outlook(q *api.Queue, now time.Time) string {
	outlook := p.sentence(q.Verdict, now)
	if q.NearestLimit != nil {
		outlook += "; " + nearestLimit(q)
	}
	if q.Reasons.Held != "" && q.Backlog.Known {
		outlook += " (" + units.Duration(now.Sub(q.ReadAt).Round(time.Second)) + " ago)"
	}
	if len(q.Findings) > 0 {
		outlook += " [" + q.FindingNames() + "]"
	}
	return outlook
}
