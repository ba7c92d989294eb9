package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// clock is how a topic's timestamps stand to the time at which its records arrive. Producers set
// them, so those of a mirror may be days behind, and those of a host with a wrong clock ahead.
type clock struct {
	// Behind is by how many milliseconds, as the last record that was seen to arrive showed.
	Behind int64 `cbor:"1,keyasint"`
	// doubt is how old the newest record seemed, while none has been seen to arrive.
	// Either the topic has been quiet for that long, or its clock is behind.
	doubt int64
	// known says that an arrival has shown it, and nextPoll is when it is due to be read again.
	known    bool
	nextPoll int
}

const (
	// clockSlack is the least difference that counts. A record may be a poll old, and producers batch and retry.
	clockSlack = 20 * time.Second
	clockEvery = 30
	// newestFrom is the first version of ListOffsets that finds the highest timestamp.
	newestFrom = 7
)

// readClocks reads the newest timestamp of the topics that have a backlog from before capmon watched, or an old one.
func (s *source) readClocks(ctx context.Context, now time.Time, queues []*queue) {
	var lookups []lookup
	asked, remote := map[*topic]bool{}, 0
	for _, q := range queues {
		t := q.topic
		if asked[t] || !s.clockDue(t) || len(lookups) >= s.ageLookups || t.policy.Value.tiered && remote >= remoteLookups {
			continue
		}
		number, found := q.clockPartition()
		if !found {
			continue
		}
		if b := s.cluster.brokers[t.partitions[number].leader]; b != nil && b.speaks(ctx, kmsg.ListOffsets, newestFrom) {
			asked[t], lookups = true, append(lookups, lookup{t, number, newest})
			if t.policy.Value.tiered {
				remote++
			}
		}
	}
	slack := (clockSlack + s.env.Interval).Milliseconds()
	s.lookUp(ctx, slices.Values(lookups), 0, func(l lookup, a answer) {
		// All fall due together, so that few polls have this request.
		l.topic.clock.nextPoll = (s.polls/clockEvery+1)*clockEvery + clocksTurn
		if a.err == nil && a.offset >= 0 && a.time >= 0 {
			l.topic.clock.learn(&l.topic.partitions[l.number], a, now.UnixMilli(), slack)
		}
	})
}

// clocksTurn is a poll at which no chore is due.
const clocksTurn = 3

// clockDue reports whether a topic's clock has never been read, or an arrival can now tell more.
func (s *source) clockDue(t *topic) bool {
	return t.clock.nextPoll == 0 || (s.polls >= t.clock.nextPoll || !t.clock.known && t.clock.doubt > 0) && t.growing() >= 0
}

// growing returns a partition whose end moved in this poll, or -1.
func (t *topic) growing() int32 {
	for i := range t.partitions {
		if t.partitions[i].grew {
			return int32(i)
		}
	}
	return -1
}

// clockPartition returns the partition to read the clock from, if any head needs its timestamp.
func (q *queue) clockPartition() (number int32, found bool) {
	first := slices.IndexFunc(q.searches, func(s search) bool { return s.begun })
	if first < 0 {
		return 0, false
	}
	if growing := q.topic.growing(); growing >= 0 {
		return growing, true
	}
	return int32(first), true
}

// learn takes the record with the highest timestamp of a partition.
func (c *clock) learn(p *partition, highest answer, now, slack int64) {
	behind := now - highest.time
	_, seen := p.ends.arrival(highest.offset)
	justCame := seen && p.grew
	switch {
	case behind < -slack && highest.offset < p.end-1 && !justCame:
		c.doubt = 0 // one stray timestamp hides all that came after it
	case behind < -slack, behind > slack && p.grew:
		c.Behind, c.doubt, c.known = behind, 0, true
	case behind <= slack && (p.grew || c.Behind >= 0):
		c.Behind, c.doubt, c.known = 0, 0, true
	case c.Behind == 0:
		c.doubt = behind
	}
}
