package kafka

import (
	"math"
	"slices"
)

// mark says that the records before an offset came no later than a time, in Unix
// milliseconds, and the others no earlier.
type mark struct{ time, offset int64 }

// between returns when a record came, if records came evenly from one mark to the next.
func between(from, to mark, offset int64) int64 {
	share := float64(offset+1-from.offset) / float64(to.offset-from.offset)
	return from.time + int64(share*float64(to.time-from.time))
}

// timeline is a partition's end offset as polls have seen it. Unlike
// timestamps, which producers set, it tells when records really arrived.
type timeline struct {
	last mark
	// marks are oldest first, and end with the last. They keep only the low half of each figure, so they
	// reach back 49 days or four billion records. What is older than that is dated by its timestamp.
	marks []shortMark
}

type shortMark struct{ time, offset uint32 }

// maxMarks is enough to follow days of traffic to within a tenth of each age.
const maxMarks = 32

func (t *timeline) empty() bool { return len(t.marks) == 0 }

func (t *timeline) mark(i int) mark {
	m := t.marks[i]
	return mark{t.last.time - int64(uint32(t.last.time)-m.time), t.last.offset - int64(uint32(t.last.offset)-m.offset)}
}

func (t *timeline) add(time, end int64) {
	switch n := len(t.marks); {
	case end < t.last.offset || time < t.last.time:
		t.marks = t.marks[:0] // the log was truncated, or the clock set back
	case n > 1 && end == t.mark(n-2).offset:
		// A quiet spell keeps its first and its last mark, or the next record would look as old as the spell.
		t.marks = t.marks[:n-1]
	case n == maxMarks:
		i := t.leastTelling(time)
		t.marks = slices.Delete(t.marks, i, i+1)
	}
	for !t.empty() && max(time-t.mark(0).time, end-t.mark(0).offset) > math.MaxUint32 {
		t.marks = slices.Delete(t.marks, 0, 1)
	}
	t.last, t.marks = mark{time, end}, append(t.marks, shortMark{uint32(time), uint32(end)})
}

// leastTelling returns the mark without which ages would be the least wrong, as a share of their size.
func (t *timeline) leastTelling(now int64) (least int) {
	leastError, from, m := math.Inf(1), t.mark(0), t.mark(1)
	for i := 1; i < len(t.marks)-1; i++ {
		to := t.mark(i + 1)
		// The span counts a little, since errors add up as neighbours go.
		if span, age := float64(to.time-from.time)/20, float64(now-m.time+1); span < leastError*age {
			if e := (span + math.Abs(float64(between(from, to, m.offset-1)-m.time))) / age; e < leastError {
				least, leastError = i, e
			}
		}
		from, m = m, to
	}
	return least
}

// arrival returns when a record arrived. If that was before the first mark, it
// returns the time of that, and false.
func (t *timeline) arrival(offset int64) (time int64, seen bool) {
	next := t.after(offset)
	switch next {
	case 0:
		return t.mark(0).time, false
	case len(t.marks):
		return t.last.time, true
	}
	return between(t.mark(next-1), t.mark(next), offset), true
}

// after returns the first mark that is past a record. Most readers are near the end, or before the start.
func (t *timeline) after(offset int64) int {
	i, back := len(t.marks), t.last.offset-offset
	past := func(m shortMark) bool { return int64(uint32(t.last.offset)-m.offset) < back }
	if i > 0 && past(t.marks[0]) {
		return 0
	}
	for i > 0 && past(t.marks[i-1]) {
		i--
	}
	return i
}

// forget drops the marks that say nothing of the records from an offset on.
func (t *timeline) forget(offset int64) {
	if needless := t.after(offset) - 1; needless > 0 {
		t.marks = slices.Delete(t.marks, 0, needless)
	}
}
