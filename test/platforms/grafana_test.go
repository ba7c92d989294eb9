package platforms_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/prometheus/common/model"

	"capmon/internal/view/export"
	"capmon/test/testbed"
	"capmon/test/testbed/browser"
	"capmon/test/testbed/prometheus"
	"capmon/test/testbed/tour"
)

// oddNames are queues of staging, each a copy of one that is behind in production.
var oddNames = []string{"20240101", `it's "quoted"`, `a+b (x) \d&e`}

// history returns half an hour of the demo as production, in OpenMetrics. Staging has the same
// sources with only the queue that is behind at the end, under its own name and the odd ones.
func history(t *testing.T, end time.Time) string {
	const step, steps = 30 * time.Second, 60
	demo, scrapes := tour.New(t, 0), []testbed.Metrics{}
	for range steps {
		demo.Run(step)
		var text strings.Builder
		if err := (export.Identity{}).Write(&text, demo.Snapshot(demo.Now())); err != nil {
			t.Fatal(err)
		}
		scrapes = append(scrapes, testbed.ParseMetrics(t, text.String()+"capmon_build_info 1\n"))
	}
	behind := scrapes[steps-1].Select("capmon_queue_cause")[0].Metric["queue"]

	var past strings.Builder
	for i, scrape := range scrapes {
		for _, sample := range scrape {
			write := func(more model.LabelSet) {
				labels := model.LabelSet(sample.Metric).Merge(more).Merge(model.LabelSet{"job": "capmon", "instance": "a"})
				fmt.Fprintf(&past, "%s %s %d\n", strings.ReplaceAll(model.Metric(labels).String(), `", `, `",`), sample.Value, end.Add(time.Duration(i+1-steps)*step).Unix())
			}
			write(model.LabelSet{"namespace": "prod"})
			switch sample.Metric["queue"] {
			case "":
				write(model.LabelSet{"namespace": "staging"})
			case behind:
				for _, name := range append(oddNames, string(behind)) {
					write(model.LabelSet{"namespace": "staging", "queue": model.LabelValue(name), "team": "testers"})
				}
			}
		}
	}
	return past.String() + "# EOF\n"
}

// serveGrafana serves a page in which show(url) draws a dashboard.
func serveGrafana(t *testing.T) string {
	script := filepath.Join(t.TempDir(), "bundle.js")
	bundle := exec.Command("node", "testdata/bundle.cjs", script)
	bundle.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(platform(t, "grafana"), "node_modules"))
	testbed.Run(t, bundle)

	end := time.Now().Truncate(time.Minute)
	api, err := url.Parse(prometheus.Start(t, prometheus.Options{OpenMetrics: history(t, end)}).URL)
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/api/", httputil.NewSingleHostReverseProxy(api))
	mux.Handle("/dashboards/", http.FileServer(http.Dir(testbed.RepoPath())))
	mux.Handle("/", http.FileServer(http.Dir(filepath.Dir(script))))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/bundle.css">`+
			`<body data-end="%d"><div id="root"></div><script src="/bundle.js"></script>`, end.Unix())
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

type dashboard struct {
	Variables map[string]string
	Panels    []struct {
		Title  string
		Frames int
		Rows   []row
	}
}

type row struct {
	Cells map[string]string
	Links []string
}

func show(tab *browser.Tab, url string) dashboard {
	shown := browser.Eval[dashboard](tab, fmt.Sprintf("show(%q)", url))
	tab.Await(fmt.Sprintf("document.querySelector('main')?.dataset.url === %q", url))
	return shown
}

func (d dashboard) withData() (titles []string) {
	for _, panel := range d.Panels {
		if panel.Frames > 0 {
			titles = append(titles, panel.Title)
		}
	}
	return titles
}

