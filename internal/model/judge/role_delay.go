package judge

import (
	"time"

	"capmon/internal/model"
	"capmon/internal/model/measure"
)

// learnedDelay is how long a delay queue's messages have been seen to wait. After a first
// while it only falls, so that consumers which slowly fall behind do not teach it their wait.
type learnedDelay struct {
	seconds model.Maybe[float64]
	// longest is the longest wait of the span that ends at renewAt, and settled says that the first has ended.
	longest model.Maybe[float64]
	renewAt float64
	settled bool
	// lastAge is the oldest age at the poll before.
	lastAge model.Maybe[float64]
}

// All in seconds.
const (
	firstDelaySpan = 15 * 60
	laterDelaySpan = 24 * 60 * 60
	// An unknown delay is doubted once a message has waited this long for consumers that are there, or for nobody.
	doubtAttended   = 15 * 60
	doubtUnattended = 5 * 60
)

// How many times its delay a message may wait, if that is stated, and if it is only learned.
const (
	statedMargin  = 1.25
	learnedMargin = 2
)

// intended returns the delay, and how it is known.
func (d *learnedDelay) intended(m *measure.Measurement, named *model.Convention) (model.Maybe[time.Duration], model.RoleOrigin) {
	d.learn(m)
	switch {
	case m.Settings.Delay.Known:
		return m.Settings.Delay, model.FromConfig
	case m.Delay.Known:
		return m.Delay, model.FromTopology
	case named != nil && named.Delay.Known:
		return named.Delay, model.FromConvention
	case d.seconds.Known:
		return model.Some(model.Duration(d.seconds.Value)), model.FromBehaviour
	}
	return model.Maybe[time.Duration]{}, ""
}

// learn takes the wait of a message that has just left.
func (d *learnedDelay) learn(m *measure.Measurement) {
	if waited, known := d.lastAge.Get(); known && m.Moved.Served+m.Moved.Lost > 0 {
		if !d.seconds.Known {
			d.renewAt = m.Now + firstDelaySpan
		}
		if d.longest = model.Some(max(d.longest.Value, waited)); !d.settled {
			d.seconds = d.longest
		}
	}
	if d.longest.Known && m.Now >= d.renewAt {
		*d = learnedDelay{seconds: model.Some(min(d.seconds.Value, d.longest.Value)), renewAt: m.Now + laterDelaySpan, settled: true}
	}
	d.lastAge = model.Maybe[float64]{Value: m.Age.Value, Known: m.Age.Known && m.AgeSeen}
}

// passedOn reports whether the system itself takes messages out of a queue and to their work.
func passedOn(m *measure.Measurement) bool {
	return !m.Consumed && (m.Role == model.Delay || m.DeadLetters == model.Forwarded)
}

// onTime reports whether a delay queue's messages wait no longer than they are meant to, as far as can be told.
func (q *Queue) onTime(m *measure.Measurement, a *model.Assessment) bool {
	p, age := &a.Purpose, m.Age.Or(0)
	margin := statedMargin
	if p.DelayFrom == model.FromBehaviour {
		margin = learnedMargin
	}
	allowed := margin*p.Delay.Value.Seconds() + m.Period + m.NormalWait()
	if q.verdict.behind() {
		allowed -= m.NormalWait() - m.ClearWait()
	}
	timed := passedOn(m) || p.Convention != nil && p.Convention.Timed
	switch {
	case m.Stranded > m.Backlog/2:
		return age <= allowed
	case timed && p.DelayFrom != model.FromConfig:
		// The broker is never late, and a message may be older than its stay here. But one without an expiry never leaves.
		if p.DelayFrom != model.FromTopology && m.DeadLetters == model.Forwarded && !hasTTL(m) && age > allowed+doubtUnattended {
			a.DelayInDoubt = true
		}
		return true
	case !m.Age.Known:
		return p.From == model.FromConfig // only the operator's word makes up for an age
	case p.Delay.Known:
		return age <= allowed && (p.DelayFrom != model.FromBehaviour || p.Delay.Value >= m.Settings.NormalWait)
	case m.Unattended() && p.From != model.FromConfig, q.verdict.behind() && m.Backlog > 0:
		return false
	}
	if age > doubtAttended {
		a.DelayInDoubt = true
	}
	return true
}

func hasTTL(m *measure.Measurement) bool {
	_, has := m.Limit(model.LimitTTL)
	return has
}
