package judge

import (
	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/project"
)

// obstructed judges a queue that cannot catch up whatever its rates say: a consumer is stuck, or it is at its length limit.
type obstructed struct{ method }

func isObstructed(m *measure.Measurement) bool {
	stuck, _ := m.Stuck()
	return stuck > 0 || m.Full && !m.Settings.Lossy
}

func (obstructed) behind(*Queue, *measure.Measurement) (behind, known bool) { return true, true }

func (b obstructed) predict(q *Queue, m *measure.Measurement) prediction {
	o := b.method.predict(q, m)
	o.forecast = model.Some(project.NotDraining)
	return o
}

// diagnoseConsumers finds the causes that lie in what attached consumers do with their messages.
func diagnoseConsumers(m *measure.Measurement, a *model.Assessment) (model.Diagnosis, bool) {
	switch stuck, _ := m.Stuck(); {
	case losing(m) && m.Discard != model.NotDiscarded:
		return model.Diagnosis{Cause: model.HandlersDiscard}, true
	case m.Stranded > m.Backlog/2:
		return model.Diagnosis{Cause: model.DeadLettersStuck}, true
	case m.TimedOut && a.State == model.Stalled:
		return model.Diagnosis{Cause: model.ConsumersTimeOut}, true
	case stuck > 0 && a.State != model.Stalled:
		return model.Diagnosis{Cause: model.ConsumerStuck, Subject: m.Silent[0].Label()}, true
	}
	return model.Diagnosis{}, false
}
