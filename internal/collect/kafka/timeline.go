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

// timeline is a partition's end offset as polls have seen it, oldest first. Unlike
// timestamps, which producers set, it tells when records really arrived.
type timeline []mark

// maxMarks is enough to follow days of traffic to within a tenth of each age.
const maxMarks = 32

func (t *timeline) add(time, end int64) {
	marks, n := *t, len(*t)
	switch {
	case n > 0 && (end < marks[n-1].offset || time < marks[n-1].time):
		marks = marks[:0] // the log was truncated, or the clock set back
	case n > 1 && end == marks[n-2].offset:
		// A quiet spell keeps its first and its last mark, or the next record would look as old as the spell.
		marks = marks[:n-1]
	case n == maxMarks:
		i := marks.leastTelling(time)
		marks = slices.Delete(marks, i, i+1)
	}
	marks = append(marks, mark{time, end})
	*t = marks
}

// leastTelling returns the mark without which ages would be the least wrong, as a share of their size.
func (t timeline) leastTelling(now int64) (least int) {
	leastError := math.Inf(1)
	for i := 1; i < len(t)-1; i++ {
		from, to := t[i-1], t[i+1]
		off := math.Abs(float64(between(from, to, t[i].offset-1) - t[i].time))
		// The span counts a little, since errors add up as neighbours go.
		if e := (off + float64(to.time-from.time)/20) / float64(now-t[i].time+1); e < leastError {
			least, leastError = i, e
		}
	}
	return least
}

// arrival returns when a record arrived. If that was before the first mark, it
// returns the time of that, and false.
func (t timeline) arrival(offset int64) (time int64, seen bool) {
	next := t.after(offset)
	switch next {
	case 0:
		return t[0].time, false
	case len(t):
		return t[next-1].time, true
	}
	return between(t[next-1], t[next], offset), true
}

// after returns the first mark that is past a record. Most readers are near the end, or before the start.
func (t timeline) after(offset int64) int {
	i := len(t)
	if i > 0 && t[0].offset > offset {
		return 0
	}
	for i > 0 && t[i-1].offset > offset {
		i--
	}
	return i
}

// forget drops the marks that say nothing of the records from an offset on.
func (t *timeline) forget(offset int64) {
	if needless := t.after(offset) - 1; needless > 0 {
		*t = slices.Delete(*t, 0, needless)
	}
}
