package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"capmon/internal/advice"
	"capmon/internal/alerts"
	"capmon/internal/view/metric"
)

var (
	queueColumns = []string{"queue", "where"}
	toQueue      = linkTo("queue", "Open this queue", "source", "queue", "vhost", "group")
	toSource     = linkTo("broker", "Open as a broker", "source")
)

const behindStates = `state=~"draining|falling_behind|stalled"`

func fleet() board {
	return board{
		name: "fleet", title: "Fleet", about: "Every queue that is behind, worst first, and those that will be next.",
		variables: []cog.Builder[dashboard.VariableModel]{anyOf("source", "Source", everything.series(metric.SourceUp))},
		rows: []row{
			{title: "Now", panels: []panel{queuesBehind(), fleetFindings(), fleetSources()}},
			{title: "Trend", panels: []panel{fleetStates(), fleetCatchUp()}},
			{title: "Next", panels: []panel{leastHeadroom(), leastHeadroomAtThePeak(), nearestLimits()}},
		},
	}
}

func overTarget() string {
	return allQueues.of(metric.QueueCatchUp) + " / " + allQueues.of(metric.QueueCatchUpTarget)
}

// among keeps a column to the rows that another has.
func among(rows string, m *metric.Metric) string { return allQueues.of(m) + " and " + rows }

func queuesBehind() panel {
	behind := allQueues.of(metric.QueueState, behindStates)
	// Replicas may differ on the cause, and one of them will do.
	cause := fmt.Sprintf("topk by (%s) (1, %s)", allQueues.by, allQueues.and("cause").of(metric.QueueCause))
	var causes []word
	for _, c := range advice.Causes {
		causes = append(causes, word{string(c.Name), c.Title, "text"})
	}
	return panel{
		title: "Queues that are behind", size: whole, unit: units.Short,
		about: "Worst first, by catch-up time over its target: above 1 a queue pages, unless its backlog is routine. " +
			"Catch-up is at the present rates, and Expected with the traffic that past weeks suggest. It is empty while all queues keep up.",
		look: listing("Over target", true, []string{"queue", "where", "cause"}, toQueue).
			OverrideByName("cause", []dashboard.DynamicConfigValue{{Id: "mappings", Value: named(causes...)}}),
		queries: []query{
			ask("Over target", located(fmt.Sprintf("%s * on (%s) group_left (cause) %s", capped(overTarget()), allQueues.by, cause))).
				in(times).endlessAs("∞").atLeast(115),
			ask("Catch-up", capped(among(behind, metric.QueueCatchUp))).in(units.Seconds).endlessAs("not draining").atLeast(105),
			ask("Expected", capped(among(behind, metric.QueueExpectedCatchUp))).in(units.Seconds).endlessAs("not draining").atLeast(105),
			ask("Backlog", among(behind, metric.QueueBacklog)),
			ask("Arrivals", among(behind, metric.QueueArrival)).in(perSecond).atLeast(95),
			ask("Service", among(behind, metric.QueueService)).in(perSecond).atLeast(95),
			ask("Consumers", among(behind, metric.QueueConsumers)).atLeast(100),
			ask("Needed", among(behind, metric.QueueConsumersNeeded)),
		},
	}
}

// severityOf is 2 for a finding that pages and 1 for one that warns.
func severityOf(s scope) string {
	s = s.and("finding, subject")
	return fmt.Sprintf("2 * %s or %s", s.of(metric.Finding, `severity="critical"`), s.of(metric.Finding))
}

var severities = []word{{"1", "warning", "orange"}, {"2", "critical", "red"}}

func fleetFindings() panel {
	each := allQueues.and("finding, subject")
	return panel{
		title: "Findings", size: whole, unit: units.Short,
		about: "The invariants that are violated, pages first, with the backlog concerned. capmon status gives the evidence, and the runbook what to do.",
		look: listing("Severity", true, []string{"where", "queue", "finding", "subject"}, toSource).
			OverrideByName("queue", []dashboard.DynamicConfigValue{{Id: "links", Value: []dashboard.DashboardLink{toQueue}}}),
		queries: []query{
			ask("Severity", located(severityOf(allQueues))).with("mappings", named(severities...)),
			ask("Backlog", each.of(metric.Finding)+" * on ("+allQueues.by+") group_left () "+allQueues.of(metric.QueueBacklog)),
		},
	}
}

