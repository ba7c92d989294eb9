package report_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/model/project"
	"capmon/internal/monitor"
	"capmon/internal/view/api"
	"capmon/internal/view/report"
	"capmon/test/testbed/tour"
)

// assessed returns a steady queue as the real model sees it, after some changes.
func assessed(steady tour.Steady, changes ...func(*monitor.Queue)) *monitor.Queue {
	q := tour.SteadyEngine(steady).Snapshot(tour.Start).Sources[0].Queues[0]
	for _, change := range changes {
		change(&q)
	}
	return &q
}

func named(name string) func(*monitor.Queue) {
	return func(q *monitor.Queue) { q.Sample.ID.Queue = name }
}

func finding(severity alerts.Severity) func(*monitor.Queue) {
	return func(q *monitor.Queue) { q.Findings = []alerts.Finding{{Name: "any", Severity: severity}} }
}

func consumersFrom(origin model.ConsumersOrigin, needed int) func(*monitor.Queue) {
	return func(q *monitor.Queue) { q.Reasons.ConsumersFrom, q.ConsumersNeeded = origin, model.Some(needed) }
}

func because(cause model.Cause) func(*monitor.Queue) {
	return func(q *monitor.Queue) { q.Diagnosis.Cause = cause }
}

func limitIn(d time.Duration) func(*monitor.Queue) {
	return func(q *monitor.Queue) { q.Deadlines = []model.Deadline{{Limit: model.LimitLength, In: d}} }
}

func unread(q *monitor.Queue) {
	q.Assessment = model.Assessment{Sample: model.Sample{ID: q.Sample.ID, Unread: "its node is down"}}
}

var (
	stuck      = tour.Steady{Name: "stuck", Backlog: 12_000, Arrival: 100, Consumers: 4}
	unattended = tour.Steady{Name: "unattended", Backlog: 12_000, Arrival: 100}
	// slow clears in 2,400,000 / 4,000 = 600 s, and needs (2,500 + 8,000) / 1,000 = 10.5 consumers.
	slow = tour.Steady{Name: "slow", Backlog: 2_400_000, Arrival: 2000, Service: 6000, Consumers: 6}
)

func TestVerdicts(t *testing.T) {
	barely := tour.Draining
	barely.Backlog = 302 * 4000
	for want, q := range map[string]*monitor.Queue{
		"keeping up: ":                                                     assessed(tour.Healthy),
		"clears in 4m: within its 5m target":                               assessed(tour.Draining),
		"clears in 5m: just over its 5m target, add 1 consumer":            assessed(barely),
		"clears in 10m: over its 5m target, add 5 consumers":               assessed(slow),
		"not draining: 750/s short, add 6 consumers":                       assessed(tour.Growing),
		"not draining: 750/s short, add 2 consumers (the most it can use)": assessed(tour.Growing, consumersFrom(model.Capped, 6)),
		"not draining: 750/s short, already at its most consumers":         assessed(tour.Growing, consumersFrom(model.Capped, 4)),
		"not draining: 750/s short, more consumers did not help":           assessed(tour.Growing, because(model.Bottleneck)),
		"not draining: 750/s short, most deliveries fail":                  assessed(tour.Growing, because(model.HandlersFail)),
		"not draining: nothing completes, check its 4 consumers":           assessed(stuck),
		"not draining: no consumers, start one":                            assessed(unattended),
		"no figures: its node is down":                                     assessed(tour.Healthy, unread),
	} {
		if v := report.Queue(&monitor.Source{}, q).Verdict; v.Headline+": "+v.Detail != want {
			t.Errorf("got %q: %q, want %s", v.Headline, v.Detail, want)
		}
	}
}

func TestAnUnreadQueueIsNotAnEmptyOne(t *testing.T) {
	if q := report.Queue(&monitor.Source{}, assessed(tour.Growing, unread)); q.Backlog.Known || q.CatchUp.Known || q.CatchUpLow.Known {
		t.Errorf("backlog %v, catch-up %v from %v", q.Backlog, q.CatchUp, q.CatchUpLow)
	}
}

