package track_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strconv"
	"testing"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/stored"
	"capmon/internal/model/track"
)

// anyWorld returns a world of random traffic, capacity and view.
func anyWorld(rng *rand.Rand) *world {
	rate := math.Pow(10, -2+7*rng.Float64())
	w := &world{
		seconds: 3000, noise: rng.Float64(), inFlight: rng.IntN(20), poll: 3 + rng.IntN(30), refresh: rng.IntN(10),
		commit: rng.IntN(2) * rng.IntN(90), depthOnly: rng.IntN(5) == 0, arrival: steady(rate), capacity: steady(2 * rate),
	}
	for second := 0; second < w.seconds; second += 1 + rng.IntN(900) {
		w.arrival = w.arrival.then(second, rate*float64(rng.IntN(3)))
		w.capacity = w.capacity.then(second+rng.IntN(200), rate*float64(rng.IntN(5)))
	}
	w.edit = func(second int, s *model.Sample) bool {
		s.Consumers = model.Some(int(math.Round(w.capacity(second) / rate)))
		return withLimits(second, s)
	}
	return w
}

// garble makes readings as inconsistent as the vocabulary allows.
func garble(rng *rand.Rand, readings []reading) {
	figure := func() float64 { return math.Floor(math.Pow(10, 16*rng.Float64()-1)) }
	maybe := func() model.Maybe[float64] { return model.Maybe[float64]{Value: figure(), Known: rng.IntN(2) == 0} }
	for i := range readings {
		s := &readings[i].sample
		switch rng.IntN(40) {
		case 0:
			readings[i].second += rng.IntN(200_000) - 100_000
		case 1:
			s.Backlog = figure()
		case 2:
			s.Arrived, s.Completed, s.Lost, s.Delivered, s.InFlight = maybe(), maybe(), maybe(), maybe(), maybe()
		case 3:
			s.OldestAge, s.MaxConsumers, s.Role = model.Some(model.Duration(figure())), model.Some(rng.IntN(3)), model.Role(rng.IntN(3))
		case 4:
			s.Retry = &model.Retry{Residue: figure(), Scheduled: figure(), LastDue: model.Some(time.Minute)}
		case 5, 6, 7, 8, 9, 10:
			for p := range rng.IntN(4) {
				s.Partitions = append(s.Partitions, model.Partition{Name: strconv.Itoa(p), Owner: strconv.Itoa(rng.IntN(2)), Backlog: figure(), Arrived: figure()})
			}
		}
	}
}

func forManyWorlds(t *testing.T, check func(t *testing.T, rng *rand.Rand, readings []reading)) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 1))
			readings := anyWorld(rng).readings(seed)
			if seed%2 == 1 {
				garble(rng, readings)
			}
			check(t, rng, readings)
		})
	}
}

// checkFigures fails the test if any number in a value is NaN, infinite or negative.
func checkFigures(t *testing.T, path string, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time](), v.Type() == reflect.TypeFor[model.Sample]():
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			checkFigures(t, path+"."+field.Name, value)
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			checkFigures(t, path, v.Index(i))
		}
	case v.CanInt() && v.Int() < 0,
		v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) || v.Float() < 0 && path != ".Growth.Value"):
		t.Fatalf("%s is %v", path, v)
	}
}

func TestNoFigureIsNaNOrNegativeAndTotalsNeverFall(t *testing.T) {
	forManyWorlds(t, func(t *testing.T, _ *rand.Rand, readings []reading) {
		var arrived, completed float64
		for _, a := range tell(readings).assessments {
			checkFigures(t, "", reflect.ValueOf(a))
			if a.CatchUp.Known && (a.CatchUpLow > a.CatchUp.Value || a.CatchUp.Value > a.CatchUpHigh) {
				t.Fatalf("catch-up %v is outside %v to %v", a.CatchUp.Value, a.CatchUpLow, a.CatchUpHigh)
			}
			if a.CatchUp.Known != (a.State >= model.KeepingUp) || a.State == model.KeepingUp && a.CatchUp.Value != 0 {
				t.Fatalf("a queue that is %v has catch-up %v", a.State, a.CatchUp)
			}
			if a.Arrived.Or(arrived) < arrived || a.Completed.Or(completed) < completed {
				t.Fatalf("totals fell from %v and %v to %v and %v", arrived, completed, a.Arrived, a.Completed)
			}
			arrived, completed = a.Arrived.Or(arrived), a.Completed.Or(completed)
		}
	})
}

