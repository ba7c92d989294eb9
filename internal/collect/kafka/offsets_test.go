package kafka

import (
	"maps"
	"slices"
	"testing"

	"capmon/internal/collect/kafka/wire"
)

func TestAnswersFindTheirLookupsInAnyOrder(t *testing.T) {
	for name, c := range map[string]struct{ asked, answered, left []int32 }{
		"as asked":          {[]int32{4, 0, 2}, []int32{4, 0, 2}, nil},
		"in another order":  {[]int32{0, 2, 4}, []int32{4, 0, 2}, nil},
		"one left out":      {[]int32{4, 0, 2}, []int32{0, 4}, []int32{2}},
		"more than asked":   {[]int32{2, 0}, []int32{2, 2, 9, -1, 0}, nil},
		"others than asked": {[]int32{0, 2}, []int32{1, 3}, []int32{0, 2}},
	} {
		var open []lookup
		var answers []wire.Offset
		got, want := map[int32]int64{}, map[int32]int64{}
		for _, number := range c.asked {
			if open = append(open, lookup{number: number}); !slices.Contains(c.left, number) {
				want[number] = 100 + int64(number)
			}
		}
		for _, number := range c.answered {
			answers = append(answers, wire.Offset{Partition: number, Offset: 100 + int64(number)})
		}
		left := new(broker).match(open, answers, func(l lookup, a answer) { got[l.number] += a.offset })
		if !maps.Equal(got, want) || !slices.EqualFunc(left, c.left, func(l lookup, number int32) bool { return l.number == number }) {
			t.Errorf("%s: got %v, and %v are left", name, got, left)
		}
	}
}
