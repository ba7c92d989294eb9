package track_test

import (
	"math"
	"testing"
	"time"

	"capmon/internal/model"
)

func TestWhichQueuesAreParked(t *testing.T) {
	old := func(backlog float64) func(int, *model.Sample) {
		return func(_ int, s *model.Sample) { s.Backlog += backlog }
	}
	for name, c := range map[string]struct {
		arrival float64
		edit    func(int, *model.Sample)
		want    model.ParkReason
	}{
		"dead letters":                    {1, func(_ int, s *model.Sample) { s.Role = model.DeadLetter }, model.ParkedDeadLetter},
		"a delay queue":                   {1, func(_ int, s *model.Sample) { s.Role = model.Delay }, model.ParkedDelay},
		"an error queue by name":          {1, func(_ int, s *model.Sample) { s.ID.Queue = "Order_Error" }, model.ParkedDeadLetter},
		"a sleeping subscriber":           {1, func(_ int, s *model.Sample) { s.ID.Queue = "mqtt-subscription-aqos1" }, model.ParkedMailbox},
		"a retry topic that nobody reads": {1, func(_ int, s *model.Sample) { s.ID.Queue = "orders-retry-0" }, ""},
		"old and silent":                  {0, old(40), model.ParkedAbandoned},
		"two days of arrivals":            {1, old(2 * 86400), model.ParkedAbandoned},
		"an hour of arrivals":             {1, old(3600), ""},
		"new, and never consumed":         {1, old(0), ""},
		"known to be a week old": {1, func(_ int, s *model.Sample) {
			s.Backlog, s.OldestAge = s.Backlog+10, model.Some(7*24*time.Hour)
		}, model.ParkedAbandoned},
		"overrun by retention for weeks": {1, func(_ int, s *model.Sample) {
			s.Backlog, s.OldestAge, s.Log = 3600, model.Some(time.Hour), &model.Log{Overrun: 2e6}
		}, model.ParkedAbandoned},
		"the work queue of a retry loop": {1, func(second int, s *model.Sample) {
			s.Role = model.DeadLetter
			if second == 0 {
				s.Consumers = model.Some(1)
			}
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := world{seconds: 900, poll: 10, arrival: steady(c.arrival), capacity: steady(0), edit: func(second int, s *model.Sample) bool {
				s.Consumers = model.Some(0)
				c.edit(second, s)
				return true
			}}
			s := w.tell()
			a := s.at(890)
			if a.Reasons.ParkedBy != c.want {
				t.Errorf("it is parked by %q, want %q", a.Reasons.ParkedBy, c.want)
			}
			if c.want == "" {
				s.pagesOnce(t, 120, 200)
				return
			}
			s.is(t, model.Parked, 0, 900)
			if a.CatchUp.Known || !a.OldestAge.Known {
				t.Errorf("it has catch-up %v and age %v, want only an age", a.CatchUp, a.OldestAge)
			}
		})
	}
}

func TestAQueueThatPagesIsNeverParkedByGuess(t *testing.T) {
	w := world{seconds: 3 * 86400, poll: 300, arrival: steady(1), capacity: steady(0), edit: withConsumers(steady(0))}
	w.tell().is(t, model.Stalled, 900, w.seconds)
	w.tell(func(s *model.Settings) { s.Parked = model.Some(true) }).is(t, model.Parked, 0, w.seconds)
}

func TestNoGuessEndsAPage(t *testing.T) {
	w := world{seconds: 1800, poll: 10, arrival: steady(1), capacity: steady(0), edit: func(second int, s *model.Sample) bool {
		if s.Consumers = model.Some(0); second > 600 {
			s.Role = model.Delay
		}
		return true
	}}
	w.tell().is(t, model.Stalled, 120, w.seconds)
}

func TestADeadLetterQueueIsParkedAgainAfterItWasEmptied(t *testing.T) {
	const drainFrom, drainTo = 600, 1800
	w := world{seconds: 3600, poll: 10, arrival: steady(0.1), capacity: steady(0).then(drainFrom, 50).then(drainTo, 0)}
	w.edit = func(second int, s *model.Sample) bool {
		s.Role, s.Consumers = model.DeadLetter, model.Some(int(min(1, w.capacity(second))))
		return true
	}
	w.tell().is(t, model.Parked, 0, w.seconds)
}

