package rabbitmq

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"capmon/internal/collect/rabbitmq/canary"
	"capmon/internal/model"
	"capmon/internal/units"
)

const (
	// restartGrace is how long a queue may be down before it counts as unavailable.
	// A classic queue goes down with its node at every rolling restart.
	restartGrace = 5 * time.Minute
	// leaderChange is how long a queue may be missing from a plugin that shows only its leader's figures.
	leaderChange = 30 * time.Second
	// forgetAfter is how long a queue is remembered while a node that may have it is not read.
	forgetAfter = time.Hour
)

// watch is what is remembered of a queue between polls.
type watch struct {
	name     name
	wanted   bool
	use      usage
	listedAt time.Time
	// definition is nil while the catalog lacks it.
	definition *definition
	timers
	// counted are its counters as of countedAt.
	counted   counters
	countedAt time.Time
	// inquiry is set while it looks stuck.
	inquiry *inquiry
	// full is how many messages its consumers held at the last poll, if more were ready.
	full float64
	// messageSize is the mean at the last poll that told a size.
	messageSize figure
	stamps      stamps
	movement    movement
}

// followQueues brings the watches, and the roles that depend on them, up to a survey.
func (s *source) followQueues(now time.Time, from *survey) {
	s.lineUp(from)
	for i, w := range s.listed {
		q := &from.queues[i]
		if w.listedAt = now; !q.ready.Known || q.down {
			continue
		}
		w.follow(now, q, cmp.Or(w.definition, undefined).consumers.Value)
		if d := w.definition; d != nil && d.use != w.use {
			d.use, s.catalog.rolesDue = w.use, s.catalog.rolesDue || len(s.catalog.routes) > 0
		}
	}
	s.addMissing(now, from)
	if s.catalog.rolesDue {
		s.catalog.rolesDue = false
		s.catalog.queues.assignRoles(s.catalog.routes)
	}
}

// sampleQueues returns a sample of each wanted queue that is not a stream, and the health of all their replicas.
func (s *source) sampleQueues(now time.Time, from *survey, counted bool) ([]model.Sample, model.Cluster) {
	samples := make([]model.Sample, 0, len(from.queues))
	states := make([]model.StateCount, 0, 2*len(from.queues))
	var short, leaderless int
	for i := range from.queues {
		q := &from.queues[i]
		w := s.listed[i]
		d := s.definitionOf(w, q)
		if !w.wanted {
			continue
		}
		replicas := s.cluster.replicas(q, d)
		sample := model.Sample{ID: s.env.ID(w.name.vhost, "", w.name.name), Unavailable: replicas.lostQuorum()}
		if replicas.short() {
			short++
		}
		if sample.Unavailable != "" {
			leaderless++
		}
		if q.stream || d.stream {
			continue
		}
		if w.readable(now, q, d, &sample) {
			states = append(states, model.StateCount{State: "ready", Messages: q.ready.Value},
				model.StateCount{State: "unacked", Messages: q.unacked.Value})
			sample.States = states[len(states)-2 : len(states) : len(states)]
			s.describe(now, w, q, d, &sample, counted)
		}
		samples = append(samples, sample)
	}
	if s.management == nil || s.catalog.queues == nil || s.plugin != nil && s.cluster.members == nil {
		return samples, model.Cluster{}
	}
	return samples, model.Cluster{UnderReplicated: model.Some(short), Leaderless: model.Some(leaderless)}
}

// lineUp puts the watches of a survey's queues in s.listed. Most are there already, since brokers
// keep their order, and among 100,000 queues each look in a map is a wait for memory.
func (s *source) lineUp(from *survey) {
	s.listed = s.listed[:min(len(s.listed), len(from.queues))]
	for i := range from.queues {
		if queue := from.queues[i].name; i == len(s.listed) {
			s.listed = append(s.listed, s.watchOf(queue))
		} else if s.listed[i].name != queue {
			s.listed[i] = s.watchOf(queue)
		}
	}
}

func (s *source) watchOf(queue name) *watch {
	w := s.watches[queue]
	if w == nil {
		w = &watch{name: queue, wanted: s.env.Filter.Wants(s.env.ID(queue.vhost, "", queue.name)) && !strings.HasPrefix(queue.name, canary.Prefix)}
		s.watches[queue] = w
		s.catalog.describe(w)
	}
	return w
}

func (s *source) definitionOf(w *watch, q *queueFigures) *definition {
	if w.definition != nil {
		return w.definition
	}
	if q.backlog() > 0 && w.wanted && s.mayRead(q.vhost) {
		s.schedule.hurried = true
	}
	return undefined
}

func (s *source) mayRead(vhost string) bool {
	return s.management != nil && !s.exchanges.hides(vhost)
}

// addMissing adds to a survey the queues that exist though the plugin does not show
// them, and forgets those that are gone.
func (s *source) addMissing(now time.Time, from *survey) {
	if s.plugin != nil && len(from.nodes) < len(s.cluster.members) && s.catalog.queues != nil {
		for _, d := range s.catalog.queues.list {
			affected := s.cluster.isDown(d.node) || slices.ContainsFunc(d.members, s.cluster.isDown)
			if w := s.watchOf(d.name); affected && !w.listedAt.Equal(now) {
				from.queues, s.listed = append(from.queues, queueFigures{name: d.name, down: len(d.members) == 0}), append(s.listed, w)
				w.listedAt = now
			}
		}
	}
	lingers := s.plugin != nil && !s.plugin.listsQueues()
	for queue, w := range s.watches {
		switch {
		case w.listedAt.Equal(now):
		case lingers && now.Sub(w.listedAt) < leaderChange:
			from.queues, s.listed = append(from.queues, queueFigures{name: queue, stream: s.streams[queue] != nil}), append(s.listed, w)
		case from.partial && now.Sub(w.listedAt) < forgetAfter:
			// Its node may be the one that was not read, and its timers run on.
		default:
			delete(s.watches, queue)
		}
	}
}

// readable reports whether a queue's figures can be believed, and says in the sample why not.
func (w *watch) readable(now time.Time, q *queueFigures, d *definition, sample *model.Sample) bool {
	if !q.down {
		w.Down = time.Time{}
	} else if w.Down.IsZero() {
		w.Down = now
	}
	switch {
	case sample.Unavailable != "":
		sample.Unread = sample.Unavailable
	case q.down:
		sample.Unread = "it is not running"
		if d.node != "" {
			sample.Unread += " on its node " + d.node
		}
		if down := now.Sub(w.Down); down >= restartGrace {
			sample.Unavailable = fmt.Sprintf("%s, and has not been for %s", sample.Unread, units.Duration(down))
		}
	case !q.ready.Known || !q.unacked.Known:
		sample.Unread = "the broker has no figures for it at the moment"
	}
	return sample.Unread == ""
}
