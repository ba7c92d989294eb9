package judge

import (
	"math"

	"capmon/internal/model"
	"capmon/internal/model/convention"
	"capmon/internal/model/measure"
	"capmon/internal/model/profile"
	"capmon/internal/model/stored"
)

// role is what has been seen of a queue's purpose.
type role struct {
	// named is the convention that its name follows, once that has been looked up.
	named  *model.Convention
	looked bool

	last model.Role
	// appeared says that it was made while capmon watched, so that its messages are no leftovers.
	appeared bool
	// held says that it has held messages with nobody reading, and worked that it has consumers of its own.
	held, worked bool
	// from is where the last role came from.
	from model.RoleOrigin
	// attendedSince is when its present consumers came.
	attendedSince model.Maybe[float64]
	// delay is nil unless it has been a delay queue.
	delay *learnedDelay
}

// Appeared tells a queue that has seen nothing yet that it did not exist at the poll before.
func (q *Queue) Appeared() { q.role.appeared = true }

// purpose returns the queue's role. No guess changes it while its page stands, since only recovery ends that.
func (q *Queue) purpose(m *measure.Measurement, past *profile.Profile) model.Purpose {
	r := &q.role
	if !r.looked {
		r.named, r.looked = convention.Of(m.ID.Queue), true
	}
	var p model.Purpose
	if m.Settings.Conventions {
		p.Convention = r.named
	}
	r.watchConsumers(m)
	p.Role, p.From = r.guess(m, p.Convention)
	if p.Role == model.Abandoned && p.From == model.FromBehaviour && past.AwaitsConsumers(m.At) {
		p.Role, p.From = model.Work, "" // they are away for the weekend
	}
	stands := q.verdict.behind() && m.Now-q.verdict.since >= model.PageFor.Seconds()
	// A name is no new guess: it differs from the last role only when the config or the release does.
	if stands && p.From != model.FromConvention && r.from != model.FromConfig {
		p.Role, p.From = r.last, r.from
	}
	if declared, ok := declaredRole(m, p.Role); ok {
		p.Role, p.From = declared, model.FromConfig
	}
	r.last, r.from = p.Role, p.From
	if p.Role == model.Delay {
		if r.delay == nil {
			r.delay = new(learnedDelay)
		}
		p.Delay, p.DelayFrom = r.delay.intended(m, p.Convention)
	}
	return p
}

func declaredRole(m *measure.Measurement, guess model.Role) (model.Role, bool) {
	switch s := m.Settings; {
	case s.Role.Known:
		return s.Role.Value.Role, true
	case s.Parked.Known && s.Parked.Value && (guess == model.Work || guess == model.Abandoned):
		return model.Mailbox, true
	case s.Parked.Known && s.Parked.Value:
		return guess, true
	case s.Delay.Known && !m.Schedules:
		// Consumers that schedule keep what is not due in flight, so what is ready is work.
		return model.Delay, true
	}
	return model.Work, m.Settings.Parked.Known
}

func (r *role) guess(m *measure.Measurement, named *model.Convention) (model.Role, model.RoleOrigin) {
	if m.Role == model.Delay && (m.Consumed || m.Completed.Or(0) > 0) {
		r.worked = true
	}
	switch {
	case m.Role != model.Work && (m.Role != model.Delay || !r.worked):
		return m.Role, model.FromTopology
	case named != nil && (named.Role != model.Delay || m.Consumed || named.Timed || passedOn(m) || !r.abandoned(m)):
		return named.Role, model.FromConvention
	case m.Consumed || r.worked || !m.Unattended():
		// A wrong guess hides an incident, so none is made against the evidence.
	case expiresEach(m):
		return model.Delay, model.FromBehaviour
	case r.abandoned(m):
		return model.Abandoned, model.FromBehaviour
	}
	return model.Work, ""
}

// settledAfter is how many seconds consumers stay before they are a queue's own, and not somebody emptying it.
const settledAfter = 60 * 60

