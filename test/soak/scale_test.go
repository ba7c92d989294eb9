package soak_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"capmon/internal/view/metric"
	"capmon/test/testbed"
	"capmon/test/testbed/rabbitmq"
)

// BenchmarkScale sets the daemon's cost at 100,000 queues against that at 10,000.
// No test machine can hold so many, so one busy queue of a real broker is repeated under other names.
func BenchmarkScale(b *testing.B) {
	node := rabbitmq.Start(b, rabbitmq.V4, "collect_statistics_interval = 1000")
	vhost := node.VHost(b, "/")
	vhost.Declare(original, nil)
	vhost.Consume(original, 100)
	vhost.Publish(original, 20)
	for b.Loop() {
		keys := "poll_interval: 3s\npoll_timeout: 2m\nsources: [{name: orders, rabbitmq: {url: %q, " + basicAuth + "}}]"
		forecast := "\n" + metric.QueueCatchUp.Name + "{"
		// They take turns, since a machine's speed varies by more than the bar allows for.
		const turns = 3
		var costs [2]testbed.Usage
		for range turns {
			for i, queues := range [...]int{10_000, 100_000} {
				cost := costOf(b, repeating(b, node, queues), keys, forecast, queues)
				costs[i] = testbed.Usage{CPU: costs[i].CPU + cost.CPU/turns, PeakRSS: max(costs[i].PeakRSS, cost.PeakRSS)}
			}
		}
		reportGrowth(b, costs[0], costs[1])
	}
}

func reportGrowth(b *testing.B, small, large testbed.Usage) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small.CPU.Seconds(), "CPU-s")
	b.ReportMetric(large.CPU.Seconds(), "CPU-s/tenfold")
	b.ReportMetric(float64(large.CPU)/float64(small.CPU), "CPU-ratio")
	b.ReportMetric(small.PeakRSS/1e6, "MB")
	b.ReportMetric(large.PeakRSS/1e6, "MB/tenfold")
	b.ReportMetric(large.PeakRSS/small.PeakRSS, "memory-ratio")
	if large.CPU > 12*small.CPU || large.PeakRSS > 12*small.PeakRSS {
		b.Errorf("ten times the queues should cost at most twelve times as much, and %+v became %+v", small, large)
	}
}

const original = "orders.worker-000000"

// costOf returns the CPU time of one poll of a management API and one gzipped scrape, and the peak memory.
// The config takes the API's URL, and the last scrape must have a text as often as wanted.
func costOf(b *testing.B, api http.Handler, config, text string, want int) testbed.Usage {
	const warmUp, measured = 4, 10
	polls := make(chan struct{})
	broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/overview" {
			select {
			case polls <- struct{}{}:
				<-polls
			case <-r.Context().Done():
			}
		}
		api.ServeHTTP(w, r)
	}))
	defer broker.Close()
	c := testbed.Serve(b, fmt.Sprintf(config, broker.URL), "--log.level", "warn")
	defer c.Kill()

	var start, end testbed.Usage
	var scrape string
	for poll := range warmUp + measured {
		select {
		case <-polls:
		case <-time.After(5 * time.Minute):
			b.Fatal("the daemon has stopped polling")
		}
		scrape = testbed.Get(b, c.URL+"/metrics")
		if end = testbed.UsageOf(b, c.Pid()); poll == warmUp-1 {
			start = end
		}
		polls <- struct{}{}
	}
	if got := strings.Count(scrape, text); got != want {
		b.Fatalf("the scrape has %q %d times, want %d", text, got, want)
	}
	return testbed.Usage{CPU: (end.CPU - start.CPU) / measured, PeakRSS: end.PeakRSS}
}

// repeating passes requests on to a broker, and repeats the one queue in its lists.
func repeating(b *testing.B, node *rabbitmq.Node, queues int) http.Handler {
	target, err := url.Parse(node.ManagementURL)
	if err != nil {
		b.Fatal(err)
	}
	return &httputil.ReverseProxy{
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(reply *http.Response) error {
			if !strings.HasPrefix(reply.Request.URL.Path, "/api/queues") {
				return nil
			}
			list, err := io.ReadAll(reply.Body)
			_ = reply.Body.Close()
			before, after, _ := bytes.Cut(bytes.Trim(list, "[]\n"), []byte(original))
			body := make([]byte, 0, queues*(len(list)+1))
			for i := range queues {
				body = fmt.Appendf(body, ",%sorders.worker-%06d%s", before, i, after)
			}
			body[0] = '['
			reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(append(body, ']'))), -1
			reply.Header.Del("Content-Length")
			return err
		},
	}
}
