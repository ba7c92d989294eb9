package monitor

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor/incident"
)

// followIncidents opens, follows and ends incidents after a poll.
func (s *SourceEngine) followIncidents(at time.Time, source *Source) {
	for i, tracked := range s.order {
		q := &source.Queues[i]
		troubled := incident.Troubled(q)
		if tracked.incident == nil {
			if !troubled {
				continue
			}
			tracked.incident = incident.Begin(tracked.id, at)
		}
		// A queue with no verdict has not been seen to recover.
		if !troubled && q.State == model.Unknown && tracked.incident.WasBehind {
			continue
		}
		tracked.incident.Follow(at, q, s.pageFor)
		switch {
		case troubled:
		case q.State == model.Parked && tracked.incident.WasBehind:
			s.endIncident(tracked, at, incident.Parked)
		default:
			s.endIncident(tracked, at, incident.Recovered)
		}
	}
	s.followSourceIncidents(at, source.Findings)
}

func (s *SourceEngine) endIncident(q *trackedQueue, at time.Time, outcome incident.Outcome) {
	if q.incident != nil {
		s.log.Add(q.incident.End(at, outcome))
		q.incident = nil
	}
}

func (s *SourceEngine) followSourceIncidents(at time.Time, findings []alerts.Finding) {
	var paging map[model.QueueID][]alerts.Finding
	for _, f := range findings {
		if incident.Pages(f) {
			put(&paging, f.About, append(paging[f.About], f))
			if s.open[f.About] == nil {
				put(&s.open, f.About, incident.Begin(f.About, at))
			}
		}
	}
	if len(s.open) == 0 {
		return
	}
	for _, about := range slices.SortedFunc(maps.Keys(s.open), model.QueueID.Compare) {
		open := s.open[about]
		if open.FollowFindings(at, paging[about]); len(paging[about]) > 0 {
			continue
		}
		delete(s.open, about)
		s.log.Add(open.End(at, incident.Recovered))
	}
}

// IncidentQuery selects incidents. The zero value selects all that paged.
type IncidentQuery struct {
	// Labels must be equal to the incident's, where they are not empty.
	Labels model.QueueID
	// Lesser includes the backlogs that did not page.
	Lesser bool
	// Limit is the most that are returned, or 0 for any number.
	Limit int
}

func (q *IncidentQuery) matches(i *incident.Incident) bool {
	is := func(want, label string) bool { return want == "" || want == label }
	want, id := &q.Labels, &i.About
	return (q.Lesser || i.Pages > 0) &&
		is(want.Source, id.Source) && is(want.System, id.System) && is(want.VHost, id.VHost) && is(want.Group, id.Group) && is(want.Queue, id.Queue)
}

// Incidents is the answer to an IncidentQuery.
type Incidents struct {
	// List has those under way first, and then the latest.
	List []*incident.Incident
	// Matched counts those that the query selects, whatever its limit.
	Matched int
	// Tally sums up every incident of the sources, whatever the query.
	Tally incident.Tally
}

func underWayThenLatest(a, b *incident.Incident) int {
	if open := a.Cleared.IsZero(); open != b.Cleared.IsZero() {
		if open {
			return -1
		}
		return 1
	}
	return cmp.Or(b.Began.Compare(a.Began), a.About.Compare(b.About))
}

func (all *Incidents) trim(limit int) {
	slices.SortFunc(all.List, underWayThenLatest)
	if limit > 0 && len(all.List) > limit {
		all.List = all.List[:limit]
	}
}

// Incidents returns incidents of all sources, or of the one that the query names.
func (e *Engine) Incidents(query IncidentQuery) Incidents {
	var all Incidents
	for _, s := range e.all() {
		if query.Labels.Source == "" || query.Labels.Source == s.name {
			part := s.incidents(query)
			all.List, all.Matched = append(all.List, part.List...), all.Matched+part.Matched
			all.Tally.Add(part.Tally)
		}
	}
	all.trim(query.Limit)
	return all
}

func (s *SourceEngine) incidents(query IncidentQuery) Incidents {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := Incidents{List: slices.Concat(s.log.Paged, s.log.Lesser), Tally: s.log.Tally}
	underWay := map[*incident.Incident]*incident.Open{}
	for _, open := range s.underWay() {
		underWay[&open.Incident], found.List = open, append(found.List, &open.Incident)
		found.Tally.Count(&open.Incident)
	}
	found.List = slices.DeleteFunc(found.List, func(i *incident.Incident) bool { return !query.matches(i) })
	found.Matched = len(found.List)
	found.trim(query.Limit)
	for n, i := range found.List {
		if open := underWay[i]; open != nil {
			found.List[n] = open.SoFar()
		}
	}
	return found
}

// UnderWay returns the incidents that are not over.
func (s *SourceEngine) UnderWay() (list []*incident.Incident) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.underWay() {
		list = append(list, open.SoFar())
	}
	return list
}

func (s *SourceEngine) underWay() []*incident.Open {
	open := slices.Collect(maps.Values(s.open))
	for _, q := range slices.AppendSeq(slices.Clip(s.order), maps.Values(s.missing)) {
		if q.incident != nil {
			open = append(open, q.incident)
		}
	}
	return open
}
