// Package measure is the model's first stage: it turns each sample of a queue into
// rates, ages, losses and progress. What these mean for the queue is left to judge.
package measure

import (
	"time"

	"capmon/internal/model"
	"capmon/internal/model/series"
)

// Measurement is one sample with all that can be measured from it and those before.
// Its times are seconds on the queue's clock.
//
// No later stage changes it. It shares the queue's history, so it is good until the next sample.
type Measurement struct {
	*model.Sample
	Settings *model.Settings
	At       time.Time
	series.Tick

	// Counted says that the source has totals, and so that there are rates. Otherwise there is a Trend.
	Counted bool
	// Moved is what happened since the poll before, and Grew what that did to the backlog.
	Moved Movement
	Grew  float64
	// Totals count from the first sample.
	Totals Totals

	Arrival, Service series.Estimate
	// Growth is the backlog's change per second.
	Growth series.Estimate
	// Loss is the rate of a lasting loss of messages.
	Loss  float64
	Trend Trend

	// Age is that of the oldest message, and AgeSeen false if it is only a lower bound.
	Age     model.Maybe[float64]
	AgeSeen bool
	// Waiting counts the messages that are not being worked on, and Wait is how
	// long the first of them has waited beyond what the source's rhythm explains.
	Waiting float64
	Wait    model.Maybe[float64]
	// Handling is how long a message usually stays in flight, as seen or as declared.
	Handling float64
	// Silent are the consumers that hold messages and complete none, while others do.
	Silent []model.SilentConsumer
	// Overtaken says that messages do not leave in order, so that Age is only a lower bound.
	Overtaken bool
	// Full says that the queue stays at its length limit, and TimedOut that its consumers are cut off before they finish.
	Full, TimedOut bool
	// Discard is how the latest loss came about.
	Discard model.Discard
	// Period is how long the source usually takes to show progress, where that is longer than a poll.
	Period float64
	// Consumed says that the queue has been seen to have consumers.
	Consumed bool

	Spread Spread
	Events Events
	// Assignments are given for a queue with partitions, while something waits.
	Assignments []Assignment

	History *series.History
	Traffic model.Maybe[model.Traffic]

	arrival *series.Meter
	service series.Meter
}

// Totals are numbers of messages, with what the system's own counters missed.
type Totals struct{ Arrived, Served, Lost float64 }

// clearShare of the normal wait is short enough to say that nothing waits.
const clearShare = 1.0 / 3

// NormalWait returns the longest wait in a queue that keeps up.
func (m *Measurement) NormalWait() float64 { return m.Settings.NormalWait.Seconds() }

// ClearWait returns the wait under which a queue has clearly caught up, and over which its consumers are busy.
func (m *Measurement) ClearWait() float64 { return clearShare * m.NormalWait() }

// Unattended reports whether the queue is known to have no consumers.
func (m *Measurement) Unattended() bool { return m.Consumers.Known && m.Consumers.Value == 0 }

// Wall returns the date of a past moment on the queue's clock.
func (m *Measurement) Wall(at float64) time.Time { return m.At.Add(-model.Duration(m.Now - at)) }

// Silence returns for how long there has been work and none was completed.
func (m *Measurement) Silence() float64 { return m.service.Rhythm.Silence() }

// ServiceOverdue reports whether that silence is longer than the source's rhythm explains.
func (m *Measurement) ServiceOverdue() bool { return m.service.Overdue(m.Tick) }

// ServiceSettled reports whether the service rate rests on several polls at one pace.
func (m *Measurement) ServiceSettled() bool { return m.service.Slope.Settled() }

// Outstanding returns the waiting messages, less those that are done and do not show so yet.
func (m *Measurement) Outstanding() float64 {
	switch {
	case !m.Counted && m.Growth.Rate < 0:
		return max(0, min(m.Waiting, m.Trend.Trough.Value+m.Growth.Rate*(m.Now-m.Trend.Trough.At)))
	case m.Committed:
		return max(0, m.Waiting-m.service.Unreported(m.Tick, m.Service.Rate))
	}
	return m.Waiting
}

// The same readings can be measured over other spans. Each of these returns a new measurement.

// ServiceSince measures service from a time on, as when the consumers have had all they can do since then.
func (m Measurement) ServiceSince(at float64) *Measurement {
	if m.Counted {
		m.service = m.service.Since(at)
		m.setRates(m.arrival.Estimate(), m.service.Estimate())
	}
	return &m
}

// InThisCycle measures traffic that comes in surges by its pace of the moment, and not over
// whole cycles. It also returns how long that pace may be expected to hold, and the length of a cycle.
func (m Measurement) InThisCycle() (present *Measurement, holdsFor, cycle float64) {
	arrival, arrivalHolds := m.arrival.Present()
	service, serviceHolds := m.service.Present()
	m.setRates(arrival, service)
	return &m, min(arrivalHolds, serviceHolds), max(m.arrival.Cycles.Length(), m.service.Cycles.Length())
}

// InThisSilence measures service since the last completion, which a slow meter would take long to show.
func (m Measurement) InThisSilence() *Measurement {
	m.setRates(m.Arrival, series.Estimate{Known: true, Window: m.Silence()})
	return &m
}

// AfterDelay leaves out the messages that are not due yet, in a queue where each waits on purpose.
func (m Measurement) AfterDelay(delay time.Duration) *Measurement {
	notDue := m.Arrival.Rate * delay.Seconds()
	m.Waiting = max(min(m.Waiting, 1), m.Waiting-notDue)
	return &m
}

// setRates does nothing unless both are known.
func (m *Measurement) setRates(arrival, service series.Estimate) {
	if arrival.Known && service.Known {
		m.Arrival, m.Service, m.Growth = arrival, service, arrival.Less(service)
		m.Growth.Rate -= m.Loss
	}
}
