package kafka

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"capmon/internal/model"
)

// queue is one group's place in one topic.
type queue struct {
	id    model.QueueID
	group *group
	// topic is nil while the metadata lacks it.
	topic   *topic
	cursors []cursor
	// searches has a place for each cursor, while any needs the timestamp of its head.
	searches []search
	// oldestSeen is the oldest of the heads that do not.
	oldestSeen headAge
	// described is the log as it was last handed out.
	described *model.Log

	// What the coordinator said in this poll:
	consumers model.Maybe[int]
	// owners names the consumers, and lastOwner is the last one's place in the group, counted from 1.
	owners    []string
	lastOwner int
	committed bool
	// strays says that there are commits in partitions that the metadata lacks.
	strays bool
	// unfinished is a share group's lag by partition, which leaves out what was finished out of order.
	unfinished map[int32]int64
	problem    error

	// What has happened since the queue was first read:
	moved                 movement
	rewinds, skips, leaps int
	queuePast
	// readAt is when it was last read, progressAt when a commit last advanced, and wantedAt when all members read it.
	readAt, progressAt, wantedAt time.Time
	// unattended counts the polls in a row that found no member reading it.
	unattended int
	// unattendedSteps counts those at which its commits advanced all the same.
	unattendedSteps int
	// straySince is when the commits and the metadata began to disagree.
	straySince time.Time
	// dated says that its oldest age has been known at least once.
	dated bool
	// allMove says that none of its cursors stood when it was last read.
	allMove bool
}

// queuePast is what a queue's past has shown. It is kept over restarts.
type queuePast struct {
	// Left says that the group's members were last seen to read other topics only.
	Left bool `cbor:"1,keyasint,omitempty"`
	// ReachesEnd says that a commit has been seen at the very end of a log, and StepsToEnd that one was seen to move there.
	ReachesEnd bool `cbor:"2,keyasint,omitempty"`
	StepsToEnd bool `cbor:"3,keyasint,omitempty"`
	// Apart says that only some of the members have read it, for longer than a deploy takes.
	Apart bool `cbor:"4,keyasint,omitempty"`
}

const (
	// maxCursors bounds memory: it is the most partitions, counted once for each group that reads them.
	maxCursors = 5_000_000
	// metadataDelay is how long a broker may take to hear of a new topic or partition.
	// Commits that still match none are left over from a deleted topic.
	metadataDelay = time.Minute
)

// queue returns a group's queue for a topic, or nil if that is not watched.
func (s *source) queue(g *group, name string) *queue {
	q, known := g.queues[name]
	t := s.topics[name]
	if !known {
		q = s.admit(g, name, t)
	}
	if q != nil {
		q.attach(t)
	}
	return q
}

// admit adds a queue to a group, if it is wanted, its topic can be seen, and there is room.
func (s *source) admit(g *group, name string, t *topic) *queue {
	name = strings.Clone(name) // it may lie in a reply's buffer
	id := s.env.ID("", g.name, name)
	switch {
	case !s.env.Filter.Wants(id):
		g.queues[name] = nil
	case t == nil:
		s.hidden.Store(name, true)
	case s.cursors.Add(int64(len(t.partitions))) > maxCursors:
		s.cursors.Add(-int64(len(t.partitions)))
		s.truncated.Store(id, true)
	default:
		g.queues[name] = &queue{id: id, group: g, consumers: model.Maybe[int]{Known: g.settled}}
	}
	return g.queues[name]
}

// attach gives the queue a cursor for each partition of the topic as it is now.
func (q *queue) attach(t *topic) {
	if t == nil || t == q.topic && len(q.cursors) == len(t.partitions) {
		return
	}
	q.group.assigned.Known = false
	if t != q.topic {
		q.topic, q.cursors, q.searches, q.dated = t, nil, nil, false
	}
	q.cursors = slices.Grow(q.cursors, len(t.partitions)-len(q.cursors))
	for len(q.cursors) < len(t.partitions) {
		q.cursors = append(q.cursors, cursor{commit: noCommit})
	}
}

func (q *queue) clearOwners() {
	if q == nil {
		return
	}
	q.consumers, q.owners, q.lastOwner = model.Some(0), q.owners[:0], 0
	for i := range q.cursors {
		q.cursors[i].owner = 0
	}
}

// addOwner counts a member as a consumer of the queue, and as the owner of some partitions.
func (q *queue) addOwner(member int, name string, partitions []int32) {
	if member != q.lastOwner {
		q.owners, q.lastOwner = append(q.owners, name), member
		q.consumers = model.Some(len(q.owners))
	}
	for _, number := range partitions {
		if number >= 0 && int(number) < len(q.cursors) && len(q.owners) <= math.MaxUint16 {
			q.cursors[number].owner = uint16(len(q.owners))
		}
	}
}

func (q *queue) forgetCommits() {
	if q == nil {
		return
	}
	q.committed, q.strays, q.problem = false, false, nil
	clear(q.unfinished)
	for i := range q.cursors {
		q.cursors[i].commit = noCommit
	}
}

// settleQueues drops the queues that are gone, and tells each topic which ones read it.
func (s *source) settleQueues(now time.Time) {
	for _, t := range s.topics {
		t.readers, t.readCommitted = t.readers[:0], false
	}
	cursors := 0
	for _, g := range s.groups {
		for name, q := range g.queues {
			t := s.topics[name]
			if q == nil && t == nil || q != nil && q.gone(t, now) {
				delete(g.queues, name)
				g.assigned.Known = false
			} else if q != nil && t != nil {
				q.attach(t)
				t.readers, t.readCommitted = append(t.readers, q), t.readCommitted || g.readsCommitted
				cursors += len(q.cursors)
			}
		}
	}
	s.cursors.Store(int64(cursors))
}

// gone reports whether the group no longer reads the topic, which is nil if the metadata lacks it.
func (q *queue) gone(t *topic, now time.Time) bool {
	if q.group.problem != nil || q.problem != nil {
		return false
	}
	if t != nil && !q.strays {
		q.straySince = time.Time{}
	} else if q.straySince.IsZero() {
		q.straySince = now
	}
	if t == nil {
		return !q.committed || now.Sub(q.straySince) > metadataDelay
	}
	return !q.committed && (q.consumers.Or(0) == 0 || !q.group.members.Known)
}

var errNotInMetadata = errors.New("the group has commits in partitions that the brokers do not list")

// unread returns why this poll cannot give the queue's whole backlog, or nil.
func (q *queue) unread(current *topic, now time.Time) error {
	switch {
	case q.group.problem != nil:
		return fmt.Errorf("the group was not read: %w", q.group.problem)
	case q.problem != nil:
		return fmt.Errorf("a commit was not read: %w", q.problem)
	case current != q.topic || len(q.cursors) != len(current.partitions), q.strays && now.Sub(q.straySince) <= metadataDelay:
		return errNotInMetadata
	}
	needed := startOffset | endOffset
	if q.group.readsCommitted {
		needed |= stableOffset
	}
	for i := 0; current.has&needed != needed && i < len(current.partitions); i++ {
		if p := &current.partitions[i]; p.has&needed != needed {
			return fmt.Errorf("partition %d was not read: %w", i, p.problem)
		}
	}
	return nil
}
