package kafka

import (
	"hash/maphash"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/model"
)

var seed = maphash.MakeSeed()

// digestOf changes with the members of a classic group or their claims, but not with their order.
func digestOf(members []kmsg.DescribeGroupsResponseGroupMember) (digest uint64) {
	for i := range members {
		m := &members[i]
		digest += maphash.Comparable(seed, [...]uint64{maphash.String(seed, m.MemberID), maphash.Bytes(seed, m.ProtocolMetadata), maphash.Bytes(seed, m.MemberAssignment)})
	}
	return digest
}

// claimDecoder reads the subscriptions and assignments of classic members, in memory that it uses again for the next group.
// Clients write these, and brokers pass them on unread. Their later versions only add fields at the end.
type claimDecoder struct {
	members []member
	claims  []claim
	numbers []int32
}

func (d *claimDecoder) describe(found *kmsg.DescribeGroupsResponseGroup, g *group) description {
	r := description{
		group: g, state: found.State, unsettled: found.State != "Stable" || found.ProtocolType != "consumer",
		digest: model.Some(digestOf(found.Members)),
	}
	d.members, d.claims, d.numbers = d.members[:0], d.claims[:0], d.numbers[:0]
	for _, m := range found.Members {
		claims, ok := []claim(nil), true
		if !g.has(r.digest) {
			claims, ok = d.decode(m.ProtocolMetadata, m.MemberAssignment)
		}
		d.members = append(d.members, newMember(m.MemberID, m.ClientID, m.ClientHost, claims))
		r.unsettled = r.unsettled || !ok
	}
	r.members = d.members
	return r
}

// decode returns one member's claims. An idle member may have no assignment at all.
func (d *claimDecoder) decode(subscription, assignment []byte) (claims []claim, ok bool) {
	first := len(d.claims)
	if !d.readTopics(subscription, func(*kbin.Reader) []int32 { return nil }) {
		d.claims = d.claims[:first]
	}
	if len(assignment) > 0 && !d.readTopics(assignment, d.readNumbers) {
		return nil, false
	}
	return d.claims[first:], len(d.claims) > first
}

func (d *claimDecoder) readTopics(data []byte, partitions func(*kbin.Reader) []int32) bool {
	r := kbin.Reader{Src: data}
	r.Int16() // the version
	for left := r.ArrayLen(); left > 0 && r.Ok(); left-- {
		d.claims = append(d.claims, claim{r.UnsafeString(), partitions(&r)})
	}
	return r.Ok()
}

func (d *claimDecoder) readNumbers(r *kbin.Reader) []int32 {
	first := len(d.numbers)
	for left := r.ArrayLen(); left > 0 && r.Ok(); left-- {
		d.numbers = append(d.numbers, r.Int32())
	}
	return d.numbers[first:]
}
