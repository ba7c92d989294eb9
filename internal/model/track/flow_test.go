package track_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/track"
)

func TestAGapAndAResetInAnIncidentDoNotResolveThePage(t *testing.T) {
	w := outage()
	w.edit = func(second int, s *model.Sample) bool {
		if second >= 1000 {
			s.Arrived.Value -= 100_000
			s.Completed.Value -= 60_000
		}
		if second >= 1030 && second < 1050 {
			s.Arrived, s.Completed = model.Maybe[float64]{}, model.Maybe[float64]{}
		}
		return second < 900 || second >= 1020
	}
	s := w.tell()
	s.is(t, model.Stalled, 700, 1190)
	s.pagesOnce(t, 750, 800)
	near(t, "the oldest age", seconds(s.at(1100).OldestAge), 500, 0.03)
	near(t, "all that arrived", s.at(2000).Arrived, 200_000, 0.001)
}

// In a rolling restart, one node may take long and the next go down as soon as that is back.
func TestRatesThatWereNeverMeasuredAreNotBridgedAsZero(t *testing.T) {
	for name, counted := range map[string]func(second int) bool{
		"at the start":       func(second int) bool { return second == 0 || second >= 50 },
		"between two spells": func(second int) bool { return second < 300 || second == 400 || second >= 450 },
	} {
		t.Run(name, func(t *testing.T) {
			w := world{seconds: 600, poll: 5, inFlight: 1, arrival: steady(100), capacity: steady(200)}
			w.edit = countedIf(counted)
			s := w.tell()
			for i, a := range s.assessments {
				if a.Arrival.Or(100) < 75 || a.Service.Or(100) < 75 || a.State != model.KeepingUp && a.State != model.Unknown {
					t.Fatalf("at %d s the queue is %v, with %v in and %v out", s.readings[i].second, a.State, a.Arrival, a.Service)
				}
			}
			near(t, "service", s.at(470).Service, 100, 0.01)
			history := s.tracker.History()
			near(t, "the latest service in the history", history[len(history)-1].Service, 100, 0.01)
			for _, p := range history {
				near(t, "service in the history", model.Some(p.Service.Or(100)), 100, 0.01)
			}
		})
	}
}

func TestTheRatesOfAMomentAreNotCarriedOn(t *testing.T) {
	w := world{seconds: 60, arrival: steady(10).then(2, 100), capacity: steady(200)}
	w.edit = countedIf(func(second int) bool { return second < 2 })
	if a := w.tell().at(30); a.Service.Known {
		t.Errorf("after one slow second, service is still %v", a.Service.Value)
	}
}

func TestTotalsThatComeOnlyNowAndThenDoNotHideAnIncident(t *testing.T) {
	w := outage()
	w.edit = countedIf(func(second int) bool { return second%30 == 0 })
	s := w.tell()
	s.pagesOnce(t, 720, 820)
	near(t, "catch-up", seconds(s.at(1400).CatchUp), 400, 0.02)
}

func TestAClockThatJumpsChangesNoRate(t *testing.T) {
	for _, jump := range []int{-3600, 3600} {
		var tracker track.Tracker
		settings := model.DefaultSettings()
		for _, r := range outage().readings(1) {
			now := at(r.second)
			if r.second >= 1350 {
				now = now.Add(time.Duration(jump) * time.Second)
			}
			if a := tracker.Observe(now, &r.sample, &settings); r.second >= 1300 && r.second <= 1500 {
				near(t, "catch-up", seconds(a.CatchUp), float64(1800-r.second), 0.02)
			}
		}
	}
}

func TestAPurgeIsNeitherServiceNorCapacity(t *testing.T) {
	w := outage()
	w.capacity = w.capacity.then(1200, 1e9).then(1201, 200)
	w.edit = func(second int, s *model.Sample) bool {
		if second >= 1200 {
			s.Completed.Value -= 60_000
		}
		return true
	}
	s := w.tell()
	s.is(t, model.KeepingUp, 1210, 2400)
	a := s.at(1500)
	near(t, "service", a.Service, 100, 0.02)
	near(t, "messages lost", a.Lost, 60_000, 0.02)
	if a.Capacity.Known || a.Loss.Value != 0 {
		t.Errorf("a purge taught a capacity of %v and a lasting loss of %v", a.Capacity, a.Loss)
	}
}

