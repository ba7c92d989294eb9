package judge

import (
	"time"

	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/project"
)

// method is how one kind of queue is judged. It is chosen once a poll.
type method interface {
	// behind reports whether messages wait longer than they should, if that can be told.
	behind(q *Queue, m *measure.Measurement) (behind, known bool)
	// stalled reports whether a queue that is behind completes nothing.
	stalled(m *measure.Measurement) bool
	// predict forecasts a queue that is behind.
	predict(q *Queue, m *measure.Measurement) prediction
}

// prediction is a forecast with what it rests on.
type prediction struct {
	forecast    model.Maybe[project.Forecast]
	stalled     bool
	measured    *measure.Measurement
	outstanding float64
	// capacityBound and timerBound are given for a queue with retry timers.
	capacityBound, timerBound model.Maybe[time.Duration]
}

func methodFor(m *measure.Measurement) method {
	var plain method = byDepth{}
	if m.Counted {
		plain = byRates{}
	}
	if m.Retry != nil {
		return byTimers{plain}
	}
	if isObstructed(m) {
		return obstructed{plain}
	}
	return plain
}

// stalledPrediction is that of a queue whose consumers have stopped.
func stalledPrediction(m *measure.Measurement) prediction {
	return prediction{forecast: model.Some(project.NotDraining), stalled: true, measured: m.InThisSilence(), outstanding: m.Outstanding()}
}
