package rabbitmq

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"capmon/internal/collect"
	"capmon/internal/model"
)

func (p *poller) notes() string { return fmt.Sprint(p.Check(p.t.Context())) }

// restart returns a new source that recalls what this one remembers.
func (p *poller) restart(c *Config) *poller {
	p.t.Helper()
	saved, err := cbor.Marshal(p.Remember())
	if err != nil {
		p.t.Fatal(err)
	}
	next := openPoller(p.t, c, collect.Filter{})
	next.now = p.now
	next.Recall(func(into any) error { return cbor.Unmarshal(saved, into) })
	return next
}

func TestTimersOutliveARestart(t *testing.T) {
	f := fakeManagement(t)
	queues := func(consumers int) {
		f.set("/api/queues", fmt.Sprintf(`[{"name":"down","vhost":"/","state":"down"},
			{"name":"expires","vhost":"/","messages_ready":1,"messages_unacknowledged":0,"consumers":0,"arguments":{"x-expires":900000}},
			{"name":"quotes","vhost":"/","messages_ready":1,"messages_unacknowledged":0,"consumers":%d,
			 "arguments":{"x-message-ttl":30000,"x-dead-letter-exchange":"","x-dead-letter-routing-key":"late"}},
			{"name":"late","vhost":"/","messages_ready":0,"messages_unacknowledged":0,"consumers":0}]`, consumers))
	}
	queues(1)
	f.set("/api/bindings", "[]")
	config := &Config{URL: f.url}
	p := openPoller(t, config, collect.Filter{})
	p.poll()
	p.now = p.now.Add(restartGrace)
	p.poll()

	queues(0)
	after := p.restart(config).poll().Queues
	if after[0].Unavailable == "" {
		t.Error("the queue that was down for five minutes is not unavailable")
	}
	if limit, _ := after[1].Limit(model.LimitExpiry); limit.Max != 900-restartGrace.Seconds()-20 {
		t.Errorf("the queue expires in %v s", limit.Max)
	}
	if after[2].Role != model.Work || after[3].Role != model.DeadLetter {
		t.Errorf("the queue that had a consumer has the role %v, and that of its dead letters %v", after[2].Role, after[3].Role)
	}
}

func TestStoredOffsetsNameTheirPermission(t *testing.T) {
	f := fakeManagement(t)
	f.set("/api/queues", `[{"name":"events","vhost":"/","type":"stream","messages_ready":5,"messages_unacknowledged":0}]`)
	f.set("/api/stream/consumers", "[]")
	target, _ := url.Parse(f.url)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/tracking") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer front.Close()
	p := openPoller(t, &Config{URL: front.URL}, collect.Filter{})
	p.poll()
	if notes := p.notes(); !strings.Contains(notes, `read permission on the stream "events"`) || strings.Contains(notes, "tag monitoring") {
		t.Errorf("the check says %s", notes)
	}
}

func TestLavinMQIsReadAndMarkedUntested(t *testing.T) {
	f := fakeManagement(t)
	f.set("/api/overview", `{"lavinmq_version":"2.4.0"}`)
	p := openPoller(t, &Config{URL: f.url}, collect.Filter{})
	if q := p.poll().Queues; len(q) != 1 || q[0].Backlog != 5 || q[0].Arrived != model.Some(5.0) {
		t.Errorf("the queues are %+v", q)
	}
	if notes := p.notes(); !strings.Contains(notes, "LavinMQ 2.4.0") || !strings.Contains(notes, "untested") {
		t.Errorf("the check says %s", notes)
	}
}

func TestPartitionsAreSeen(t *testing.T) {
	cutOff := func(p *poller) (nodes []string) {
		for _, n := range p.poll().Broker.Nodes {
			if n.CutOff.Value {
				nodes = append(nodes, n.Name)
			}
		}
		return nodes
	}
	a, b := fakeManagement(t), fakeManagement(t)
	p := openPoller(t, &Config{URLs: []string{a.url, b.url}}, collect.Filter{})
	for _, c := range []struct {
		nodes, other string
		want         []string
	}{
		{`[{"name":"a","running":true,"partitions":[]},{"name":"b","running":false}]`, "", nil},
		{`[{"name":"a","running":true,"partitions":["b"]},{"name":"b","running":false}]`, "", []string{"a"}},
		{`[{"name":"a","running":true,"partitions":[]},{"name":"b","running":false}]`, `{"rabbitmq_version":"4.2.5","node":"b"}`, []string{"b"}},
	} {
		a.set("/api/nodes", c.nodes)
		b.set("/api/overview", c.other)
		if got := cutOff(p); !slices.Equal(got, c.want) {
			t.Errorf("with the nodes %s, %v are cut off", c.nodes, got)
		}
	}
}

