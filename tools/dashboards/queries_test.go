package dashboards_test

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/prometheus/common/model"

	"capmon/internal/demo"
	"capmon/internal/view/export"
	"capmon/test/testbed"
	"capmon/test/testbed/prometheus"
	"capmon/test/testbed/tour"
)

// choice holds a value for each of a dashboard's variables.
type choice map[string]string

func (c choice) fill(expr string) string {
	expr = strings.ReplaceAll(expr, "$__rate_interval", "1m")
	return variableInQuery.ReplaceAllStringFunc(expr, func(use string) string { return c[variableUse.FindStringSubmatch(use)[1]] })
}

var variableInQuery = regexp.MustCompile(`\$(\w+|\{.*?\})`)

var labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)

// choices returns every way to set the variables that hold one value, with the
// others at "All". It counts a variable that offers nothing as a query without data.
func choices(server *prometheus.Server, variables []dashboard.VariableModel, empty map[string]bool) []choice {
	all := []choice{{"owner_label": "owner"}}
	for _, variable := range variables {
		if variable.Type != dashboard.VariableTypeQuery {
			continue
		}
		query, offers := labelValues.FindStringSubmatch(strings.Replace(*variable.Query.String, "$owner_label", "owner", 1)), false
		var next []choice
		for _, c := range all {
			var values []string
			for _, sample := range server.Query(fmt.Sprintf(`count by (%s) (%s)`, query[2], c.fill(query[1]))) {
				if value := string(sample.Metric[model.LabelName(query[2])]); value != "" {
					values, offers = append(values, value), true
				}
			}
			if variable.AllValue != nil {
				values = []string{*variable.AllValue}
			}
			for _, value := range values {
				next = append(next, maps.Clone(c))
				next[len(next)-1][variable.Name] = value
			}
		}
		if all = next; !offers {
			empty[query[0]] = true
		}
	}
	return all
}

// withoutData runs every query of a dashboard for every choice, and adds those that never have data to a set.
func withoutData(t *testing.T, server *prometheus.Server, d *loaded, empty map[string]bool) {
	all := choices(server, d.Templating.List, empty)
	for _, p := range d.panels {
		for _, expr := range expressions(p) {
			found := false
			for _, c := range all {
				for _, sample := range server.Query(c.fill(expr)) {
					if math.IsInf(float64(sample.Value), 0) {
						t.Fatalf("%s, %q would break on %v: %s", *d.Uid, *p.Title, sample, expr)
					}
					if _, doubled := sample.Metric["instance"]; doubled && strings.Contains(expr, "capmon_") {
						t.Fatalf("%s, %q shows each replica: %s", *d.Uid, *p.Title, expr)
					}
					found = found || !math.IsNaN(float64(sample.Value))
				}
			}
			if !found {
				empty[fmt.Sprintf("%s, %q: %s", *d.Uid, *p.Title, expr)] = true
			}
		}
	}
}

func startNodeExporter(t *testing.T) (address string) {
	address = testbed.Loopback(testbed.Port(t))
	program := filepath.Join(testbed.Tool(t, "node-exporter"), "usr", "bin", "prometheus-node-exporter")
	exporter := testbed.Start(t, exec.Command(program, "--web.listen-address", address, "--collector.disable-defaults",
		"--collector.uname", "--collector.cpu", "--collector.netdev", "--collector.diskstats"))
	exporter.Await("node_exporter to be ready", func() bool { return testbed.Answers("http://" + address + "/metrics") })
	return address
}

// serveMailOutage serves what the demo exports later in its loop, when a mail server is stalled.
func serveMailOutage(t *testing.T) (address string) {
	later, stalled := tour.New(t, 0), regexp.MustCompile(`queue="mail",state="stalled"`)
	var scrape strings.Builder
	for !stalled.MatchString(scrape.String()) {
		if later.Run(time.Minute); later.Now().Sub(tour.Start) > demo.Loop {
			t.Fatal("no mail server of the demo stalls")
		}
		scrape.Reset()
		if err := (export.Identity{}).Write(&scrape, later.Snapshot(later.Now())); err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, `capmon_build_info{cluster="east"} 1`)
		fmt.Fprint(w, strings.ReplaceAll(scrape.String(), `{source="`, `{cluster="east",owner="mail",source="later-`))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestEveryQueryHasDataAndNoneIsInfinite(t *testing.T) {
	all := load(t)
	replicas := []string{testbed.StartCapmon(t, testbed.Port(t), "demo").Address, testbed.StartCapmon(t, testbed.Port(t), "demo").Address}
	server := prometheus.Start(t, prometheus.Options{
		Targets: replicas, Namespaces: map[string][]string{"later": {serveMailOutage(t)}}, Jobs: map[string][]string{"node": {startNodeExporter(t)}},
	})
	server.AwaitQuery(`count(count_over_time(up[1m]) >= 4) == 4 and on () count(capmon_queue_catch_up_seconds == +Inf)`)

	// The demo's stories go on, so a query need only have had data at some time.
	var never map[string]bool
	for deadline := time.Now().Add(time.Minute); never == nil || len(never) > 0 && time.Now().Before(deadline); {
		empty := map[string]bool{}
		for _, d := range all {
			withoutData(t, server, d, empty)
		}
		if never != nil {
			maps.DeleteFunc(empty, func(query string, _ bool) bool { return !never[query] })
		}
		if never = empty; len(never) > 0 {
			time.Sleep(5 * time.Second)
		}
	}
	for _, query := range slices.Sorted(maps.Keys(never)) {
		t.Errorf("no data for %s", query)
	}
}
