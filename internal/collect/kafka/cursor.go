package kafka

import (
	"strings"
	"time"

	"capmon/internal/model"
)

// rules are the operator's choices where offsets can be read in two ways.
type rules struct {
	countUncommitted model.Maybe[bool]
	idleLag          model.Maybe[int]
}

// cursor is a group's place in one partition. There is one for every partition of
// every queue, so it is kept small and free of pointers.
type cursor struct {
	// commit is the offset that the group will read next, or noCommit, and lastCommit
	// the one that position was worked out from.
	commit, lastCommit int64
	// position is the first record of the backlog, and end follows the last.
	position, end int64
	// age is that of the record at the position in milliseconds, if it is dated in this poll.
	age float32
	// usual is about the longest of the commit's recent steps, or 0 if it has made none.
	usual float32
	// passed counts the offsets at the position that were taken to be no work, and doubted says that they may be.
	passed  int32
	doubted bool
	// blocked says that it stands at a transaction which has been open for a while.
	dated, blocked bool
	// owner is a member of the queue's owners, counted from 1.
	owner uint16
	place place
	tail  tail
	// short counts the commits in a row that stopped short of what the poll before had
	// seen, and farShort those that left many times their own step to do.
	short, farShort uint8
	// byConsumer says that the commit names the leader epoch of a record, as only one
	// who read that record would. Older clients never do.
	byConsumer bool
}

const noCommit = -1

// place says how a commit stands to its log.
type place uint8

const (
	// The cursor is no part of the backlog:
	unseen place = iota
	uncommitted
	justBeyondEnd
	beyondEnd
	// It is:
	unstarted // it has no commit, and its position is where the log ended when it was first seen
	inLog
	overrun
)

func (c *cursor) counts() bool { return c.place >= unstarted }

// work returns the first offset that is taken to be work.
func (c *cursor) work() int64 { return c.position + int64(c.passed) }

// maybeEmpty reports whether all of the backlog is in doubt.
func (c *cursor) maybeEmpty() bool { return c.doubted && c.work() >= c.end }

// head returns the oldest record that waits.
func (c *cursor) head() int64 {
	if c.maybeEmpty() {
		return c.position
	}
	return c.work()
}

// backlog leaves out an idle lag.
func (c *cursor) backlog() int64 {
	if !c.counts() || c.head() >= c.end {
		return 0
	}
	return c.end - c.position
}

func (c *cursor) condition() model.Condition {
	switch {
	case c.commit < 0:
		return model.NeverCommitted
	case c.place == overrun:
		return model.Overrun
	case c.maybeEmpty():
		return model.MaybeEmpty
	}
	return model.Readable
}

// movement counts records by what became of them.
type movement struct {
	arrived, completed, lost float64
	rewound, skipped, leapt  bool
	// toEnd says that a commit moved to the very end of its log.
	toEnd bool
}

// circumstances are what a cursor needs to know of its queue to tell what a step was.
type circumstances struct {
	rules
	queuePast
	now            time.Time
	readsCommitted bool
	// empty says that the group has no members, and manual that its consumers do without.
	empty, manual bool
	// restarted says that it has members, and had none of them at the poll before.
	restarted bool
	// purged says that the group itself deletes what it has read.
	purged bool
	// polls is how many intervals have passed since the queue was last read, at least 1.
	polls float32
}

const (
	// A step is a leap if it is this many times the usual one. Consumers that catch
	// up are a few times faster than usual, so without other evidence it takes more.
	leapFactor, overrunLeapFactor = 10, 3
	// usualDecay lets a long step be forgotten over some tens of commits.
	usualDecay = 0.9
)

