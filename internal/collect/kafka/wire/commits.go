package wire

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// BatchedFetchFrom is the first version of OffsetFetch that takes several groups.
const BatchedFetchFrom = 8

// FetchCommits is an OffsetFetch whose reply goes to Take, one group at a time and in the same memory, names and all.
// The reply is the largest of a poll, and decoding it whole makes a fifth of the poll's garbage.
type FetchCommits struct {
	kmsg.OffsetFetchRequest
	Take func(group string, code int16, topics []TopicCommits)
}

// TopicCommits are a group's commits in one topic.
type TopicCommits struct {
	Topic   string
	Commits []Commit
}

// Commit is a group's place in one partition.
type Commit struct {
	Offset                 int64
	Partition, LeaderEpoch int32
	ErrorCode              int16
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
	var topics []TopicCommits
	var all []Commit
	for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
		group := r.UnsafeCompactString()
		topics, all = topics[:0], all[:0]
		for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
			topic, first := r.UnsafeCompactString(), len(all)
			all = appendCommits(all, &r)
			skipTags(&r)
			topics = append(topics, TopicCommits{topic, all[first:]})
		}
		code := r.Int16()
		if skipTags(&r); r.Ok() {
			c.request.Take(group, code, topics)
		}
	}
	return r.Complete()
}

func appendCommits(all []Commit, r *kbin.Reader) []Commit {
	// Most commits end in empty metadata, no error and no tags.
	const fixed, usualEnd = 16, "\x01\x00\x00\x00"
	for left := r.CompactArrayLen(); left > 0; left-- {
		b := r.Span(fixed)
		if len(b) < fixed {
			break
		}
		c := Commit{Partition: int32(binary.BigEndian.Uint32(b)), Offset: int64(binary.BigEndian.Uint64(b[4:])), LeaderEpoch: int32(binary.BigEndian.Uint32(b[12:]))}
		if len(r.Src) >= len(usualEnd) && string(r.Src[:len(usualEnd)]) == usualEnd {
			r.Src = r.Src[len(usualEnd):]
		} else {
			r.CompactNullableBytes()
			c.ErrorCode = r.Int16()
			skipTags(r)
		}
		all = append(all, c)
	}
	return all
}

// readSingle takes a reply about one group.
func (c *commits) readSingle(body []byte) error {
	if err := c.OffsetFetchResponse.ReadFrom(body); err != nil {
		return err
	}
	topics := make([]TopicCommits, len(c.Topics))
	for i, t := range c.Topics {
		topics[i].Topic = t.Topic
		for _, p := range t.Partitions {
			topics[i].Commits = append(topics[i].Commits, Commit{p.Offset, p.Partition, p.LeaderEpoch, p.ErrorCode})
		}
	}
	c.request.Take(c.request.Group, c.ErrorCode, topics)
	return nil
}
