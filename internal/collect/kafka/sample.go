package kafka

import (
	"math"
	"strconv"
	"time"

	"capmon/internal/model"
)

// silentAfter is how long consumers that join no group may go without a commit before
// they are taken to be gone. Stream processors can take many minutes over a checkpoint.
const silentAfter = time.Hour

// sample describes a queue that was read in this poll.
func (s *source) sample(q *queue, now time.Time) model.Sample {
	sample := model.Sample{
		ID:        q.id,
		Committed: true,
		Arrived:   model.Some(q.moved.arrived),
		Completed: model.Some(q.moved.completed),
		Lost:      model.Some(q.moved.lost),
		Log:       &s.log,
	}
	s.log = q.log()
	var largest int64
	for i := range q.cursors {
		c := &q.cursors[i]
		c.blocked = false
		backlog := c.backlog()
		sample.Backlog, largest = sample.Backlog+float64(backlog), max(largest, backlog)
	}
	if !q.committed && sample.Log.Uncommitted > 0 && sample.Backlog == 0 {
		return model.Sample{ID: q.id, Unread: "the group has never committed in this topic: count_uncommitted would count all of it as backlog"}
	}
	q.noteBlocked(&sample, now)
	if size, known := q.topic.bytesPerMessage.Get(); known {
		sample.Bytes = model.Some(math.Round(size * sample.Backlog))
	}

	stamped := s.dating(q, now).describe(&sample)
	// In a share group any member may take any record, so no partition is the slowest.
	if q.group.kind != shareGroup {
		sample.Parts, sample.MaxConsumers = q, model.Some(len(q.cursors))
	}
	sample.Consumers = q.countConsumers(&sample, now)
	if sample.Log.Unwanted = q.unwanted(now); sample.Log.Unwanted != "" {
		sample.Role = model.Abandoned
	}

	if left, known := s.offsetsLast(q, &sample, now); known {
		sample.Limits = append(sample.Limits, model.Limit{Kind: model.LimitOffsets, Measure: model.ByDeadline, Max: left.Seconds()})
	}
	if retention := q.topic.retentionMillis(); !math.IsInf(retention, 1) {
		sample.Limits = append(sample.Limits, model.Limit{Kind: model.LimitRetention, Measure: model.ByAge, Max: retention / 1000, Used: stamped})
	}
	if capacity, known := q.topic.capacity(); known {
		// The limit is on each partition. This is the backlog at which the fullest reaches it.
		spread := float64(len(q.cursors))
		if largest > 0 {
			spread = sample.Backlog / float64(largest)
		}
		sample.Limits = append(sample.Limits, model.Limit{Kind: model.LimitRetentionBytes, Measure: model.ByMessages, Max: capacity * spread})
	}
	if q.described == nil || *q.described != s.log {
		q.described = new(s.log)
	}
	sample.Log = q.described
	return sample
}

// AppendPartitions implements model.PartitionLister. It leaves out those that are
// no part of the backlog, which would look as if they were being served.
func (q *queue) AppendPartitions(partitions []model.Partition) []model.Partition {
	for i := range q.cursors {
		c := &q.cursors[i]
		if !c.counts() {
			continue
		}
		partitions = append(partitions, model.Partition{})
		p := &partitions[len(partitions)-1]
		p.Name, p.Backlog, p.Arrived, p.Commit, p.Condition = strconv.Itoa(i), float64(c.backlog()), float64(c.end), c.commit, c.condition()
		if c.owner > 0 {
			p.Owner = q.owners[c.owner-1]
		}
		if c.dated {
			p.OldestAge = model.Some(time.Duration(c.age) * time.Millisecond)
		}
		if c.blocked {
			p.Condition = model.AtTransaction
		}
	}
	return partitions
}

// countConsumers is unknown for consumers that assign partitions themselves, until
// they have been silent for so long that there can be none.
func (q *queue) countConsumers(sample *model.Sample, now time.Time) model.Maybe[int] {
	consumers := q.consumers
	switch {
	case !q.group.members.Known:
		return model.Maybe[int]{}
	case consumers.Or(1) > 0:
		q.unattended, q.unattendedSteps = 0, 0
		return consumers
	}
	q.unattended++
	// The last commit of a member that has just left does not count.
	if q.progressAt.Equal(now) && q.unattended > 1 {
		q.unattendedSteps++
	}
	if !q.group.manual && q.unattendedSteps == 0 {
		return consumers
	}
	neverMoved := q.progressAt.IsZero()
	if now.Sub(q.progressAt) > silentAfter && (sample.OldestAge.Value > silentAfter || neverMoved && sample.Log.Overrun > 0) {
		return consumers
	}
	return model.Maybe[int]{}
}

func (q *queue) log() model.Log {
	t := q.topic
	log := model.Log{
		Partitions:       len(t.partitions),
		Replication:      model.Some(t.replication),
		Readers:          model.Some(len(t.readers)),
		Bytes:            t.bytes,
		BytesPerMessage:  t.bytesPerMessage,
		OpenTransactions: float64(t.open),
		Rewinds:          q.rewinds,
		Skips:            q.skips,
		Offsets:          true,
		Leaps:            q.leaps,
		Group:            q.group.describe(),
	}
	if t.policy.Known {
		log.Retention = model.Some(millis(t.policy.Value.millis))
	}
	for i := range q.cursors {
		switch c := &q.cursors[i]; c.place {
		case uncommitted:
			log.Uncommitted++
		case unstarted:
			if c.position > t.partitions[i].start {
				log.Uncommitted++
			}
		case beyondEnd:
			log.BeyondEnd++
		case overrun:
			log.Overrun += float64(t.partitions[i].start - c.commit)
		}
	}
	return log
}

// offsetsLast returns how long the broker will keep the commits of a queue without consumers.
func (s *source) offsetsLast(q *queue, sample *model.Sample, now time.Time) (left time.Duration, known bool) {
	retention, known := s.offsetsRetention.Get()
	if !known || !q.committed || q.group.kind == shareGroup || q.group.members.Or(1) > 0 || sample.Consumers.Or(1) > 0 {
		return 0, false
	}
	since := q.group.AttendedAt
	if q.group.manual {
		since = q.progressAt // without members, each commit is kept from when it was made
	}
	if !since.IsZero() {
		return max(0, retention-now.Sub(since)), true
	}
	// The consumers stopped before capmon watched, about when the oldest record came. That cannot be so if it is too old.
	age, known := sample.OldestAge.Get()
	return retention - age, known && sample.Backlog > 0 && age < retention
}
