// Package weeks_test tries the engine on weeks of generated traffic.
package weeks_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
)

const day = 24 * time.Hour

// monday is when every story begins. In Berlin, the clocks go back on its day 20.
var monday = time.Date(2026, 10, 5, 0, 0, 0, 0, time.UTC)

func on(day int, hour float64) time.Time {
	return monday.AddDate(0, 0, day).Add(time.Duration(hour * float64(time.Hour)).Round(time.Second))
}

func hourOf(t time.Time) float64 {
	hour, minute, second := t.Clock()
	return float64(hour) + float64(minute)/60 + float64(second)/3600
}

func dayOf(t time.Time) int    { return int(t.Sub(monday) / day) }
func weekend(t time.Time) bool { return t.Weekday() == time.Saturday || t.Weekday() == time.Sunday }

// rate gives messages per second at a time.
type rate func(time.Time) float64

func steady(perSecond float64) rate { return func(time.Time) float64 { return perSecond } }

// scaled returns the rate with a factor applied for a while.
func (r rate) scaled(from time.Time, span time.Duration, factor float64) rate {
	return func(t time.Time) float64 {
		if since := t.Sub(from); since >= 0 && since < span {
			return factor * r(t)
		}
		return r(t)
	}
}

// world is one queue. Only the first three fields are required.
type world struct {
	days              int
	arrival, capacity rate
	// watchedFrom is the day on which capmon starts. The source tells it of those before.
	watchedFrom int
	// gap is the days from which and until which it does not run.
	gap  [2]int
	poll time.Duration
	// dress changes the samples, and adjust the settings.
	dress     func(time.Time, *model.Sample)
	adjust    func(*alerts.Settings)
	restartAt time.Time
}

// moment is the queue at one poll.
type moment struct {
	at     time.Time
	sample model.Sample
}

const step = 10 * time.Second

func (w *world) interval() time.Duration { return cmp.Or(w.poll, time.Minute) }

func (w *world) simulate() (polls []moment) {
	var (
		rng                = rand.New(rand.NewPCG(1, 2))
		arrived, completed float64
		past               []model.PastPoint
		start, end         = on(w.watchedFrom, 0), on(w.days, 0)
	)
	for t := monday; t.Before(end); t = t.Add(step) {
		capacity, since := w.capacity(t), t.Sub(monday)
		if t.Before(start) && since%(5*time.Minute) == 0 {
			past = append(past, model.PastPoint{At: t, Arrived: arrived, Backlog: model.Some(arrived - completed)})
		}
		if !t.Before(start) && since%w.interval() == 0 && (dayOf(t) < w.gap[0] || dayOf(t) >= w.gap[1]) {
			s := model.Sample{
				ID: model.QueueID{Source: "shop", Queue: "orders"}, Backlog: arrived - completed, Past: past,
				Arrived: model.Some(arrived), Completed: model.Some(completed), Consumers: model.Some(4 * int(min(1, math.Ceil(capacity)))),
			}
			if past = nil; w.dress != nil {
				w.dress(t, &s)
			}
			polls = append(polls, moment{t, s})
		}
		arrived += math.Floor(w.arrival(t)*step.Seconds()*(0.7+0.6*rng.Float64()) + rng.Float64())
		completed = min(arrived, completed+math.Round(capacity*step.Seconds()*(0.9+0.2*rng.Float64())))
	}
	return polls
}

func (w *world) engine(settings *alerts.Settings) *monitor.Engine {
	engine := new(monitor.Engine)
	engine.Configure([]monitor.Spec{{
		Name: "shop", Interval: w.interval(), StaleAfter: time.Hour, Settings: func(model.QueueID) *alerts.Settings { return settings },
	}})
	return engine
}

// story is what capmon said of a world, poll by poll.
type story struct {
	t      testing.TB
	queues []monitor.Queue
}

func (w *world) tell(t testing.TB) *story {
	settings := alerts.DefaultSettings()
	if w.adjust != nil {
		w.adjust(&settings)
	}
	polls := w.simulate()
	s, engine := &story{t, make([]monitor.Queue, 0, len(polls))}, w.engine(&settings)
	for _, p := range polls {
		if p.at.Equal(w.restartAt) {
			var state bytes.Buffer
			saveErr := engine.Save(&state)
			engine = w.engine(&settings)
			if err := engine.Restore(&state, p.at); err != nil || saveErr != nil {
				t.Fatal(saveErr, err)
			}
		}
		engine.Observe("shop", monitor.Poll{At: p.at, Reading: model.Reading{Queues: []model.Sample{p.sample}}})
		s.queues = append(s.queues, engine.Snapshot(p.at).Sources[0].Queues[0])
	}
	return s
}

func (s *story) at(t time.Time) *monitor.Queue {
	i, _ := slices.BinarySearchFunc(s.queues, t, func(q monitor.Queue, t time.Time) int { return q.At.Compare(t) })
	return &s.queues[i]
}

// starts returns the times, from one on, at which a condition came to have held for a while.
func (s *story) starts(from time.Time, lasting time.Duration, holds func(*monitor.Queue) bool) (starts []time.Time) {
	var since time.Time
	firing := false
	for i := range s.queues {
		switch q := &s.queues[i]; {
		case !holds(q):
			since, firing = time.Time{}, false
		case since.IsZero() && lasting > 0:
			since = q.At
		case !firing && (lasting == 0 || q.At.Sub(since) >= lasting):
			if firing = true; !q.At.Before(from) {
				starts = append(starts, q.At)
			}
		}
	}
	return starts
}

func (s *story) pages(from time.Time) []time.Time {
	return s.starts(from, model.PageFor, func(q *monitor.Queue) bool { return q.Paging })
}

// findings returns when a finding was raised, or any if the name is empty.
func (s *story) findings(from time.Time, name string) []time.Time {
	return s.starts(from, 0, func(q *monitor.Queue) bool {
		return slices.ContainsFunc(q.Findings, func(f alerts.Finding) bool { return strings.HasPrefix(f.Name, name) })
	})
}

// quiet fails unless there is no page and no finding from a time on, with the present rules or with those that go by catch-up.
func (s *story) quiet(from time.Time) {
	s.t.Helper()
	overTarget := s.starts(from, model.PageFor, func(q *monitor.Queue) bool { return q.OverTarget(&q.Settings.Settings) })
	for _, at := range slices.Concat(s.pages(from), overTarget, s.findings(from, "")) {
		q := s.at(at)
		s.t.Fatalf("on day %d at %s, paging is %v with the routine %+v and the findings %+v", dayOf(at), at.Format(time.TimeOnly), q.Paging, q.Routine, q.Findings)
	}
}

// once fails unless there is one time, within a span after another.
func (s *story) once(times []time.Time, after time.Time, within time.Duration) *monitor.Queue {
	s.t.Helper()
	if len(times) != 1 || times[0].Before(after) || times[0].Sub(after) > within {
		s.t.Fatalf("it came at %v, want once within %v of %v", times, within, after)
	}
	return s.at(times[0])
}

func isRoutine(q *monitor.Queue) bool { return q.Routine.OnCourse() }
