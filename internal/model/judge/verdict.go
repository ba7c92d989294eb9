package judge

import (
	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/project"
)

// verdict is the state of a queue and its forecast, carried from poll to poll.
type verdict struct {
	state model.State
	// since is when the queue fell behind, and lateAt when something last waited too long.
	since, lateAt float64
	forecast      project.Forecast
	adoptedAt     float64
}

func (v *verdict) behind() bool { return v.state.Behind() }

// decide brings the verdict on a queue that is not parked up to date. It returns
// the measurement over the spans that the verdict rests on.
func (q *Queue) decide(m *measure.Measurement, why *model.Reasons) *measure.Measurement {
	v, method := &q.verdict, methodFor(m)
	switch behind, known := method.behind(q, m); {
	case !known && v.state == model.Parked:
		*v = verdict{}
	case !known:
		// The last verdict stands.
	case !behind:
		*v = verdict{state: model.KeepingUp}
		q.level.learn(m)
	default:
		if !v.behind() {
			// From here on, service is measured under load alone.
			v.since = m.Now
			m = q.measureServiceSince(m, m.Now-min(m.Wait.Or(0), m.NormalWait())-m.Period)
		}
		o := method.predict(q, m)
		why.Outstanding, why.CapacityBound, why.TimerBound = o.outstanding, o.capacityBound, o.timerBound
		if m = o.measured; o.forecast.Known && !v.doubts(m, o.forecast.Value) {
			v.adopt(m, o.forecast.Value, o.stalled)
		}
	}
	return m
}

// byWait reports whether a queue is behind, given how long its first waiting message has waited.
func (v *verdict) byWait(m *measure.Measurement) bool {
	switch wait := m.Wait.Value; {
	case wait > m.NormalWait() && (v.behind() || wait > m.Interval || m.OldestAge.Known || m.Age.Known && !m.AgeSeen):
		// Within one poll a wait is a guess: the messages may all have come a moment ago, unless they were there at the first.
		v.lateAt = m.Now
		return true
	case !v.behind() || wait <= m.ClearWait():
		return false
	}
	// In between, the queue stays behind while it drains on, or until it has been there a while.
	return v.state == model.Draining && v.forecast.CatchUp <= m.Settings.CatchUpTarget || m.Now-v.lateAt < 2*m.NormalWait()
}

// Showing a fall through the target resolves the page. One that is sudden, or
// uncertain, by doubtFactor must last doubtPolls, and at most maxDoubt seconds.
const (
	doubtFactor = 1.25
	doubtPolls  = 3
	maxDoubt    = 60
)

// doubts reports whether a new forecast would resolve the page on too little evidence.
func (v *verdict) doubts(m *measure.Measurement, next project.Forecast) bool {
	target, held := m.Settings.CatchUpTarget, m.Now-v.adoptedAt
	if !v.behind() || v.forecast.CatchUp <= target || next.CatchUp > target {
		return false
	}
	var doubtFor float64
	if model.Seconds(next.CatchUp) < (model.Seconds(v.forecast.CatchUp)-held)/doubtFactor {
		doubtFor = max(doubtPolls*m.Interval, m.NormalWait()/2)
	}
	if model.Seconds(next.High) > doubtFactor*target.Seconds() {
		doubtFor = max(doubtFor, target.Seconds()/5)
	}
	return doubtFor > 0 && held < min(doubtFor, maxDoubt)+m.Interval/2
}

func (v *verdict) adopt(m *measure.Measurement, next project.Forecast, stalled bool) {
	v.forecast, v.adoptedAt = next, m.Now
	switch {
	case stalled:
		v.state = model.Stalled
	case next.CatchUp == model.Never:
		v.state = model.FallingBehind
	default:
		v.state = model.Draining
	}
}

func (v *verdict) describe(m *measure.Measurement, a *model.Assessment) {
	if a.State = v.state; a.State == model.Unknown {
		return
	}
	a.CatchUp, a.CatchUpLow, a.CatchUpHigh = model.Some(v.forecast.CatchUp), v.forecast.Low, v.forecast.High
	a.Reasons.Bound = v.forecast.Bound
	a.Wait = waitOfNewcomer(m, a)
	if v.behind() {
		a.BehindSince = m.Wall(v.since)
		a.Tolerated = v.tolerated(m)
	}
}

// tolerated reports whether a queue that is behind is still within its tolerated wait.
func (v *verdict) tolerated(m *measure.Measurement) bool {
	waited := m.Now - v.since
	if m.Age.Known && m.Retry == nil {
		waited = max(m.Age.Value, m.Wait.Or(0)) // the age may be only a lower bound
	}
	return waited < m.Settings.ToleratedWait.Seconds() && !losing(m)
}
