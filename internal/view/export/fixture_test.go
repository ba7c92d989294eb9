package export_test

import (
	"strings"
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/plan"
	"capmon/internal/view/export"
	"capmon/test/testbed"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func encode(t testing.TB, sources ...*monitor.Source) string {
	t.Helper()
	var text strings.Builder
	if err := (export.Identity{}).Write(&text, &monitor.Snapshot{At: noon, Sources: sources}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func scrape(t testing.TB, sources ...*monitor.Source) testbed.Metrics {
	t.Helper()
	return testbed.ParseMetrics(t, encode(t, sources...))
}

func source(name, system string, queues ...monitor.Queue) *monitor.Source {
	return &monitor.Source{
		Source: alerts.Source{Name: name, System: system, Queues: queues},
		Up:     model.Some(true), PollDuration: 250 * time.Millisecond, LastSuccess: noon,
	}
}

// healthy is a broker queue that keeps up, with every figure known and every limit set.
func healthy(name string) monitor.Queue {
	settings := alerts.DefaultSettings()
	settings.ToleratedWait, settings.Plan = time.Hour, &plan.Baseline{PeakRate: model.Some(100.0)}
	return monitor.Queue{Settings: &settings, Assessment: model.Assessment{
		Sample: model.Sample{
			ID:      model.QueueID{Source: "orders", System: "rabbitmq", VHost: "/", Queue: name},
			Backlog: 12, Bytes: model.Some(4096.0), Consumers: model.Some(4),
			States: []model.StateCount{{State: "ready", Messages: 2}, {State: "unacked", Messages: 10}},
		},
		State: model.KeepingUp, CatchUp: model.Some(time.Duration(0)),
		Arrival: model.Some(100 / 3.0), Service: model.Some(101 / 3.0), Growth: model.Some(-1 / 3.0), Loss: model.Some(0.0),
		Arrived: model.Some(5012.0), Completed: model.Some(4990.0), Lost: model.Some(10.0),
		Capacity: model.Some(200 / 3.0), DrainMultiplier: model.Some(2.0), ConsumersNeeded: model.Some(3),
		Week:      &model.Week{Peak: model.Some(model.Peak{Rate: 50})},
		Headroom:  model.Headroom{AtLeast: model.Some(60.0), Wanted: model.Some(3), AtPeak: model.Fleet{Capacity: 200 / 3.0, Consumers: 4}},
		OldestAge: model.Some(360 * time.Millisecond), Wait: model.Some(360 * time.Millisecond),
		Deadlines: []model.Deadline{
			{Limit: model.LimitLength, In: model.Never}, {Limit: model.LimitBytes, In: model.Never}, {Limit: model.LimitTTL, In: model.Never},
		},
	}}
}

// draining has 1,200,000 messages, with 6,000/s out and 2,000/s in.
func draining(name string) monitor.Queue {
	q := healthy(name)
	q.State, q.Sample.Backlog = model.Draining, 1_200_000
	q.Arrival, q.Service, q.Growth, q.Loss = model.Some(2000.0), model.Some(6000.0), model.Some(-4000.0), model.Some(0.5)
	q.CatchUp, q.CatchUpLow, q.CatchUpHigh = model.Some(300*time.Second), 280*time.Second, model.Never
	q.Routine, q.Headroom.AtPeak.Floor, q.Purpose.Role = &model.Routine{}, true, model.Delay
	q.Findings = []alerts.Finding{{Name: "limit_near", Severity: alerts.Page, About: q.Sample.ID}}
	return q
}

// everything has a series of each metric in the catalogue.
func everything() []*monitor.Source {
	return []*monitor.Source{brokerSource(), logSource(), mailSource()}
}

func brokerSource() *monitor.Source {
	s := source("orders", "rabbitmq", draining("billing"), healthy("email"))
	latencies := model.Histogram{Bounds: []float64{0.01, 1}, Counts: []uint64{2, 3}, Count: 4, Sum: 2.5}
	s.Broker = &model.Broker{
		Unroutable: model.Some(7.0), Blocked: model.Some(1), InFlowControl: model.Some(0),
		Exchanges: []model.Exchange{{VHost: "/", Name: "events", In: 10, Out: 30}},
		Nodes:     []model.Node{{Name: "rabbit@a", OpenFiles: model.Some(60.0), MaxFiles: model.Some(1024.0), CutOff: model.Some(false)}},
		Links:     []model.Link{{Kind: model.Shovel, VHost: "/", Name: "to-depot", Stopped: "terminated"}},
		Canary:    &model.Canary{ConfirmP95: model.Some(2 * time.Second), Confirm: latencies, RoundTrip: latencies},
	}
	s.Broker.Canary.Brokers = []model.BrokerCanary{{Name: "broker-1", Canary: *s.Broker.Canary}}
	s.Cluster = model.Cluster{UnderReplicated: model.Some(2), Leaderless: model.Some(0)}
	s.Resources = []model.ResourceAssessment{{
		Resource: model.Resource{Kind: model.Memory, Name: "rabbit@a", Usable: model.Some(4e9), Queued: model.Some(3e9), Alarm: true},
		FullIn:   model.Some(time.Duration(0)),
	}}
	s.Findings = []alerts.Finding{{
		Name: "memory_alarm", Severity: alerts.Page, Subject: "rabbit@a", About: model.QueueID{Source: "orders", System: "rabbitmq"},
	}}
	return s
}

func logSource() *monitor.Source {
	q := draining("")
	q.Sample.ID, q.Findings = model.QueueID{Source: "events", System: "kafka", Group: "indexer", Queue: "clicks"}, nil
	q.Sample.Log = &model.Log{
		Retention: model.Some(72 * time.Hour), Replication: model.Some(3),
		Partitions: 3, Bytes: model.Some(1e9), OpenTransactions: 5, Overrun: 40, Uncommitted: 1, BeyondEnd: 1, Rewinds: 2, Skips: 3,
		Group: &model.Group{State: model.GroupStable, Rebalances: 2},
	}
	q.Progress.Stuck, q.Sample.Partitions = 1, []model.Partition{{Name: "2", Backlog: 1_000_000, Commit: 7, Arrived: 1_000_007}}
	q.Sample.Lost = model.Some(10.0)
	q.Skew = model.Some(2.5)
	q.Partitions = []model.PartitionAssessment{{
		Partition:    model.Partition{Name: "2", Backlog: 1_000_000, OldestAge: model.Some(time.Minute)},
		ArrivalShare: model.Some(0.8), CatchUp: model.Some(300 * time.Second),
	}}
	return source("events", "kafka", q)
}

func mailSource() *monitor.Source {
	q := healthy("")
	q.Sample.ID = model.QueueID{Source: "mx1", System: "postfix", Queue: "mail"}
	q.Sample.Retry = &model.Retry{Residue: 9, Scheduled: 3}
	q.Reasons.CapacityBound, q.Reasons.TimerBound = model.Some(time.Second), model.Some(time.Hour)
	q.Sample.Mail = &model.Mail{
		Ages:          []model.AgeCount{{UpTo: time.Hour, Messages: 3}, {UpTo: model.Never, Messages: 12}},
		Destinations:  []model.Destination{{Name: "dead.example", Backlog: 9, OldestAge: model.Some(48 * time.Hour), Reason: model.DNS, Failing: true}},
		Deferrals:     []model.Deferral{{Reason: model.DNS, Messages: 9, Destinations: 1}},
		DeferredShare: model.Some(0.01), FailedShare: model.Some(0.0), NullSenderShare: model.Some(0.02), TopSenderShare: model.Some(0.3),
		Recipients: model.Some(14.0), ArrivedRecipients: model.Some(90.0), TopLoginShare: model.Some(0.2), MilterFailures: model.Some(0.0),
		Hops: []model.HopState{{Name: "dovecot-lmtp", Kind: model.Mailstore}}, Rejected: []model.Total{{Name: "permanent", Count: 7}},
		Bounces: []model.Bounce{{Domain: "big.example", Status: "5.7.1", Recipients: 2}}, Bounced: []model.Total{{Name: "5.7.1", Count: 2}},
		DeliveryDelay: &model.Histogram{Bounds: []float64{60}, Counts: []uint64{2}, Count: 3, Sum: 400},
	}
	s := source("mx1", "postfix", q)
	s.Cluster.Refusing = "the spool is full"
	s.Resources = []model.ResourceAssessment{{
		Resource: model.Resource{Kind: model.Inodes, Name: "/var/spool", Headroom: 900, Usable: model.Some(1000.0), Queued: model.Some(24.0)},
	}}
	return s
}
