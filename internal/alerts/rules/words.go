package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"capmon/internal/advice"
	"capmon/internal/alerts"
	"capmon/internal/view/metric"
)

// This file holds the templates of annotations. They must run on Prometheus 2 and 3 and on
// vmalert, and each is parsed anew for every alert at every evaluation, so they are kept short.

// Templates that name what an alert is about.
const (
	sourceName = `Source {{ $labels.source }}`
	queueName  = `{{ $labels.queue }}{{ with $labels.group }} (group {{ . }}){{ end }}` +
		`{{ with $labels.vhost }} (vhost {{ . }}){{ end }} of {{ $labels.source }}`
	// isMail holds for a mail server's queue, whose name says nothing.
	isMail = `and (eq $labels.queue "mail") (not (or $labels.vhost $labels.group))`
	// shortName starts a title.
	shortName = `{{ if or (not $labels.queue) (` + isMail + `) }}{{ $labels.source }}` +
		`{{ else }}{{ with $labels.group }}{{ . }}/{{ end }}{{ $labels.queue }}{{ end }}: `
)

// duration is a pipeline that spells seconds as 11m or 2h 30m.
const duration = `humanizeDuration | reReplaceAll "m .*" "m" | reReplaceAll "( 0h)? 0m$" ""`

// choose is a template that gives the words for a label's value, or else the default.
func choose(label string, words map[string]string, otherwise string) string {
	var cases strings.Builder
	for _, value := range slices.Sorted(maps.Keys(words)) {
		fmt.Fprintf(&cases, "if eq $v %q }}%s{{ else ", value, words[value])
	}
	return fmt.Sprintf("{{ $v := $labels.%s }}{{ %s}}%s{{ end }}", label, &cases, otherwise)
}

// byCause chooses among the words that the status page has for each cause.
func byCause(words func(*advice.Cause) string, otherwise string) string {
	all := map[string]string{}
	for _, cause := range advice.Causes {
		all[string(cause.Name)] = alerts.Plain(words(cause))
	}
	return choose("cause", all, otherwise)
}

// causeFirst is the cause and a comma, if there is a cause.
func causeFirst() string {
	return byCause(func(c *advice.Cause) string { return c.Title + ", " }, "")
}

// stepByCause is the first step for the cause, or else the default.
func stepByCause(otherwise string) string {
	return byCause(func(c *advice.Cause) string { return c.Step }, otherwise) +
		`{{ if and $labels.cause $labels.limit }} To buy time, raise the limit or pause the senders.{{ end }}`
}

// hitsLimit names the limit of a notice, and its time.
func hitsLimit() string {
	words := map[string]string{}
	for kind, name := range advice.Limits {
		if kind.DropsBacklog() {
			words[string(kind)] = name.Words
		}
	}
	return `{{ if lt $value 1.0 }}has hit{{ else }}hits{{ end }} ` + choose("limit", words, "a limit") +
		`{{ if ge $value 1.0 }} in {{ $value | ` + duration + ` }}{{ end }}`
}

// firstStep is the last line of a description.
func firstStep(step string) string { return "\nFirst step: " + step }

// figures is a template of what someone who was woken wants to know first, and of the
// queue's findings. It runs one query, and leaves out what is unknown.
func (o Options) figures() string {
	const (
		count = `{{ printf "%.0f" .Value }}`
		rate  = `{{ if lt .Value 100.0 }}{{ printf "%.3g" .Value }}{{ else }}` + count + `{{ end }}/s`
	)
	names, text := []string{metric.Finding.Name}, ""
	for _, figure := range []struct {
		*metric.Metric
		sentence string
	}{
		{metric.QueueCatchUpTarget, "Target: {{ .Value | " + duration + " }}."},
		{metric.QueueBacklog, "Backlog: " + count + "."},
		{metric.QueueArrival, "Arrivals: " + rate + "."},
		{metric.QueueService, "Service: " + rate + "."},
		{metric.QueueConsumers, "Consumers: " + count + "."},
		{metric.QueueConsumersNeeded, "Consumers needed: " + count + "."},
	} {
		names = append(names, figure.Name)
		text += fmt.Sprintf("{{- range $all }}{{ if eq .Labels.__name__ %q }} %s{{ end }}{{ end }}\n", figure.Name, figure.sentence)
	}
	query := fmt.Sprintf("max by (__name__, finding, subject) (%s)", o.recent(`{__name__=~"`+strings.Join(names, "|")+`",%s}`))
	return ownMatchers() + fmt.Sprintf("{{- $all := printf %#q $own | query }}\n", query) + text +
		`{{- $before := "\nFindings: " }}{{ range $all }}{{ if and .Labels.finding (ne .Labels.finding $labels.finding) }}` +
		`{{ $before }}{{ reReplaceAll "_" " " .Labels.finding }}{{ with .Labels.subject }} ({{ . }}){{ end }}{{ $before = ", " }}{{ end }}{{ end }}` +
		`{{ if eq $before ", " }}.{{ end }}`
}

// ownMatchers is a template that sets $own to matchers for the series of what an alert is about.
// They are made of its labels, which go through %q so that a name stays text whatever it holds.
func ownMatchers() string {
	// vmalert counts the rule's name, group and labels among an alert's own.
	others := slices.Concat([]string{"__name__", "alertname", "alertgroup", "notify"}, metric.Notice.Labels)
	return `{{- $own := "source!=\"\"" }}{{ range $name, $text := $labels }}{{ if not (eq $name "` + strings.Join(others, `" "`) + `") }}` +
		`{{ $own = printf "%s,%s=%q" $own $name $text }}{{ end }}{{ end }}` + "\n"
}

// links returns the annotations that lead to an alert's page, dashboard and runbook. The
// addresses are labels of a series, which find turns into a template with its body as the scope.
func links(alert string, find func(label, body string) string) map[string]string {
	parameters := func(prefix string, labels ...string) string {
		return fmt.Sprintf(`{{ range $k, $v := $labels }}{{ if eq $k "%s" }}&%s{{ $k }}={{ urlquery $v }}{{ end }}{{ end }}`, strings.Join(labels, `" "`), prefix)
	}
	return map[string]string{
		"page_url": find(metric.StatusURL, `{{ . }}/{{ if $labels.queue }}queue{{ end }}?source={{ urlquery $labels.source }}`+
			parameters("", "vhost", "group", "queue")),
		"dashboard_url": find(metric.GrafanaURL, `{{ . }}/d/capmon-{{ if `+isMail+` }}mail{{ else if $labels.queue }}queue{{ else }}fleet{{ end }}`+
			`?var-source={{ urlquery $labels.source }}`+parameters("var-", "cluster", "namespace", "job", "vhost", "group", "queue")),
		"runbook_url": find(metric.StatusURL, "{{ . }}/runbook#"+Anchor(alert)),
	}
}

// inNotice finds an address among the labels that a notice has brought along.
func inNotice(label, body string) string {
	return fmt.Sprintf("{{ with $labels.%s }}%s{{ end }}", label, body)
}

// inSourceInfo asks for an address, which costs little since sources are few.
func inSourceInfo(label, body string) string {
	return ownMatchers() + fmt.Sprintf(`{{- range printf "topk(1, %s{%%s})" $own | query }}{{ with .Labels.%s }}%s{{ end }}{{ end }}`, metric.SourceInfo, label, body)
}

// Anchor returns the name of an alert's section in the runbook.
func Anchor(alert string) string { return strings.ToLower(alert) }
