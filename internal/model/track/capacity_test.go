package track_test

import (
	"testing"
	"time"

	"capmon/internal/model"
)

func needs(t *testing.T, a *model.Assessment, want int, from model.ConsumersOrigin) {
	t.Helper()
	if a.ConsumersNeeded != model.Some(want) || a.Reasons.ConsumersFrom != from {
		t.Errorf("consumers needed are %v (%s), want %d (%s)", a.ConsumersNeeded, a.Reasons.ConsumersFrom, want, from)
	}
}

func TestCapacityIsLearnedUnderLoadAndScaledByConsumers(t *testing.T) {
	w := outage()
	w.seconds, w.capacity = 3600, w.capacity.then(2400, 300).then(3000, 0)
	w.edit = withConsumers(steady(4).then(2400, 6).then(3000, 0))
	s := w.tell()

	if a := s.at(500); a.Capacity.Known || a.DrainMultiplier.Known {
		t.Errorf("throughput was taken for a capacity of %v", a.Capacity)
	}
	needs(t, s.at(500), 4, model.CapacityUnknown)
	needs(t, s.at(1000), 4, model.ConsumersStuck)
	// (100 / 0.8 + 40,000 / 300) / 50 = 5.2
	needs(t, s.at(1400), 6, model.Computed)
	// 100 / 0.8 / 50 = 2.5
	needs(t, s.at(2300), 3, model.Computed)
	near(t, "the capacity of six", s.at(2500).Capacity, 300, 0.01)
	if from := s.at(2500).Reasons.CapacityFrom; from != model.Learned {
		t.Errorf("capacity is %s, want learned", from)
	}
	// With no consumers left: (100 / 0.8 + 30,000 / 300) / 50 = 4.5
	needs(t, s.at(3300), 5, model.Computed)
	needs(t, w.tell(func(s *model.Settings) { s.MaxConsumers = model.Some(4) }).at(3300), 4, model.Capped)
}

func TestDeclaredCapacity(t *testing.T) {
	w := world{seconds: 300, poll: 10, arrival: steady(100), capacity: steady(1000), edit: withConsumers(steady(5))}
	a := w.tell(func(s *model.Settings) { s.Capacity = model.Some(400.0) }).at(290)
	near(t, "the multiplier", a.DrainMultiplier, 4, 0)
	needs(t, a, 2, model.Computed)

	a = w.tell(func(s *model.Settings) { s.HandlerTime, s.Concurrency = model.Some(200*time.Millisecond), 8 }).at(290)
	near(t, "the capacity", a.Capacity, 5*8/0.2, 0)
	needs(t, a, 4, model.Computed)
}

func TestMoreConsumersThatDoNotHelpAreNotAddedTo(t *testing.T) {
	consumers := steady(4).then(900, 8)
	sick := world{seconds: 1500, poll: 10, noise: 0.1, arrival: steady(100), capacity: steady(200).then(300, 60), edit: withConsumers(consumers)}
	a := sick.tell().at(1200)
	needs(t, a, 8, model.MoreDidNotHelp)
	if scaling := a.Reasons.ScalingFailed; scaling == nil || scaling.ConsumersBefore != 4 || scaling.ConsumersAfter != 8 {
		t.Errorf("the evidence is %+v, want 4 and 8 consumers", scaling)
	}

	sick.capacity = sick.capacity.then(900, 120)
	for _, a := range sick.tell().assessments {
		if a.Reasons.ScalingFailed != nil {
			t.Fatalf("twice the service was taken for no help: %+v", a.Reasons.ScalingFailed)
		}
	}
}

func TestConsumersThatHaveAllButStoppedAreNotAddedTo(t *testing.T) {
	w := world{seconds: 2000, poll: 10, arrival: steady(100), capacity: steady(400).then(600, 1), edit: withConsumers(steady(4))}
	needs(t, w.tell().at(1900), 4, model.ConsumersStuck)
}

func TestARetryStormAsksForNoMoreConsumers(t *testing.T) {
	w := outage()
	w.capacity = steady(200).then(600, 10)
	w.edit = func(second int, s *model.Sample) bool {
		retries := 190 * float64(max(0, second-600))
		s.Consumers, s.Delivered, s.Redelivered = model.Some(4), model.Some(s.Completed.Value+retries), model.Some(retries)
		return true
	}
	a := w.tell().at(1000)
	needs(t, a, 4, model.DeliveriesFail)
	if a.Reasons.PerConsumer.Known {
		t.Errorf("failures taught a capacity of %v each", a.Reasons.PerConsumer.Value)
	}
}

func TestACapacityThatThroughputExceedsIsForgotten(t *testing.T) {
	w := outage()
	w.seconds, w.arrival, w.capacity = 3000, w.arrival.then(2400, 500), w.capacity.then(2300, 2000)
	if a := w.tell().at(2900); a.DrainMultiplier.Known {
		t.Errorf("a queue that keeps up has a multiplier of %v", a.DrainMultiplier.Value)
	}
}