func TestTheConfigOverrulesANameEitherWay(t *testing.T) {
	named := func(name string) *world {
		return &world{seconds: 900, poll: 10, arrival: steady(1), capacity: steady(0), edit: func(_ int, s *model.Sample) bool {
			s.ID.Queue, s.Consumers = name, model.Some(0)
			return true
		}}
	}
	named("sync_error").tell(func(s *model.Settings) { s.Role = model.Some(model.RoleName{Role: model.Work}) }).pagesOnce(t, 120, 200)
	named("sync_error").tell(func(s *model.Settings) { s.Parked = model.Some(false) }).pagesOnce(t, 120, 200)
	named("sync_error").tell(func(s *model.Settings) { s.Conventions = false }).pagesOnce(t, 120, 200)
	named("orders").tell(func(s *model.Settings) { s.Role = model.Some(model.RoleName{Role: model.Mailbox}) }).is(t, model.Parked, 0, 900)
}

// delayed returns a topic whose consumer completes each message five minutes after it came, until it stops.
func delayed(name string, stopsAt int) *world {
	const arrival, delay = 1, 300
	return &world{seconds: 3 * 3600, poll: 10, arrival: steady(arrival), capacity: steady(0), edit: func(second int, s *model.Sample) bool {
		done := math.Floor(arrival * float64(max(0, min(second, stopsAt)-delay)))
		s.ID.Queue, s.Consumers, s.InFlight = name, model.Some(1), model.Maybe[float64]{}
		s.Completed, s.Backlog = model.Some(done), s.Arrived.Value-done
		return true
	}}
}

func TestADelayQueuePagesOnlyWellPastItsDelay(t *testing.T) {
	const stops = 7200
	declare := func(s *model.Settings) { s.Delay = model.Some(5 * time.Minute) }
	for name, c := range map[string]struct {
		story *story
		from  model.RoleOrigin
		// The first message is overdue this many seconds after the consumer stops, and the rule waits two minutes.
		overdue int
	}{
		"declared":    {delayed("later", stops).tell(declare), model.FromConfig, 75 + 30},
		"in the name": {delayed("orders-retry-300000", stops).tell(), model.FromConvention, 75 + 30},
		"learned":     {delayed("orders-retry-0", stops).tell(), model.FromBehaviour, 300 + 30},
	} {
		t.Run(name, func(t *testing.T) {
			c.story.is(t, model.Parked, 0, stops)
			c.story.pagesOnce(t, stops+c.overdue+90, stops+c.overdue+150)
			if p := c.story.at(stops).Purpose; p.DelayFrom != c.from || (p.Delay.Value-5*time.Minute).Abs() > 20*time.Second {
				t.Errorf("its purpose is %+v", p)
			}
		})
	}
}

func TestARetryTopicThatNeverMovesIsDoubted(t *testing.T) {
	s := delayed("orders-retry-0", 0).tell()
	if early, late := s.at(600).DelayInDoubt, s.at(1200).DelayInDoubt; early || !late {
		t.Errorf("the doubt is %v after 10 minutes, and %v after 20", early, late)
	}
}

func TestMessagesThatExpireOneByOneMakeADelayQueue(t *testing.T) {
	w := delayed("later", math.MaxInt)
	completing := w.edit
	w.edit = func(second int, s *model.Sample) bool {
		completing(second, s)
		s.Consumers, s.Completed, s.DeadLetters = model.Some(0), model.Some(0.0), model.Forwarded
		return true
	}
	s := w.tell()
	s.is(t, model.Parked, 0, w.seconds)
	if a := s.at(3600); a.Purpose.Role != model.Delay || a.DelayInDoubt {
		t.Errorf("its purpose is %+v, with the doubt %v", a.Purpose, a.DelayInDoubt)
	}
}
