package measure

import (
	"errors"
	"slices"

	"capmon/internal/model/series"
	"capmon/internal/model/stored"
)

var estimatorCache = stored.NewCacher[estimators]()

// Save returns all that has been seen of the queue, in wall time, in the room of an earlier result.
func (q *Queue) Save(room *stored.Measured) stored.Measured {
	at := stored.TimeOf(q.lastAt)
	clock := stored.Clock(stored.Clock(at).Time(-q.tick.Now))
	f, l, h := &q.Flow, &q.losses, &q.handling
	kept := stored.Measured{
		Began: clock, At: at, Interval: q.tick.Interval, History: stored.Reuse(room.History, len(q.history.Points)),
		Counters: stored.Counters{
			Arrived: stored.Optional(f.Arrived), Completed: stored.Optional(f.Completed), Lost: stored.Optional(f.Lost),
			Delivered: stored.Optional(f.Delivered), Redelivered: stored.Optional(f.Redelivered),
		},
		Lost:      l.total,
		Losses:    stored.Losses{Began: clock.Time(l.began), Latest: clock.Time(l.latest), Messages: l.amount, Events: l.events, Resumed: clock.MaybeTime(l.resumed)},
		Peak:      stored.Peak{Rate: q.peak.rate, At: clock.Time(q.peak.at), Seconds: q.peak.duration},
		CountedAt: clock.MaybeTime(q.countedAt), UncountedAt: clock.Time(q.uncountedAt),
		EmptyAt: clock.MaybeTime(q.emptyAt), AttendedAt: clock.Time(q.attendedAt), Consumed: q.consumed,
		Progress:   saveProgress(clock, &q.Service.Rhythm),
		Handling:   stored.Handling{Seconds: h.seconds, Messages: h.messages, Polls: h.weight, LastAge: h.lastAge, Overdue: h.late},
		Partitions: q.partitions().save(clock, room.Partitions),
		Estimators: estimatorCache.Save(&q.estimators, room.Estimators),
	}
	for _, p := range q.history.Points {
		kept.History = append(kept.History, stored.Point{At: clock.Time(p.At), Backlog: p.Backlog, Arrived: p.Arrived, Served: p.Served})
	}
	return kept
}

// Restore is the inverse of Save.
func Restore(kept *stored.Measured) (Queue, error) {
	if len(kept.History) == 0 {
		return Queue{}, nil
	}
	clock, l, h := kept.Began, &kept.Losses, &kept.Handling
	q := Queue{
		lastAt: kept.At.Time(), tick: series.Tick{Now: clock.Seconds(kept.At), Interval: kept.Interval},
		losses: losses{
			total: kept.Lost, began: clock.Seconds(l.Began), latest: clock.Seconds(l.Latest), amount: l.Messages, events: l.Events,
			resumed: clock.MaybeSeconds(l.Resumed),
		},
		peak:      peak{rate: kept.Peak.Rate, at: clock.Seconds(kept.Peak.At), duration: kept.Peak.Seconds},
		countedAt: clock.MaybeSeconds(kept.CountedAt), uncountedAt: clock.Seconds(kept.UncountedAt),
		emptyAt: clock.MaybeSeconds(kept.EmptyAt), attendedAt: clock.Seconds(kept.AttendedAt), consumed: kept.Consumed,
		handling: handling{seconds: h.Seconds, messages: h.Messages, weight: h.Polls, lastAge: h.LastAge, late: h.Overdue},
		parts:    restorePartitions(kept),
	}
	q.history.Points = make([]series.Point, len(kept.History))
	for i, p := range kept.History {
		if i > 0 && p.At <= kept.History[i-1].At || p.At > kept.At {
			return Queue{}, errors.New("a queue's saved history is out of order")
		}
		q.history.Points[i] = series.Point{At: clock.Seconds(p.At), Backlog: p.Backlog, Arrived: p.Arrived, Served: p.Served}
	}
	if cached, fits := estimatorCache.Load(kept.Estimators); fits && cached.usable() {
		q.estimators = cached
	} else {
		q.rebuildEstimators(kept)
	}
	return q, nil
}

func (e *estimators) usable() bool {
	return e.Arrival.Started() && e.Service.Started() &&
		!slices.ContainsFunc(e.Assignments, func(a *assignment) bool { return a == nil || !a.Arrival.Started() || !a.Service.Started() })
}

// rebuildEstimators reads the history to them again, as if its points had been the polls.
func (q *Queue) rebuildEstimators(kept *stored.Measured) {
	before := q.history.First()
	for _, p := range q.history.Points {
		tick := series.Tick{Now: p.At, Elapsed: p.At - before.At, Interval: q.tick.Interval}
		if !q.Arrival.Started() || p.At <= q.uncountedAt {
			q.startMeters(p.At, p.Arrived, p.Served)
		} else {
			q.Arrival.Add(tick, p.Arrived-before.Arrived, false)
			q.Service.Add(tick, p.Served-before.Served, p.Backlog == 0)
		}
		if !q.countedAt.Known {
			q.depth().observe(tick, p.Backlog, p.Backlog-before.Backlog)
		}
		before = p
	}
	q.Service.Rhythm = restoreProgress(kept, &kept.Progress)
	c := &kept.Counters
	q.Flow = flow{
		Backlog: before.Backlog, Arrived: stored.Maybe(c.Arrived), Completed: stored.Maybe(c.Completed), Lost: stored.Maybe(c.Lost),
		Delivered: stored.Maybe(c.Delivered), Redelivered: stored.Maybe(c.Redelivered),
	}
}

func saveProgress(clock stored.Clock, r *series.Rhythm) stored.Progress {
	kept := stored.Progress{QuietSince: clock.Time(r.QuietSince), LastGap: r.LastGap, Moves: r.Moves}
	if r.Pauses != (series.Rhythm{}).Pauses {
		for _, p := range r.Pauses {
			kept.Pauses = append(kept.Pauses, stored.Pause{Seconds: p.Length, Wear: p.Wear})
		}
	}
	return kept
}

func restoreProgress(of *stored.Measured, kept *stored.Progress) series.Rhythm {
	r := series.Rhythm{QuietSince: of.Began.Seconds(kept.QuietSince), PolledAt: of.Began.Seconds(of.At), LastGap: kept.LastGap, Moves: kept.Moves}
	for i, p := range kept.Pauses[:min(len(kept.Pauses), len(r.Pauses))] {
		r.Pauses[i] = series.Pause{Length: p.Seconds, Wear: p.Wear}
	}
	return r
}
