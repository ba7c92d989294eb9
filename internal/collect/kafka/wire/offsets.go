package wire

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ListOffsets is a request whose reply goes to Take, one topic at a time and in the same memory, names and all.
type ListOffsets struct {
	kmsg.ListOffsetsRequest
	Take func(topic string, found []Offset)
}

// Offset is what was found in one partition.
type Offset struct {
	Partition         int32
	ErrorCode         int16
	Timestamp, Offset int64
}

// ResponseKind implements kmsg.Request.
func (l *ListOffsets) ResponseKind() kmsg.Response {
	return &offsets{kmsg.ListOffsetsResponse{Version: l.Version}, l.Take}
}

type offsets struct {
	kmsg.ListOffsetsResponse
	take func(topic string, found []Offset)
}

// ReadFrom implements kmsg.Response.
func (o *offsets) ReadFrom(body []byte) error {
	if !o.IsFlexible() {
		return o.readOlder(body)
	}
	r := kbin.Reader{Src: body}
	r.Int32() // the throttle time
	var found []Offset
	for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
		topic := r.UnsafeCompactString()
		found = found[:0]
		for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
			found = append(found, Offset{r.Int32(), r.Int16(), r.Int64(), r.Int64()})
			r.Int32() // the leader's epoch
			skipTags(&r)
		}
		if skipTags(&r); r.Ok() {
			o.take(topic, found)
		}
	}
	return r.Complete()
}

func (o *offsets) readOlder(body []byte) error {
	if err := o.ListOffsetsResponse.ReadFrom(body); err != nil {
		return err
	}
	for _, t := range o.Topics {
		found := make([]Offset, len(t.Partitions))
		for i, p := range t.Partitions {
			found[i] = Offset{p.Partition, p.ErrorCode, p.Timestamp, p.Offset}
		}
		o.take(t.Topic, found)
	}
	return nil
}
