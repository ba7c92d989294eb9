package web_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"capmon/internal/view/api"
	"capmon/internal/view/export"
	"capmon/internal/view/web"
	"capmon/test/testbed"
	"capmon/test/testbed/tour"
)

func get[T any](t *testing.T, url string) (reply T) {
	t.Helper()
	if err := json.Unmarshal([]byte(testbed.Get(t, url)), &reply); err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestNotDrainingAndUnknownHaveTheirOwnEncoding(t *testing.T) {
	site := serveSteady(t, tour.Healthy, tour.Draining, tour.Growing)
	page := get[struct{ Queues []map[string]any }](t, site.URL+"api/v1/queues")
	for i, want := range []map[string]any{
		{"queue": "billing", "catch_up_seconds": "Infinity", "drain_multiplier": 0.625, "severity": "critical"},
		{"queue": "orders", "catch_up_seconds": 240.0, "drain_multiplier": 3.0, "severity": "ok"},
		{"queue": "email", "catch_up_seconds": 0.0, "drain_multiplier": nil, "severity": "ok"},
	} {
		for field, value := range want {
			if got, ok := page.Queues[i][field]; !ok || got != value {
				t.Errorf("queue %d has %s = %v, want %v", i, field, got, value)
			}
		}
	}
}

func TestPagesHoldEveryQueueOnce(t *testing.T) {
	site := serveSteady(t, crowd(250)...)
	var names []string
	var sizes []int
	for next := "sort=name"; next != ""; {
		page := get[api.Page](t, site.URL+"api/v1/queues?"+next)
		for _, q := range page.Queues {
			names = append(names, q.Name)
		}
		next, sizes = page.Next, append(sizes, len(page.Queues))
	}
	if !slices.Equal(sizes, []int{100, 100, 50}) || !slices.IsSorted(names) || len(slices.Compact(names)) != 250 {
		t.Errorf("pages of %v hold %q", sizes, names)
	}
	if beyond := get[api.Page](t, site.URL+"api/v1/queues?offset=9000"); beyond.Queues == nil || len(beyond.Queues) > 0 {
		t.Errorf("beyond the end there is %v", beyond.Queues)
	}
}

func TestMistakesAreRefusedWithTheFix(t *testing.T) {
	site := serveSteady(t, tour.Healthy, tour.Draining)
	const orders = "source=shop&vhost=/&queue=orders"
	for route, want := range map[string]struct {
		status int
		text   string
	}{
		"queues?stat=stalled":                        {400, `did you mean "state"?`},
		"queues?state=draining,staled":               {400, `did you mean "stalled"?`},
		"queues?severity=high":                       {400, "use one of ok, warning, critical"},
		"queues?sort=-backlg":                        {400, `did you mean "backlog"?`},
		"queues?limit=100001":                        {400, "from 1 to 100000"},
		"queues?offset=-1":                           {400, "offset"},
		"queues?limit=1&limit=2":                     {400, "only once"},
		"queues?search=%zz":                          {400, "invalid URL escape"},
		"queues?search=" + strings.Repeat("a", 9000): {400, "longer than"},
		"queue?queue=orders":                         {400, "give source and queue"},
		"queue?source=shop&queue=orders":             {404, `give its vhost`},
		"queue?source=shop&vhost=/&queue=order":      {404, `no queue "shop/order"`},
		"queue?source=shp&queue=orders":              {404, `no source named "shp"`},
		"what-if?" + orders + "&traffic=0":           {400, "above 0"},
		"what-if?" + orders + "&traffic=NaN":         {400, "above 0"},
		"what-if?" + orders + "&outage=30":           {400, "such as 30m"},
		"what-if?source=shop&vhost=/&queue=email":    {409, "needs the queue's capacity"},
		"queuez": {404, "no such route"},
	} {
		reply, err := http.Get(site.URL + "api/v1/" + route)
		if err != nil {
			t.Fatal(err)
		}
		var failure api.Error
		err = json.NewDecoder(reply.Body).Decode(&failure)
		reply.Body.Close()
		if err != nil || reply.StatusCode != want.status || !strings.Contains(failure.Message, want.text) {
			t.Errorf("%.60s: %s %q %v, want %v", route, reply.Status, failure.Message, err, want)
		}
	}
}

func TestPagesAreServedWithAllThatTheyNeed(t *testing.T) {
	handler := web.New(tour.SteadyEngine(), web.Options{Now: time.Now})
	fetch := func(path string, header http.Header) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header = header
		handler.ServeHTTP(reply, request)
		return reply
	}
	for _, path := range []string{"/", "/queue"} {
		page := fetch(path, http.Header{})
		if policy := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
		files := regexp.MustCompile(`(?:src|href)="([^"]+\.\w+)"`).FindAllStringSubmatch(page.Body.String(), -1)
		if len(files) == 0 {
			t.Errorf("%s loads nothing", path)
		}
		for _, file := range files {
			first := fetch("/"+file[1], http.Header{"Accept-Encoding": {"br, gzip"}})
			again := fetch("/"+file[1], http.Header{"Accept-Encoding": {"gzip"}, "If-None-Match": {first.Header().Get("ETag")}})
			if first.Code != http.StatusOK || first.Header().Get("Content-Encoding") != "gzip" || again.Code != http.StatusNotModified || again.Body.Len() > 0 {
				t.Errorf("%s: %d %v, and then %d", file[1], first.Code, first.Header(), again.Code)
			}
		}
	}
	for _, path := range []string{"/static/", "/static/vendor", "/static/missing.js", "/elsewhere"} {
		if got := fetch(path, http.Header{}).Code; got != http.StatusNotFound {
			t.Errorf("%s answers %d", path, got)
		}
	}
}

// BenchmarkTenThousandQueues compares what an open page asks for with one scrape of the same queues.
func BenchmarkTenThousandQueues(b *testing.B) {
	engine := tour.SteadyEngine(crowd(10_000)...)
	handler := web.New(engine, web.Options{Now: func() time.Time { return tour.Start }})
	b.Run("scrape", func(b *testing.B) {
		for b.Loop() {
			if err := (export.Identity{}).Write(io.Discard, engine.Snapshot(tour.Start)); err != nil {
				b.Fatal(err)
			}
		}
	})
	for _, c := range []struct{ name, query string }{
		{"page", "limit=50&sparklines=true"},
		{"search", "limit=50&sparklines=true&search=tenant+77"},
		{"all", "limit=10000"},
	} {
		b.Run(c.name, func(b *testing.B) {
			request := httptest.NewRequest(http.MethodGet, "/api/v1/queues?"+c.query, nil)
			request.Header.Set("Accept-Encoding", "gzip")
			var reply *httptest.ResponseRecorder
			for b.Loop() {
				reply = httptest.NewRecorder()
				handler.ServeHTTP(reply, request)
			}
			b.ReportMetric(float64(reply.Body.Len()), "B/reply")
		})
	}
}
