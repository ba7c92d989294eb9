package status

import (
	"cmp"
	"math"
	"slices"

	"capmon/internal/text"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

func (p *printer) mail(mail *api.Mail) {
	p.destinations(mail.Destinations)
	p.destinationsByAge(mail.Destinations)
	p.hops(mail.Hops)
	p.bounces(mail)
	p.origins("Busiest senders", "  SENDER", mail.Senders)
	p.origins("Busiest logins", "  LOGIN", mail.Logins)
	if len(mail.Health) > 0 {
		p.heading("Mail health")
		table := text.Table{Columns: []text.Column{{}, {}, {Min: 16, Wrap: true}}}
		for _, h := range mail.Health {
			table.Add("  "+phrase.Words(h.Aspect), h.Band, h.Detail)
		}
		p.table(&table)
	}
}

func (p *printer) destinations(worst []api.Destination) {
	if len(worst) == 0 {
		return
	}
	p.heading("Worst destinations")
	table := text.Table{Columns: []text.Column{
		{Title: "  DESTINATION", Min: 16}, {Title: "BACKLOG", Right: true}, {Title: "RECIPIENTS", Right: true, Drop: 2},
		{Title: "OLDEST", Right: true}, {Title: "REASON"}, {Title: "NEXT HOP", Min: 12, Name: true, Drop: 1},
	}}
	for _, d := range worst {
		reason := cmp.Or(phrase.Words(d.Reason), unknown)
		if d.Residue {
			reason += " (residue)"
		}
		table.Add("  "+d.Name, units.Count(d.Backlog), units.Count(d.Recipients), figure(d.OldestAge, wholeSeconds), reason, cmp.Or(d.Hop, unknown))
	}
	p.table(&table)
	if slices.ContainsFunc(worst, func(d api.Destination) bool { return d.Reply != "" }) {
		p.heading("Latest replies")
	}
	for _, d := range worst {
		p.reply(d.Name, d.Reply)
	}
}

func (p *printer) reply(from, reply string) {
	if reply != "" {
		p.say("  ", plain, from)
		p.say("    ", faint, reply)
	}
}

// destinationsByAge has a column for each band of ages that has mail.
func (p *printer) destinationsByAge(worst []api.Destination) {
	var edges []float64
	for _, d := range worst {
		for _, band := range d.Ages {
			edges = append(edges, band.UpTo.Value)
		}
	}
	slices.Sort(edges)
	if edges = slices.Compact(edges); len(edges) == 0 {
		return
	}
	p.heading("Recipients by age, up to")
	table := text.Table{Columns: []text.Column{{Title: "  DESTINATION", Min: 16}}}
	for _, edge := range edges {
		title := "OLDER"
		if !math.IsInf(edge, 1) {
			title = wholeSeconds(edge)
		}
		table.Columns = append(table.Columns, text.Column{Title: title, Right: true})
	}
	for _, d := range worst {
		row := slices.Repeat([]string{"0"}, len(edges))
		for _, band := range d.Ages {
			row[slices.Index(edges, band.UpTo.Value)] = units.Count(band.Recipients)
		}
		if len(d.Ages) > 0 {
			table.Add(append([]string{"  " + d.Name}, row...)...)
		}
	}
	p.table(&table)
}

func (p *printer) hops(hops []api.Hop) {
	if len(hops) == 0 {
		return
	}
	p.heading("Next hops")
	table := text.Table{Columns: []text.Column{
		{Title: "  HOP", Min: 16}, {Title: "KIND"}, {Title: "STATE"}, {Title: "BACKLOG", Right: true}, {Title: "LAST DELIVERY", Right: true},
	}}
	for _, hop := range hops {
		state := "up"
		switch {
		case hop.Hangs:
			state = "hangs"
		case hop.Down:
			state = "down"
		case !hop.LastDelivery.Known:
			state = unknown
		}
		table.Add("  "+hop.Name, hop.Kind, state, units.Count(hop.Backlog), figure(hop.LastDelivery, func(s float64) string { return wholeSeconds(s) + " ago" }))
	}
	p.table(&table)
}

func (p *printer) bounces(mail *api.Mail) {
	var first []string
	for _, next := range []struct {
		of string
		in api.Figure
	}{{"Blocked mail", mail.OutageBounce}, {"The residue", mail.ResidueBounce}} {
		if next.in.Known && !math.IsInf(next.in.Value, 1) {
			first = append(first, next.of+" starts to bounce in "+wholeSeconds(next.in.Value)+".")
		}
	}
	if len(first)+len(mail.Bounces) > 0 {
		p.heading("Bounces")
	}
	for _, sentence := range first {
		p.say("  ", plain, sentence)
	}
	for _, b := range mail.Bounces {
		p.say("  ", plain, b.Domain+" refused "+units.Count(b.Recipients)+" in the last hour, with status "+b.Status)
		p.say("    ", faint, b.Reply)
	}
}

func (p *printer) origins(heading, column string, busiest []api.Origin) {
	if len(busiest) == 0 {
		return
	}
	p.heading(heading)
	table := text.Table{Columns: []text.Column{{Title: column, Min: 16}, {Title: "MESSAGES", Right: true}, {Title: "RECIPIENTS", Right: true}}}
	for _, o := range busiest {
		table.Add("  "+o.Name, units.Count(o.Messages), units.Count(o.Recipients))
	}
	p.table(&table)
}