// undated returns an assessment as text, with its times told from its own.
func undated(a model.Assessment) string {
	for _, moment := range []*time.Time{&a.BehindSince, &a.Reasons.CapacityAt, &a.At} {
		if !moment.IsZero() {
			*moment = epoch.Add(moment.Sub(a.At))
		}
	}
	expected, _ := a.ExpectedCatchUp()
	onCourse, scaling := a.Routine.OnCourse(), a.Reasons.ScalingFailed
	a.Sample, a.Expected, a.Routine, a.Reasons.ScalingFailed = model.Sample{}, nil, nil, nil
	return fmt.Sprintf("%+v %+v %v %+v", a, expected, onCourse, scaling)
}

func sameAssessment(t *testing.T, second int, got, want model.Assessment) {
	t.Helper()
	if undated(got) != undated(want) {
		t.Fatalf("at %d s:\n got %s\nwant %s", second, undated(got), undated(want))
	}
}

func TestTheSameSamplesGiveTheSameAnswersOnAnyDate(t *testing.T) {
	forManyWorlds(t, func(t *testing.T, rng *rand.Rand, readings []reading) {
		shift := time.Duration(rng.Int64N(int64(30 * 365 * 24 * time.Hour)))
		s := tell(readings)
		var shifted track.Tracker
		for i, r := range readings {
			sameAssessment(t, r.second, shifted.Observe(at(r.second).Add(shift), &r.sample, &s.settings), s.assessments[i])
		}
	})
}

func TestSavingAndRestoringChangesNoAnswer(t *testing.T) {
	forManyWorlds(t, func(t *testing.T, _ *rand.Rand, readings []reading) {
		s := tell(readings)
		tracker := &track.Tracker{}
		for i, r := range readings {
			a := tracker.Observe(at(r.second), &r.sample, &s.settings)
			sameAssessment(t, r.second, a, s.assessments[i])
			saved := throughBytes(t, tracker.Save(&a, new(stored.Queue)))
			tracker = &track.Tracker{}
			if last, err := tracker.Restore(saved); err != nil || last.CatchUp != a.CatchUp || !last.At.Equal(a.At) {
				t.Fatalf("restored catch-up %v at %v (%v), want %v at %v", last.CatchUp, last.At, err, a.CatchUp, a.At)
			}
		}
	})
}

func TestACounterResetCausesNoSpikeAndNoPage(t *testing.T) {
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 2))
		rate, resetAt := math.Pow(10, 1+5*rng.Float64()), 300+rng.IntN(600)
		var before model.Sample
		w := world{seconds: 1500, poll: 10, noise: 0.1, inFlight: 2, arrival: steady(rate), capacity: steady(3 * rate)}
		w.edit = func(second int, s *model.Sample) bool {
			if second < resetAt {
				before = *s
			} else {
				s.Arrived.Value -= before.Arrived.Value
				s.Completed.Value -= before.Completed.Value
			}
			return true
		}
		s := tell(w.readings(seed))
		s.is(t, model.KeepingUp, 10, w.seconds)
		for second := resetAt; second < resetAt+300; second += 10 {
			near(t, "arrivals", s.at(second).Arrival, rate, 0.15)
			near(t, "service", s.at(second).Service, rate, 0.15)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	w := world{seconds: 20 * 86400, poll: 300, noise: 0.3, arrival: steady(10), capacity: steady(20).then(19*86400, 9)}
	readings, settings := w.readings(1), model.DefaultSettings()
	heap := func() float64 {
		var stats runtime.MemStats
		// The second collection empties the pools, which may hold an earlier test's workspace.
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	trackers := make([]track.Tracker, 8)
	for i := range trackers {
		for _, r := range readings {
			trackers[i].Observe(at(r.second), &r.sample, &settings)
		}
	}
	each := (heap() - before) / float64(len(trackers))
	t.Logf("a queue takes %.0f bytes", each)
	if each > 8000+4096 || each < 1000 {
		t.Errorf("a queue takes %.0f bytes after twenty days, the last of them behind: want a few thousand, and at most 8,000 beside 4 KB of profile", each)
	}
	runtime.KeepAlive(trackers)
	runtime.KeepAlive(readings)
}
