package wire_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/collect/kafka/wire"
)

func TestOffsetsAreReadAsKmsgWritesThem(t *testing.T) {
	for version := int16(1); version <= 7; version++ {
		body := (&kmsg.ListOffsetsResponse{Version: version, Topics: []kmsg.ListOffsetsResponseTopic{
			{Topic: "a", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Partition: 1, Timestamp: 2, Offset: 3, LeaderEpoch: 4}, {ErrorCode: 6}}},
			{Topic: "b", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Partition: 7, Offset: 8}}},
		}}).AppendTo(nil)
		got := map[string][]wire.Offset{}
		request := wire.ListOffsets{Take: func(topic string, found []wire.Offset) { got[topic] = slices.Clone(found) }}
		want := map[string][]wire.Offset{"a": {{Partition: 1, Timestamp: 2, Offset: 3}, {ErrorCode: 6}}, "b": {{Partition: 7, Offset: 8}}}
		request.Version = version
		if err := request.ResponseKind().ReadFrom(body); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("version %d: got %+v, %v", version, got, err)
		}
		if request.ResponseKind().ReadFrom(body[:len(body)-5]) == nil {
			t.Errorf("version %d: a reply that was cut short is taken", version)
		}
	}
}

func TestCommitsAreReadAsKmsgWritesThem(t *testing.T) {
	var tagged kmsg.Tags
	tagged.Set(9, []byte("from a later release"))
	partitions := []kmsg.OffsetFetchResponseGroupTopicPartition{
		{Partition: 1, Offset: 1 << 40, LeaderEpoch: 3, Metadata: new("")}, {Partition: 2, Offset: -1, LeaderEpoch: -1},
		{Partition: 3, Metadata: new("a checkpoint")}, {Partition: 4, Metadata: new(""), ErrorCode: 88}, {Partition: 5, Metadata: new(""), UnknownTags: tagged},
	}
	want := []wire.TopicCommits{{Topic: "a", Commits: []wire.Commit{
		{Partition: 1, Offset: 1 << 40, LeaderEpoch: 3}, {Partition: 2, Offset: -1, LeaderEpoch: -1}, {Partition: 3}, {Partition: 4, ErrorCode: 88}, {Partition: 5},
	}}}
	reply := kmsg.OffsetFetchResponse{
		ErrorCode: 14, Topics: []kmsg.OffsetFetchResponseTopic{{Topic: "a"}},
		Groups: []kmsg.OffsetFetchResponseGroup{{Group: "g", ErrorCode: 14, Topics: []kmsg.OffsetFetchResponseGroupTopic{{Topic: "a", Partitions: partitions}}}},
	}
	for _, p := range partitions {
		reply.Topics[0].Partitions = append(reply.Topics[0].Partitions, kmsg.OffsetFetchResponseTopicPartition(p))
	}
	for reply.Version = 5; reply.Version <= 9; reply.Version++ {
		taken := 0
		request := wire.FetchCommits{Take: func(group string, code int16, got []wire.TopicCommits) {
			if taken++; group != "g" || code != 14 || !reflect.DeepEqual(got, want) {
				t.Errorf("version %d: got %q, %d, %+v", reply.Version, group, code, got)
			}
		}}
		request.Version, request.Group = reply.Version, "g"
		body := reply.AppendTo(nil)
		for cut := range len(body) - 1 {
			if request.ResponseKind().ReadFrom(body[:cut]) == nil {
				t.Errorf("version %d: a reply that was cut after %d bytes is taken", reply.Version, cut)
			}
		}
		if err := request.ResponseKind().ReadFrom(body); err != nil || taken != 1 {
			t.Errorf("version %d: %d groups, %v", reply.Version, taken, err)
		}
	}
}

func TestMetadataIsReadAsKmsgReadsIt(t *testing.T) {
	for version := range kmsg.NewPtrMetadataRequest().MaxVersion() + 1 {
		body := (&kmsg.MetadataResponse{
			Version: version, ControllerID: 2, Brokers: []kmsg.MetadataResponseBroker{{NodeID: 1, Host: "a", Port: 9092, Rack: new("r")}, {NodeID: 2}},
			Topics: []kmsg.MetadataResponseTopic{
				{Topic: new("a"), TopicID: [16]byte{7}, Partitions: []kmsg.MetadataResponseTopicPartition{
					{Partition: 1, Leader: 2, Replicas: []int32{2, 1}, ISR: []int32{2}, OfflineReplicas: []int32{1}}, {Leader: -1, Replicas: []int32{3}},
				}},
				{Topic: new("b"), IsInternal: true, Partitions: []kmsg.MetadataResponseTopicPartition{{Leader: 1, Replicas: []int32{1}, ISR: []int32{1}}}},
			},
		}).AppendTo(nil)
		request := wire.AskMetadata{MetadataRequest: kmsg.MetadataRequest{Version: version}}
		reply := request.ResponseKind().(*wire.Metadata)
		if err := reply.ReadFrom(body); err != nil {
			t.Fatal(err)
		}
		want := kmsg.MetadataResponse{Version: version}
		if err := want.ReadFrom(body); err != nil {
			t.Fatal(err)
		}
		encode := func(topic kmsg.MetadataResponseTopic) []byte {
			return (&kmsg.MetadataResponse{Version: version, Topics: []kmsg.MetadataResponseTopic{topic}}).AppendTo(nil)
		}
		var got []byte
		for topic := range reply.EachTopic {
			got = append(got, encode(*topic)...)
		}
		if !slices.Equal(got, append(encode(want.Topics[0]), encode(want.Topics[1])...)) || !reflect.DeepEqual(reply.Brokers, want.Brokers) || reply.ControllerID != want.ControllerID {
			t.Errorf("version %d: got %+v, with the topics %x", version, reply, got)
		}
		if request.ResponseKind().ReadFrom(body[:len(body)-12]) == nil {
			t.Errorf("version %d: a reply that was cut short is taken", version)
		}
	}
}
