package judge

import (
	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/project"
)

// byDepth judges a queue that tells nothing but its backlog, by its trend and by
// the level that it usually keeps.
type byDepth struct{}

func (byDepth) behind(q *Queue, m *measure.Measurement) (behind, known bool) {
	switch v := &q.verdict; {
	case m.Wait.Known:
		return v.byWait(m), true
	case v.behind():
		return !q.level.watchForReturn(m, m.Now-v.since), true
	}
	return q.level.watchForRise(m)
}

func (byDepth) stalled(m *measure.Measurement) bool { return m.Unattended() }

func (d byDepth) predict(_ *Queue, m *measure.Measurement) prediction {
	if d.stalled(m) {
		return stalledPrediction(m)
	}
	o := prediction{measured: m, outstanding: m.Outstanding()}
	if m.Growth.Known {
		o.forecast = model.Some(project.Drain(o.outstanding, m.Growth, model.ByTrend))
	}
	return o
}
