package kafka

import (
	"math"
	"math/rand/v2"
	"sort"
	"testing"
)

func TestTimelineDatesAWeekOfTrafficInLittleRoom(t *testing.T) {
	const second, day = 1000, 24 * 3600 * 1000
	random := rand.New(rand.NewPCG(5, 6))
	var kept timeline
	var all []mark
	var now, end int64
	for ; now < 7*day; now += 10 * second {
		// Busy days and silent nights.
		end += int64(max(0, math.Sin(2*math.Pi*float64(now)/day)+0.5) * 2000 * random.Float64())
		kept.add(now, end)
		all = append(all, mark{now, end})
	}
	if len(kept.marks) > maxMarks {
		t.Fatalf("%d marks", len(kept.marks))
	}
	for offset := end / 1000; offset < end; offset += end / 1000 {
		came := all[sort.Search(len(all), func(i int) bool { return all[i].offset > offset })].time
		got, seen := kept.arrival(offset)
		if off := math.Abs(float64(got - came)); !seen || off > 0.1*float64(now-came)+10*second {
			t.Fatalf("record %d is %.1f h old, and was dated %.1f h off", offset, float64(now-came)/3600e3, off/3600e3)
		}
	}
}

func TestTimelineForgetsOnlyWhatNoReaderNeeds(t *testing.T) {
	marks := timelineOf(mark{0, 0}, mark{10, 100}, mark{20, 200}, mark{30, 300})
	marks.forget(149)
	if got, seen := marks.arrival(149); !seen || got != 15 || len(marks.marks) != 3 {
		t.Errorf("got %d, %v from %v", got, seen, marks)
	}
	if got, seen := marks.arrival(99); seen || got != 10 {
		t.Errorf("a record before the first mark: got %d, %v", got, seen)
	}
	marks.add(40, 120)
	if _, seen := marks.arrival(110); seen {
		t.Errorf("marks from before a truncation are still there: %v", marks)
	}
}

func timelineOf(marks ...mark) (t timeline) {
	for _, m := range marks {
		t.add(m.time, m.offset)
	}
	return t
}

func TestTimelineSaysWhatIsOutOfItsReach(t *testing.T) {
	const day, billion, began = 24 * 3600 * 1000, 1_000_000_000, 1_800_000_000_000
	for name, step := range map[string]mark{"weeks": {20 * day, 1000}, "billions of records": {day, 2 * billion}} {
		var marks []mark
		for i := range int64(4) {
			marks = append(marks, mark{began + i*step.time, 7*billion + i*step.offset})
		}
		kept := timelineOf(marks...)
		if got, seen := kept.arrival(marks[1].offset + step.offset/2 - 1); !seen || got != marks[1].time+step.time/2 {
			t.Errorf("%s: a record halfway through the second span came at %d, %v", name, got, seen)
		}
		if got, seen := kept.arrival(marks[0].offset); seen || got != marks[1].time {
			t.Errorf("%s: the first record came at %d, %v", name, got, seen)
		}
	}
}