// photograph saves a picture of a dashboard, and fails the test if a table or a graph does not fit its panel.
func photograph(t *testing.T, tab *browser.Tab, name, url string) dashboard {
	shown := show(tab, url)
	height := browser.Eval[int64](tab, "Math.ceil(Math.max(...[...document.querySelectorAll('section')].map(e => e.getBoundingClientRect().bottom)))")
	tab.Do(chromedp.EmulateViewport(1440, height+16))
	browser.Eval[any](tab, "new Promise(done => setTimeout(done, 2000))") // The graphs are drawn after their legends are measured.
	testbed.WriteFile(t, testbed.RepoPath("build", "dashboards", name+".png"), string(browser.Run(tab, chromedp.FullScreenshot(100))))
	const cut = `[...document.querySelectorAll("section")].filter(panel => [...panel.querySelectorAll("[role=columnheader]")].some(
		column => column.getBoundingClientRect().right > panel.getBoundingClientRect().right)).map(panel => panel.title)`
	if tables := browser.Eval[[]string](tab, cut); len(tables) > 0 {
		t.Errorf("%s: columns are off screen in %q", name, tables)
	}
	const spilt = `[...document.querySelectorAll("section")].filter(panel => [...panel.querySelectorAll("canvas")].some(
		graph => graph.getBoundingClientRect().bottom > panel.getBoundingClientRect().bottom)).map(panel => panel.title)`
	if graphs := browser.Eval[[]string](tab, spilt); len(graphs) > 0 {
		t.Errorf("%s: graphs are outside their panels in %q", name, graphs)
	}
	if withData := shown.withData(); 2*len(withData) < len(shown.Panels) {
		t.Errorf("%s has data only in %q", name, withData)
	}
	return shown
}

func TestGrafanaDrawsEveryDashboardAndItsLinksLandOnData(t *testing.T) {
	site := serveGrafana(t)
	tab := browser.Start(t).Open(t, site)
	tab.Expect("404") // icons, which Grafana's server has
	tab.Do(chromedp.EmulateViewport(1440, 900))

	fleet := photograph(t, tab, "fleet", "/d/capmon-fleet")
	photograph(t, tab, "queue", fleet.Panels[0].Rows[0].Links[0])
	photograph(t, tab, "broker", "/d/capmon-broker?var-namespace=prod&var-source=simulated-shop")
	photograph(t, tab, "mail", "/d/capmon-mail?var-namespace=prod")

	links := map[string]row{}
	for _, panel := range fleet.Panels {
		for _, r := range panel.Rows {
			for _, link := range r.Links {
				links[link] = r
			}
			if panel.Title == "Nearest limits" && strings.Contains(r.Cells["queue"], "retry") {
				t.Errorf("a delay queue is among the nearest limits: %v", r.Cells)
			}
		}
	}
	follow(t, tab, links)

	if owned := show(tab, "/d/capmon-fleet?var-owner=testers").Panels[0].Rows; len(owned) != len(oddNames)+1 {
		t.Errorf("one team's queues are %v", owned)
	}
	// As a notification links to it.
	first := fleet.Panels[0].Rows[0].Cells
	link := "/d/capmon-queue?" + url.Values{"var-source": {first["source"]}, "var-namespace": {first["namespace"]}, "var-queue": {first["queue"]}}.Encode()
	if len(show(tab, link).withData()) == 0 {
		t.Errorf("%s has no data", link)
	}
}

// follow opens each link, which must lead to the data of the row that it stands in.
func follow(t *testing.T, tab *browser.Tab, links map[string]row) {
	var opened []string
	for _, link := range slices.Sorted(maps.Keys(links)) {
		target, from := show(tab, link), links[link].Cells
		if target.Variables["source"] != from["source"] || len(target.withData()) == 0 && from["State"] != "down" {
			t.Errorf("%s leads to %v, with data in %q", link, target.Variables, target.withData())
		}
		if strings.HasPrefix(link, "/d/capmon-queue") {
			// The backlog has two figures. More would be those of another place.
			if opened = append(opened, target.Variables["queue"]); target.Variables["queue"] != from["queue"] || target.Panels[1].Frames > 2 {
				t.Errorf("%s leads to %v", link, target.Variables)
			}
		}
	}
	t.Logf("followed %d links", len(links))
	for _, name := range oddNames {
		if !slices.Contains(opened, name) {
			t.Errorf("no link led to the queue %s", name)
		}
	}
}
