package measure

import (
	"cmp"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/series"
)

// Queue is what this stage remembers of one queue. The zero value has seen nothing.
//
// It keeps time on a clock of its own, in seconds from the first sample, so the
// date makes no difference and a clock that jumps does no harm.
type Queue struct {
	lastAt time.Time
	tick   series.Tick

	estimators
	// countedAt is when a sample last had totals, and unknown while the queue is measured by
	// its depth alone. uncountedAt is when it last was, so the history has no rates up to then.
	countedAt   model.Maybe[float64]
	uncountedAt float64
	losses      losses
	history     series.History
	peak        peak

	// emptyAt is when nothing was waiting, and attendedAt when there may have been consumers.
	emptyAt    model.Maybe[float64]
	attendedAt float64
	consumed   bool
	handling   handling
	// parts is nil for a queue without partitions.
	parts *partitions
}

// estimators are the part of a queue's memory that a few minutes of polls renew. Their exported fields are saved
// as they are. A release that lays them out otherwise rebuilds the rates from the history, and learns the rest afresh.
type estimators struct {
	Flow             flow
	Arrival, Service series.Meter
	Depth            *depth
	Assignments      assignments
	Holders          holders
	Events           *events
}

// Feedback is what the verdict on one poll means for measuring the next.
type Feedback struct {
	Behind, Stalled bool
	// ServiceSince asks for service to be measured afresh from that time.
	ServiceSince model.Maybe[float64]
}

// Take measures the next sample, into m.
func (q *Queue) Take(m *Measurement, at time.Time, s *model.Sample, settings *model.Settings, told Feedback) {
	if told.ServiceSince.Known {
		q.Service = q.Service.Since(told.ServiceSince.Value)
	}
	if told.Behind || q.Flow.Doubted {
		s = q.Flow.believe(s)
	}
	*m = Measurement{Sample: s, Settings: settings, At: at, History: &q.history}
	q.record(m, told)
	q.measureRates(m, told.Behind)
	q.measureWait(m, told.Behind)
	q.measurePartitions(m)
}

// record adds a sample to the totals and the history.
func (q *Queue) record(m *Measurement, told Feedback) {
	if len(q.history.Points) == 0 {
		q.startMeters(0, 0, 0)
		q.Flow.remember(m.Sample)
		q.countedAt.Known = counted(m.Sample)
	} else {
		q.advanceClock(m.At, m.Sample)
		q.count(m, told)
	}
	m.Tick, q.lastAt = q.tick, m.At
	if !m.Unattended() {
		q.attendedAt = m.Now
	}
	q.consumed = q.consumed || m.Moved.Served > 0 || m.Consumers.Or(0) > 0
	q.history.Add(series.Point{At: m.Now, Backlog: m.Backlog, Arrived: q.Arrival.Value, Served: q.Service.Value})
	q.recordPartitions(m)
	m.Counted, m.Consumed = q.countedAt.Known, q.consumed
	m.Totals = Totals{q.Arrival.Value, q.Service.Value, q.losses.total}
}

func (q *Queue) startMeters(now, arrived, served float64) {
	q.Arrival, q.Service = series.NewMeter(series.Counter, now, arrived), series.NewMeter(series.Counter, now, served)
}

// bridgeFor is how long rates are carried on while a source leaves out its totals, as after a restart.
const bridgeFor = 60

// count works out what moved since the poll before, and feeds it to the meters.
func (q *Queue) count(m *Measurement, told Feedback) {
	arrival, service := q.Arrival.Estimate(), q.Service.Estimate()
	if told.Stalled {
		service.Rate = 0 // whatever a slow meter still remembers
	}
	m.Grew = m.Backlog - q.Flow.Backlog
	m.Moved = q.Flow.advance(q.tick, m.Sample, arrival.Rate, service.Rate, told.Behind)
	q.losses.add(q.tick, m.Moved)

	now := q.tick.Now
	measured := arrival.Known && service.Known && q.countedAt.Value-q.uncountedAt >= series.Staleness
	recent := now-q.tick.Elapsed-q.countedAt.Value <= bridgeFor
	if m.Moved.guessed && (!measured || !recent) {
		// A guess with no recent rates behind it is no measurement.
		q.startMeters(now, q.Arrival.Value+m.Moved.Arrived, q.Service.Value+m.Moved.Served)
		q.countedAt, q.uncountedAt = model.Maybe[float64]{}, now
		return
	}
	q.Arrival.Add(q.tick, m.Moved.Arrived, false)
	q.Service.Add(q.tick, m.Moved.Served, m.Backlog <= onTimers(m.Retry))
	if counted(m.Sample) {
		q.countedAt = model.Some(now)
	}
}

func (q *Queue) measureRates(m *Measurement, behind bool) {
	m.arrival, m.service = &q.Arrival, q.Service
	m.Period = max(q.Service.Rhythm.Period(), q.partitions().period())
	if m.Counted {
		q.Depth = nil
		m.Loss = q.losses.rate(m.Tick)
		arrival := q.Arrival.Estimate()
		if behind {
			m.service = m.service.TimedByArrivals(&q.history, arrival.Rate)
		}
		m.setRates(arrival, m.service.Estimate())
		m.Traffic = q.peak.observe(&q.history, m.Arrival)
	} else {
		m.Growth = q.depth().observe(m.Tick, m.Backlog, m.Grew)
	}
	m.Trend = cmp.Or(q.Depth, &noDepth).trend(m)
}

// Points returns the queue's past, oldest first.
func (q *Queue) Points() []model.Point {
	past := q.history.Points
	points := make([]model.Point, len(past))
	for i, p := range past {
		points[i] = model.Point{At: q.lastAt.Add(-model.Duration(q.tick.Now - p.At)), Backlog: p.Backlog}
		if i > 0 && past[i-1].At >= q.uncountedAt {
			before := past[i-1]
			points[i].Arrival = model.Some((p.Arrived - before.Arrived) / (p.At - before.At))
			points[i].Service = model.Some((p.Served - before.Served) / (p.At - before.At))
		}
	}
	return points
}
