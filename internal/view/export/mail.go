package export

import (
	"capmon/internal/mailhealth"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/metric"
)

var mailFamilies = []family{
	ofMail(metric.MailByAge, func(e *encoder, m *model.Mail) {
		for _, age := range m.Ages {
			e.value(age.Messages, formatNumber(model.Seconds(age.UpTo)))
		}
	}),
	ofMail(metric.MailDeferred, func(e *encoder, m *model.Mail) {
		for _, deferral := range m.Deferrals {
			e.value(deferral.Messages, string(deferral.Reason))
		}
	}),
	ofMail(metric.MailDeferringDestinations, func(e *encoder, m *model.Mail) {
		for _, deferral := range m.Deferrals {
			e.value(float64(deferral.Destinations), string(deferral.Reason))
		}
	}),
	ofDestination(metric.MailDestinationBacklog, func(e *encoder, d *model.Destination) { e.value(d.Backlog, d.Name, string(d.Reason)) }),
	ofMail(metric.MailRecipients, func(e *encoder, m *model.Mail) { e.maybe(m.Recipients) }),
	ofDestination(metric.MailDestinationRecipients, func(e *encoder, d *model.Destination) { e.value(d.Recipients, d.Name) }),
	ofMail(metric.MailHopBacklog, func(e *encoder, m *model.Mail) {
		for _, hop := range m.Hops {
			e.value(hop.Backlog, hop.Name, string(hop.Kind))
		}
	}),
	ofMail(metric.MailHopDown, func(e *encoder, m *model.Mail) {
		for _, hop := range m.Hops {
			e.flag(hop.Down, hop.Name, string(hop.Kind))
		}
	}),
	ofDestination(metric.MailDestinationOldestAge, func(e *encoder, d *model.Destination) { e.maybeDuration(d.OldestAge, d.Name) }),
	ofDestination(metric.MailDestinationFailing, func(e *encoder, d *model.Destination) { e.flag(d.Failing, d.Name) }),

	ofMail(metric.MailDeferredShare, func(e *encoder, m *model.Mail) { e.maybe(m.DeferredShare) }),
	ofMail(metric.MailFailedShare, func(e *encoder, m *model.Mail) { e.maybe(m.FailedShare) }),
	ofMail(metric.MailNullSenderShare, func(e *encoder, m *model.Mail) { e.maybe(m.NullSenderShare) }),
	ofMail(metric.MailTopSenderShare, func(e *encoder, m *model.Mail) { e.maybe(m.TopSenderShare) }),
	ofMail(metric.MailTopLoginShare, func(e *encoder, m *model.Mail) { e.maybe(m.TopLoginShare) }),

	ofMail(metric.MailArrivedRecipients, func(e *encoder, m *model.Mail) { e.maybe(m.ArrivedRecipients) }),
	ofMail(metric.MailBounced, func(e *encoder, m *model.Mail) { writeTotals(e, m.Bounced) }),
	ofMail(metric.MailDestinationBounced, func(e *encoder, m *model.Mail) {
		for _, bounce := range m.Bounces {
			e.value(bounce.Recipients, bounce.Domain, bounce.Status)
		}
	}),
	ofMail(metric.MailDeliveryDelay, func(e *encoder, m *model.Mail) {
		if m.DeliveryDelay != nil {
			e.histogram(m.DeliveryDelay)
		}
	}),
	ofMail(metric.MailRejected, func(e *encoder, m *model.Mail) { writeTotals(e, m.Rejected) }),
	ofMail(metric.MailMilterFailures, func(e *encoder, m *model.Mail) { e.maybe(m.MilterFailures) }),

	ofMail(metric.MailExpired, func(e *encoder, m *model.Mail) { e.value(m.Expired) }),
	ofSource(metric.MailHealthBand, writeHealthBands),

	ofRetry(metric.MailResidue, func(e *encoder, r *model.Retry) { e.value(r.Residue) }),
	ofRetry(metric.MailBlocked, func(e *encoder, r *model.Retry) { e.value(r.Blocked) }),
	ofMail(metric.MailBlockedRecipients, func(e *encoder, m *model.Mail) { e.value(m.BlockedRecipients) }),
	ofRetry(metric.MailScheduled, func(e *encoder, r *model.Retry) { e.value(r.Scheduled) }),
	ofQueue(metric.MailCapacityBound, func(e *encoder, q *monitor.Queue) { e.maybeDuration(q.Reasons.CapacityBound) }),
	ofQueue(metric.MailTimerBound, func(e *encoder, q *monitor.Queue) { e.maybeDuration(q.Reasons.TimerBound) }),
}

func writeTotals(e *encoder, totals []model.Total) {
	for _, total := range totals {
		e.value(total.Count, total.Name)
	}
}

// writeHealthBands goes by source, since the bands of a queue depend on its spool.
func writeHealthBands(e *encoder, source *monitor.Source) {
	for i := range source.Queues {
		q := &source.Queues[i]
		for _, health := range mailhealth.Of(&q.Assessment, source.Resources, source.Cluster.Refusing != "") {
			e.aboutID(q.Sample.ID, q.Settings.Labels)
			e.value(float64(health.Band), health.Aspect)
		}
	}
}

func ofMail(m *metric.Metric, write func(*encoder, *model.Mail)) family {
	return family{metric: m, needs: hasMail, queue: func(e *encoder, q *monitor.Queue) { write(e, q.Sample.Mail) }}
}

func ofDestination(m *metric.Metric, write func(*encoder, *model.Destination)) family {
	return ofMail(m, func(e *encoder, mail *model.Mail) {
		for i := range mail.Destinations {
			write(e, &mail.Destinations[i])
		}
	})
}

func ofRetry(m *metric.Metric, write func(*encoder, *model.Retry)) family {
	return family{metric: m, needs: hasRetry, queue: func(e *encoder, q *monitor.Queue) { write(e, q.Sample.Retry) }}
}
