package measure

import (
	"slices"

	"capmon/internal/model"
)

// Events are what has lately happened to the readers of a log.
type Events struct {
	// RewoundAt is when commits were last moved back.
	RewoundAt model.Maybe[float64]
	// BriefStays counts the times of late that a member left soon after it had joined.
	BriefStays int
}

// events turn a log's counters into times.
type events struct {
	Rewinds, Leaps, BriefStays int
	RewoundAt                  model.Maybe[float64]
	LeftAt                     []float64
}

const (
	// stayMemory holds three turns of a loop at the default max.poll.interval.ms.
	stayMemory = 20 * 60
	mostStays  = 20
)

func (q *Queue) recordEvents(m *Measurement) {
	if m.Log == nil {
		return
	}
	if q.Events == nil {
		q.Events = new(events)
	}
	e, log := q.Events, m.Log
	// The first sample's counts are of times unknown.
	continues := len(q.history.Points) > 1
	if continues && log.Rewinds > e.Rewinds {
		e.RewoundAt = model.Some(m.Now)
	}
	if continues && log.Leaps > e.Leaps {
		// This poll's progress may have been a reset of offsets, which tells nothing of the service rate.
		q.Service = q.Service.Since(m.Now)
	}
	e.Rewinds, e.Leaps = log.Rewinds, log.Leaps
	if g := log.Group; g != nil {
		if continues && g.BriefStays > e.BriefStays {
			e.LeftAt = append(e.LeftAt[max(0, len(e.LeftAt)+1-mostStays):], m.Now)
		}
		e.BriefStays = g.BriefStays
	}
	e.LeftAt = slices.DeleteFunc(e.LeftAt, func(at float64) bool { return m.Now-at > stayMemory })
	m.Events.RewoundAt, m.Events.BriefStays = e.RewoundAt, len(e.LeftAt)
}
