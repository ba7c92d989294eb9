// Package series holds the estimators that turn readings of one figure into a
// rate, a rhythm or a bounded history. They know nothing of queues.
//
// Times are seconds on a clock that starts at a queue's first sample. Fields are
// exported so that an estimator can be saved as it is: only its methods change them.
package series

// Meter measures the rate of a total or a level, which may move in steps or in surges.
// It measures from step to step, and believes a standstill only once it is longer than usual.
type Meter struct {
	Kind   Figure
	Value  float64
	Slope  Slope
	Rhythm Rhythm
	Cycles Cycles
}

// Tick is the time of one poll.
type Tick struct {
	Now float64
	// Elapsed is the time since the poll before, and Interval what that usually is.
	Elapsed, Interval float64
}

// NewMeter returns a meter that has had its first reading.
func NewMeter(kind Figure, now, value float64) Meter {
	return Meter{Kind: kind, Value: value, Rhythm: NewRhythm(now), Slope: Slope{Marks: []Mark{{At: now, Value: value}}}}
}

// Started reports whether the meter has had its first reading, as the other methods assume.
func (m *Meter) Started() bool { return len(m.Slope.Marks) > 0 }

// Add takes what a poll added to the figure. A meter that is idle has no work to count.
func (m *Meter) Add(t Tick, increase float64, idle bool) {
	m.Value += increase
	m.Rhythm.Observe(t.Now, increase != 0, idle)
	at, step, blur := t.Now, m.Rhythm.step(), float64(Staleness)
	if step > 0 {
		blur = max(blur, t.Interval) // a step is seen up to a poll after it happened
	}
	switch {
	case increase != 0, idle && t.Now-m.Slope.Last().At > t.Interval+Staleness:
	case m.silentBeyond(t, step):
		// The next step may hold all the work since the last was due, so that much is not yet known to be empty.
		// Where polls are quicker than statistics, that holds before any rhythm has shown.
		at -= max(step, Staleness-t.Interval)
	default:
		return
	}
	if latest := (Mark{At: at, Value: m.Value}); at > m.Slope.Last().At {
		turn := m.Slope.add(m.Kind, latest, blur)
		m.Cycles.observe(Pace(m.Slope.Marks[0], latest), turn)
	}
}

// Overdue reports whether the figure has stood still for longer than its rhythm explains.
func (m *Meter) Overdue(t Tick) bool { return m.silentBeyond(t, m.Rhythm.Period()) }

func (m *Meter) silentBeyond(t Tick, usual float64) bool {
	return m.Rhythm.Silence() > 1.5*max(usual, t.Interval, Staleness)
}

func (m *Meter) latest() Mark { return Mark{At: m.Rhythm.PolledAt, Value: m.Value} }

// Estimate returns the lasting rate: that of whole cycles where there are any.
func (m *Meter) Estimate() Estimate {
	if e, _ := m.Cycles.estimate(m.Kind, m.latest()); e.Known {
		return e
	}
	return m.Slope.estimate(m.Kind)
}

// Present returns the rate of the moment, and for how many seconds that may be expected to hold.
func (m *Meter) Present() (e Estimate, holdsFor float64) {
	cycle, holdsFor := m.Cycles.estimate(m.Kind, m.latest())
	if !cycle.Known {
		holdsFor = maxCycle
	} else if m.Cycles.Height > 0 {
		holdsFor = 0 // a surge may end at any moment
	}
	return m.Slope.estimate(m.Kind), holdsFor
}

// RestartAt makes the meter measure from one reading on, with what it has learned of noise.
func (m *Meter) RestartAt(start Mark) {
	m.Value, m.Cycles = start.Value, Cycles{}
	m.Slope.Marks, m.Slope.Straddles = append(m.Slope.Marks[:0], start), false
}

// Since returns a meter that measures from a time on. It shares m's readings, and changes none.
func (m Meter) Since(at float64) Meter {
	m.Slope, m.Cycles = m.Slope.since(at), m.Cycles.since(at)
	return m
}

// Unreported returns how much has probably been done since the last step, at a given rate.
func (m *Meter) Unreported(t Tick, rate float64) float64 {
	return rate * min(m.Rhythm.Silence()+t.Interval/2, m.Rhythm.Period())
}