// advance works this poll's offsets into the queue's totals. They are sums of each
// partition's own increases, so partitions may come and go.
func (q *queue) advance(now time.Time, interval time.Duration, rules rules) {
	r := circumstances{
		rules: rules, queuePast: q.queuePast, now: now, readsCommitted: q.group.readsCommitted,
		empty: q.group.members.Or(1) == 0, manual: q.group.manual || q.unattendedSteps > 1, restarted: q.group.restartedAt.Equal(now),
		purged: strings.HasSuffix(q.topic.name, "-repartition"),
		polls:  float32(max(1, now.Sub(q.readAt).Seconds()/interval.Seconds())),
	}
	completed := q.moved.completed
	q.moved.rewound, q.moved.skipped, q.moved.leapt, q.allMove = false, false, false, true
	for i := 0; !r.ReachesEnd && i < len(q.cursors); i++ {
		p := &q.topic.partitions[i]
		r.ReachesEnd = q.cursors[i].commit == p.end && p.end > p.start
	}
	for i := range q.cursors {
		c, p := &q.cursors[i], &q.topic.partitions[i]
		finished := int64(0)
		if q.unfinished != nil {
			finished = q.finishedTo(int32(i))
		}
		c.advance(p, finished, &r, &q.moved)
		q.allMove = q.allMove && !c.stands(p)
	}
	q.ReachesEnd, q.StepsToEnd = r.ReachesEnd, q.StepsToEnd || q.moved.toEnd
	if q.readAt.IsZero() {
		q.moved = movement{} // cursors that an earlier run left have moved, at times that nobody saw
	}
	if q.moved.leapt {
		q.leaps++
	}
	if q.moved.rewound {
		q.rewinds++
	}
	if q.moved.skipped {
		q.skips++
	}
	if q.readAt = now; q.moved.completed > completed {
		q.progressAt = now
	}
}

// finishedTo returns where a share group would stand if it had finished its records in order.
func (q *queue) finishedTo(number int32) int64 {
	c := &q.cursors[number]
	unfinished, told := q.unfinished[number]
	// The broker counted a moment before the end was read, which is no progress.
	if !told || c.counts() && q.group.members.Or(1) == 0 {
		return 0
	}
	return q.topic.partitions[number].end - unfinished
}

// advance moves the cursor to its commit, or to finished if that is further.
func (c *cursor) advance(p *partition, finished int64, r *circumstances, moved *movement) {
	before := *c
	c.locate(p, r)
	if !c.counts() {
		return
	}
	// A log that has shrunk was truncated or made anew, and its old offsets mean nothing.
	continues := before.counts() && c.end >= before.end
	// A first commit may be before the records that were counted without it.
	forward := continues && c.commit >= before.lastCommit && (before.place != unstarted || c.position >= before.position)
	work := int64(0)
	if forward {
		finished, work = max(finished, before.position), before.work()
	}
	c.position = min(max(c.position, finished), c.end)
	c.passed = int32(max(0, work-c.position))
	c.doubted = c.doubted && c.passed > 0
	if continues {
		c.account(&before, p, r, moved)
	}
	c.followTail(&before, continues, p, r)
}

// account adds what happened between two polls to a movement.
func (c *cursor) account(before *cursor, p *partition, r *circumstances, moved *movement) {
	moved.arrived += float64(c.end - before.end)
	if c.commit == before.lastCommit {
		// A marker that is deleted in its turn is neither lost nor served.
		before.position = max(before.position, min(before.work(), p.start))
	}
	step := c.position - before.position
	switch {
	case step > 0:
		lost, skipped := c.unread(before, p.start, r)
		moved.lost += float64(lost)
		moved.completed += float64(step - lost)
		moved.skipped = moved.skipped || skipped
		moved.leapt = moved.leapt || r.restarted && !skipped && c.position >= before.end && float32(step) > leapFactor*before.usual*r.polls
		moved.toEnd = moved.toEnd || c.commit == p.end && !skipped
		c.learn(step, lost, skipped, r)
	case step < 0 && before.place != unstarted:
		moved.rewound = true
	default:
		return
	}
	c.short = streak(c.short, before.end-c.position > mostMarkers)
	c.farShort = streak(c.farShort, float32(c.end-c.position) > leapFactor*c.usual*r.polls)
}

