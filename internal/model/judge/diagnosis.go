package judge

import (
	"capmon/internal/model"
	"capmon/internal/model/measure"
)

// diagnose names the cause of a backlog. Of several, the first is the one to deal with first.
func (q *Queue) diagnose(m *measure.Measurement, a *model.Assessment) model.Diagnosis {
	if !a.State.Behind() {
		return model.Diagnosis{}
	}
	if d, found := diagnoseRetries(m, a); found {
		return d
	}
	if d, found := diagnoseConsumers(m, a); found {
		return d
	}
	if d, found := diagnoseStandstill(m, a); found {
		return d
	}
	// Clients that poll for messages complete some, and are not counted as consumers.
	if m.Unattended() && a.State != model.Draining {
		return model.Diagnosis{Cause: model.NoConsumers}
	}
	if q.capacity.failing() {
		return model.Diagnosis{Cause: model.HandlersFail}
	}
	if a.State == model.Stalled {
		return model.Diagnosis{Cause: model.NothingCompletes}
	}
	if d, found := diagnosePartitions(m, a); found {
		return d
	}
	switch {
	case q.capacity.scalingFailed != nil:
		return model.Diagnosis{Cause: model.Bottleneck}
	case q.capacity.collapsed(m):
		return model.Diagnosis{Cause: model.ConsumersSlowed}
	case a.Reasons.Bound == model.ByPartition:
		return model.Diagnosis{Cause: model.SlowPartition, Subject: slowestPartition(a)}
	}
	return model.Diagnosis{Cause: model.ShortOfCapacity}
}
