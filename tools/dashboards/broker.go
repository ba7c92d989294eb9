package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"capmon/internal/view/metric"
)

func broker() board {
	queues := scope{oneSource.matchers, place + ", vhost, group, queue"}
	return board{
		name: "broker", title: "Broker", about: "What a broker has left, and whether it holds its publishers back.",
		variables: []cog.Builder[dashboard.VariableModel]{
			oneOf("source", "Source", everything.series(metric.SourceUp, `system=~"rabbitmq|kafka|promql"`, ofOwner)),
			several(variable("node", "instance", "Hosts (node_exporter)", "node_uname_info")),
		},
		rows: []row{
			{title: "Resources", panels: []panel{headroom("memory", "Memory"), headroom("disk", "Disk"), timeToFull(), throughput(queues), largestBacklogs(queues)}},
			{title: "Publishers", panels: []panel{confirms(), heldBack(), fanout()}},
			{title: "Health", panels: []panel{replicas(), findings(scope{oneSource.matchers + `, queue=""`, oneSource.by})}},
			{title: "Hosts (needs node_exporter)", optional: true, panels: hosts()},
		},
	}
}

func headroom(resource, title string) panel {
	kind := fmt.Sprintf("resource=%q", resource)
	return panel{
		title: title + " left before the broker refuses work", size: third, unit: units.BytesSI, look: lines(),
		about: "At 0 the alarm blocks every publisher. The dashed line is what would be left with nothing in use.",
		queries: []query{
			ask("{{name}}", resources.of(metric.ResourceHeadroomBytes, kind)),
			ask("{{name}}, empty", resources.of(metric.ResourceUsableBytes, kind)).dashed(),
		},
	}
}

func timeToFull() panel {
	return panel{
		title: "Time until it runs out", size: third, unit: units.Seconds,
		about:   "At the present trend. Hold it against the catch-up time of the queues that fill it.",
		look:    figures().Mappings(endlessAs("not filling", "green")),
		queries: []query{ask("{{resource}} of {{name}}", capped(resources.of(metric.ResourceTimeToFull)))},
	}
}

func throughput(queues scope) panel {
	return panel{
		title: "Arrivals against service, in all queues", size: half, unit: perSecond, look: lines(),
		about: "What arrives and is not completed stays in the broker's memory or on its disk.",
		queries: []query{
			ask("Arrivals", total(queues.of(metric.QueueArrival))).colored("blue"),
			ask("Service", total(queues.of(metric.QueueService))).colored("green"),
		},
	}
}

func largestBacklogs(queues scope) panel {
	return panel{
		title: "Largest backlogs against all", size: half, unit: units.BytesSI, look: stacked(),
		about: "The queues to drain first when memory or disk runs short.",
		queries: []query{
			ask("{{vhost}}{{group}} {{queue}}", "topk(5, "+queues.of(metric.QueueBacklogBytes)+")"),
			ask("All", total(queues.of(metric.QueueBacklogBytes))).colored("text").dashed(),
		},
	}
}

func confirms() panel {
	median := func(m *metric.Metric) string {
		return "histogram_quantile(0.5, " + oneSource.and("le").rateOf(m.Name+"_bucket") + ")"
	}
	return panel{
		title: "Confirm latency", size: third, unit: units.Seconds, look: lines(),
		about: "From the canary, where it is turned on. A pending probe that climbs means that publishers are blocked. A slow round trip with fast confirms points at delivery.",
		queries: []query{
			ask("Confirm, p95", oneSource.of(metric.CanaryConfirmP95)),
			ask("Confirm, median", median(metric.CanaryConfirm)),
			ask("Round trip, median", median(metric.CanaryRoundTrip)),
			ask("Pending probe", oneSource.of(metric.CanaryPending)).colored("red").dashed(),
		},
	}
}

func heldBack() panel {
	return panel{
		title: "Publishers held back, against alarms", size: third, unit: units.Short, look: lines(),
		about: "An alarm blocks connections. Flow control without one means that a queue or a disk is slower than its publishers.",
		queries: []query{
			ask("Blocked", oneSource.of(metric.BrokerBlocked)).colored("red"),
			ask("In flow control", oneSource.of(metric.BrokerFlowControl)).colored("orange"),
			ask("Alarms", total(resources.of(metric.ResourceAlarm))).colored("purple").dashed(),
		},
	}
}

func fanout() panel {
	exchanges := oneSource.and("vhost, exchange")
	return panel{
		title: "Copies of each message, and messages with none", size: third, unit: times, look: lines(),
		about: "The widest exchanges. A step up multiplies the broker's work at the same publish rate. Unroutable messages match no queue.",
		queries: []query{
			ask("{{vhost}} {{exchange}}", fmt.Sprintf("topk(10, %s / (%s > 0))", exchanges.rateOf(metric.ExchangeOut), exchanges.rateOf(metric.ExchangeIn))),
			ask("Unroutable", oneSource.rateOf(metric.BrokerUnroutable)).colored("red").onTheRight(perSecond),
		},
	}
}

func replicas() panel {
	return panel{
		title: "Short of replicas, against leaderless", size: half, unit: units.Short, look: lines(),
		about: "Partitions or queues. In a rolling restart the first rises and falls with each node, and the second stays near 0.",
		queries: []query{
			ask("Short of replicas", oneSource.of(metric.ClusterUnderReplicated)).colored("orange"),
			ask("Leaderless", oneSource.of(metric.ClusterLeaderless)).colored("red"),
		},
	}
}

func hosts() []panel {
	rate := func(name string, matchers ...string) string {
		return "rate(" + scope{matchers: `instance=~"$node"`}.series(name, matchers...) + "[$__rate_interval])"
	}
	return []panel{{
		title: "CPU at work, against waiting for disk", size: third, unit: units.PercentUnit, look: lines().Max(1),
		about: "Slow confirms with a busy CPU point at routing or too many queues. With I/O wait they point at the disk.",
		queries: []query{
			ask("{{instance}} busy", "1 - avg by (instance) (sum by (instance, cpu) ("+rate("node_cpu_seconds_total", `mode=~"idle|iowait"`)+"))"),
			ask("{{instance}} I/O wait", "avg by (instance) ("+rate("node_cpu_seconds_total", `mode="iowait"`)+")").dashed(),
		},
	}, {
		title: "Network in, against out", size: third, unit: units.BytesPerSecondSI, look: lines(),
		about: "Of the busiest interface. Fanout and replication make what goes out a multiple of what comes in.",
		queries: []query{
			ask("{{instance}} in", "max by (instance) ("+rate("node_network_receive_bytes_total")+")"),
			ask("{{instance}} out", "max by (instance) ("+rate("node_network_transmit_bytes_total")+")").dashed(),
		},
	}, {
		title: "Disk writes, against time busy", size: third, unit: units.BytesPerSecondSI, look: lines(),
		about: "Of the busiest disk. If its time busy rises and its writes do not, the disk is the limit.",
		queries: []query{
			ask("{{instance}} written", "max by (instance) ("+rate("node_disk_written_bytes_total")+")"),
			ask("{{instance}} busy", "max by (instance) ("+rate("node_disk_io_time_seconds_total")+")").dashed().onTheRight(units.PercentUnit),
		},
	}}
}
