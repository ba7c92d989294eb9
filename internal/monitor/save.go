package monitor

import (
	"io"
	"maps"
	"slices"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/model/stored"
	"capmon/internal/monitor/incident"
	"capmon/internal/monitor/state"
)

// Save writes all that the engine has learned. A slow writer does not hold up polls.
func (e *Engine) Save(out io.Writer) error {
	w := state.NewWriter(out)
	for _, s := range e.all() {
		source, queues, past := s.saveSource()
		if source.LastSuccess.IsZero() {
			continue
		}
		w.Source(source)
		var saved state.Queue
		for _, q := range queues {
			if s.saveQueue(q, &saved) {
				w.Queue(&saved)
			}
		}
		for _, i := range past {
			w.Incident(i)
		}
	}
	return w.Close()
}

func (s *SourceEngine) saveSource() (*state.Source, []*trackedQueue, []*incident.Incident) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source := &state.Source{
		Name: s.name, Fingerprint: s.fingerprint, Shard: s.spec.Filter.Shard.String(),
		LastSuccess: s.published.Load().source.LastSuccess, Unheard: max(0, s.polledAt.Sub(s.heardAt)),
		Alerts: s.watcher.SaveSource(), Tally: s.log.Tally,
	}
	if s.memory != nil {
		source.Memory, _ = state.Marshal(s.memory) // without it, the source starts afresh
	}
	for _, about := range slices.SortedFunc(maps.Keys(s.open), model.QueueID.Compare) {
		source.Incidents = append(source.Incidents, s.open[about].Clone())
	}
	for key, resource := range s.resources {
		source.Resources = append(source.Resources, stored.Resource{Kind: string(key.Kind), Name: key.Name, Headroom: resource.Save()})
	}
	return source, slices.AppendSeq(slices.Clone(s.order), maps.Values(s.missing)), slices.Concat(s.log.Paged, s.log.Lesser)
}

// saveQueue puts a queue in the place of the one before, unless it has been forgotten since the save began.
func (s *SourceEngine) saveQueue(q *trackedQueue, into *state.Queue) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	missing := s.missing[q.id] == q
	if !missing && s.queues[q.id] != q {
		return false
	}
	last := &model.Assessment{Sample: model.Sample{ID: q.id}}
	if q.withheld != nil {
		last = q.withheld
	} else if shown := alerts.Find(s.published.Load().source.Queues, q.id); shown != nil {
		last = &shown.Assessment
	}
	*into = state.Queue{
		Model: q.tracker.Save(last, &into.Model), Unread: max(0, s.heardAt.Sub(q.readAt)),
		Alerts: s.watcher.SaveQueue(q.id), Incident: q.incident.Clone(), Missing: missing, Deleted: q.deleted, Private: q.private,
	}
	return true
}
