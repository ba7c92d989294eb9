package wire

import (
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// AskMetadata is a request whose reply is a *Metadata.
type AskMetadata struct{ kmsg.MetadataRequest }

// ResponseKind implements kmsg.Request.
func (a *AskMetadata) ResponseKind() kmsg.Response {
	return &Metadata{MetadataResponse: kmsg.MetadataResponse{Version: a.Version}}
}

// Metadata gives its topics through EachTopic, until the next request to its broker.
type Metadata struct {
	kmsg.MetadataResponse
	topics []byte
}

// ReadFrom implements kmsg.Response.
func (m *Metadata) ReadFrom(body []byte) error {
	if !m.IsFlexible() {
		return m.MetadataResponse.ReadFrom(body)
	}
	r := kbin.Reader{Src: body}
	r.Int32() // the throttle time
	for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
		m.Brokers = append(m.Brokers, kmsg.MetadataResponseBroker{NodeID: r.Int32(), Host: r.CompactString(), Port: r.Int32(), Rack: r.CompactNullableString()})
		skipTags(&r)
	}
	m.ClusterID, m.ControllerID = r.CompactNullableString(), r.Int32()
	m.topics = r.Src
	m.readTopics(&r, func(*kmsg.MetadataResponseTopic) bool { return true })
	return r.Complete()
}

// EachTopic yields one topic at a time, in the same memory.
func (m *Metadata) EachTopic(yield func(*kmsg.MetadataResponseTopic) bool) {
	for i := range m.Topics {
		if !yield(&m.Topics[i]) {
			return
		}
	}
	m.readTopics(&kbin.Reader{Src: m.topics}, yield)
}

func (m *Metadata) readTopics(r *kbin.Reader, yield func(*kmsg.MetadataResponseTopic) bool) {
	const idsFrom = 10
	var t kmsg.MetadataResponseTopic
	var nodes []int32
	readNodes := func() []int32 {
		first := len(nodes)
		for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
			nodes = append(nodes, r.Int32())
		}
		return nodes[first:]
	}
	for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
		t.ErrorCode, t.Topic, t.Partitions, nodes = r.Int16(), r.CompactNullableString(), t.Partitions[:0], nodes[:0]
		if m.Version >= idsFrom {
			t.TopicID = r.Uuid()
		}
		t.IsInternal = r.Bool()
		for left := r.CompactArrayLen(); left > 0 && r.Ok(); left-- {
			t.Partitions = append(t.Partitions, kmsg.MetadataResponseTopicPartition{
				ErrorCode: r.Int16(), Partition: r.Int32(), Leader: r.Int32(), LeaderEpoch: r.Int32(),
				Replicas: readNodes(), ISR: readNodes(), OfflineReplicas: readNodes(),
			})
			skipTags(r)
		}
		t.AuthorizedOperations = r.Int32()
		if skipTags(r); r.Ok() && !yield(&t) {
			return
		}
	}
}
