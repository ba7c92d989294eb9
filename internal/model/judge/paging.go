package judge

import (
	"time"

	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/profile"
	"capmon/internal/model/stored"
)

// page is the course of the page for one backlog. Caution belongs here, and never to the figures.
type page struct {
	// dueSince is when the page fell due, and easedAt since when even the high bound has been within the target.
	dueSince, easedAt model.Maybe[float64]
	// departure is how the backlog first left its routine.
	departure model.Departure
}

// longestLull is how long a backlog that has paged must be within its target to be really going.
const longestLull = 10 * time.Minute

// decide sets whether the queue pages, should it stay as it is. A page that has been sent stands until the
// backlog is gone or really going. Until then, the queue's past may overrule a target that is only the default.
func (p *page) decide(m *measure.Measurement, backlog *profile.Backlog, a *model.Assessment) {
	// A run on a timer may empty the queue too briefly for it to be seen keeping up.
	// And a page that fell due before the queue's past had been read was due for want of it.
	renewed := a.Routine.OnCourse() && (backlog.Start.After(m.Wall(p.dueSince.Or(m.Now))) || len(m.Past) > 0 && p.departure == "")
	if !a.State.Behind() || renewed && !m.Settings.TargetDeclared {
		*p = page{}
	}
	if !a.State.Behind() {
		return
	}
	target := m.Settings.CatchUpTarget
	sent := p.dueSince.Known && m.Now-m.Elapsed-p.dueSince.Value >= model.PageFor.Seconds()
	if !sent && !m.Settings.TargetDeclared && m.Settings.ToleratedWait == 0 {
		a.Tolerated = a.Tolerated || a.Routine.OnCourse() || mayPass(m, a)
	}
	if max(a.CatchUpHigh, a.Expected.High) > target {
		p.easedAt.Known = false
	} else if !p.easedAt.Known {
		p.easedAt = model.Some(m.Now)
	}
	going := p.easedAt.Known && m.Now-p.easedAt.Value >= longestLull.Seconds()

	switch a.Paging = !a.Tolerated && !passingBatch(m, a, p.dueSince.Known) && (a.CatchUp.Value > target || sent && !going); {
	case !a.Paging:
		p.dueSince.Known, p.departure = false, ""
	case !p.dueSince.Known:
		p.dueSince = model.Some(m.Now)
	}
	if a.Paging && a.Routine != nil {
		if a.Routine.Departure == "" && sent {
			a.Routine.Departure = p.departure
		}
		p.departure = a.Routine.Departure
	}
}

// mayPass reports whether a backlog that is over its target at the present rates may be a passing wave: nothing
// has waited as long as the target, and with the traffic of some earlier days it is gone within that.
func mayPass(m *measure.Measurement, a *model.Assessment) bool {
	target, e := m.Settings.CatchUpTarget, a.Expected
	return a.CatchUp.Value > target && e.From == model.FromProfile && e.Low <= target && m.Wait.Or(0) < target.Seconds()
}

func (p *page) save(clock stored.Clock) stored.Page {
	return stored.Page{DueSince: clock.MaybeTime(p.dueSince), EasedAt: clock.MaybeTime(p.easedAt), Departure: string(p.departure)}
}

func restorePage(clock stored.Clock, kept *stored.Page) page {
	return page{clock.MaybeSeconds(kept.DueSince), clock.MaybeSeconds(kept.EasedAt), model.Departure(kept.Departure)}
}
