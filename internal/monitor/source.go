package monitor

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/model/track"
	"capmon/internal/monitor/incident"
)

// SourceEngine is the engine's part for one source: it takes that source's polls
// through the model, the invariants and the log of incidents.
type SourceEngine struct {
	name, system, fingerprint string
	pageFor                   time.Duration

	// published is read without the lock, which is held while a poll is worked in.
	published atomic.Pointer[publication]

	mu   sync.Mutex
	spec Spec
	queueSet
	resources map[resourceKey]*track.Resource
	watcher   alerts.Watcher
	// memory is what the source itself wants kept.
	memory any
	// open holds the incidents of the source's own findings, by what those are about.
	open map[model.QueueID]*incident.Open
	log  *incident.Log

	// polledAt is the time of the last poll, and heardAt that of the last good one. The
	// time that capmon was not running does not count, so a restart moves both forward.
	polledAt, heardAt time.Time
}

type publication struct {
	source     *Source
	freshUntil time.Time
}

type resourceKey struct {
	Kind model.ResourceKind
	Name string
}

// NewSourceEngine returns an engine for one source alone.
func NewSourceEngine(spec Spec, options Options) *SourceEngine {
	s := &SourceEngine{name: spec.Name, system: spec.System, fingerprint: spec.Fingerprint, pageFor: options.PageFor.Or(model.PageFor), log: options.Log}
	if s.log == nil {
		s.log = &incident.Log{}
	}
	s.published.Store(&publication{source: &Source{Source: alerts.Source{Name: s.name, System: s.system}}})
	s.Configure(spec)
	return s
}

// Configure gives the source new settings, which its queues take at its next poll.
func (s *SourceEngine) Configure(spec Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spec, s.completeAt = spec, time.Time{}
	for id, q := range s.queues {
		q.settings = spec.Settings(id)
	}
	source := *s.published.Load().source
	source.Interval = spec.Interval
	source.Settings = spec.Settings(model.QueueID{Source: s.name, System: s.system})
	s.publish(&source)
}

func (s *SourceEngine) publish(source *Source) {
	s.published.Store(&publication{source: source, freshUntil: s.heardAt.Add(s.staleAfter())})
}

func (s *SourceEngine) staleAfter() time.Duration { return max(s.spec.StaleAfter, 3*s.spec.Interval) }

// View returns the source as last published, without its figures once they are stale.
func (s *SourceEngine) View(now time.Time) *Source {
	p := s.published.Load()
	if !now.After(p.freshUntil) {
		return p.source
	}
	withdrawn := *p.source
	withdrawn.Source = alerts.Source{Name: s.name, System: s.system, Settings: p.source.Settings}
	return &withdrawn
}

// withQueue calls use with a queue, if it exists, while no poll is worked in.
func (s *SourceEngine) withQueue(id model.QueueID, use func(*trackedQueue)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id.System = s.system
	if q := s.queues[id]; q != nil {
		use(q)
	}
}

// Observe works in one poll.
func (s *SourceEngine) Observe(poll Poll) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source := *s.published.Load().source
	source.Up, source.PollDuration = model.Some(poll.Err == nil), poll.Took
	s.polledAt = poll.At
	if poll.Memory != nil {
		s.memory = poll.Memory
	}
	if poll.Err != nil {
		source.Failure = poll.Err.Error()
		s.publish(&source)
		return
	}
	// After a restart, what the source tells of its past must not make a page that stands look stale.
	if !poll.Backfilled || poll.At.After(s.heardAt) {
		s.heardAt = poll.At
	}
	reading := &poll.Reading
	source.Failure, source.LastSuccess = "", poll.At
	source.Incomplete, source.Truncated = reading.Incomplete, reading.Truncated
	source.Partial = reading.Partial()
	source.Cluster, source.Broker = reading.Cluster, reading.Broker
	source.Resources = s.assessResources(poll.At, reading.Resources)
	source.Queues, source.Gone = s.assessQueues(poll.At, reading, source.Queues)
	for i := range source.Queues {
		track.ShareSpool(&source.Queues[i].Assessment, source.Resources)
	}
	source.Findings = nil
	s.watcher.Review(poll.At, &source.Source)
	source.AssignOwners(s.spec.Settings)
	s.followIncidents(poll.At, &source)
	s.publish(&source)
}

func (s *SourceEngine) assessResources(at time.Time, resources []model.Resource) []model.ResourceAssessment {
	if len(resources) == 0 {
		s.resources = nil
		return nil
	}
	trackers := make(map[resourceKey]*track.Resource, len(resources))
	assessments := make([]model.ResourceAssessment, len(resources))
	for i, r := range resources {
		key := resourceKey{r.Kind, r.Name}
		trackers[key] = cmp.Or(s.resources[key], &track.Resource{})
		assessments[i] = trackers[key].Observe(at, r)
	}
	s.resources = trackers
	return assessments
}
