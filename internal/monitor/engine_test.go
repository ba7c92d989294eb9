package monitor_test

import (
	"errors"
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/monitor/incident"
)

var (
	morning = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	billing = model.QueueID{Source: "orders", System: "rabbitmq", VHost: "/", Queue: "billing"}
)

func second(n int) time.Time { return morning.Add(time.Duration(n) * time.Second) }

func ordersSpec(fingerprint string) []monitor.Spec {
	settings := alerts.DefaultSettings()
	return []monitor.Spec{{
		Name: "orders", System: "rabbitmq", Fingerprint: fingerprint, Interval: 10 * time.Second, StaleAfter: 5 * time.Minute,
		Settings: func(model.QueueID) *alerts.Settings { return &settings },
	}}
}

func ordersEngine() *monitor.Engine {
	engine := &monitor.Engine{}
	engine.Configure(ordersSpec("one broker"))
	return engine
}

// billingAt is a queue with 100 arrivals a second. Its four consumers do 200 a second,
// and are stuck until 300 s and again from 900 s.
func billingAt(n int) model.Sample {
	arrived := 100 * float64(n)
	completed := min(arrived, 200*float64(max(0, n-300)), 90_000)
	return model.Sample{
		ID: billing, Backlog: arrived - completed, InFlight: model.Some(0.0),
		Arrived: model.Some(arrived), Completed: model.Some(completed), Consumers: model.Some(4),
	}
}

func pollBilling(engine *monitor.Engine, from, to int) {
	for n := from; n <= to; n += 10 {
		engine.Observe("orders", monitor.Poll{At: second(n), Reading: model.Reading{Queues: []model.Sample{billingAt(n)}}})
	}
}

func isStalled(q *monitor.Queue) bool {
	return q != nil && q.State == model.Stalled && q.CatchUp == model.Some(model.Never)
}

func TestASourceThatIsDownKeepsItsForecastUntilItIsStale(t *testing.T) {
	engine := ordersEngine()
	pollBilling(engine, 0, 200)
	engine.Observe("orders", monitor.Poll{At: second(210), Err: errors.New("connection refused")})

	held := engine.Snapshot(second(500))
	if source := held.Sources[0]; source.Up != model.Some(false) || source.Failure != "connection refused" || !isStalled(held.Find(billing)) {
		t.Errorf("after five minutes the source is %v (%s) and the queue %+v", source.Up, source.Failure, held.Find(billing))
	}
	if q := engine.Snapshot(second(501)).Find(billing); q != nil {
		t.Errorf("a stale queue is still shown, with a backlog of %v", q.Sample.Backlog)
	}
	pollBilling(engine, 550, 550)
	if history := engine.History(billing); len(history) != 22 {
		t.Errorf("the history has %d points, want those of all 22 polls", len(history))
	}
}

func TestAQueueThatCannotBeReadIsHeldAndThenUnknown(t *testing.T) {
	for name, reading := range map[string]model.Reading{
		"unread":                   {Queues: []model.Sample{{ID: billing, Unread: "its node is down"}}},
		"missing from a part list": {Incomplete: "its node is down"},
	} {
		t.Run(name, func(t *testing.T) {
			engine := ordersEngine()
			pollBilling(engine, 0, 200)
			for n := 210; n <= 510; n += 10 {
				engine.Observe("orders", monitor.Poll{At: second(n), Reading: reading})
				q := engine.Snapshot(second(n)).Find(billing)
				if q == nil || q.Reasons.Held != "its node is down" || isStalled(q) != (n <= 500) || (q.Sample.Unread == "") != (n <= 500) {
					t.Fatalf("at %d s the queue is %+v", n, q)
				}
			}
		})
	}
}

func TestAQueueThatGoesBeforeItPagesIsForgotten(t *testing.T) {
	engine := ordersEngine()
	pollBilling(engine, 0, 100)
	before := engine.Snapshot(second(100))
	engine.Observe("orders", monitor.Poll{At: second(110)})
	source := engine.Snapshot(second(110)).Sources[0]
	if len(source.Queues) != 0 || len(source.Gone) != 1 || engine.History(billing) != nil {
		t.Errorf("%d queues are left and %d gone, with a history of %v", len(source.Queues), len(source.Gone), engine.History(billing))
	}
	if !isStalled(before.Find(billing)) {
		t.Error("an earlier snapshot has changed")
	}
}

func TestAQueueThatIsMissingOnceIsStillInItsIncident(t *testing.T) {
	engine := ordersEngine()
	pollBilling(engine, 0, 100)
	engine.Observe("orders", monitor.Poll{At: second(110)})
	pollBilling(engine, 120, 120)
	if q := engine.Snapshot(second(120)).Find(billing); !isStalled(q) {
		t.Errorf("the queue is back as %v", q.State)
	}
}

func TestHistoryOutlivesAReloadUnlessTheSourceIsAnother(t *testing.T) {
	engine := ordersEngine()
	pollBilling(engine, 0, 200)
	engine.Configure(ordersSpec("one broker"))
	if !isStalled(engine.Snapshot(second(200)).Find(billing)) {
		t.Error("a reload withdrew the forecast")
	}
	engine.Configure(ordersSpec("another broker"))
	if history := engine.History(billing); history != nil {
		t.Errorf("another broker has inherited %d points", len(history))
	}
}

func TestABacklogThatOnlyWarnsIsNoPageInTheLog(t *testing.T) {
	engine, specs := &monitor.Engine{}, ordersSpec("one broker")
	specs[0].Settings(billing).Severity = alerts.Warning
	engine.Configure(specs)
	pollBilling(engine, 0, 1600)
	if paged, all := engine.Incidents(monitor.IncidentQuery{}), engine.Incidents(monitor.IncidentQuery{Lesser: true}); paged.Matched != 0 || all.Matched == 0 {
		t.Errorf("%d of %d incidents paged", paged.Matched, all.Matched)
	}
	engine.Observe("orders", monitor.Poll{At: second(1610)})
	if q := engine.Snapshot(second(1610)).Find(billing); q == nil || !q.Paging {
		t.Errorf("the warning ends with its queue: %+v", q)
	}
}

func TestARequiredQueueThatComesBackHasRecovered(t *testing.T) {
	engine, specs := &monitor.Engine{}, ordersSpec("one broker")
	settings := specs[0].Settings(billing)
	settings.Required = []*alerts.Requirement{{Queue: "billing"}}
	settings.Meets = settings.Required
	engine.Configure(specs)
	for n := 0; n < 600; n += 10 {
		engine.Observe("orders", monitor.Poll{At: second(n)})
	}
	pollBilling(engine, 600, 890)
	if list := engine.Incidents(monitor.IncidentQuery{}).List; len(list) != 1 || list[0].Outcome != incident.Recovered {
		t.Errorf("the incidents are %+v", list)
	}
}
