package rules_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"capmon/internal/advice"
	"capmon/internal/alerts"
	"capmon/internal/alerts/rules"
	"capmon/test/testbed"
	"capmon/test/testbed/prometheus"
)

type object = map[string]any

// stories returns a folder of promtool tests, beside the rules that they run. Those have only
// the title of each alert and, about no finding, its description. test/alerts reads the rest.
func stories(t *testing.T) (files []string) {
	dir, all := t.TempDir(), parsed(t, rules.DefaultOptions())
	ofFindings := map[string]bool{}
	for _, alert := range rules.Alerts(rules.DefaultOptions()) {
		ofFindings[alert.Name] = alert.Finding != ""
	}
	for _, group := range all.Groups {
		for _, rule := range group.Rules {
			maps.DeleteFunc(rule.Annotations, func(name, _ string) bool {
				return name != "title" && (name != "description" || ofFindings[rule.Alert])
			})
		}
	}
	write := func(name string, document any) string {
		text, err := yaml.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		return testbed.WriteFile(t, filepath.Join(dir, name), string(text))
	}
	write("rules.yml", all)
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	findings := object{"rule_files": []string{"rules.yml"}, "evaluation_interval": "1m", "tests": []object{findingsStory(t), wordsStory()}}
	return []string{write("findings.yml", findings), filepath.Join(dir, "page.yml"), filepath.Join(dir, "monitor.yml")}
}

// findingsStory has each severity of each finding: two replicas give one alert, which
// outlasts a failed scrape, and is there neither before nor after.
func findingsStory(t *testing.T) object {
	var series, expectations []object
	for _, invariant := range alerts.Invariants {
		name := alertOf(t, invariant.Name).Name
		var firing []object
		for _, severity := range slices.Compact([]alerts.Severity{invariant.Severity, alerts.Warning}) {
			labels := object{"source": "shop", "queue": "orders", "finding": invariant.Name, "severity": severity}
			for _, replica := range []string{"a", "b"} {
				about := fmt.Sprintf(`instance=%q, source="shop", queue="orders", finding=%q, severity=%q`, replica, invariant.Name, severity)
				series = append(series,
					object{"series": "capmon_finding{" + about + "}", "values": "_ 1 stale 1 stale"},
					object{"series": fmt.Sprintf("capmon_notice_seconds{%s, status_url=%q}", about, replica), "values": "_ Inf stale Inf stale"})
			}
			if severity == alerts.Page {
				labels["notify"] = "pager"
			}
			firing = append(firing, object{"exp_labels": labels, "exp_annotations": object{"title": "orders: " + strings.ReplaceAll(invariant.Name, "_", " ")}})
		}
		for at, expected := range map[string][]object{"0m": nil, "1m": firing, "2m": firing, "6m": nil} {
			expectations = append(expectations, object{"eval_time": at, "alertname": name, "exp_alerts": expected})
		}
	}
	return object{"interval": "1m", "input_series": series, "alert_rule_test": expectations}
}

// wordsStory has a title for every cause, and one for every limit.
func wordsStory() object {
	var series, firing []object
	add := func(queue, details, seconds, title string) {
		series = append(series, object{
			"series": fmt.Sprintf(`capmon_notice_seconds{source="shop", queue=%q, finding="limit_near", severity="critical", %s}`, queue, details),
			"values": seconds,
		})
		firing = append(firing, object{
			"exp_labels":      object{"source": "shop", "queue": queue, "finding": "limit_near", "severity": "critical", "notify": "pager"},
			"exp_annotations": object{"title": queue + ": " + title},
		})
	}
	for _, cause := range advice.Causes {
		add(string(cause.Name), fmt.Sprintf(`cause=%q, limit="max_length"`, cause.Name), "671", cause.Title+", hits the length limit in 11m")
	}
	for limit, name := range advice.Limits {
		if limit.DropsBacklog() {
			add(string(limit), fmt.Sprintf("limit=%q", limit), "0", "has hit "+name.Words)
		}
	}
	for seconds, spelled := range map[string]string{"45": "45s", "60": "1m", "3600": "1h", "9010": "2h 30m", "172800": "2d", "180000": "2d 2h"} {
		add(seconds, `limit="max_length"`, seconds, "hits the length limit in "+spelled)
	}
	return object{"interval": "1m", "input_series": series, "alert_rule_test": []object{{"eval_time": "0m", "alertname": "CapmonLimitNear", "exp_alerts": firing}}}
}

func alertOf(t *testing.T, finding string) rules.Alert {
	for _, alert := range rules.Alerts(rules.DefaultOptions()) {
		if alert.Finding == finding {
			return alert
		}
	}
	t.Fatalf("%s has no alert", finding)
	return rules.Alert{}
}

func TestPromtool(t *testing.T) {
	for version, program := range map[string]func(*testing.T) string{
		"2": func(t *testing.T) string { return prometheus.Program(t, "promtool") },
		"3": func(t *testing.T) string { return filepath.Join(testbed.Tool(t, "promtool3"), "bin", "promtool") },
	} {
		t.Run("Prometheus "+version, func(t *testing.T) {
			t.Parallel()
			promtool := program(t)
			testbed.Run(t, exec.Command(promtool, append([]string{"test", "rules"}, stories(t)...)...))

			o := rules.DefaultOptions()
			o.Selector, o.ReplicaLabels, o.RunbookURL = `job=~"capmon|\"x\"", env!="dev",`, []string{"replica"}, "https://wiki.example/runbook"
			file := testbed.WriteFile(t, filepath.Join(t.TempDir(), "fitted.yml"), written(t, o))
			testbed.Run(t, exec.Command(promtool, "check", "rules", "--lint=all", "--lint-fatal", rulesFile, file))
		})
	}
}

func TestEveryAlertIsTestedFiringAndNot(t *testing.T) {
	tested := map[string]map[bool]bool{}
	for _, alert := range rules.Alerts(rules.DefaultOptions()) {
		tested[alert.Name] = map[bool]bool{}
	}
	for _, path := range stories(t) {
		var file struct {
			Tests []struct {
				Expectations []struct {
					Alertname string
					Alerts    []any `yaml:"exp_alerts"`
				} `yaml:"alert_rule_test"`
			}
		}
		text, err := os.ReadFile(path)
		if err := errors.Join(err, yaml.Unmarshal(text, &file)); err != nil {
			t.Fatal(err)
		}
		for _, test := range file.Tests {
			for _, expected := range test.Expectations {
				if tested[expected.Alertname] == nil {
					t.Fatalf("%s tests %s, which does not exist", path, expected.Alertname)
				}
				tested[expected.Alertname][len(expected.Alerts) > 0] = true
			}
		}
	}
	for name, ways := range tested {
		if len(ways) < 2 {
			t.Errorf("%s is not tested both firing and not", name)
		}
	}
}
