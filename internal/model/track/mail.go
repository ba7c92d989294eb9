package track

import (
	"slices"

	"capmon/internal/model"
)

// spoolLimits has the limit of a mail queue that goes with each resource of its spool.
var spoolLimits = map[model.ResourceKind]model.LimitKind{model.Spool: model.LimitDisk, model.Inodes: model.LimitInodes}

// roomApartFromMail returns the headroom whose trend is followed. That of a spool leaves out what the
// queue takes, since the queue's own rates show a change much sooner than a trend does.
func roomApartFromMail(r *model.Resource) float64 {
	if _, isSpool := spoolLimits[r.Kind]; isSpool {
		return r.Headroom + r.Queued.Or(0)
	}
	return r.Headroom
}

// ShareSpool gives a mail queue and its spool one forecast: what the queue takes, together with what all else does.
func ShareSpool(a *model.Assessment, resources []model.ResourceAssessment) {
	if a.Sample.Mail == nil || a.Reasons.Held != "" {
		return
	}
	a.Deadlines = slices.Clone(a.Deadlines)
	for i := range resources {
		r := &resources[i]
		at := slices.IndexFunc(a.Deadlines, func(d model.Deadline) bool { return d.Limit == spoolLimits[r.Kind] })
		if at < 0 {
			continue
		}
		byMail, byOthers := a.Deadlines[at].In, r.FullIn.Or(model.Never)
		both := min(byMail, byOthers)
		if r.Queued.Known && max(byMail, byOthers) != model.Never {
			both = model.Duration(1 / (1/model.Seconds(byMail) + 1/model.Seconds(byOthers)))
		}
		if a.Deadlines[at].In = both; r.FullIn.Known || both != model.Never {
			r.FullIn = model.Some(both)
		}
	}
	model.SortDeadlines(a.Deadlines)
}
