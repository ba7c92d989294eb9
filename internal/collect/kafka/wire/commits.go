package wire

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// BatchedFetchFrom is the first version of OffsetFetch that takes several groups.
const BatchedFetchFrom = 8

// FetchCommits is an OffsetFetch whose reply goes to Take, one group at a time and in the same memory.
// The reply is the largest of a poll, and decoding it whole makes a fifth of the poll's garbage.
type FetchCommits struct {
	kmsg.OffsetFetchRequest
	Take func(*kmsg.OffsetFetchResponseGroup)
}

// ResponseKind implements kmsg.Request.
func (f *FetchCommits) ResponseKind() kmsg.Response {
	return &commits{kmsg.OffsetFetchResponse{Version: f.Version}, f}
}

type commits struct {
	kmsg.OffsetFetchResponse
	request *FetchCommits
}

// ReadFrom implements kmsg.Response.
func (c *commits) ReadFrom(body []byte) error {
	if c.Version < BatchedFetchFrom {
		return c.readSingle(body)
	}
	r := kbin.Reader{Src: body}
	r.Int32() // the throttle time
	var group kmsg.OffsetFetchResponseGroup
	var partitions []kmsg.OffsetFetchResponseGroupTopicPartition
	for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
		group.Group, group.Topics, partitions = r.CompactString(), group.Topics[:0], partitions[:0]
		for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
			topic, first := r.CompactString(), len(partitions)
			for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
				p := kmsg.OffsetFetchResponseGroupTopicPartition{Partition: r.Int32(), Offset: r.Int64(), LeaderEpoch: r.Int32()}
				r.CompactNullableBytes() // the metadata
				p.ErrorCode = r.Int16()
				skipTags(&r)
				partitions = append(partitions, p)
			}
			skipTags(&r)
			group.Topics = append(group.Topics, kmsg.OffsetFetchResponseGroupTopic{Topic: topic, Partitions: partitions[first:]})
		}
		group.ErrorCode = r.Int16()
		if skipTags(&r); r.Ok() {
			c.request.Take(&group)
		}
	}
	return r.Complete()
}

// readSingle puts a reply about one group in the form of later versions.
func (c *commits) readSingle(body []byte) error {
	if err := c.OffsetFetchResponse.ReadFrom(body); err != nil {
		return err
	}
	group := kmsg.OffsetFetchResponseGroup{Group: c.request.Group, ErrorCode: c.ErrorCode}
	for _, t := range c.Topics {
		topic := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition(p))
		}
		group.Topics = append(group.Topics, topic)
	}
	c.request.Take(&group)
	return nil
}
