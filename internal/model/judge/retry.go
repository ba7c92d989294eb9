package judge

import (
	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/project"
	"capmon/internal/model/series"
)

// byTimers judges a queue whose failed messages wait for retry timers. Those that
// are ready are judged as in any other queue.
type byTimers struct{ ready method }

func (t byTimers) behind(q *Queue, m *measure.Measurement) (behind, known bool) {
	if m.Retry.Blocked+m.Retry.Scheduled+m.Retry.Held > 0 {
		return true, true
	}
	if q.verdict.behind() && justReleased(m) {
		return true, true
	}
	return t.ready.behind(q, m)
}

// justReleased reports whether a queue run has only now taken up more overdue mail than the server can deliver at once.
func justReleased(m *measure.Measurement) bool {
	return m.Waiting > max(m.Retry.Scheduled, m.Service.Rate*m.NormalWait()) && m.Wait.Or(0) <= m.NormalWait() &&
		model.Seconds(m.Retry.ReadyFor.Or(0)) > m.NormalWait()
}

func (t byTimers) stalled(m *measure.Measurement) bool {
	return m.Retry.Blocked > 0 && !overrun(m) || m.Retry.Held > 0 || m.Wait.Or(0) > m.NormalWait() && t.ready.stalled(m)
}

// overrun reports whether more mail waits for the server itself than is blocked, and that backlog grows.
func overrun(m *measure.Measurement) bool {
	return m.Waiting > m.Retry.Blocked && m.Wait.Or(0) > m.NormalWait() && m.Service.Rate > 0 && m.Growth.Rate > 0
}

// idleForMail reports whether a mail server's service rate says nothing of its capacity: it is waiting for timers or destinations.
func idleForMail(m *measure.Measurement) bool { return m.Retry != nil && !saturated(m) }

// passingBatch reports whether a mail server would clear the backlog that it has within the target, were no
// more to come. Mail comes in batches that outrun a server for some minutes, and its default target is hours.
func passingBatch(m *measure.Measurement, a *model.Assessment, paging bool) bool {
	if m.Retry == nil || m.Settings.TargetDeclared || m.Retry.Blocked > 0 || a.State == model.Stalled || a.Reasons.TimerBound.Or(0) > m.Settings.CatchUpTarget {
		return false
	}
	target := m.Settings.CatchUpTarget
	if paging {
		target /= 2 // A page does not end at the edge where it began.
	}
	return model.CatchUp(a.Reasons.Outstanding, m.Service.Rate, 0) <= target
}

// predict gives the later of two bounds: when the last timer fires, and when the server can have delivered everything.
func (t byTimers) predict(q *Queue, m *measure.Measurement) prediction {
	if stalled := t.stalled(m); stalled || m.Retry.Blocked > 0 {
		return prediction{forecast: model.Some(project.NotDraining), stalled: stalled, measured: m, outstanding: m.Outstanding()}
	}
	if q.verdict.state == model.Stalled {
		// The outage is over, and says nothing of how fast mail goes now.
		m = q.measureServiceSince(m, q.verdict.adoptedAt)
	}
	if justReleased(m) {
		// Until now it had only the new mail to do.
		m = q.measureServiceSince(m, m.Now-m.Wait.Or(0))
	}
	o := prediction{measured: m, outstanding: m.Waiting + m.Retry.Scheduled}
	var forecast project.Forecast
	if growth, known := growthAtCapacity(q, m); known {
		forecast = project.Drain(o.outstanding, growth, model.ByRates)
		o.capacityBound = model.Some(forecast.CatchUp)
	}
	if m.Retry.LastDue.Known && m.Retry.Scheduled > 0 {
		forecast, o.timerBound = project.AfterTimers(forecast, m.Retry.LastDue.Value), m.Retry.LastDue
	}
	if m.Retry.StillDeferring {
		forecast.High = model.Never
	}
	o.forecast = model.Some(forecast)
	return o
}

// growthAtCapacity returns how the backlog would change if no message had to wait for its timer.
func growthAtCapacity(q *Queue, m *measure.Measurement) (growth series.Estimate, known bool) {
	switch capacity, known := q.capacity.remembered(m); {
	case justReleased(m) && m.Counted && m.Service.Known && m.Arrival.Known:
		return m.Arrival.Less(m.Service), true
	case saturated(m) && m.Growth.Known:
		return m.Growth, true
	case known && m.Arrival.Known:
		return m.Arrival.Less(series.Estimate{Known: true, Rate: capacity}), true
	}
	return m.Growth, !m.Retry.LastDue.Known
}

func diagnoseRetries(m *measure.Measurement, a *model.Assessment) (d model.Diagnosis, found bool) {
	switch {
	case m.Retry == nil:
		return d, false
	case m.Retry.Held > m.Retry.Blocked:
		return model.Diagnosis{Cause: model.MailOnHold}, true
	case m.Retry.Blocked > 0 && !overrun(m):
		return diagnoseBlocked(m.Mail), true
	case a.Reasons.Bound != model.ByTimers && (m.Retry.Scheduled == 0 || m.Waiting > 0):
		return d, false
	case m.Retry.ForRun > m.Retry.Scheduled/2:
		return model.Diagnosis{Cause: model.AwaitingQueueRun}, true
	case m.Retry.StillDeferring:
		return model.Diagnosis{Cause: model.StillDeferring}, true
	default:
		return model.Diagnosis{Cause: model.AwaitingRetries}, true
	}
}

func diagnoseBlocked(mail *model.Mail) model.Diagnosis {
	if mail == nil {
		return model.Diagnosis{Cause: model.DestinationsFail}
	}
	for _, hop := range mail.Hops {
		if hop.Down && hop.Kind.Local() {
			return model.Diagnosis{Cause: model.NextHopDown, Subject: hop.Name}
		}
	}
	return model.Diagnosis{Cause: model.DestinationsFail, Subject: failingDestinations(mail)}
}

func failingDestinations(mail *model.Mail) (names string) {
	for _, d := range mail.Destinations {
		switch {
		case !d.Failing || d.Residue:
		case names != "":
			return names + " and others"
		default:
			names = d.Name
		}
	}
	return names
}
