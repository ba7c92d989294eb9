package judge

import (
	"math"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/profile"
	"capmon/internal/model/project"
)

// projection is a backlog's last run through the traffic to come. That takes the time of
// many polls, so its times count down until it is old or the figures have moved.
type projection struct {
	at        float64
	expected  model.Expected
	deadlines []model.Deadline
}

const (
	// A projection lasts for this share of its catch-up time, within these seconds.
	projectionShare                       = 1.0 / 20
	shortestProjection, longestProjection = 30, 300
	// movedShare is how far the rates may move, as a share of the capacity, before it is renewed.
	movedShare = 0.05

	// trafficDoubt is the share by which arrivals may differ from every curve, once there are many.
	// With few curves it is more: fewCurves of them double it.
	trafficDoubt = 0.04
	fewCurves    = 4
	// paceDoubt is the share by which saturated consumers may speed up or slow down unnoticed.
	paceDoubt = 0.01
	// turnDoubt is the share by which a routine's turn may be outside the range of the few before it.
	turnDoubt = 0.1
	// surge is how many times the usual arrivals are beyond what earlier days can speak for.
	surge = 1.5
	// batchFactor is how many times the capacity arrivals are while a routine's batch is still coming in.
	batchFactor = 2
)

// expect gives a queue that is behind its expected catch-up, and moves its deadlines to match.
func (q *Queue) expect(m *measure.Measurement, past *profile.Profile, backlog *profile.Backlog, a *model.Assessment) {
	if !a.State.Behind() {
		q.projection = nil
		return
	}
	e := &model.Expected{CatchUp: a.CatchUp.Value, Low: a.CatchUpLow, High: a.CatchUpHigh, From: model.AtPresentRates, Basis: basisOf(m, a)}
	a.Expected = e
	onCourse := a.Routine.OnCourse()
	if onCourse && !a.Routine.Resume.IsZero() {
		e.Basis.Capacity, e.Basis.Pause = backlog.Routine.Pace, max(0, a.Routine.Resume.Sub(m.At))
	}
	// A stall stays one whatever comes, but how soon it reaches a limit does depend on that.
	working := a.State != model.Stalled && e.Basis.Capacity > 0 && !losing(m)
	if onCourse && (!a.Routine.Resume.IsZero() || e.Basis.Arrival > batchFactor*e.Basis.Capacity) {
		working = false
	}
	if a.Peak().Known && m.Arrival.Known && m.Retry == nil && (working || len(a.Deadlines) > 0) {
		if !q.projection.holds(m, &e.Basis) {
			q.projection = newProjection(m, past, e.Basis, a)
		}
		q.projection.describe(m, a, working)
	} else {
		q.projection = nil
	}
	if onCourse && e.From == model.AtPresentRates && a.State != model.Draining {
		expectRoutine(m, backlog, a)
	}
}

// basisOf returns figures that give the standing forecast at steady rates, whichever way that was made.
func basisOf(m *measure.Measurement, a *model.Assessment) model.Basis {
	b := model.Basis{Backlog: a.Reasons.Outstanding, Arrival: m.Arrival.Rate, Capacity: m.Service.Rate}
	if _, slowest := project.Slowest(m.Assignments); slowest != nil && a.Reasons.Bound == model.ByPartition {
		b = model.Basis{Backlog: slowest.Outstanding, Arrival: slowest.Arrival.Rate, Capacity: slowest.Service.Rate}
	} else if !m.Arrival.Known {
		b.Arrival, b.Capacity = max(0, m.Growth.Rate), 0
	}
	switch catchUp := a.CatchUp.Value; {
	case a.State == model.Stalled:
		b.Capacity = 0
	case catchUp == model.Never:
		b.Capacity = min(b.Capacity, b.Arrival)
	case catchUp > 0 && a.CatchUpLow > 0:
		drain := b.Backlog / catchUp.Seconds()
		b.Capacity, b.Margin = b.Arrival+drain, b.Backlog/a.CatchUpLow.Seconds()-drain
	}
	return b
}