func TestTheNearestLimitIsOneThatDoesHarm(t *testing.T) {
	mail := func(outageBounce time.Duration) func(*monitor.Queue) {
		return func(q *monitor.Queue) {
			q.Sample.Mail = &model.Mail{OutageBounce: model.Some(outageBounce)}
			q.Deadlines = []model.Deadline{{Limit: model.LimitBounce, In: time.Minute}, {Limit: model.LimitDisk, In: 3 * time.Hour}}
		}
	}
	for want, q := range map[string]*monitor.Queue{
		"length limit in 2m":    assessed(tour.Draining, limitIn(2*time.Minute)),
		"length limit reached":  assessed(tour.Growing, limitIn(0)),
		"full disk in 3h":       assessed(tour.Growing, mail(model.Never)),
		"bounce lifetime in 2h": assessed(tour.Growing, mail(2*time.Hour)),
	} {
		if got := report.Queue(&monitor.Source{}, q).NearestLimit; got == nil || got.Title+" "+got.When != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func snapshot(queues ...*monitor.Queue) *monitor.Snapshot {
	source := &monitor.Source{Source: alerts.Source{Name: "shop", System: "rabbitmq"}, Up: model.Some(true)}
	for _, q := range queues {
		source.Queues = append(source.Queues, *q)
	}
	slices.SortFunc(source.Queues, func(a, b monitor.Queue) int { return a.Sample.ID.Compare(b.Sample.ID) })
	return &monitor.Snapshot{At: tour.Start, Sources: []*monitor.Source{source}}
}

func list(t *testing.T, s *monitor.Snapshot, query api.Query) (page api.Page, names string) {
	t.Helper()
	page, queues, err := report.List(s, query, nil)
	if err != nil {
		t.Fatal(err)
	}
	for q := range queues {
		names += " " + q.Queue
	}
	return page, strings.TrimSpace(names)
}

func TestSelectionAndOrder(t *testing.T) {
	s := snapshot(
		assessed(tour.Healthy), assessed(tour.Draining), assessed(tour.Growing), assessed(slow), assessed(stuck),
		assessed(tour.Growing, named("filling"), limitIn(time.Hour)),
		assessed(tour.Healthy, named("losing"), finding(alerts.Page)),
		assessed(tour.Healthy, named("tight"), finding(alerts.Warning)),
		assessed(tour.Healthy, named("unread"), unread),
		assessed(tour.Healthy, named("dead"), func(q *monitor.Queue) { q.State = model.Parked }),
	)
	for want, query := range map[string]api.Query{
		"stuck filling billing slow losing orders tight unread email dead": {},
		"slow orders billing filling stuck dead email losing tight unread": {Sort: "backlog"},
		"dead email losing tight stuck billing filling orders slow unread": {Sort: "-backlog"},
		"stuck billing filling": {Sort: "multiplier", Limit: 3},
		"billing slow":          {Offset: 2, Limit: 2},
		"filling billing":       {Search: "RabbitMQ SHOP/ ill"},
		"stuck slow orders":     {States: []string{"stalled", "draining"}},
		"slow":                  {States: []string{"draining"}, Severities: []string{"critical"}},
		"email":                 {Labels: api.ID{VHost: "/", Queue: "email"}},
		"":                      {Labels: api.ID{System: "kafka"}},
	} {
		if _, got := list(t, s, query); got != want {
			t.Errorf("%+v\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestWhatCountsTowardsTheSeverity(t *testing.T) {
	s := snapshot(assessed(tour.Healthy), assessed(tour.Draining), assessed(tour.Healthy, named("unread"), unread))
	s.Sources[0].Findings = []alerts.Finding{{Name: "abandoned", Severity: alerts.Warning}}
	s.Sources = append(s.Sources,
		&monitor.Source{Source: alerts.Source{Name: "depot"}, Up: model.Some(false), Failure: "refused"},
		&monitor.Source{Source: alerts.Source{Name: "new"}})
	shop := api.ID{Source: "shop"}
	for _, c := range []struct {
		query api.Query
		want  string
	}{
		{api.Query{}, "critical: 1 source is down, 1 source has warnings"},
		{api.Query{Search: "email"}, "critical: 1 source is down"},
		{api.Query{Labels: shop}, "warning: 1 source has warnings"},
		{api.Query{Labels: shop, Severities: []string{"critical"}}, "ok: No queue is in that state"},
		{api.Query{Labels: shop, Search: "email"}, "ok: No queue is behind"},
		{api.Query{Labels: shop, Search: "orders"}, "ok: 1 queue is behind, but within bounds"},
		{api.Query{Labels: shop, Search: "unread"}, "unknown: No verdict yet"},
		{api.Query{Labels: shop, Search: "typo", States: []string{"stalled"}}, "unknown: No queue matches"},
		{api.Query{Labels: api.ID{Source: "new"}}, "unknown: Warming up"},
	} {
		page, _ := list(t, s, c.query)
		if got := string(page.Matched.Severity) + ": " + strings.Join(page.Matched.Situation, ", "); got != c.want {
			t.Errorf("%+v\n got %s\nwant %s", c.query, got, c.want)
		}
	}
	if page, _ := list(t, s, api.Query{}); page.Sources[0].Name != "depot" {
		t.Errorf("%s comes before the source that is down", page.Sources[0].Name)
	}
}

func detail(q *monitor.Queue) api.Detail {
	return report.Detail(tour.Start, &monitor.Source{}, q, nil, nil)
}

// after returns the point of a forecast that is so many seconds ahead.
func after(t *testing.T, f *api.Forecast, seconds float64) api.Projection {
	t.Helper()
	for _, p := range f.Points {
		if math.Abs(p.At.Sub(tour.Start).Seconds()-seconds) < 0.01 {
			return p
		}
	}
	t.Fatalf("there is no point after %v s in %+v", seconds, f.Points)
	return api.Projection{}
}

func TestTheConeGoesDownToZero(t *testing.T) {
	q := assessed(tour.Draining, limitIn(time.Hour))
	got := detail(q)
	if got.Forecast.Limit != nil || got.Queue.NearestLimit != nil {
		t.Errorf("a limit that comes after the catch-up is shown: %+v", got.Queue.NearestLimit)
	}
	if p := after(t, got.Forecast, 0); p.Low != 960_000 || p.High != 960_000 {
		t.Errorf("it starts at %+v", p)
	}
	if p := after(t, got.Forecast, q.CatchUpLow.Seconds()); p.Low != 0 || p.Expected == 0 {
		t.Errorf("at the lower bound it is %+v", p)
	}
	if p := after(t, got.Forecast, 240); p.Expected != 0 || p.High == 0 {
		t.Errorf("at the catch-up time it is %+v", p)
	}
	if got := detail(assessed(tour.Healthy)).Forecast; got != nil {
		t.Errorf("a queue that keeps up has the forecast %+v", got)
	}
}

func TestTheConeGoesUpToTheLimit(t *testing.T) {
	got := detail(assessed(tour.Growing, limitIn(10*time.Minute))).Forecast
	// 180,000 + 600 × 750
	want := api.Crossing{Title: "length limit", At: tour.Start.Add(10 * time.Minute), Backlog: 630_000}
	if end := got.Points[len(got.Points)-1]; *got.Limit != want || end.At != want.At || end.Expected != want.Backlog {
		t.Errorf("it ends at %+v, and the limit is %+v", end, got.Limit)
	}
}

func TestTheWorkingShowsTodaysFigures(t *testing.T) {
	var got []string
	for _, step := range detail(assessed(slow)).Explanation {
		if step.Working != "" {
			got = append(got, step.Working)
		}
	}
	want := []string{"2,400,000 ÷ (6,000/s − 2,000/s) = 10m", "6,000/s ÷ 2,000/s = 3×", "(2,000/s ÷ 80% + 2,400,000 ÷ 5m) ÷ 1,000/s = 11"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTakingTheAdviceMeetsTheTarget(t *testing.T) {
	// Ten consumers of 312.5/s leave 1,125/s for 180,000 messages.
	after, err := report.WhatIf(tour.Start, assessed(tour.Growing), nil, project.Change{MoreConsumers: 6})
	if err != nil || !after.MeetsTarget || math.Abs(after.CatchUp.Value-160) > 0.01 || after.Verdict.Headline != "clears in 2m40s" {
		t.Errorf("got %+v, %v", after, err)
	}
}

func TestSparklinesAreEvenAndStartUnknown(t *testing.T) {
	engine := tour.SteadyEngine(tour.Growing)
	_, queues, err := report.List(engine.Snapshot(tour.Start), api.Query{Sparklines: true}, engine.History)
	if err != nil {
		t.Fatal(err)
	}
	// Two minutes of history are seven steps of 20 s, and 15,000 messages each.
	want := make([]api.Figure, 46-7)
	for backlog := 90_000.0; backlog <= 180_000; backlog += 15_000 {
		want = append(want, api.Known(backlog))
	}
	if got := slices.Collect(queues)[0].Sparkline; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestASourceThatOnlyWarnsIsNotCriticalWhenDown(t *testing.T) {
	s, settings := snapshot(), alerts.DefaultSettings()
	settings.Severity = alerts.Warning
	s.Sources[0].Settings, s.Sources[0].Up, s.Sources[0].Failure = &settings, model.Some(false), "refused"
	if page, _ := list(t, s, api.Query{}); page.Matched.Severity != api.Warning || page.Matched.Situation[0] != "1 source is down" {
		t.Errorf("got %+v", page.Matched)
	}
}

func TestTheReviewAsksForNoConsumersThatCannotWork(t *testing.T) {
	// 1,250/s of capacity for 2,000/s takes 8 consumers at 80% utilization.
	q := assessed(tour.Growing, func(q *monitor.Queue) { q.Sample.MaxConsumers = model.Some(6) })
	review, err := report.Review(snapshot(q), api.Query{}, &monitor.Engine{})
	if err != nil || !strings.Contains(review.Queues[0].Advice, "takes 8 consumers at 80% utilization, and at most 6 may work") {
		t.Errorf("got %+v, %v", review.Queues, err)
	}
}
