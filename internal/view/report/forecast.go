package report

import (
	"slices"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/profile"
	"capmon/internal/model/project"
	"capmon/internal/monitor"
	"capmon/internal/view/api"
)

const (
	// openHorizon is how far a backlog is drawn that neither clears nor heads for a limit.
	openHorizon = 15 * time.Minute
	// maxHorizon is as far ahead as a forecast means anything.
	maxHorizon = 24 * time.Hour
	// coneSteps is enough to follow a day's traffic.
	coneSteps = 48
)

// forecast draws the scenario behind the verdict, down to zero or up to the nearest limit.
func forecast(q *monitor.Queue, past *profile.Profile) *api.Forecast {
	expected := q.Expected
	if !q.State.Behind() || expected == nil || expected.CatchUp == 0 {
		return nil
	}
	s := project.Of(&q.Assessment, past, &q.Settings.Settings)
	// The scenario leaves out what catch-up does not wait for, and may be that of the slowest consumer alone.
	rest, scale := max(0, q.Sample.Backlog-s.Backlog), 1.0
	if expected.CatchUp != model.Never && s.Backlog > 0 {
		rest, scale = max(0, q.Sample.Backlog-q.Reasons.Outstanding), q.Reasons.Outstanding/s.Backlog
	}
	after := func(d time.Duration) api.Projection {
		backlog := s.BacklogAt(d)
		whole := func(part float64) float64 { return tidy(rest + scale*part) }
		return api.Projection{At: stamp(q.At.Add(d)), Low: whole(backlog.Low), Expected: whole(backlog.Expected), High: whole(backlog.High)}
	}

	var out api.Forecast
	catchUp, horizon := s.CatchUp(), openHorizon
	if expected.CatchUp != model.Never {
		horizon = min(max(expected.CatchUp, catchUp.High), 2*min(expected.CatchUp, maxHorizon), maxHorizon)
	}
	if first := nearestLimit(q); first.In < maxHorizon {
		crossing := after(first.In)
		out.Limit = &api.Crossing{Title: limitTitle(first.Limit), At: crossing.At, Backlog: crossing.Expected}
		if expected.CatchUp == model.Never && first.In >= time.Second {
			horizon = first.In
		}
	}
	out.Points = each(coneTimes(horizon, s.Pause, catchUp.Low, catchUp.Expected), after)
	return &out
}

// coneTimes returns even steps up to the horizon, and the corners that lie within it.
func coneTimes(horizon time.Duration, corners ...time.Duration) []time.Duration {
	times := slices.DeleteFunc(corners, func(d time.Duration) bool { return d > horizon })
	for step := range coneSteps + 1 {
		times = append(times, horizon*time.Duration(step)/coneSteps)
	}
	slices.Sort(times)
	return slices.CompactFunc(times, func(a, b time.Duration) bool { return (a - b).Abs() < time.Millisecond })
}
