// Package rules makes Prometheus rules of the invariants, and of the few alerts
// that Prometheus must raise by itself.
package rules

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	prommodel "github.com/prometheus/common/model"

	"capmon/internal/model"

	"capmon/internal/alerts"
	"capmon/internal/view/metric"
)

// Options fit the rules to a Prometheus. No threshold of a queue is among them:
// those are in capmon's config, and reach the rules as series.
type Options struct {
	// Selector holds label matchers that pick capmon's series, such as job="capmon".
	Selector string
	// ReplicaLabels are those in which the replicas of one capmon differ.
	ReplicaLabels []string
	// Lookback is how long a series counts after its last scrape.
	Lookback time.Duration
	// PageFor is how long catch-up must be over its target.
	PageFor time.Duration
	// SourceDownFor is how long a source or capmon must be down.
	SourceDownFor time.Duration
	// ImpairedFor is how long capmon must see only part of a source, or run on an old config.
	ImpairedFor time.Duration
	// RunbookURL is where docs/runbook.md is published. Without it, alerts link to the runbook that capmon serves.
	RunbookURL string
}

// DefaultOptions returns those of the files in configs/.
func DefaultOptions() Options {
	return Options{
		ReplicaLabels: []string{"instance", "pod"},
		Lookback:      2 * time.Minute,
		PageFor:       model.PageFor,
		SourceDownFor: 3 * time.Minute,
		ImpairedFor:   15 * time.Minute,
	}
}

const labelName = `[a-zA-Z_]\w*`

var (
	validLabel    = regexp.MustCompile(`^` + labelName + `$`)
	validMatchers = regexp.MustCompile(`^(\s*` + labelName + `\s*(=|!=|=~|!~)\s*"([^"\\\n]|\\.)*"\s*(,|$))*$`)
)

// Validate refuses options that would make rules which Prometheus refuses, or which never fire.
func (o Options) Validate() error {
	if !validMatchers.MatchString(o.Selector) {
		return fmt.Errorf(`the selector %q is not a list of label matchers: write it like job="capmon", with the quotes and without braces`, o.Selector)
	}
	own := slices.Concat(metric.Notice.Scope.Labels(), metric.Notice.Labels, metric.SourceUp.Labels)
	for _, label := range o.ReplicaLabels {
		if !validLabel.MatchString(label) {
			return fmt.Errorf("the replica label %q is not a label name: give one name each time", label)
		}
		if slices.Contains(own, label) {
			return fmt.Errorf("the replica label %q is one of capmon's own, which tells queues and findings apart", label)
		}
	}
	if o.Lookback <= 0 {
		return fmt.Errorf("the lookback must be above 0: give at least two scrape intervals, such as %s", prommodel.Duration(DefaultOptions().Lookback))
	}
	return nil
}

// Alert is one alert, with its section of the runbook.
type Alert struct {
	Name string
	// Finding is the invariant behind it, if any.
	Finding string
	// Rules has one for each severity that the alert comes in, the usual one first.
	Rules                                    []Rule
	Summary, Meaning, Confirm, Cause, Advice string

	// find is how its links get their addresses, or nil if no capmon is there to link to.
	find func(label, body string) string
}

// text holds the templates of a rule's annotations. The summary is the alert's own, unless it is given.
type text struct{ title, summary, description string }

func (a *Alert) add(severity alerts.Severity, expr string, wait time.Duration, words text) {
	rule := Rule{
		Alert: a.Name, Expr: expr, For: prommodel.Duration(wait), Labels: map[string]string{"severity": string(severity)},
		Annotations: map[string]string{"title": words.title, "summary": cmp.Or(words.summary, a.Summary), "description": words.description},
	}
	if severity == alerts.Page {
		rule.Labels["notify"] = "pager"
	}
	if strings.Contains(expr, metric.Notice.Name) {
		for _, label := range metric.NoticeDetails {
			rule.Labels[label] = ""
		}
	}
	if a.find != nil {
		maps.Copy(rule.Annotations, links(a.Name, a.find))
	}
	a.Rules = append(a.Rules, rule)
}

// Rule is an alerting or a recording rule, as Prometheus reads it.
type Rule struct {
	Record      string             `yaml:"record,omitempty"`
	Alert       string             `yaml:"alert,omitempty"`
	Expr        string             `yaml:"expr"`
	For         prommodel.Duration `yaml:"for,omitempty"`
	Labels      map[string]string  `yaml:"labels,omitempty"`
	Annotations map[string]string  `yaml:"annotations,omitempty"`
}

// Severity returns that of an alerting rule.
func (r Rule) Severity() alerts.Severity { return alerts.Severity(r.Labels["severity"]) }

// Alerts returns every alert: the page, those about capmon itself, and the findings.
func Alerts(o Options) []Alert {
	all := []Alert{
		catchUpOverTarget(o), sourceDown(o), sourceUnwatched(o), capmonAbsent(o),
		sourceIncomplete(o), sourceTruncated(o), reloadFailed(o),
	}
	for _, invariant := range alerts.Invariants {
		all = append(all, findingAlert(o, invariant))
	}
	for _, alert := range all {
		for _, rule := range alert.Rules {
			if o.RunbookURL != "" {
				rule.Annotations["runbook_url"] = o.RunbookURL + "#" + Anchor(alert.Name)
			}
		}
	}
	return all
}

// series selects a metric's series by the options' selector and more matchers.
func (o Options) series(name any, matchers ...string) string {
	if selector := strings.Trim(o.Selector, ", \t"); selector != "" {
		matchers = append([]string{selector}, matchers...)
	}
	if len(matchers) == 0 {
		return fmt.Sprint(name)
	}
	return fmt.Sprintf("%s{%s}", name, strings.Join(matchers, ", "))
}

// recent is a series' last value, which a failed scrape or a restart does not take away.
func (o Options) recent(series string) string { return lastWithin(series, o.Lookback) }

func lastWithin(series string, span time.Duration) string {
	return fmt.Sprintf("last_over_time(%s[%s])", series, promDuration(span))
}

func promDuration(d time.Duration) string { return prommodel.Duration(d).String() }

// merge makes one series of those of all replicas, by max or min.
func (o Options) merge(by, expr string) string {
	return fmt.Sprintf("%s without (%s) (%s)", by, strings.Join(o.ReplicaLabels, ", "), expr)
}

// highest is the highest recent value that any replica gave.
func (o Options) highest(m *metric.Metric, matchers ...string) string {
	return o.merge("max", o.recent(o.series(m, matchers...)))
}

// lowest is the lowest recent value that any replica gave.
func (o Options) lowest(m *metric.Metric) string { return o.merge("min", o.recent(o.series(m))) }

func lines(parts ...string) string { return strings.Join(parts, "\n") }

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