// streak counts how many times in a row something has been so, as far as anyone asks.
func streak(count uint8, again bool) uint8 {
	if !again {
		return 0
	}
	return min(count+1, 2)
}

// locate finds where the commit stands in the log.
func (c *cursor) locate(p *partition, r *circumstances) {
	end := max(p.end, p.start)
	if r.readsCommitted && !p.transaction.hangs(r.now) {
		// It does not go back if another transaction is open when one that hung ends.
		end = min(end, max(p.stable, p.start, c.end))
	}
	position := max(c.commit, p.start)
	switch all, said := r.countUncommitted.Get(); {
	case c.commit < 0 && !said:
		c.place, position = unstarted, c.firstWatched(p, end, r)
	case c.commit < 0 && !all && p.end > p.start:
		c.place = uncommitted
	case c.commit > p.end && (c.place == justBeyondEnd || c.place == beyondEnd):
		c.place = beyondEnd
	case c.commit > p.end:
		c.place = justBeyondEnd
	case c.commit >= 0 && p.start-c.commit > max(int64(r.idleLag.Or(1)), int64(c.passed)):
		c.place = overrun
	default:
		c.place = inLog
	}
	c.position, c.end, c.lastCommit = position, end, c.commit
}

// firstWatched returns the first record of a partition without a commit that its consumer must read whatever
// its auto.offset.reset: the first that came after the partition was seen to have that consumer.
func (c *cursor) firstWatched(p *partition, end int64, r *circumstances) int64 {
	if c.place != unstarted || r.restarted && c.tail == tailUnseen {
		return end
	}
	return max(c.position, p.start)
}

// unread returns how many of the records that the cursor has just passed were not
// read, and whether the commit leapt over them.
func (c *cursor) unread(before *cursor, start int64, r *circumstances) (lost int64, skipped bool) {
	if start <= before.position && before.place != overrun && c.place != overrun && !r.empty && !r.restarted {
		return 0, false // nothing was deleted, and a commit can be reset only while the consumers are away
	}
	step, usual := c.position-before.position, float64(before.usual*r.polls)
	deleted := min(step, max(0, start-before.position))
	leap := float64(step-deleted) > leapFactor*usual
	switch {
	case c.commit <= start && c.commit == before.lastCommit:
		return deleted, false
	case before.lastCommit < 0:
		return 0, false // a first commit
	case before.place == overrun && leap && c.position >= before.end:
		return step, true // the consumers found their place deleted, and went to the end
	case leap && c.wasReset(before, r):
		return step, true
	case c.place == overrun:
		return start - max(before.position, c.commit), false
	case before.place == overrun:
		return deleted, false
	case !r.purged && float64(step) > overrunLeapFactor*usual:
		// The consumers were overrun and moved on, all between two polls.
		return max(0, deleted-int64(usual)), false
	}
	return 0, false
}

// wasReset reports whether a leap was somebody's doing, and not the consumers'. Those who keep
// up step as far as records come, so it takes consumers that were gone, or were working flat out.
func (c *cursor) wasReset(before *cursor, r *circumstances) bool {
	flatOut := before.farShort > 1
	switch {
	case r.manual:
		return r.empty && !c.byConsumer && flatOut
	case r.empty:
		return !c.byConsumer
	}
	return r.restarted && flatOut && c.position >= before.end
}

// learn remembers the size of a step. A skip counts too: what keeps happening is a
// consumer that comes and goes between polls.
func (c *cursor) learn(step, lost int64, skipped bool, r *circumstances) {
	if !skipped {
		step -= lost
	}
	if step <= 0 {
		return
	}
	if c.usual *= usualDecay; float32(step) > c.usual*r.polls {
		c.usual = float32(step) / r.polls
	}
}
