package measure

import (
	"math"

	"capmon/internal/model/series"
)

// Trend is the course of a backlog that has no totals to explain it.
type Trend struct {
	// Lasted says that the growth was measured for long enough to tell a trend from
	// noise, Clear that it is a trend, and Ongoing that the latest readings still follow it.
	Lasted, Clear, Ongoing bool
	// RiseFrom is where the depth began to rise, if it has not fallen since.
	RiseFrom series.Mark
	// Trough is the latest reading that the growth was measured to.
	Trough series.Mark
}

// Flat reports whether the depth has shown that it has no trend.
func (t *Trend) Flat() bool { return t.Lasted && !t.Clear }

const (
	// TrendSigmas is how far from noise a trend must be.
	TrendSigmas = 3
	// TrendPolls is the least number of polls that show a trend, or the lack of one.
	TrendPolls = 4
)

// depth measures the growth of a queue that tells nothing but its backlog.
type depth struct {
	Trend series.Meter
	// Falls is the rhythm of a depth that climbs between commits. Its trend runs from trough to trough.
	Falls    series.Rhythm
	RiseFrom series.Mark
}

// noDepth stands in for the depth of a queue that has totals, which is not kept.
var noDepth depth

func (e *estimators) depth() *depth {
	if e.Depth == nil {
		e.Depth = new(depth)
	}
	return e.Depth
}

func (d *depth) observe(t series.Tick, backlog, grew float64) series.Estimate {
	now := series.Mark{At: t.Now, Value: backlog}
	if !d.Trend.Started() || grew < 0 || backlog <= d.RiseFrom.Value {
		d.RiseFrom = now
	}
	if !d.Trend.Started() {
		d.Trend, d.Falls = series.NewMeter(series.Level, t.Now, backlog), series.NewRhythm(t.Now)
		return series.Estimate{}
	}
	period := d.Falls.Period()
	missedCommit := d.Falls.Silence() > 2*period
	d.Falls.Observe(t.Now, grew < 0, grew == 0)
	switch {
	case period > 0 && grew < 0 && missedCommit:
		d.Trend.RestartAt(now) // this trough has none before it to be compared with
	case period == 0 || grew <= 0 || d.Falls.Silence() > period+t.Interval/2:
		d.Trend.Add(t, backlog-d.Trend.Value, false)
	}
	return d.Trend.Estimate()
}

func (d *depth) trend(m *Measurement) Trend {
	growth, marks := m.Growth, d.Trend.Slope.Marks
	t := Trend{RiseFrom: d.RiseFrom, Lasted: growth.Window >= max(m.NormalWait(), (TrendPolls-1.5)*m.Interval)}
	// A few readings may understate the noise, and must make up for that.
	readings := float64(max(1, d.Trend.Slope.Learned))
	t.Clear = t.Lasted && math.Abs(growth.Rate) > TrendSigmas*(1+20/(readings*readings))*growth.Stderr
	if n := len(marks); n > 0 {
		t.Trough = marks[n-1]
		t.Ongoing = n >= TrendPolls && series.Pace(marks[n-2], marks[n-1])/growth.Rate > 0.25
	}
	return t
}
