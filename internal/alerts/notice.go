package alerts

import (
	"slices"

	"capmon/internal/model"
)

// LimitNear is the name of the finding whose notification names a limit and its time.
var LimitNear = limitNear.Name

// NearLimit returns the limit that the queue's finding limit_near is about, or zero if there is none.
func (q *Queue) NearLimit() model.Deadline {
	if slices.ContainsFunc(q.Findings, func(f Finding) bool { return f.Name == LimitNear }) {
		if first := firstThreat(&queueCase{Queue: q}); first.In != model.Never {
			return first
		}
	}
	return model.Deadline{}
}
