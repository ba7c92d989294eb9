package kafka

import "github.com/twmb/franz-go/pkg/kbin"

// claimDecoder reads the subscriptions and assignments of classic members, in memory that it uses again after a reset.
// Clients write these, and brokers pass them on unread. Their later versions only add fields at the end.
type claimDecoder struct {
	claims  []claim
	numbers []int32
}

func (d *claimDecoder) reset() { d.claims, d.numbers = d.claims[:0], d.numbers[:0] }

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
