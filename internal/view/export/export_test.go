package export_test

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/export"
	"capmon/internal/view/metric"
	"capmon/test/testbed"
)

// The reference is generated from the catalogue, so this holds it to what is exported too.
func TestExportsExactlyTheCatalogue(t *testing.T) {
	exported := map[*metric.Metric]bool{}
	for _, sample := range testbed.ParseMetrics(t, get(handlerOf(everything()...), "").Body.String()) {
		name := string(sample.Metric["__name__"])
		m := metric.Find(name)
		if m == nil && strings.HasPrefix(name, "capmon_") {
			t.Errorf("%s is exported, but not in the catalogue", name)
		}
		exported[m] = true
	}
	for _, m := range metric.All() {
		if !exported[m] {
			t.Errorf("%s is in the catalogue, but everything() does not export it", m)
		}
	}
}

func TestFiguresKeepTheirValuesAndLabels(t *testing.T) {
	text := encode(t, everything()...)
	const billing, orders = `source="orders",system="rabbitmq",vhost="/",queue="billing"`, `source="orders",system="rabbitmq"`
	for _, line := range []string{
		`capmon_queue_catch_up_seconds{` + billing + `} 300`,
		`capmon_queue_catch_up_high_seconds{` + billing + `} +Inf`,
		`capmon_queue_backlog_messages{` + billing + `} 1200000`,
		`capmon_queue_growth_messages_per_second{` + billing + `} -4000`,
		`capmon_queue_loss_messages_per_second{` + billing + `} 0.5`,
		`capmon_queue_backlog_tolerated{` + billing + `} 0`,
		`capmon_queue_state{` + billing + `,state="draining"} 1`,
		`capmon_finding{` + billing + `,finding="limit_near",severity="critical"} 1`,
		`capmon_finding{` + orders + `,finding="memory_alarm",severity="critical",subject="rabbit@a"} 1`,
		`capmon_source_poll_duration_seconds{` + orders + `} 0.25`,
		`capmon_canary_confirm_seconds_bucket{` + orders + `,le="0.01"} 2`,
		`capmon_canary_confirm_seconds_bucket{` + orders + `,le="+Inf"} 4`,
		`capmon_partition_backlog_messages{source="events",system="kafka",group="indexer",queue="clicks",partition="2"} 1000000`,
		`capmon_mail_messages_by_age{source="mx1",system="postfix",queue="mail",max_age="3600"} 3`,
		`capmon_resource_headroom_inodes{source="mx1",system="postfix",resource="inodes",name="/var/spool"} 900`,
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("missing: %s", line)
		}
	}
}

func TestHealthyQueueCostsAtMostTwentyFiveSeries(t *testing.T) {
	one, two := scrape(t, source("orders", "rabbitmq", healthy("a"))), scrape(t, source("orders", "rabbitmq", healthy("a"), healthy("b")))
	if cost := len(two) - len(one); cost > 25 {
		t.Errorf("a healthy queue with every limit costs %d series", cost)
	}
}

func TestUnknownIsAbsentAndNeverZero(t *testing.T) {
	settings := alerts.DefaultSettings()
	unread := monitor.Queue{Settings: &settings}
	unread.Sample = model.Sample{ID: healthy("lost").Sample.ID, Unread: "its node is down"}
	unread.Arrival = model.Some(math.NaN())
	dead := &monitor.Source{Source: alerts.Source{Name: "dead", System: "kafka"}, Up: model.Some(false)}
	unpolled := &monitor.Source{Source: alerts.Source{Name: "new", System: "kafka"}}

	for _, sample := range scrape(t, source("orders", "rabbitmq", unread), dead, unpolled) {
		name := string(sample.Metric["__name__"])
		switch {
		case sample.Metric["queue"] == "lost" && (name != metric.QueueState.Name || sample.Metric["state"] != "unknown"),
			sample.Metric["source"] == "dead" && name != metric.SourceUp.Name && name != metric.SourceInfo.Name && name != metric.SourcePollDuration.Name,
			sample.Metric["source"] == "new":
			t.Errorf("exported %s", sample)
		}
	}
}

func TestSeriesCostNoAllocations(t *testing.T) {
	const queues = 1000
	snapshot := &monitor.Snapshot{Sources: []*monitor.Source{busyBroker(queues)}}
	// A few buffers grow, whenever the pool has dropped them.
	if n := testing.AllocsPerRun(5, func() { _ = (export.Identity{}).Write(io.Discard, snapshot) }); n > queues/10 {
		t.Errorf("%v allocations for %d queues", n, queues)
	}
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, errors.New("broken pipe") }

func TestWriteReportsAScraperThatWentAway(t *testing.T) {
	if err := (export.Identity{}).Write(brokenPipe{}, &monitor.Snapshot{Sources: everything()}); err == nil {
		t.Error("no error")
	}
}

func FuzzQueueName(f *testing.F) {
	for _, name := range []string{`a"b\c`, "line\nbreak", "\xff\xfe", "日本語", "} 1\nup{", "\x00\r\t", "\ufffd"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		text := encode(t, source("orders", "rabbitmq", healthy(name+"\xfe"), healthy(name+"\xff"), healthy(name)))
		if !utf8.ValidString(text) {
			t.Fatal("not UTF-8")
		}
		names := map[string]bool{}
		for _, sample := range testbed.ParseMetrics(t, text).Select(metric.QueueBacklog.Name) {
			names[string(sample.Metric["queue"])] = true
		}
		if len(names) != 3 || utf8.ValidString(name) && !names[name] {
			t.Fatalf("three queues came back as %v", names)
		}
	})
}
