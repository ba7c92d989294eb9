package wire_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/collect/kafka/wire"
)

func TestOffsetsAreReadAsKmsgReadsThem(t *testing.T) {
	for version := int16(1); version <= 7; version++ {
		body := (&kmsg.ListOffsetsResponse{Version: version, Topics: []kmsg.ListOffsetsResponseTopic{
			{Topic: "a", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Partition: 1, Timestamp: 2, Offset: 3, LeaderEpoch: 4}, {ErrorCode: 6}}},
			{Topic: "b", Partitions: []kmsg.ListOffsetsResponseTopicPartition{{Partition: 7, Offset: 8}}},
		}}).AppendTo(nil)
		want := kmsg.ListOffsetsResponse{Version: version}
		if err := want.ReadFrom(body); err != nil {
			t.Fatal(err)
		}
		var got []kmsg.ListOffsetsResponseTopic
		request := wire.ListOffsets{Take: func(topic *kmsg.ListOffsetsResponseTopic) {
			got = append(got, kmsg.ListOffsetsResponseTopic{Topic: topic.Topic, Partitions: slices.Clone(topic.Partitions)})
		}}
		request.Version = version
		if err := request.ResponseKind().ReadFrom(body); err != nil || !reflect.DeepEqual(got, want.Topics) {
			t.Errorf("version %d: got %+v, %v", version, got, err)
		}
		if request.ResponseKind().ReadFrom(body[:len(body)-5]) == nil {
			t.Errorf("version %d: a reply that was cut short is taken", version)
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
