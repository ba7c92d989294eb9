package kafka

import (
	"maps"
	"slices"
)

// memory is the evidence that the brokers cannot give again, and without which a restart
// would end a page or begin one. Its tags are a stored format.
type memory struct {
	Groups map[string]groupPast   `cbor:"1,keyasint,omitempty"`
	Topics map[string]topicMemory `cbor:"2,keyasint,omitempty"`
	// Unlisted are the groups that have commits, though no broker lists them.
	Unlisted []string `cbor:"3,keyasint,omitempty"`
}

type topicMemory struct {
	ID    [16]byte `cbor:"1,keyasint"`
	Clock clock    `cbor:"2,keyasint"`
	// Partitions are those in which a cursor is kept.
	Partitions map[int32]partitionMemory `cbor:"3,keyasint,omitempty"`
	// Queues are by group.
	Queues map[string]queueMemory `cbor:"4,keyasint,omitempty"`
}

type partitionMemory struct {
	// Ends holds the time and the offset of each mark.
	Ends          [][2]int64   `cbor:"1,keyasint"`
	Transactional uint8        `cbor:"2,keyasint,omitempty"`
	Open          *transaction `cbor:"3,keyasint,omitempty"`
}

type queueMemory struct {
	Past    queuePast      `cbor:"1,keyasint"`
	Cursors []cursorMemory `cbor:"2,keyasint,omitempty"`
}

type cursorMemory struct {
	Partition int32 `cbor:"1,keyasint"`
	Commit    int64 `cbor:"2,keyasint"`
	Position  int64 `cbor:"3,keyasint"`
	End       int64 `cbor:"4,keyasint"`
	Passed    int32 `cbor:"5,keyasint,omitempty"`
	Doubted   bool  `cbor:"6,keyasint,omitempty"`
	Tail      tail  `cbor:"7,keyasint,omitempty"`
	Short     uint8 `cbor:"8,keyasint,omitempty"`
}

const (
	// mostRemembered bounds the cursors that are kept.
	mostRemembered = 20_000
	// recallPolls is how long what was recalled waits for its topics and groups to be found.
	recallPolls = 30
)

// Remember implements collect.Rememberer.
func (s *source) Remember() any {
	if s.polls == 0 {
		return s.recalled.clone()
	}
	m, room := memory{Groups: make(map[string]groupPast, len(s.groups)), Topics: map[string]topicMemory{}}, mostRemembered
	for _, g := range s.groups {
		if m.Groups[g.name] = g.groupPast; g.unlisted && len(g.queues) > 0 {
			m.Unlisted = append(m.Unlisted, g.name)
		}
	}
	for _, t := range s.watched() {
		if kept := t.remember(&room); len(kept.Queues) > 0 || kept.Clock.Behind != 0 {
			m.Topics[t.name] = kept
		}
	}
	return m
}

func (m memory) clone() memory {
	return memory{Groups: maps.Clone(m.Groups), Topics: maps.Clone(m.Topics), Unlisted: slices.Clone(m.Unlisted)}
}

// stands reports whether the cursor stands still with a lag, or before an open transaction.
func (c *cursor) stands(p *partition) bool {
	done := c.position == c.end && c.place != unstarted && !p.transaction.open()
	return c.counts() && !done && (c.tail != tailCommitted || !p.grew)
}

// remember keeps the cursors that stand. Those that move show all there is to know in a poll or two.
func (t *topic) remember(room *int) topicMemory {
	m := topicMemory{ID: t.id, Clock: t.clock}
	for _, q := range t.readers {
		kept := queueMemory{Past: q.queuePast}
		for i := 0; !q.allMove && i < len(q.cursors) && *room > 0; i++ {
			c, p := &q.cursors[i], &t.partitions[i]
			if !c.stands(p) {
				continue
			}
			kept.Cursors = append(kept.Cursors, cursorMemory{int32(i), c.lastCommit, c.position, c.end, c.passed, c.doubted, c.tail, c.short})
			*room--
			if m.Partitions == nil {
				m.Partitions = map[int32]partitionMemory{}
			}
			if _, has := m.Partitions[int32(i)]; !has {
				m.Partitions[int32(i)] = p.remember()
			}
		}
		if kept.Cursors == nil && !q.Left && !q.Apart {
			continue
		}
		if m.Queues == nil {
			m.Queues = map[string]queueMemory{}
		}
		m.Queues[q.group.name] = kept
	}
	return m
}

func (p *partition) remember() partitionMemory {
	m := partitionMemory{Ends: make([][2]int64, len(p.ends.marks)), Transactional: p.producers.transactional}
	for i := range m.Ends {
		mark := p.ends.mark(i)
		m.Ends[i] = [2]int64{mark.time, mark.offset}
	}
	if p.transaction.open() {
		m.Open = new(*p.transaction)
	}
	return m
}

// Recall implements collect.Rememberer.
func (s *source) Recall(decode func(into any) error) {
	if decode(&s.recalled) != nil {
		s.recalled = memory{}
	}
}

// restore gives what was recalled to the topics and queues that have just been found.
func (s *source) restore() {
	if s.polls > recallPolls {
		s.recalled = memory{}
	}
	for name, m := range s.recalled.Topics {
		t := s.topics[name]
		if t == nil || t.id != m.ID {
			continue
		}
		for _, q := range t.readers {
			if q.readAt.IsZero() {
				q.restore(m.Queues[q.group.name])
			}
		}
		for number, kept := range m.Partitions {
			if p := t.partition(number); p != nil && p.ends.empty() {
				p.restore(kept)
			}
		}
		if t.clock == (clock{}) {
			t.clock.Behind = m.Clock.Behind
		}
	}
}

func (q *queue) restore(m queueMemory) {
	q.queuePast = m.Past
	for _, kept := range m.Cursors {
		if q.topic.partition(kept.Partition) == nil || kept.Passed < 0 || kept.Position < 0 || kept.End < kept.Position+int64(kept.Passed) {
			continue
		}
		c := &q.cursors[kept.Partition]
		c.lastCommit, c.position, c.end = kept.Commit, kept.Position, kept.End
		c.passed, c.doubted, c.tail, c.short, c.place = kept.Passed, kept.Doubted, kept.Tail, kept.Short, inLog
		if kept.Commit < 0 {
			c.place = unstarted
		}
	}
}

func (p *partition) restore(m partitionMemory) {
	for _, mark := range m.Ends {
		p.ends.add(mark[0], mark[1])
	}
	p.producers.transactional = m.Transactional
	if m.Open != nil {
		p.transaction = new(*m.Open)
	}
}