func fleetSources() panel {
	// Down if any shard is, and a shard is up if any of its replicas is.
	up := fmt.Sprintf("min by (%s) (%s)", allSources.by, allSources.and("shard").of(metric.SourceUp))
	return panel{
		title: "Sources", size: strip, unit: units.Short,
		about: "Whether capmon can see each source. One that is down keeps its last figures for a while, and then has none.",
		look: listing("State", false, []string{"source", "system", "namespace", "cluster"},
			toSource, linkTo("mail", "Open as a mail server", "source")),
		queries: []query{
			ask("State", up).with("mappings", named(word{"0", "down", "red"}, word{"1", "up", "green"})),
			ask("Queues", fmt.Sprintf("sum by (%s) (%s)", allSources.by, allSources.and("shard").of(metric.SourceQueues))),
			ask("Last read", "time() - "+allSources.of(metric.SourceLastSuccess)).in(units.Seconds),
			ask("Poll takes", allSources.of(metric.SourcePollDuration)).in(units.Seconds),
		},
	}
}

func fleetStates() panel {
	count := func(state, color string) query {
		return ask(state, total(allQueues.of(metric.QueueState, fmt.Sprintf("state=%q", state)))).colored(color)
	}
	return panel{
		title: "Queues behind, by state", size: half, unit: units.Short, look: stacked(),
		about:   "Many queues falling behind at once point at something that they share: a broker, a database or a deployment.",
		queries: []query{count("stalled", "red"), count("falling_behind", "orange"), count("draining", "yellow")},
	}
}

func fleetCatchUp() panel {
	return panel{
		title: "Catch-up over target", size: half, unit: times, look: lines(),
		about: "The ten worst queues that are draining. Above the dashed line a queue pages. Those that are not draining have no time, and are counted on the left.",
		queries: []query{
			ask("{{source}} {{vhost}}{{group}} {{queue}}", "topk(10, "+finite(overTarget()+" > 0")+")"),
			ask("Target", "vector(1)").colored("red").dashed(),
		},
	}
}

func leastHeadroom() panel {
	keepingUp := allQueues.of(metric.QueueState, `state="keeping_up"`)
	least := "bottomk(20, " + among(keepingUp, metric.QueueDrainMultiplier) + ")"
	return panel{
		title: "Least headroom", size: whole, unit: perSecond,
		about: "Queues that keep up, by capacity over arrivals. Near 1, a short outage takes hours to make up. A queue whose capacity is unknown is not here.",
		look:  listing("Drain multiplier", false, queueColumns, toQueue),
		queries: []query{
			ask("Drain multiplier", located(least)).in(times),
			ask("Arrivals", among(least, metric.QueueArrival)),
			ask("Capacity", among(least, metric.QueueCapacity)),
		},
	}
}

func leastHeadroomAtThePeak() panel {
	least := fmt.Sprintf("bottomk(20, %s or %s)", allQueues.of(metric.QueuePeakMultiplier), allQueues.of(metric.QueuePeakMultiplierAtLeast))
	return panel{
		title: "Least headroom at the peak", size: whole, unit: perSecond,
		about: "Capacity over the busiest time expected in the next 24 hours. Below 1 a backlog will form. " +
			"Where Capacity is empty, it goes by what the consumers have shown so far, and may be much more. It takes a day of traffic.",
		look: listing("At the peak", false, queueColumns, toQueue),
		queries: []query{
			ask("At the peak", located(least)).in(times),
			ask("Peak arrivals", among(least, metric.QueueExpectedPeakArrival)),
			ask("Capacity", among(least, metric.QueueCapacity)),
			ask("At least", among(least, metric.QueueCapacityAtLeast)),
		},
	}
}

func nearestLimits() panel {
	// A delay queue is always about to reach its TTL, which is what it is for.
	troubled := allQueues.of(metric.QueueState, behindStates) + " or " + allQueues.of(metric.Finding, fmt.Sprintf("finding=%q", alerts.LimitNear))
	nearest := fmt.Sprintf("bottomk(20, %s and on (%s) (%s))", finite(allQueues.and("limit").of(metric.QueueTimeToLimit)), allQueues.by, troubled)
	return panel{
		title: "Nearest limits", size: strip, unit: units.Seconds,
		about: "What breaks first in the queues that are behind or have a limit_near: the time until messages are dropped, expired or refused, beside the time to catch up.",
		look:  listing("Reached in", false, []string{"queue", "where", "limit"}, toQueue),
		queries: []query{
			ask("Reached in", located(nearest)),
			ask("Catch-up", capped("0 * "+nearest+" + on ("+allQueues.by+") group_left () "+allQueues.of(metric.QueueCatchUp))).endlessAs("not draining"),
		},
	}
}
