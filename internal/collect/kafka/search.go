package kafka

import "math"

// search narrows down the timestamp of a cursor's head with lookups by time. Where
// timestamps are out of order it finds the highest up to that record, which is also
// what retention goes by.
type search struct {
	head int64
	// The head was stamped no earlier than older and no later than newer. A mark
	// with offset unbounded is not known yet.
	older, newer mark
	// moved says that the head has left the bounds that were found for it. It will
	// not have gone far, so older is still the best guess.
	moved bool
	// open says that no record was as new as newer: later ones may still be stamped before it.
	open bool
	// blind says that the records have no timestamps.
	blind bool
	// begun is false in the place of a head that needs no search.
	begun bool
	// The partition's timeline tells how long the head has waited, or at least waited unless seen.
	seen   bool
	waited float64
}

const unbounded = -1

func (s *search) begin(head int64) {
	*s = search{head: head, older: mark{offset: unbounded}, newer: mark{offset: unbounded}, begun: true, seen: s.seen, waited: s.waited}
}

// follow keeps the bounds true for a head that has moved.
func (s *search) follow(head int64) {
	if head < s.head {
		s.begin(head)
	}
	s.head = head
	if s.newer.offset == unbounded || head < s.newer.offset {
		return
	}
	s.moved = true
	if !s.open {
		s.older = s.newer
	}
	s.newer, s.open = mark{offset: unbounded}, false
}

// learn takes the answer to a lookup at some time, in a log with the given end.
func (s *search) learn(asked, end int64, a answer) {
	switch head := s.head; {
	case a.offset < 0 && asked == 0:
		s.blind = true
	case a.offset < 0:
		s.narrow(mark{asked, end}, true)
	case a.offset == head || a.offset > head && asked == 0:
		s.older, s.newer, s.open = mark{a.time, head}, mark{a.time, a.offset + 1}, false
	case a.offset > head:
		s.narrow(mark{asked, a.offset}, false)
	case s.older.offset == unbounded || a.time > s.older.time:
		s.older = mark{a.time, a.offset}
	}
}

func (s *search) narrow(newer mark, open bool) {
	if s.newer.offset == unbounded || newer.time < s.newer.time {
		s.newer, s.open = newer, open
	}
}

// ages returns the least and the most that the head's timestamp can be old, in milliseconds.
func (s *search) ages(now int64) (least, most float64) {
	most = math.Inf(1)
	if s.newer.offset != unbounded {
		least = float64(max(0, now-s.newer.time))
	}
	if s.older.offset != unbounded {
		most = float64(max(0, now-s.older.time))
	}
	if s.blind {
		most = least
	}
	return least, most
}

// estimate returns the age of the head's timestamp, if records came evenly between the bounds.
func (s *search) estimate(now int64) float64 {
	if s.older.offset == unbounded || s.newer.offset == unbounded {
		least, _ := s.ages(now)
		return least
	}
	return max(0, float64(now-between(s.older, s.newer, s.head)))
}

// next returns the time to look up, given that the age is at least floor and is wanted to
// within tolerance. A head that has moved is looked for a few tolerances past its old place.
func (s *search) next(now int64, floor, tolerance, reach float64) int64 {
	least, most := s.ages(now)
	switch {
	case s.older.offset == unbounded && least > 0:
		return 0 // the first record of the log
	case s.older.offset == unbounded:
		// Most heads are no older than they seem, and one lookup shows that.
		return now - int64(floor+tolerance)
	}
	// Halving the ratio of the bounds finds an age of seconds as soon as one of days.
	age := math.Sqrt(max(least, floor, tolerance/2) * most)
	if s.moved {
		age = max(age, most-reach*tolerance)
	}
	return max(now-int64(age), s.older.time+1)
}
