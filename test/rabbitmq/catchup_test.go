package rabbitmq_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"capmon/test/testbed"
	"capmon/test/testbed/prometheus"
	"capmon/test/testbed/rabbitmq"
)

func catchUpIsForecastAndPages(t *testing.T, node *rabbitmq.Node) {
	v, apis := node.VHost(t, "shop"), countingAPIs(node)
	v.Declare("orders", nil)
	v.Declare("healthy", nil)
	v.Publish("healthy", 50)
	v.ConsumeAs("healthy", eager)
	publisher := v.Publish("orders", 40)
	consumer := v.ConsumeAs("orders", eager)

	capmon := testbed.Serve(t, configOf(t, v.Name, sourcesOf(node, apis...), object{"normal_wait": "10s", "catch_up_target": "20s"}))
	hook := prometheus.StartWebhook(t)
	bySource := strings.Replace(hook.Config(), "[alertname]", "[alertname, source]", 1)
	server := prometheus.Start(t, prometheus.Options{
		Targets: []string{capmon.Address}, Rules: rules(t, "2s"), Alertmanager: prometheus.StartAlertmanager(t, bySource),
	})
	reads := func(m testbed.Metrics, queue string, seconds float64) bool {
		return forAll(apis, func(api string) bool { return m.Is(seconds, catchUp, "source", api, "queue", queue) })
	}
	follow(t, capmon, "both queues to keep up", func(m testbed.Metrics) bool { return reads(m, "orders", 0) && reads(m, "healthy", 0) })
	server.AwaitQuery(catchUp)
	meanwhile := func(what string, done func(testbed.Metrics) bool) {
		t.Helper()
		follow(t, capmon, what, func(m testbed.Metrics) bool {
			if !reads(m, "healthy", 0) || len(m.Select(catchUp, "queue", "orders")) != len(apis) {
				t.Fatalf("while waiting for %s, a catch-up time was absent or the healthy queue's was not 0:\n%s", what, digest(m))
			}
			return done(m)
		})
	}

	consumer.Stop()
	meanwhile("a page for a queue that will never drain", func(m testbed.Metrics) bool {
		// With less, the wait would be back to normal, and the catch-up time 0, before it is checked.
		const enough = 2100
		return reads(m, "orders", math.Inf(1)) && len(pagesOf(hook, management)) > 0 && publisher.Count()-consumer.Count() > enough
	})
	lint(t, capmon)

	// The consumer is given the rate at which the backlog, whatever it has come to, takes this long.
	// That is long beside the ten seconds by which a busy broker's statistics may lag the clients' counts.
	const drainSeconds = 135
	waiting := publisher.Count() - consumer.Count()
	// A second of prefetch keeps it supplied on a busy machine. What it holds is no part of a forecast.
	restarted := v.ConsumeAs("orders", rabbitmq.Consumer{Pace: rabbitmq.PerSecond(40 + float64(waiting)/drainSeconds), Prefetch: 50})
	restartedAt := time.Now()
	const forecasts = 9
	var drain realDrain
	misses := map[string][]float64{}
	meanwhile("the backlog to drain", func(m testbed.Metrics) bool {
		left := publisher.Count() - consumer.Count() - restarted.Count()
		drain = append(drain, depth{time.Since(restartedAt).Seconds(), float64(left)})
		// Rates need a few of the broker's five-second steps, and the last seconds count as keeping up.
		if time.Since(restartedAt) > 25*time.Second && len(misses[management]) < forecasts {
			soonest, latest := drain.catchUp()
			for _, api := range apis {
				seconds, _ := m.Value(catchUp, "source", api, "queue", "orders")
				misses[api] = append(misses[api], miss(seconds, soonest, latest))
				t.Logf("%s: forecast %.0f s; the clients' own counts give %.0f to %.0f s", api, seconds, soonest, latest)
			}
		}
		// These rules send a page sooner than capmon starts to hold it. A recording has the slow drain at the default timers.
		if len(misses[management]) == forecasts {
			restarted.SetRate(rabbitmq.Unlimited)
		}
		return left < 10
	})
	for _, api := range apis {
		if median := sorted(misses[api])[len(misses[api])/2]; median > 0.2 {
			t.Errorf("%s: the forecast is %.0f%% off at the median, and may be 20%%", api, 100*median)
		}
	}

	meanwhile("the page to resolve", func(m testbed.Metrics) bool {
		return reads(m, "orders", 0) && forAll(apis, func(api string) bool { return slices.Contains(pagesOf(hook, api), "resolved") })
	})
	for _, api := range apis {
		if got := pagesOf(hook, api); !slices.Equal(got, []string{"firing", "resolved"}) {
			t.Errorf("%s: the notifications were %v", api, got)
		}
	}
}

// realDrain is a backlog as the clients counted it. A busy machine keeps them from their pace.
type realDrain []depth

type depth struct{ seconds, messages float64 }

// catchUp returns the present backlog over the fastest and the slowest fall that there has been in 15 seconds.
// The two are the same while the clients keep their pace.
func (d realDrain) catchUp() (soonest, latest float64) {
	fastest, slowest := 0.0, math.Inf(1)
	for i, from := range d {
		if j := slices.IndexFunc(d[i:], func(to depth) bool { return to.seconds >= from.seconds+15 }); j >= 0 {
			fall := max(0, from.messages-d[i+j].messages) / (d[i+j].seconds - from.seconds)
			fastest, slowest = max(fastest, fall), min(slowest, fall)
		}
	}
	left := d[len(d)-1].messages
	return left / fastest, left / slowest
}

// miss returns how far a figure lies outside a range, as a share of the nearer end.
func miss(figure, low, high float64) float64 {
	switch {
	case figure < low:
		return 1 - figure/low
	case figure > high:
		return figure/high - 1
	}
	return 0
}

// pagesOf returns the status of each notification about a source's catch-up time.
func pagesOf(hook *prometheus.Webhook, source string) (statuses []string) {
	for _, n := range hook.Notifications() {
		if alert := n.Find("CapmonCatchUpOverTarget"); alert != nil && alert.Labels["source"] == source {
			statuses = append(statuses, n.Status)
		}
	}
	return statuses
}
