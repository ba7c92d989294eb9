package soak_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"capmon/internal/collect"
	"capmon/internal/config"
	"capmon/internal/daemon"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/export"
	"capmon/test/testbed"
)

// BenchmarkSteadyMemory does the daemon's work for 50,000 busy RabbitMQ queues with four weeks of past: it polls, scrapes and saves
// for two simulated hours, which end after midnight. It reports the highest resident memory of the first hour, which takes in
// the past, and of the second. Run it alone, since that is the whole process's.
func BenchmarkSteadyMemory(b *testing.B) {
	const queues = 50_000
	for b.Loop() {
		d := simulateDaemon(b, busyBroker(queues), time.Date(2026, 11, 2, 22, 20, 0, 0, time.UTC))
		start, before, last := d.peakOver(time.Hour), d.peakOver(time.Hour/2), d.peakOver(time.Hour/2)
		if got := d.count(func(q *monitor.Queue) bool { return q.State == model.KeepingUp && q.Peak().Known }); got != queues {
			b.Fatalf("%d queues keep up and have a profile, want %d", got, queues)
		}
		each := max(before, last) / queues
		b.ReportMetric(start/queues/1000, "KB/queue-at-start")
		b.ReportMetric(each/1000, "KB/queue")
		b.ReportMetric(last/before, "times-half-an-hour-before")
		if each > 14_000 {
			b.Errorf("a queue takes %.0f bytes, and should take at most 14 KB", each)
		}
		if last > 1.01*before {
			b.Errorf("memory rose from %.0f to %.0f MB in the last half hour, and should be flat", before/1e6, last/1e6)
		}
	}
	b.ReportMetric(0, "ns/op")
}

// simulatedDaemon is the daemon's parts for one source, on a clock that does not wait.
type simulatedDaemon struct {
	*testing.B
	now       time.Time
	job       monitor.Job
	source    collect.Source
	engine    monitor.Engine
	collector *daemon.Collector
	// past is given to every queue at the first poll.
	past []model.PastPoint
}

func simulateDaemon(b *testing.B, api http.Handler, now time.Time) *simulatedDaemon {
	broker := httptest.NewServer(api)
	b.Cleanup(broker.Close)
	c, err := config.Parse("capmon.yml", fmt.Appendf(nil, "poll_interval: 1m\nsources: [{name: orders, rabbitmq: {url: %q}}]", broker.URL))
	if err != nil {
		b.Fatal(err)
	}
	d := &simulatedDaemon{B: b, now: now, job: c.Jobs(collect.Shard{})[0], collector: daemon.NewCollector()}
	if d.source, err = d.job.Open(zap.NewNop()); err != nil {
		b.Fatal(err)
	}
	d.engine.Configure([]monitor.Spec{d.job.Spec})
	for at, arrived := now.AddDate(0, 0, -28), 0.0; !at.After(now); at, arrived = at.Add(time.Hour), arrived+3600*float64(10+at.Hour()) {
		d.past = append(d.past, model.PastPoint{At: at, Arrived: arrived})
	}
	return d
}

// peakOver runs for a span, and returns the most resident memory in it.
func (d *simulatedDaemon) peakOver(span time.Duration) float64 {
	testbed.WriteFile(d, "/proc/self/clear_refs", "5") // which forgets the peak
	for end := d.now.Add(span); d.now.Before(end); d.now = d.now.Add(d.job.Interval) {
		d.poll()
		d.collector.AfterPoll()
		if err := (export.Identity{}).Write(io.Discard, d.engine.Snapshot(d.now)); err != nil {
			d.Fatal(err)
		}
		if d.now.Minute()%5 == 0 {
			if err := d.engine.Save(io.Discard); err != nil {
				d.Fatal(err)
			}
			d.collector.AfterSave()
		}
	}
	return testbed.UsageOf(d, os.Getpid()).PeakRSS
}

func (d *simulatedDaemon) poll() {
	reading, err := d.source.Poll(d.Context(), d.now)
	if err != nil {
		d.Fatal(err)
	}
	for i := range reading.Queues {
		reading.Queues[i].Past = d.past
	}
	d.past = nil
	d.collector.AfterReading()
	d.engine.Observe(d.job.Name, monitor.Poll{At: d.now, Reading: reading})
}

func (d *simulatedDaemon) count(wanted func(*monitor.Queue) bool) (n int) {
	for q := range d.engine.Snapshot(d.now).Queues() {
		if wanted(q) {
			n++
		}
	}
	return n
}

// busyBroker stands in for a broker whose queues all have a consumer, and have done more work whenever they are listed.
// It shares the process that is measured, so it keeps and allocates next to nothing.
func busyBroker(queues int) http.Handler {
	const (
		queue = `{"name":"orders.worker-#","vhost":"/","type":"classic","node":"rabbit@mq-1","consumers":1,"messages_ready":0,` +
			`"messages_unacknowledged":#,"message_bytes":#,"message_stats":{"publish":#,"deliver":#,"ack":#}}`
		consumer = `{"queue":{"name":"orders.worker-#","vhost":"/"},"prefetch_count":80,"ack_required":true,"channel_details":{"number":1}}`
	)
	replies := map[string]string{
		"/api/overview":  fmt.Sprintf(`{"rabbitmq_version":"4.2.5","object_totals":{"queues":%d},"queue_totals":{"messages":1}}`, queues),
		"/api/vhosts":    `[{"name":"/"}]`,
		"/api/exchanges": `[{"name":"","vhost":"/"}]`,
	}
	completed, random := make([]int, queues), rand.New(rand.NewPCG(1, 2))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/api/queues":
			writeList(w, queues, queue, func(i int) [6]int {
				completed[i] += 500 + random.IntN(200)
				held := random.IntN(8)
				return [...]int{100_000 + i, held, 900 * held, completed[i] + held, completed[i] + held, completed[i]}
			})
		case "/api/consumers":
			writeList(w, queues, consumer, func(i int) [6]int { return [6]int{100_000 + i} })
		default:
			_, _ = io.WriteString(w, cmp.Or(replies[r.URL.Path], "[]"))
		}
	})
}

// writeList writes an item many times, with that time's numbers in place of each #.
func writeList(w io.Writer, times int, item string, numbers func(i int) [6]int) {
	out, parts := bufio.NewWriter(w), strings.Split(item, "#")
	for i, before := 0, byte('['); i < times; i, before = i+1, ',' {
		text, values := append(append(out.AvailableBuffer(), before), parts[0]...), numbers(i)
		for j, part := range parts[1:] {
			text = append(strconv.AppendInt(text, int64(values[j]), 10), part...)
		}
		_, _ = out.Write(text) // capmon tells of a list that breaks off
	}
	_ = out.WriteByte(']')
	_ = out.Flush()
}
