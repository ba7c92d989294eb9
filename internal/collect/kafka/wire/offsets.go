package wire

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ListOffsets is a request whose reply goes to Take, one topic at a time and in the same memory.
type ListOffsets struct {
	kmsg.ListOffsetsRequest
	Take func(*kmsg.ListOffsetsResponseTopic)
}

// ResponseKind implements kmsg.Request.
func (l *ListOffsets) ResponseKind() kmsg.Response {
	return &offsets{kmsg.ListOffsetsResponse{Version: l.Version}, l.Take}
}

type offsets struct {
	kmsg.ListOffsetsResponse
	take func(*kmsg.ListOffsetsResponseTopic)
}

// ReadFrom implements kmsg.Response.
func (o *offsets) ReadFrom(body []byte) error {
	if !o.IsFlexible() {
		err := o.ListOffsetsResponse.ReadFrom(body)
		for i := 0; err == nil && i < len(o.Topics); i++ {
			o.take(&o.Topics[i])
		}
		return err
	}
	r := kbin.Reader{Src: body}
	r.Int32() // the throttle time
	var topic kmsg.ListOffsetsResponseTopic
	for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
		topic.Topic, topic.Partitions = r.CompactString(), topic.Partitions[:0]
		for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
			topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsResponseTopicPartition{
				Partition: r.Int32(), ErrorCode: r.Int16(), Timestamp: r.Int64(), Offset: r.Int64(), LeaderEpoch: r.Int32(),
			})
			skipTags(&r)
		}
		if skipTags(&r); r.Ok() {
			o.take(&topic)
		}
	}
	return r.Complete()
}
