package soak_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/daemon"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/export"
	"capmon/test/testbed"
)

// BenchmarkSteadyMemory gives the engine 50,000 busy queues with four weeks of past, and polls and scrapes them for two simulated
// hours. It reports the highest resident memory of the first, which takes in the past, and of the second. Run it alone, since that is the whole process's.
func BenchmarkSteadyMemory(b *testing.B) {
	const queues, interval = 50_000, time.Minute
	collector := daemon.NewCollector()
	settings, engine := alerts.DefaultSettings(), new(monitor.Engine)
	engine.Configure([]monitor.Spec{{
		Name: "orders", System: "rabbitmq", Interval: interval, StaleAfter: time.Hour, Settings: func(model.QueueID) *alerts.Settings { return &settings },
	}})
	now, random := time.Date(2026, 11, 2, 9, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(1, 2))
	var past []model.PastPoint
	for at, arrived := now.AddDate(0, 0, -28), 0.0; !at.After(now); at, arrived = at.Add(time.Hour), arrived+3600*float64(10+at.Hour()) {
		past = append(past, model.PastPoint{At: at, Arrived: arrived})
	}
	names, totals := make([]string, queues), make([]float64, queues)
	for i := range names {
		names[i] = fmt.Sprintf("orders.worker-%06d", i)
	}
	poll := func() {
		samples := make([]model.Sample, queues)
		for i := range samples {
			totals[i] += float64(500 + random.IntN(200))
			held := float64(random.IntN(8))
			samples[i] = model.Sample{
				ID:      model.QueueID{Source: "orders", System: "rabbitmq", VHost: "/", Queue: names[i]},
				Backlog: held, InFlight: model.Some(held), Bytes: model.Some(900 * held), Consumers: model.Some(8), Prefetch: model.Some(80.0),
				Arrived: model.Some(totals[i] + held), Completed: model.Some(totals[i]), Delivered: model.Some(totals[i] + held), Redelivered: model.Some(0.0),
				States: []model.StateCount{{State: "ready"}, {State: "unacked", Messages: held}}, Past: past,
			}
		}
		engine.Observe("orders", monitor.Poll{At: now, Reading: model.Reading{Queues: samples}})
		collector.AfterPoll()
		if err := (export.Identity{}).Write(io.Discard, engine.Snapshot(now)); err != nil {
			b.Fatal(err)
		}
		now, past = now.Add(interval), nil
	}
	for b.Loop() {
		var peaks [3]float64
		for i, span := range [...]time.Duration{time.Hour, time.Hour / 2, time.Hour / 2} {
			testbed.WriteFile(b, "/proc/self/clear_refs", "5") // which forgets the peak
			for range span / interval {
				poll()
			}
			peaks[i] = testbed.UsageOf(b, os.Getpid()).PeakRSS
		}
		b.ReportMetric(peaks[0]/queues/1000, "KB/queue-at-start")
		b.ReportMetric(max(peaks[1], peaks[2])/queues/1000, "KB/queue")
		b.ReportMetric(peaks[2]/peaks[1], "times-half-an-hour-before")
		if each := max(peaks[1], peaks[2]) / queues; each > 14_000 {
			b.Errorf("a queue takes %.0f bytes, and should take at most 14 KB", each)
		}
	}
	b.ReportMetric(0, "ns/op")
}