func (p *projection) holds(m *measure.Measurement, now *model.Basis) bool {
	if p == nil {
		return false
	}
	then, age := &p.expected.Basis, m.Now-p.at
	lasts := min(max(projectionShare*model.Seconds(p.expected.CatchUp), shortestProjection), longestProjection)
	rate := max(then.Capacity, then.Arrival)
	surprise := now.Backlog - then.Backlog - (then.Arrival-then.Capacity)*age
	if then.Pause > 0 {
		surprise -= then.Capacity * age
	}
	return age < min(lasts, model.Seconds(p.expected.Low)/2) && (now.Pause > 0) == (then.Pause > 0) &&
		math.Abs(now.Capacity-then.Capacity) <= movedShare/2*rate && math.Abs(now.Arrival-then.Arrival) <= 2*movedShare*rate &&
		math.Abs(surprise) <= movedShare*then.Backlog
}

func newProjection(m *measure.Measurement, past *profile.Profile, basis model.Basis, a *model.Assessment) *projection {
	outlook := past.Outlook(m.At, m.Settings.Zone(), m.Arrival.Rate)
	if outlook.Curves() == 0 {
		return nil
	}
	if basis.Capacity > 0 {
		// Arrivals over the whole drain are at most the capacity, however high they are now.
		traffic := trafficDoubt * (1 + fewCurves/float64(outlook.Curves())) * min(basis.Arrival, basis.Capacity)
		pace := paceDoubt + project.Doubt(m.Service)
		basis.Margin = traffic + pace*basis.Capacity
	}
	s := project.From(basis, project.ShareOf(outlook, basis.Arrival, m.Arrival.Rate))
	catchUp, course := s.Course()
	p := &projection{at: m.Now, expected: model.Expected{
		CatchUp: catchUp.Expected, Low: catchUp.Low, High: catchUp.High,
		GrowsFor: course.HighestAt, Highest: course.Highest, From: model.FromProfile, Basis: basis,
	}}
	// One consumer's partitions say nothing of the limits of the whole, and a surge may not fade as earlier days would have it.
	if a.Reasons.Bound != model.ByPartition && (m.Arrival.Rate <= surge*outlook.Usual() || basis.Pause > 0) {
		p.deadlines = project.DeadlinesOf(&s, m, a)
	}
	return p
}

func (p *projection) describe(m *measure.Measurement, a *model.Assessment, working bool) {
	if p == nil {
		return
	}
	age := model.Duration(m.Now - p.at)
	left := func(d time.Duration) time.Duration {
		if d == model.Never {
			return d
		}
		return max(0, d-age)
	}
	if e := a.Expected; working {
		basis := e.Basis
		*e, basis.Margin = p.expected, p.expected.Basis.Margin
		e.CatchUp, e.Low, e.High, e.GrowsFor, e.Basis = left(e.CatchUp), left(e.Low), left(e.High), left(e.GrowsFor), basis
	}
	for _, expected := range p.deadlines {
		for i := range a.Deadlines {
			if d := &a.Deadlines[i]; d.Limit == expected.Limit && d.In > 0 {
				d.In = left(expected.In)
			}
		}
	}
	model.SortDeadlines(a.Deadlines)
}

// expectRoutine goes by the earlier turns of a routine, while the rates cannot tell: the consumers are away, or the batch is still coming in.
func expectRoutine(m *measure.Measurement, backlog *profile.Backlog, a *model.Assessment) {
	e, r := a.Expected, backlog.Routine
	least := e.Basis.Pause + model.Duration(e.Basis.Backlog/max(r.Pace, m.Service.Rate))
	usual := a.Routine.End.Sub(m.At)
	e.From, e.CatchUp = model.FromRoutine, max(usual, least)
	margin := time.Duration(turnDoubt * float64(r.Work))
	e.Low, e.High = max(usual-(r.Work-r.Shortest)-margin, least), e.CatchUp+r.Longest-r.Work+margin
	if !a.Routine.Resume.IsZero() {
		e.GrowsFor, e.Highest = e.Basis.Pause, e.Basis.Backlog+e.Basis.Arrival*e.Basis.Pause.Seconds()
		e.High += r.ResumeBy.Sub(r.Resume)
	}
}