// dropping is a queue of at most 50 messages, of whose 100 arrivals a second 60 are completed.
func dropping(delivered float64) []reading {
	var readings []reading
	for second := 0; second < 900; second += 10 {
		readings = append(readings, reading{second: second, sample: model.Sample{
			Backlog: 50, InFlight: model.Some(0.0), Limits: []model.Limit{{Kind: model.LimitLength, Max: 50}},
			Arrived: model.Some(100 * float64(second)), Completed: model.Some(60 * float64(second)),
			Delivered: model.Some(delivered * float64(second)),
		}})
	}
	return readings
}

func TestAQueueThatStaysShortByDroppingIsBehind(t *testing.T) {
	s := tell(dropping(60))
	s.is(t, model.FallingBehind, 100, 900)
	near(t, "the loss", s.at(800).Loss, 40, 0.02)
	near(t, "the multiplier", s.at(800).DrainMultiplier, 0.6, 0.02)
	tell(dropping(60), func(s *model.Settings) { s.Lossy = true }).neverPages(t)
}

func TestAQueueThatHasStoppedDroppingKeepsUp(t *testing.T) {
	readings := dropping(60)
	for i := range readings[30:] {
		s, since := &readings[30+i].sample, float64(10*i)
		s.Backlog = 0
		s.Arrived.Value, s.Completed.Value = 30_000+20*since, 18_050+20*since
		s.Delivered = s.Completed
	}
	s := tell(readings)
	s.is(t, model.KeepingUp, 380, 900)
	near(t, "messages lost, by the end", s.at(400).Lost, 12_000, 0.001)
	near(t, "the capacity", s.at(800).Capacity, 60, 0.05)
}

func TestMessagesThatExpireByATTLOfTheirOwnAreLost(t *testing.T) {
	readings := dropping(60)
	for i := range readings {
		readings[i].sample.Backlog, readings[i].sample.Limits = 2000, nil
	}
	tell(readings).is(t, model.FallingBehind, 120, 900)
}

func TestOneBadSampleDoesNotResolveThePage(t *testing.T) {
	for name, spoil := range map[string]func(*model.Sample){
		"totals": func(s *model.Sample) { s.Arrived, s.Completed = model.Some(0.0), model.Some(0.0) },
		"depth":  func(s *model.Sample) { s.Backlog = 0 },
	} {
		t.Run(name, func(t *testing.T) {
			w := outage()
			w.edit = func(second int, s *model.Sample) bool {
				if second == 1000 {
					spoil(s)
				}
				return true
			}
			s := w.tell()
			s.is(t, model.Stalled, 700, 1190)
			near(t, "arrivals", s.at(1010).Arrival, 100, 0.01)
		})
	}
}

func TestRejectedMessagesWereReadAndAreNoLoss(t *testing.T) {
	readings := dropping(100)
	for i := range readings {
		readings[i].sample.Backlog = 20 // which is short of its limit
	}
	s := tell(readings)
	s.is(t, model.KeepingUp, 10, 900)
	near(t, "messages lost", s.at(800).Lost, 0, 0)
}

func TestArrivalsThatNoCounterSaw(t *testing.T) {
	w := outage()
	w.edit = func(_ int, s *model.Sample) bool {
		s.Arrived = model.Some(0.0) // they are dead letters
		return true
	}
	s := w.tell()
	s.is(t, model.KeepingUp, 10, 600)
	s.pagesOnce(t, 750, 820)
	near(t, "arrivals", s.at(1100).Arrival, 100, 0.05)
	near(t, "catch-up", seconds(s.at(1400).CatchUp), 400, 0.15)
}

