package report

import (
	"cmp"
	"slices"
	"time"

	"capmon/internal/advice"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/api"
)

var limitUnits = map[model.Measure]string{model.ByMessages: "messages", model.ByBytes: "bytes", model.ByAge: "seconds"}

func limitTitle(kind model.LimitKind) string { return cmp.Or(advice.Limits[kind].Title, string(kind)) }

// limits joins the sample's limits to their deadlines, and puts those without one last.
func limits(q *monitor.Queue) []api.Limit {
	out := each(q.Deadlines, func(d model.Deadline) api.Limit { return deadline(q, d) })
	for _, l := range q.Sample.Limits {
		if !slices.ContainsFunc(q.Deadlines, func(d model.Deadline) bool { return d.Limit == l.Kind }) {
			out = append(out, limit(q, l.Kind))
		}
	}
	return out
}

// limit describes one of a queue's limits, but for its time.
func limit(q *monitor.Queue, kind model.LimitKind) api.Limit {
	out := api.Limit{Kind: string(kind), Title: limitTitle(kind), When: "unknown"}
	for _, l := range q.Sample.Limits {
		if unit := limitUnits[l.Measure]; l.Kind == kind && unit != "" {
			out.Max, out.Unit = api.Known(l.Max), unit
		}
	}
	return out
}

// deadline describes a limit with its time, which does not count if the backlog is gone first.
func deadline(q *monitor.Queue, d model.Deadline) api.Limit {
	out := limitIn(q, d)
	if d.In >= time.Second && !comesFirst(q, d.In) {
		out.When = "not nearing"
	}
	return out
}

func limitIn(q *monitor.Queue, d model.Deadline) api.Limit {
	out := limit(q, d.Limit)
	out.In, out.When = api.Known(model.Seconds(d.In)), "in "+roughly(d.In)
	if d.In < time.Second {
		out.When = "reached"
	}
	return out
}

// comesFirst reports whether a limit is reached before the backlog is gone.
func comesFirst(q *monitor.Queue, in time.Duration) bool {
	if q.Expected != nil {
		return in < q.Expected.CatchUp
	}
	return in != model.Never
}

// nearestLimit returns the first limit that will do harm, with a time of Never if there is none.
func nearestLimit(q *monitor.Queue) model.Deadline {
	nearest := model.Deadline{In: model.Never}
	for _, d := range q.Deadlines {
		switch mail := q.Sample.Mail; {
		case d.Limit == model.LimitTTL && q.Reasons.ParkedBy == model.ParkedDelay:
			continue // To expire is what a delay queue is for.
		case d.Limit == model.LimitBounce && mail != nil:
			d.In = mail.OutageBounce.Or(d.In) // To bounce is the fate of residue.
		}
		if d.In < nearest.In && comesFirst(q, d.In) {
			nearest = d
		}
	}
	return nearest
}
