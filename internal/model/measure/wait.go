package measure

import "capmon/internal/model"

// firstCommitPatience is how many seconds of work may go uncommitted before a
// source has shown how often it commits. Stream processors often take five minutes.
const firstCommitPatience = 5 * 60

// leastForRhythm is how many messages must come in that time for commits to show their period.
const leastForRhythm = 5

// dating is how one kind of queue tells the time that its messages have waited.
type dating interface {
	// age returns that of the oldest message, where the system does not tell it.
	age(q *Queue, m *Measurement) (age model.Maybe[float64], seen bool)
	// firstWait returns how long the first waiting message has waited. Unlike
	// the age that is reported, this may be an estimate: it only decides the state.
	firstWait(q *Queue, m *Measurement) (wait float64, known bool)
}

func datingOf(m *Measurement) dating {
	switch {
	case m.Retry != nil:
		return byReadiness{}
	case m.Counted:
		return byTotals{}
	}
	return byAbsence{}
}

// measureWait works out the oldest age, what is waiting, and for how long.
func (q *Queue) measureWait(m *Measurement, behind bool) {
	dating := datingOf(m)
	switch {
	case m.Backlog == 0:
		m.Age, m.AgeSeen = model.Some(0.0), true
	case m.OldestAge.Known:
		m.Age, m.AgeSeen = model.Some(m.OldestAge.Value.Seconds()), true
	default:
		m.Age, m.AgeSeen = dating.age(q, m)
	}
	m.Waiting = max(0, m.Backlog-m.InFlight.Or(0)-onTimers(m.Retry))
	q.measureInFlight(m)
	if m.Waiting == 0 {
		q.emptyAt, m.Wait = model.Some(m.Now), model.Some(0.0)
		return
	}
	wait, known := dating.firstWait(q, m)
	if q.emptyAt.Known {
		wait = min(wait, m.Now-q.emptyAt.Value)
	}
	if known && (behind || !q.awaitsCommit(m, wait)) {
		m.Wait = model.Some(max(0, wait-q.allowance(m, behind)))
	}
}

// awaitsCommit reports whether a long wait may be for a commit whose period has not shown yet.
func (q *Queue) awaitsCommit(m *Measurement, wait float64) bool {
	if !m.Committed || m.Unattended() || wait <= m.NormalWait() || wait > m.NormalWait()+firstCommitPatience {
		return false
	}
	sparse := m.Arrival.Rate*firstCommitPatience < leastForRhythm && m.Silence() > wait/2
	return sparse || !q.Service.Rhythm.Established() || !q.partitions().established()
}

// allowance returns how much of a wait is explained by how rarely progress shows.
func (q *Queue) allowance(m *Measurement, behind bool) float64 {
	allowance := q.Service.Rhythm.Period()
	if behind {
		// To have caught up, a queue must show a short wait when it does report.
		allowance = min(allowance, m.Silence()+m.Interval)
	}
	if m.Committed {
		allowance = max(allowance, m.Interval) // commits that are quicker than polls show no pauses
	}
	return max(allowance, q.partitions().period())
}

// byTotals dates a message by when as many had arrived as have left before it.
type byTotals struct{}

func (byTotals) age(q *Queue, m *Measurement) (model.Maybe[float64], bool) {
	at, seen := q.arrivalOfLast(m.Backlog)
	return model.Some(m.Now - at), seen
}

func (byTotals) firstWait(q *Queue, m *Measurement) (wait float64, known bool) {
	if proven, less := q.partitions().provenWait(m); less {
		return proven, true
	}
	if m.OldestAge.Known && m.Waiting == m.Backlog {
		return m.Age.Value, true
	}
	at, seen := q.arrivalOfLast(m.Waiting)
	wait = m.Now - at
	if !seen {
		// The message is older than the history. By Little's law, those that were
		// there at the start took this long to come.
		before := m.Waiting - (q.Arrival.Value - q.history.First().Arrived)
		if rate := max(m.Arrival.Rate+m.Arrival.Stderr, m.Service.Rate); rate > 0 {
			wait += max(0, before) / rate
		}
		known = wait > m.NormalWait() || m.Service.Rate > 0
	}
	if m.OldestAge.Known {
		wait = min(wait, m.Age.Value)
	}
	return max(wait, q.partitions().longestSilence()), seen || known
}

// arrivalOfLast returns when the first of the last n messages arrived.
func (q *Queue) arrivalOfLast(n float64) (at float64, seen bool) {
	return q.history.ArrivalOf(q.Arrival.Value + q.Flow.uncounted() - n)
}

// byAbsence dates the messages of a queue without totals by how long it has had no consumers.
type byAbsence struct{}

func (byAbsence) age(q *Queue, m *Measurement) (model.Maybe[float64], bool) {
	if !m.Unattended() {
		return model.Maybe[float64]{}, false
	}
	since := max(q.attendedAt, q.emptyAt.Or(0))
	return model.Some(m.Now - since), q.emptyAt.Known && q.emptyAt.Value >= q.attendedAt
}

func (byAbsence) firstWait(_ *Queue, m *Measurement) (wait float64, known bool) {
	return m.Age.Value, m.Waiting == m.Backlog && m.Age.Known && (m.AgeSeen || m.Age.Value > m.NormalWait())
}
