package web_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"capmon/internal/collect"
	"capmon/internal/config"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/api"
	"capmon/internal/view/export"
	"capmon/internal/view/web"
	"capmon/test/testbed"
	"capmon/test/testbed/tour"
)

const owners = `
sources: [{name: shop, rabbitmq: {url: "http://127.0.0.1:1"}, labels: {team: platform}}]
queues:
  - {match: {queue: 'reports\..*'}, severity: warning}
  - {match: {queue: '(\w+)\..*'}, labels: {team: $1}}
`

// stalledOwners has three queues that have filled for ten minutes towards a limit, and a fourth that vanished while it did.
func stalledOwners(t *testing.T) (*monitor.Engine, time.Time) {
	c, err := config.Parse("capmon.yml", []byte(owners))
	if err != nil {
		t.Fatal(err)
	}
	engine, at := new(monitor.Engine), tour.Start
	engine.Configure([]monitor.Spec{c.Jobs(collect.Shard{})[0].Spec})
	for poll := range 60 {
		at = at.Add(10 * time.Second)
		var reading model.Reading
		for _, name := range []string{"billing.in", "reports.daily", "plain", "search.gone"}[:4-poll/45] {
			reading.Queues = append(reading.Queues, model.Sample{
				ID:      model.QueueID{Source: "shop", System: "rabbitmq", Queue: name},
				Backlog: float64(100 * poll), Arrived: model.Some(float64(100 * poll)), Completed: model.Some(0.0), Consumers: model.Some(0),
				Limits: []model.Limit{{Kind: model.LimitLength, Max: 10_000}},
			})
		}
		engine.Observe("shop", monitor.Poll{At: at, Reading: reading})
	}
	return engine, at
}

func TestOwnersReachTheAPIAndItsFilter(t *testing.T) {
	engine, at := stalledOwners(t)
	server := httptest.NewServer(web.New(engine, web.Options{Now: func() time.Time { return at }}))
	defer server.Close()
	for query, want := range map[string]string{
		"label=team=billing":                    "[billing.in billing critical]",
		"label=team%3Dreports":                  "[reports.daily reports warning]",
		"label=team=platform&label=tier=":       "[plain platform critical]",
		"label=team=billing&label=team=reports": "[]",
	} {
		page, got := get[api.Page](t, server.URL+"/api/v1/queues?"+query), []string{}
		for _, q := range page.Queues {
			got = append(got, q.Queue, q.Labels["team"], string(q.Severity))
		}
		if fmt.Sprint(got) != want || fmt.Sprint(page.Labels) != "map[team:[billing platform reports search]]" || page.Sources[0].Labels["team"] != "platform" {
			t.Errorf("%s gives %v of the labels %v, want %s", query, got, page.Labels, want)
		}
	}
	if testbed.Answers(server.URL + "/api/v1/queues?label=billing") {
		t.Error("a label without a name is taken")
	}
}

func TestOwnersReachEverySeries(t *testing.T) {
	engine, at := stalledOwners(t)
	var text strings.Builder
	if err := (export.Identity{}).Write(&text, engine.Snapshot(at)); err != nil {
		t.Fatal(err)
	}
	metrics := testbed.ParseMetrics(t, text.String())
	teams := map[string]string{"": "platform", "plain": "platform", "billing.in": "billing", "reports.daily": "reports", "search.gone": "search"}
	for _, sample := range metrics {
		if string(sample.Metric["team"]) != teams[string(sample.Metric["queue"])] {
			t.Errorf("%s has the wrong team", sample)
		}
	}
	for _, labels := range [][]string{
		{"team", "billing", "finding", "limit_near", "severity", "critical"},
		{"team", "reports", "finding", "limit_near", "severity", "warning"},
		{"team", "search", "finding", "queue_vanished"},
	} {
		if !metrics.Is(1, "capmon_finding", labels...) {
			t.Errorf("no finding has %v, among %v", labels, metrics.Select("capmon_finding"))
		}
	}
}