func TestOneTotalIsEnough(t *testing.T) {
	for _, drop := range []func(*model.Sample){
		func(s *model.Sample) { s.Arrived = model.Maybe[float64]{} },
		func(s *model.Sample) { s.Completed = model.Maybe[float64]{} },
	} {
		w := outage()
		w.edit = func(_ int, s *model.Sample) bool { drop(s); return true }
		a := w.tell().at(1400)
		near(t, "catch-up", seconds(a.CatchUp), 400, 0.02)
		near(t, "the multiplier", a.DrainMultiplier, 2, 0.02)
	}
}

func TestDepthAndCountersReadAtDifferentMomentsLoseNothing(t *testing.T) {
	w := world{seconds: 3600, poll: 5, capacity: steady(500), arrival: func(second int) float64 {
		return 5000 * float64(1-min(1, (second+1)%300))
	}}
	for _, lateDepth := range []bool{false, true} {
		prompt, skewed := w.readings(1), w.readings(1)
		for i := 1; i < len(skewed); i++ {
			late, s := &prompt[i-1].sample, &skewed[i].sample
			if s.Limits = []model.Limit{{Kind: model.LimitLength, Max: 1e6}}; lateDepth {
				s.Backlog = late.Backlog
			} else {
				s.Arrived, s.Completed = late.Arrived, late.Completed
			}
		}
		s := tell(skewed)
		s.is(t, model.KeepingUp, 10, 3600)
		near(t, "messages lost", s.at(3500).Lost, 0, 0)
		near(t, "all that arrived", s.at(3500).Arrived, 11*5000, 0)
	}
}

func TestStatisticsThatComeLateDoNotSwayTheStartOfADrain(t *testing.T) {
	// 600 s of arrivals at 40/s wait, and are worked off at 16/s: a tenth more service would take a quarter less time.
	const resumed, drained = 1200, 1200 + 600*40/16
	for _, c := range []struct{ poll, from, to int }{{1, 20, 40}, {15, 60, 105}} {
		// The broker refreshes every five seconds. Each of the first six refreshes that a poll should see may just miss it.
		every := max(5, c.poll)
		for late := range 1 << 6 {
			w := world{seconds: resumed + c.to + 1, start: 300, poll: c.poll, arrival: steady(40), capacity: steady(100).then(600, 0).then(resumed, 56)}
			past := w.simulate(rand.New(rand.NewPCG(1, 0)))
			w.refresh, w.edit = 5, func(second int, s *model.Sample) bool {
				if second > resumed && second%every == 0 && late>>((second-resumed)/every-1)&1 == 1 {
					*s = w.sample(past, second-1)
				}
				return true
			}
			s := w.tell()
			for second := resumed + c.from; second <= resumed+c.to; second += c.poll {
				near(t, fmt.Sprintf("at polls of %d s with %06b late, the catch-up after %d s", c.poll, late, second-resumed),
					seconds(s.at(second).CatchUp), float64(drained-second), 0.05)
			}
		}
	}
}

func TestUnevenArrivalsDoNotSwayAnEvenService(t *testing.T) {
	w := outage()
	w.arrival = func(second int) float64 { return 100 + 10*math.Sin(float64(second)/15) }
	s := w.tell()
	for second := 1240; second <= 1400; second += w.poll {
		near(t, fmt.Sprint("service at ", second), s.at(second).Service, 200, 0)
	}
}

func TestTheFirstStepAfterAStallIsNotTheWorkOfOnePoll(t *testing.T) {
	// Polls are quicker than the broker's statistics, and the consumer stops before these have shown their rhythm.
	w := world{seconds: 100, poll: 1, refresh: 5, arrival: steady(40), capacity: steady(100).then(4, 0).then(61, 56)}
	s := w.tell()
	for second := 65; second < w.seconds; second++ {
		near(t, fmt.Sprint("service at ", second), s.at(second).Service, 56, 0.01)
	}
}
