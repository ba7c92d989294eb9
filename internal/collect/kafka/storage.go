package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/model"
)

// readStorage reads the sizes of new topics, and now and then those of all, with the
// room on each log directory's disk. capmon works without the right to do so.
func (s *source) readStorage(ctx context.Context, now time.Time) {
	due := s.due(storageChore) || s.polls == 0
	topics := slices.DeleteFunc(s.watched(), func(t *topic) bool { return t.sizeAsked && !due })
	if len(topics) == 0 && (!due || !s.env.Filter.WantsCluster(s.env.Name)) {
		return
	}
	s.cluster.each(ctx, func(ctx context.Context, b *broker) { b.readLogDirs(ctx, topics, now) })
	for _, t := range topics {
		t.sizeAsked = true
		t.measure()
	}
	s.gaugeByTrimming(ctx, topics, now)
}

func (b *broker) readLogDirs(ctx context.Context, topics []*topic, now time.Time) {
	// An empty list asks for the directories alone, where none would ask for every partition.
	request := &kmsg.DescribeLogDirsRequest{Topics: []kmsg.DescribeLogDirsRequestTopic{}}
	asked := make(map[string]*topic, len(topics))
	for _, t := range topics {
		var led []int32
		for i := range t.partitions {
			if p := &t.partitions[i]; p.leader == b.id {
				led, p.bytes = append(led, int32(i)), model.Maybe[int64]{}
			}
		}
		if led != nil {
			asked[t.name] = t
			request.Topics = append(request.Topics, kmsg.DescribeLogDirsRequestTopic{Topic: t.name, Partitions: led})
		}
	}
	reply, err := request.RequestWith(ctx, b)
	if err == nil && reply.ErrorCode == 0 && len(reply.Dirs) == 0 {
		reply.ErrorCode = int16(kafka.ClusterAuthorizationFailed) // how brokers before 3.2 deny it
	}
	if err == nil {
		err = b.codeOf(reply.ErrorCode)
	}
	if b.disksProblem = err; err != nil {
		return
	}
	b.disks, b.disksAt = nil, now
	for _, dir := range reply.Dirs {
		if dir.ErrorCode == 0 && dir.TotalBytes > 0 && dir.UsableBytes >= 0 {
			b.disks = append(b.disks, model.Resource{
				Kind: model.Disk, Name: fmt.Sprintf("broker-%d:%s", b.id, dir.Dir),
				Headroom: float64(dir.UsableBytes), Usable: model.Some(float64(dir.TotalBytes)),
			})
		}
		for _, t := range dir.Topics {
			asked[t.Topic].noteSizes(b.id, t.Partitions)
		}
	}
}

// noteSizes takes the sizes of the partitions that a broker leads. The topic may be nil.
func (t *topic) noteSizes(broker int32, replicas []kmsg.DescribeLogDirsResponseDirTopicPartition) {
	for _, replica := range replicas {
		if p := t.partition(replica.Partition); p != nil && p.leader == broker && !replica.IsFuture && replica.Size >= 0 {
			p.bytes = model.Some(replica.Size)
		}
	}
}

// measure sums up the sizes of the partitions, if it has them all.
func (t *topic) measure() {
	var bytes, records float64
	for i := range t.partitions {
		p := &t.partitions[i]
		if !p.bytes.Known || p.has&(startOffset|endOffset) != startOffset|endOffset {
			t.bytes = model.Maybe[float64]{}
			return
		}
		bytes, records = bytes+float64(p.bytes.Value), records+float64(p.end-p.start)
	}
	t.bytes = model.Some(bytes)
	switch policy := t.policy.Value; {
	case policy.tiered:
		t.bytes, t.bytesPerMessage = model.Maybe[float64]{}, model.Maybe[float64]{} // the directories hold only the newest part
	case policy.compacted:
		t.bytesPerMessage = model.Maybe[float64]{} // offsets do not count its records
	case records > 0 && bytes > 0:
		t.bytesPerMessage = model.Some(bytes / records)
	}
}

// gaugeByTrimming finds out how many records size retention keeps, where their size
// is not known: as many as are left in a partition that was trimmed while too young
// for time retention.
func (s *source) gaugeByTrimming(ctx context.Context, topics []*topic, now time.Time) {
	var lookups []lookup
	for _, t := range topics {
		i := slices.IndexFunc(t.partitions, func(p partition) bool { return p.trimmed })
		if i >= 0 && t.limitedBySize() && !t.bytesPerMessage.Known && (!t.policy.Value.tiered || len(lookups) < remoteLookups) {
			lookups = append(lookups, lookup{t, int32(i), 0})
		}
		for i := range t.partitions {
			t.partitions[i].trimmed = false
		}
	}
	s.lookUp(ctx, slices.Values(lookups), 0, func(l lookup, first answer) {
		t, p := l.topic, &l.topic.partitions[l.number]
		if first.err == nil && first.offset >= 0 && p.end > first.offset && float64(now.UnixMilli()-first.time) < t.retentionMillis()/2 {
			t.holds = model.Some(float64(p.end - first.offset))
		}
	})
}

// capacity returns how many records of each partition are safe from size retention.
func (t *topic) capacity() (records float64, known bool) {
	switch {
	case !t.limitedBySize():
		return 0, false
	case t.bytesPerMessage.Known:
		return t.policy.Value.bytes / t.bytesPerMessage.Value, true
	}
	return t.holds.Get()
}

// disks returns the log directories that are known. Those of a broker that has just
// stopped answering stay for a while, so that their trend is not lost.
func (s *source) disks(now time.Time) (disks []model.Resource) {
	for _, b := range s.cluster.inOrder() {
		if now.Sub(b.disksAt) <= time.Duration(5*storageChore.every)*s.env.Interval {
			disks = append(disks, b.disks...)
		}
	}
	return disks
}
