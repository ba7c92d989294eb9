package kafka

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"capmon/internal/model"
)

// past reads a topic's traffic before capmon watched it: where its log ended at each hour, the newest first.
// A queue that lags on its first day is then forecast with the traffic to come.
type past struct {
	// next is the hour to look up. It is zero until a reader lags, and when all is done.
	next   time.Time
	done   bool
	points []model.PastPoint
	// told is how many points the readers have been given.
	told int
}

const (
	// pastFrom is the wait from which a queue lags.
	pastFrom = 2 * time.Minute
	// pastHours is a week and a day, so that today's weekday is seen whole.
	pastHours = 8 * 24
	// pastLookups bounds the lookups of one round, unless one topic has more partitions.
	pastLookups = 500
	// mostSteps is how many requests to each broker a poll may come to, with those for the past.
	mostSteps = 8
)

// readPasts uses the requests and the lookups that this poll has to spare, and gives
// the samples what is known each time that it has grown by a day.
func (s *source) readPasts(ctx context.Context, now time.Time, samples []model.Sample) {
	var open []*topic
	for i := range samples {
		if t := s.topics[samples[i].ID.Queue]; samples[i].OldestAge.Value > pastFrom && samples[i].Role == model.Work && t.wantsPast() {
			t.past.next = now.Truncate(time.Hour)
		}
	}
	for _, t := range s.topics {
		if !t.past.next.IsZero() && len(t.readers) > 0 {
			open = append(open, t)
		}
	}
	if len(open) == 0 {
		return
	}
	slices.SortFunc(open, func(a, b *topic) int { return strings.Compare(a.name, b.name) })
	for range mostSteps - s.cluster.steps {
		s.readHour(ctx, open)
	}
	news := map[string][]model.PastPoint{}
	for _, t := range open {
		news[t.name] = t.past.news()
	}
	for i := range samples {
		samples[i].Past = news[samples[i].ID.Queue]
	}
}

// wantsPast leaves out the topics whose timestamps do not tell their traffic, or cost too much to look up.
func (t *topic) wantsPast() bool {
	return !t.past.done && t.past.next.IsZero() && !t.policy.Value.tiered && !t.policy.Value.compacted && t.clock.Behind == 0 && t.clock.doubt == 0
}

// readHour looks up the next hour of the first few topics.
func (s *source) readHour(ctx context.Context, open []*topic) {
	type hour struct {
		sum            int64
		failed, before bool
	}
	var lookups []lookup
	hours := map[*topic]*hour{}
	for _, t := range open {
		if total := len(lookups) + len(t.partitions); t.past.done || total > s.lookupsLeft || len(lookups) > 0 && total > pastLookups {
			continue
		}
		hours[t] = &hour{}
		for i := range t.partitions {
			lookups = append(lookups, lookup{t, int32(i), t.past.next.UnixMilli()})
		}
	}
	s.lookupsLeft -= len(lookups)
	var mu sync.Mutex
	s.lookUp(ctx, slices.Values(lookups), 0, func(l lookup, a answer) {
		mu.Lock()
		defer mu.Unlock()
		h, p := hours[l.topic], &l.topic.partitions[l.number]
		h.failed = h.failed || a.err != nil || p.problem != nil
		// Records may have been deleted between the hour and the first that is left.
		h.before = h.before || a.err == nil && a.offset == p.start && p.start > 0
		if a.offset < 0 {
			a.offset = p.end
		}
		h.sum += a.offset
	})
	for t, h := range hours {
		if !h.failed {
			t.past.add(h.sum, h.before)
		}
	}
}

// add takes where the log ended at the next hour, unless that is before its beginning.
func (p *past) add(offsets int64, before bool) {
	if !before && offsets > 0 {
		p.points = append(p.points, model.PastPoint{At: p.next, Arrived: float64(offsets)})
	}
	p.next, p.done = p.next.Add(-time.Hour), before || offsets <= 0 || len(p.points) > pastHours
}

// news returns all points, oldest first, if there is enough that is new.
func (p *past) news() (points []model.PastPoint) {
	const day = 24
	if len(p.points) > day && (len(p.points)-p.told > day || p.done && len(p.points) > p.told) {
		points, p.told = slices.Clone(p.points), len(p.points)
		slices.Reverse(points)
	}
	if p.done {
		*p = past{done: true}
	}
	return points
}
