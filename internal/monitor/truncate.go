package monitor

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"capmon/internal/model"
	"capmon/internal/monitor/incident"
)

// MaxNameLength is the most bytes in each part of a queue's name: four times what
// RabbitMQ allows a queue, or Kafka a topic.
const MaxNameLength = 1024

// bound returns a reading as the engine and the recorder may have it.
func bound(reading model.Reading, job *Job, troubled func(model.QueueID) bool) model.Reading {
	reading = truncate(reading, job.MaxQueues, troubled)
	hideSecrets(&reading)
	return reading
}

// troubledIn tells which queues are in an incident.
func troubledIn(engine *Engine) func(model.QueueID) bool {
	snapshot := sync.OnceValue(func() *Snapshot { return engine.Snapshot(time.Now()) })
	return func(id model.QueueID) bool {
		q := snapshot().Find(id)
		return q != nil && incident.Troubled(q)
	}
}

// truncate leaves out, and counts, queues with overlong names and those beyond the
// limit. It keeps the worst: queues that are in an incident, then the largest backlogs.
func truncate(reading model.Reading, limit int, troubled func(model.QueueID) bool) model.Reading {
	all := reading.Queues
	if (limit == 0 || len(all) <= limit) && !slices.ContainsFunc(all, overlong) {
		return reading
	}
	type candidate struct {
		*model.Sample
		rank int
	}
	candidates := make([]candidate, 0, len(all))
	for i := range all {
		switch {
		case overlong(all[i]):
		case troubled(all[i].ID):
			candidates = append(candidates, candidate{&all[i], 0})
		default:
			candidates = append(candidates, candidate{&all[i], 1})
		}
	}
	if limit > 0 && len(candidates) > limit {
		slices.SortFunc(candidates, func(a, b candidate) int {
			if order := cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.Backlog, a.Backlog)); order != 0 {
				return order
			}
			return a.ID.Compare(b.ID)
		})
		candidates = candidates[:limit]
	}
	reading.Queues = make([]model.Sample, len(candidates))
	for i, c := range candidates {
		reading.Queues[i] = *c.Sample
	}
	reading.Truncated += len(all) - len(candidates)
	return reading
}

func overlong(s model.Sample) bool {
	return max(len(s.ID.VHost), len(s.ID.Group), len(s.ID.Queue)) > MaxNameLength
}
