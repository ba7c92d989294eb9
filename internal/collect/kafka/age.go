package kafka

import (
	"math"
	"time"

	"capmon/internal/model"
)

// A record has two ages. How long it has waited is told by the partition's timeline,
// and by its timestamp only if it is older than that. When retention deletes it is
// told by its timestamp alone. Timestamps are read by the topic's own clock. All ages here are in milliseconds.
const (
	// ageTolerance is the share of its size to which an age is searched for.
	ageTolerance = 0.02
	// headroomTolerance is the same for the time that retention leaves.
	headroomTolerance = 0.05
	// coarseFactor times the tolerance is too wide to interpolate in.
	coarseFactor = 10
	// retentionFrom is the wait from which timestamps are looked up for the sake of retention alone.
	retentionFrom = 30_000
)

// headAge is what is known of the age of one cursor's head.
type headAge struct {
	number  int32
	backlog int64
	// search is nil if its timestamp is not needed.
	search *search
	// waited is how long it has waited, or at least waited unless seen.
	waited float64
	seen   bool
	// least and most bound the greater of that and the age of its timestamp.
	least, most float64
	// likely is the bound to go by until they are close.
	likely float64
}

// dating works out a queue's ages at one time.
type dating struct {
	*queue
	// now is by capmon's clock, and stampNow by the topic's.
	now, stampNow int64
	// resolution is the finest that ages can be: one poll.
	resolution float64
	// retention is how old a record can get by the topic's clock.
	retention float64
}

func (s *source) dating(q *queue, now time.Time) dating {
	behind := q.topic.clock.Behind
	return dating{
		queue: q, now: now.UnixMilli(), stampNow: now.UnixMilli() - behind,
		resolution: float64(max(1, s.env.Interval.Milliseconds())), retention: q.topic.retentionMillis() - float64(max(0, behind)),
	}
}

// prepare dates each head whose timestamp is not needed, as few are, and gives the others a search.
func (d dating) prepare() {
	needed, needFrom := false, math.Inf(1)
	if !math.IsInf(d.retention, 1) {
		needFrom = min(retentionFrom, d.retention/10)
	}
	var number int
	var longest, itsBacklog int64
	for i := range d.cursors {
		c := &d.cursors[i]
		backlog, arrival, seen := c.backlog(), d.now, true
		if backlog > 0 {
			arrival, seen = d.topic.partitions[i].ends.arrival(c.head())
		}
		waited := max(0, d.now-arrival)
		if c.age, c.dated = float32(waited), backlog > 0; c.dated && (!seen || float64(waited) > needFrom) {
			d.beginSearch(i, float64(waited), seen)
			needed = true
			continue
		}
		if s := d.searchOf(i); s != nil {
			*s = search{}
		}
		if waited > longest || waited == longest && backlog > itsBacklog {
			number, longest, itsBacklog = i, waited, backlog
		}
	}
	age := float64(longest)
	d.oldestSeen = headAge{number: int32(number), backlog: itsBacklog, waited: age, seen: true, least: age, most: age, likely: age}
	if !needed {
		d.searches, d.dated = nil, true
	}
}

// beginSearch starts the search for a head's timestamp, or lets it follow the head.
func (d dating) beginSearch(i int, waited float64, seen bool) {
	d.searches = append(d.searches, make([]search, len(d.cursors)-len(d.searches))...)
	s, head := &d.searches[i], d.cursors[i].head()
	if s.waited, s.seen = waited, seen; !s.begun {
		s.begin(head)
		return
	}
	s.moved = s.moved && !d.found(d.head(i))
	s.follow(head)
}

func (q *queue) searchOf(cursor int) *search {
	if cursor >= len(q.searches) || !q.searches[cursor].begun {
		return nil
	}
	return &q.searches[cursor]
}

// heads yields those that may be the oldest: all that have a search, and the oldest of the others.
func (d dating) heads(yield func(headAge) bool) {
	if d.oldestSeen.backlog > 0 && !yield(d.oldestSeen) {
		return
	}
	for i := range d.searches {
		if d.searches[i].begun && !yield(d.head(i)) {
			return
		}
	}
}

// head returns what its search knows of a head.
func (d dating) head(i int) headAge {
	s := &d.searches[i]
	h := headAge{number: int32(i), backlog: d.cursors[i].backlog(), search: s, waited: s.waited, seen: s.seen}
	h.least, h.most = s.ages(d.stampNow)
	h.least, h.most = max(h.least, h.waited), max(h.most, h.waited)
	if h.likely = h.least; s.moved && !math.IsInf(h.most, 1) {
		h.likely = h.most
	}
	return h
}

// tolerance returns how far apart the bounds of a head's age may be.
func (d dating) tolerance(h headAge) float64 {
	tolerance := headroomTolerance * math.Abs(d.retention-h.likely)
	if !h.seen {
		tolerance = min(tolerance, ageTolerance*h.likely)
	}
	return max(tolerance, d.resolution)
}

func (d dating) found(h headAge) bool  { return h.most-h.least <= d.tolerance(h) }
func (d dating) coarse(h headAge) bool { return h.most-h.least > coarseFactor*d.tolerance(h) }

// oldest returns the head that is likeliest to be the oldest.
func (d dating) oldest() (oldest headAge) {
	for h := range d.heads {
		if h.outranks(&oldest) {
			oldest = h
		}
	}
	return oldest
}

func (h *headAge) outranks(other *headAge) bool {
	return h.likely > other.likely || h.likely == other.likely && h.backlog > other.backlog
}

// settle returns the best figure for the age that retention sees in a head, and how long it has waited, or at least waited unless sure.
func (d dating) settle(h *headAge) (stamped, wait float64, sure bool) {
	switch {
	case h.seen:
		return h.least, h.waited, true
	case d.coarse(*h):
		return h.least, h.least, false
	}
	stamped = max(h.least, h.search.estimate(d.stampNow))
	return stamped, stamped, !h.search.blind
}

// describe sets the oldest ages of a sample and of its cursors.
// It returns the age in seconds that retention sees in the oldest record.
func (d dating) describe(sample *model.Sample) (stamped model.Maybe[float64]) {
	var longest, watched float64
	var oldest headAge
	stamped.Known = true
	for h := range d.heads {
		age, wait, sure := d.settle(&h)
		if h.outranks(&oldest) {
			oldest, stamped.Known = h, sure
		}
		d.cursors[h.number].age, d.cursors[h.number].dated = float32(wait), sure
		longest, watched = max(longest, wait), max(watched, h.waited)
		stamped.Value = max(stamped.Value, (age+float64(max(0, d.topic.clock.Behind)))/1000)
	}
	if doubt := float64(d.topic.clock.doubt); doubt > 0 && longest > watched {
		sample.Log.LeastAge = model.Some(millis(max(watched, longest-doubt)))
	}
	sample.OldestAge = model.Maybe[time.Duration]{Value: millis(longest), Known: stamped.Known}
	return stamped
}

// forgetPast drops the marks that no reader of the topic needs any more.
func (t *topic) forgetPast() {
	for i := range t.partitions {
		p := &t.partitions[i]
		first := p.end
		for _, q := range t.readers {
			if i < len(q.cursors) && q.cursors[i].counts() {
				first = min(first, q.cursors[i].head())
			}
		}
		p.ends.forget(first)
	}
}

func millis(ms float64) time.Duration { return model.Duration(ms / 1000) }