func (r *role) watchConsumers(m *measure.Measurement) {
	if m.Consumers.Or(0) == 0 && (m.Consumers.Known || m.Moved.Served == 0) {
		r.held, r.attendedSince.Known = r.held || m.Backlog > 0, false
		return
	}
	r.attendedSince = model.Some(r.attendedSince.Or(m.Now))
	r.worked = r.worked || !r.held || m.Now-r.attendedSince.Value >= settledAfter
}

// expiresEach reports whether a queue is laid out for messages that each bring their own delay:
// it has no TTL, is fed by publishers alone, and passes what expires on to work.
func expiresEach(m *measure.Measurement) bool {
	return m.DeadLetters == model.Forwarded && !hasTTL(m) && len(m.FedBy) == 0 && !m.Full && m.Completed.Or(0) == 0
}

// abandoned reports whether a queue without consumers has long been that way.
func (r *role) abandoned(m *measure.Measurement) bool {
	var overrun float64
	if m.Log != nil {
		overrun = m.Log.Overrun
	}
	switch {
	case r.appeared || !m.Unattended():
		return false
	case r.last == model.Abandoned && (m.Backlog > 0 && m.AgeSeen && m.Log == nil || m.Loss > 0 || overrun > 0):
		return true // a limit keeps its age down, which does not make it wanted
	case m.Backlog == 0:
		return overrun > 0
	}
	after := m.Settings.AbandonedAfter.Seconds()
	if m.AgeSeen {
		// Retention hides how long a log has gone unread, but what it deleted tells.
		return m.Age.Value*(m.Backlog+overrun)/m.Backlog > after
	}
	// Its age is unknown, so go by how long its backlog took to arrive. The first
	// few arrivals may be luck, and are discounted.
	began := m.History.First()
	arrivals := m.Totals.Arrived - began.Arrived
	arrivals -= 2 * math.Sqrt(arrivals)
	return arrivals <= 0 || m.Backlog/arrivals*(m.Now-began.At) > after
}

// park returns why a queue is doing what its role means it to do, or "" if it is to be judged as work.
func (q *Queue) park(m *measure.Measurement, a *model.Assessment) model.ParkReason {
	p := &a.Purpose
	switch {
	case !m.Settings.Role.Known && m.Settings.Parked.Or(false):
		return model.ParkedByConfig
	case p.Role == model.DeadLetter && (p.From == model.FromConfig || !q.role.worked):
		return model.ParkedDeadLetter
	case p.Role == model.Delay && q.onTime(m, a):
		return model.ParkedDelay
	case p.Role == model.Mailbox:
		return model.ParkedMailbox
	case p.Role == model.Abandoned:
		return model.ParkedAbandoned
	}
	return ""
}

func (r *role) save(clock stored.Clock) stored.Role {
	kept := stored.Role{Name: r.last.String(), From: string(r.from), Appeared: r.appeared, Held: r.held, AttendedSince: clock.MaybeTime(r.attendedSince)}
	if d := r.delay; d != nil {
		kept.Delay, kept.Longest, kept.LastAge = stored.Optional(d.seconds), stored.Optional(d.longest), stored.Optional(d.lastAge)
		kept.RenewAt, kept.Settled = clock.Time(d.renewAt), d.settled
	}
	return kept
}

func restoreRole(clock stored.Clock, kept *stored.Role, worked bool) role {
	last, _ := model.ParseRole(kept.Name)
	r := role{
		last: last, from: model.RoleOrigin(kept.From), appeared: kept.Appeared, held: kept.Held, worked: worked,
		attendedSince: clock.MaybeSeconds(kept.AttendedSince),
	}
	if kept.Delay != nil || kept.LastAge != nil {
		r.delay = &learnedDelay{
			seconds: stored.Maybe(kept.Delay), longest: stored.Maybe(kept.Longest), renewAt: clock.Seconds(kept.RenewAt),
			settled: kept.Settled, lastAge: stored.Maybe(kept.LastAge),
		}
	}
	return r
}