func TestOnlyQueuesThatLookStuckAreAskedAbout(t *testing.T) {
	f := fakeManagement(t)
	f.set("/api/consumers", `[{"queue":{"name":"quick","vhost":"/"},"prefetch_count":20,"ack_required":true,"channel_details":{"number":1}},
		{"queue":{"name":"held","vhost":"/"},"prefetch_count":20,"ack_required":true,"channel_details":{"number":1}}]`)
	f.set("/api/queues/%2F/held", `{"consumer_details":[{"channel_details":{"name":"c (1)","connection_name":"c"}}]}`)
	f.set("/api/channels/c%20%281%29", `{"name":"c (1)","messages_unacknowledged":20,"message_stats":{"ack":7}}`)
	f.set("/api/connections/c", `{"user_provided_name":"worker-3"}`)
	p := openPoller(t, &Config{URL: f.url}, collect.Filter{})
	var held model.Sample
	for poll := range 6 {
		const queue = `{"name":%q,"vhost":"/","messages_ready":0,"messages_unacknowledged":%d,"consumers":1,"message_stats":{"deliver":9999,"ack":%d}}`
		f.set("/api/queues", "["+fmt.Sprintf(queue, "held", 20, 1000*poll)+","+fmt.Sprintf(queue, "quick", 5, 1000*poll)+"]")
		held = p.poll().Queues[0]
	}
	if want := []model.Holder{{Name: "c (1)", Client: "worker-3", Held: 20, Completed: 7}}; !slices.Equal(held.Holders, want) || f.asked("/quick") > 0 {
		t.Errorf("the holders are %v, after the requests %q", held.Holders, f.requests)
	}
}

func TestTooManyQueuesAreRefused(t *testing.T) {
	f := fakeManagement(t)
	f.set("/api/queues", "["+strings.Repeat(ordersJSON+",", 10)+"{}]")
	node := startFake(t, map[string]string{detailedPath: pluginReply("a", ordersLed[0], strings.Replace(ordersLed[0], "orders", "more", 1))})
	for _, c := range []*Config{{URL: f.url}, {MetricsURLs: []string{node.url}}} {
		p := openPoller(t, c, collect.Filter{})
		p.client.mostItems = 1
		p.fails("the reply lists over 1 items: ignore some vhosts")
	}
}

func TestTimersOutliveAScrapeThatFails(t *testing.T) {
	api := fakeManagement(t)
	api.set("/api/queues", `[{"name":"orders","vhost":"/","node":"a","arguments":{"x-expires":900000}}]`)
	led := pluginReply("a", append(ordersLed, `queue_consumers{vhost="/",queue="orders"} 0`)...)
	a, b := startFake(t, map[string]string{detailedPath: led}), startFake(t, map[string]string{detailedPath: pluginReply("b")})
	p := openPoller(t, &Config{URL: api.url, MetricsURLs: []string{a.url, b.url}}, collect.Filter{})
	p.poll()
	a.set(detailedPath, "")
	p.poll()
	a.set(detailedPath, led)
	if limit, _ := p.poll().Queues[0].Limit(model.LimitExpiry); limit.Max != 900-20 {
		t.Errorf("after 20 s the queue expires in %v s", limit.Max)
	}
}

func TestPrefetchOutlastsAListOfConsumersThatBreaksOff(t *testing.T) {
	const consumer = `{"queue":{"name":"orders","vhost":"/"},"prefetch_count":%d,"ack_required":true,"channel_details":{"number":1}}`
	f := fakeManagement(t)
	f.set("/api/queues", `[{"name":"orders","vhost":"/","messages_ready":0,"messages_unacknowledged":0,"consumers":1}]`)
	p := openPoller(t, &Config{URL: f.url}, collect.Filter{})
	for _, step := range []struct {
		list string
		want float64
	}{
		{fmt.Sprintf("["+consumer+"]", 20), 20},
		{fmt.Sprintf("["+consumer+",", 5), 20},
		{fmt.Sprintf("["+consumer+"]", 5), 5},
	} {
		f.set("/api/consumers", step.list)
		p.now = p.now.Add(time.Hour)
		if got := p.poll().Queues[0].Prefetch; got != model.Some(step.want) {
			t.Errorf("after %s the prefetch is %+v, want %v", step.list, got, step.want)
		}
	}
}
