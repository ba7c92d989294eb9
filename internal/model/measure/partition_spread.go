package measure

import (
	"slices"

	"capmon/internal/model"
)

// Spread is how a backlog is spread over its partitions.
type Spread struct {
	// Skew is the largest partition's backlog over the mean: 1 is even.
	Skew model.Maybe[float64]
	// Worst are a few: those that are stuck, the longest first, and then those that hold most.
	Worst []Share
	// Stuck counts the partitions that are, and MaybeEmpty is the backlog that may hold nothing to read.
	Stuck      int
	MaybeEmpty float64
	// room holds the worst.
	room [worstPartitions]Share
}

// Share is one partition's part of a queue's backlog and of its recent arrivals, from 0 to 1.
type Share struct {
	// Index is its place among the sample's partitions.
	Index   int
	Backlog float64
	Arrival model.Maybe[float64]
	// StuckFor is how long it has not moved, if it is stuck.
	StuckFor float64
}

// worstPartitions is how many partitions a spread names.
const worstPartitions = 3

func (s *Share) worseThan(other *Share) bool {
	return s.StuckFor > other.StuckFor || s.StuckFor == other.StuckFor && s.Backlog > other.Backlog
}

// measurePartitions tells how the backlog is spread, and how each consumer does with its part.
func (q *Queue) measurePartitions(m *Measurement) {
	if m.Backlog == 0 && q.Assignments == nil {
		return
	}
	ps, s := q.partitions(), &m.Spread
	var backlog, largest, recent float64
	occupied, stuckOwners := ps.occupiedOwners(m), map[string]bool(nil)
	for i := range ps.each {
		p, sample := &ps.each[i], &m.Partitions[i]
		backlog, largest, recent = backlog+p.backlog, max(largest, p.backlog), recent+float64(p.recent)
		if p.backlog == 0 {
			continue
		}
		share := Share{Index: i, Backlog: p.backlog}
		if sample.Condition == model.MaybeEmpty {
			s.MaybeEmpty += p.backlog
		} else if ps.overdue(ps.silenceOf(i), m) && !occupied[sample.Owner] {
			share.StuckFor, stuckOwners = ps.silenceOf(i), with(stuckOwners, OwnerOf(sample))
			s.Stuck++
		}
		if len(s.Worst) < worstPartitions || share.worseThan(&s.room[worstPartitions-1]) {
			s.rank(share)
		}
	}
	for n := range s.Worst {
		if s.Worst[n].Backlog /= backlog; recent > 0 {
			s.Worst[n].Arrival = model.Some(float64(ps.each[s.Worst[n].Index].recent) / recent)
		}
	}
	if backlog > 0 {
		s.Skew = model.Some(largest / backlog * float64(len(ps.each)))
	}
	m.Assignments = q.Assignments.measure(m, stuckOwners)
}

// rank puts a share in its place among the worst.
func (s *Spread) rank(share Share) {
	place := len(s.Worst)
	for place > 0 && share.worseThan(&s.Worst[place-1]) {
		place--
	}
	s.Worst = slices.Insert(s.room[:min(len(s.Worst), worstPartitions-1)], place, share)
}

// overdue reports whether a partition with work has stood still for longer than commits explain.
func (ps *partitions) overdue(silence float64, m *Measurement) bool {
	return silence > 0 && silence >= max(m.NormalWait(), 3*m.Interval)+1.5*ps.period()
}

// occupiedOwners returns the consumers that are working through a backlog. Clients take all that they
// have fetched of one partition before the next, so the others of such a consumer only wait their turn.
func (ps *partitions) occupiedOwners(m *Measurement) (owners map[string]bool) {
	if !ps.overdue(ps.silence, m) {
		return nil
	}
	for i := range ps.each {
		p, sample := &ps.each[i], &m.Partitions[i]
		if !ps.overdue(ps.silenceOf(i), m) && ps.wait(i, sample, m.Now)-ps.period() > max(m.ClearWait(), 2*m.Interval) && p.moves > 0 {
			owners = with(owners, sample.Owner)
		}
	}
	return owners
}

func with(set map[string]bool, name string) map[string]bool {
	if set == nil {
		set = map[string]bool{}
	}
	set[name] = true
	return set
}
