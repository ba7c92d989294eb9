package dashboards

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"capmon/internal/mailhealth"
	"capmon/internal/view/metric"
)

func mail() board {
	server := subject{scope: oneSource}
	return board{
		name: "mail", title: "Mail", about: "Whether a mail server's queue will clear, who holds it up, and how long the spool lasts.",
		variables: []cog.Builder[dashboard.VariableModel]{
			oneOf("source", "Server", everything.series(metric.QueueState, `queue="mail"`, `vhost=""`, `group=""`, ofOwner)),
		},
		rows: []row{
			{title: "Now", panels: append(server.tiles(), bands(), findings(oneSource))},
			{title: "Will it clear?", panels: []panel{server.rates(), server.catchUp(), server.backlog(), retries()}},
			{title: "Destinations", panels: []panel{destinations(), reasons(), shares(), ages()}},
			{title: "Spool", panels: []panel{spool(), server.limits()}},
		},
	}
}

func bands() panel {
	return panel{
		title: "Health bands", size: half, unit: units.NoUnit,
		about:   "The bands of the mail worksheet, live. One old message puts the oldest message at risk: the findings say whether it matters.",
		look:    timeline(word{"0", mailhealth.Healthy.String(), "green"}, word{"1", mailhealth.Watch.String(), "orange"}, word{"2", mailhealth.Risk.String(), "red"}),
		queries: []query{ask("{{aspect}}", oneSource.and("aspect").of(metric.MailHealthBand))},
	}
}

func retries() panel {
	return panel{
		title: "Deferred mail, by its prospects", size: half, unit: units.Short, look: stacked(),
		about: "Every server has residue. Scheduled mail leaves when its timer fires, and blocked mail only when its destination is back.",
		queries: []query{
			ask("Residue", oneSource.of(metric.MailResidue)).colored("text"),
			ask("Scheduled", oneSource.of(metric.MailScheduled)).colored("yellow"),
			ask("Blocked", oneSource.of(metric.MailBlocked)).colored("red"),
		},
	}
}

func destinations() panel {
	each := oneSource.and("destination, reason")
	backlog := each.of(metric.MailDestinationBacklog)
	beside := func(m *metric.Metric) string {
		return "0 * " + backlog + " + on (" + place + ", destination) group_left () " + oneSource.and("destination").of(m)
	}
	return panel{
		title: "Worst destinations", size: strip, unit: units.Short,
		about: "Who holds the mail, why, and since when. One that is not failing has recovered, and its mail waits for its retry.",
		look:  listing("Messages", true, []string{"destination", "reason", "namespace", "cluster"}),
		queries: []query{
			ask("Messages", backlog),
			ask("Of the backlog", backlog+" / on ("+oneSource.by+") group_left () ("+oneSource.of(metric.QueueBacklog)+" > 0)").in(units.PercentUnit),
			ask("Oldest", beside(metric.MailDestinationOldestAge)).in(units.Seconds),
			ask("Failing", beside(metric.MailDestinationFailing)).with("mappings", named(word{"0", "no", "green"}, word{"1", "yes", "red"})),
		},
	}
}

func reasons() panel {
	return panel{
		title: "Deferred mail, by reason", size: third, unit: units.Short, look: stacked(),
		about:   "Greylisting clears by itself. Throttling wants less concurrency, and failed connections want the destination back.",
		queries: []query{ask("{{reason}}", oneSource.and("reason").of(metric.MailDeferred))},
	}
}

func shares() panel {
	return panel{
		title: "Shares of recent mail", size: third, unit: units.PercentUnit, look: lines().Max(1),
		about: "One sender rising with the arrivals is a campaign. Failures and bounces rising with it suggest a stolen account.",
		queries: []query{
			ask("Deferred", oneSource.of(metric.MailDeferredShare)).colored("orange"),
			ask("Deferred, at risk from", fmt.Sprintf("vector(%g)", mailhealth.RiskDeferral)).colored("orange").dashed(),
			ask("Failed", oneSource.of(metric.MailFailedShare)).colored("red"),
			ask("Bounces and notices", oneSource.of(metric.MailNullSenderShare)).colored("purple"),
			ask("Busiest sender", oneSource.of(metric.MailTopSenderShare)).colored("blue"),
		},
	}
}

func ages() panel {
	upTo := func(seconds float64) string {
		return oneSource.of(metric.MailByAge, fmt.Sprintf(`max_age="%g"`, seconds))
	}
	hour, day := upTo(mailhealth.WatchAge.Seconds()), upTo(mailhealth.RiskAge.Seconds())
	return panel{
		title: "Backlog, by age", size: third, unit: units.Short, look: stacked(),
		about: "Mail moves up through these bands while its destination fails, and bounces at the end of its lifetime.",
		queries: []query{
			ask("Under an hour", hour).colored("green"),
			ask("Up to a day", day+" - "+hour).colored("orange"),
			ask("Older", oneSource.of(metric.QueueBacklog)+" - "+day).colored("red"),
		},
	}
}

func spool() panel {
	share := func(part, whole *metric.Metric) string {
		return resources.of(part) + " / (" + resources.of(whole) + " > 0)"
	}
	return panel{
		title: "Spool free, against the queue's part", size: half, unit: units.PercentUnit, look: lines().Max(1),
		about: "After the server's reserve. If what is free falls and the queue's part does not rise, something else fills the disk.",
		queries: []query{
			ask("Bytes free", share(metric.ResourceHeadroomBytes, metric.ResourceUsableBytes)).colored("green"),
			ask("Inodes free", share(metric.ResourceHeadroomInodes, metric.ResourceUsableInodes)).colored("blue"),
			ask("Bytes queued", share(metric.ResourceQueuedBytes, metric.ResourceUsableBytes)).colored("purple"),
			ask("At risk under", fmt.Sprintf("vector(%g)", mailhealth.RiskSpoolFree)).colored("red").dashed(),
		},
	}
}
