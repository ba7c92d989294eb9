package alerts_test

import (
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
)

// unread adds a queue that nobody consumes.
func unread(s *stage, name string, arrival float64) *queue {
	q := s.add(name, arrival)
	q.consumers, q.capacity = 0, 0
	return q
}

// require makes every queue of the stage meet a requirement.
func require(s *stage) {
	s.settings.Required = []*alerts.Requirement{{Queue: "orders"}}
	s.settings.Meets = s.settings.Required
}

var roleProofs = map[string]proof{
	"work_failing": {
		raise: stories{"every payment is moved to a parked error queue": func(s *stage) {
			s.add("payment", 5)
			failed := unread(s, "payment_error", 0)
			s.run(10 * minute)
			failed.arrival = 5
			s.run(5 * minute)
			s.has("work_failing", page, "arrive in payment")
			s.has("dead_letters", warning)
		}, "the feeder has a backlog that does not page": func(s *stage) {
			s.settings.ToleratedWait = hour
			payment, failed := s.add("payment", 5), unread(s, "payment_error", 5)
			s.run(10 * minute)
			payment.capacity, failed.arrival = 4, 4
			s.run(20 * minute)
			s.has("work_failing", page, "arrive in payment")
		}},
		nearMiss: stories{"one payment in five": func(s *stage) {
			s.add("payment", 5)
			unread(s, "payment_error", 1)
			s.run(hour)
			s.only("dead_letters")
		}},
	},
	"over_max_age": {
		raise: stories{"a batch within its tolerated wait": func(s *stage) {
			s.settings.MaxAge, s.settings.ToleratedWait = model.Some(10*minute), hour
			q := busy(s)
			q.capacity = 0
			s.run(11 * minute)
			s.has("over_max_age", page, "max_age is 10m")
		}, "a consumer that does nothing hides the age of a queue without totals": func(s *stage) {
			s.settings.MaxAge = model.Some(10 * minute)
			q := s.add("orders", 5)
			q.consumers, q.capacity = 0, 0
			q.dress = func(sample *model.Sample) {
				*sample = model.Sample{ID: sample.ID, Backlog: sample.Backlog, Consumers: sample.Consumers}
			}
			s.run(15 * minute)
			q.consumers = 1
			s.run(15 * minute)
			s.has("over_max_age", page)
		}},
		nearMiss: stories{"a shorter wait": func(s *stage) {
			s.settings.MaxAge = model.Some(10 * minute)
			busy(s).capacity = 0
			s.run(9 * minute)
		}},
	},
	"over_max_backlog": {
		raise: stories{"a parked queue": func(s *stage) {
			s.settings.MaxBacklog, s.settings.Parked = model.Some(100), model.Some(true)
			unread(s, "error", 1)
			s.run(4 * minute)
			s.restart()
			s.run(minute)
			s.has("over_max_backlog", page, "max_backlog is 100")
		}},
		nearMiss: stories{"a burst that is gone in half a minute": func(s *stage) {
			s.settings.MaxBacklog = model.Some(1000)
			busy(s).backlog = 3500
			s.run(5 * minute)
		}},
	},
	"consumers_gone": {
		raise: stories{"an empty queue": func(s *stage) {
			s.settings.NoConsumersFor = model.Some(2 * minute)
			unread(s, "orders", 0)
			s.run(150 * time.Second)
			s.has("consumers_gone", page, "no consumers for 2m")
		}},
		nearMiss: stories{"a restart": func(s *stage) {
			s.settings.NoConsumersFor = model.Some(2 * minute)
			q := unread(s, "orders", 0)
			s.run(90 * time.Second)
			q.consumers = 1
			s.run(5 * minute)
		}},
	},
	"queue_missing": {
		raise: stories{"an idle queue is deleted, and comes back": func(s *stage) {
			require(s)
			q := s.add("orders", 0)
			s.run(5 * minute)
			s.remove(q)
			s.run(2 * minute)
			if f := s.has("queue_missing", page); f.About.Queue != "orders" {
				s.t.Errorf("it is about %v", f.About)
			}
			s.add("orders", 0)
			s.run(3 * minute)
			s.lacks("queue_missing")
		}},
		nearMiss: stories{"a node that does not answer": func(s *stage) {
			require(s)
			s.rest.Incomplete = "a node is down"
			s.run(10 * minute)
		}},
	},
	"cannot_tell": {
		raise: stories{
			"a retry topic that has never moved": func(s *stage) {
				s.add("orders.retry", 1).capacity = 0
				s.run(20 * minute)
				s.has("cannot_tell", warning, `- {match: {source: 'shop', queue: 'orders\.retry'}, delay: 1h}`)
			},
			"a limit on a figure that the source lacks": func(s *stage) {
				s.settings.NoConsumersFor = model.Some(minute)
				s.add("orders", 10).dress = func(sample *model.Sample) { sample.Consumers.Known = false }
				s.run(5 * minute)
				s.has("cannot_tell", warning, "no_consumers_for")
			},
		},
		nearMiss: stories{"a declared delay": func(s *stage) {
			s.settings.Delay = model.Some(hour)
			s.add("orders.retry", 1).capacity = 0
			s.run(hour)
		}},
	},
}

func TestAQueueThatWasFilledWhileWatchedIsNotAbandoned(t *testing.T) {
	s := newStage(t)
	unread(s, "leftover", 0).backlog = 500
	s.run(minute)
	unread(s, "import", 0).backlog = 500
	s.run(minute)
	s.restart()
	s.run(10 * minute)
	if old, fresh := s.assessment("leftover"), s.assessment("import"); old.Purpose.Role != model.Abandoned || !fresh.Paging {
		t.Errorf("the old queue is %s, and the new one %s", old.Purpose.Role, fresh.State)
	}
}
