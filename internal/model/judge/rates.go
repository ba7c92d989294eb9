package judge

import (
	"slices"

	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/project"
)

// byRates judges a queue that counts what comes and goes.
type byRates struct{}

// lossShare of arrivals is how much a queue may keep losing and still keep up.
const lossShare = 0.01

// losing reports whether the queue stays short by dropping messages. Mail that expires has had its retries.
func losing(m *measure.Measurement) bool {
	return (m.Loss > lossShare*m.Arrival.Rate || overflowing(m)) && !m.Settings.Lossy && m.Retry == nil
}

func (byRates) behind(q *Queue, m *measure.Measurement) (behind, known bool) {
	switch {
	case losing(m):
		return true, true
	case !m.Wait.Known:
		return true, q.verdict.behind()
	}
	return q.verdict.byWait(m), true
}

func (byRates) stalled(m *measure.Measurement) bool {
	if !m.ServiceOverdue() || m.Unattended() {
		return m.ServiceOverdue()
	}
	stopped := m.Service.Known && m.Service.Rate == 0 || m.Silence() > m.NormalWait()/2
	return stopped && m.Silence() > measure.OverdueFactor*m.Handling
}

func (r byRates) predict(q *Queue, m *measure.Measurement) prediction {
	if r.stalled(m) {
		return stalledPrediction(m)
	}
	o, v := prediction{measured: m, outstanding: m.Outstanding()}, &q.verdict
	switch {
	case !m.Growth.Known:
	case losing(m) && m.Growth.Rate+m.Loss > 0:
		o.forecast = model.Some(project.NotDraining)
	case v.forecast.Bound == model.ByPartition && slices.ContainsFunc(m.Assignments, unmeasured):
		o.forecast = model.Some(v.forecast)
	default:
		m = ratesOfTheDrain(m, o.outstanding, m.Now-v.since)
		forecast := project.Drain(o.outstanding, m.Arrival.Less(m.Service), model.ByRates)
		if slowest, _ := project.Slowest(m.Assignments); slowest.CatchUp > forecast.CatchUp {
			forecast = slowest
		}
		o.forecast, o.measured = model.Some(forecast), m
	}
	return o
}

func unmeasured(a measure.Assignment) bool { return a.Busy && !a.Measured }

// ratesOfTheDrain picks the span that describes the rest of a drain, where traffic comes in cycles.
func ratesOfTheDrain(m *measure.Measurement, outstanding, behindFor float64) *measure.Measurement {
	present, holdsFor, cycle := m.InThisCycle()
	goneBeforeNextCycle := model.Seconds(model.CatchUp(outstanding, present.Service.Rate, present.Arrival.Rate)) < holdsFor
	if goneBeforeNextCycle || behindFor < cycle {
		return present
	}
	return m
}
