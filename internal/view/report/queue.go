// Package report turns a snapshot into the replies of the API. The ranking of
// queues and the words for a verdict are here, so that the status page and the
// terminal say the same.
package report

import (
	"cmp"
	"net/url"

	"capmon/internal/advice"
	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/api"
)

// Queue describes a queue of a source.
func Queue(source *monitor.Source, q *monitor.Queue) api.Queue {
	s := &q.Sample
	out := api.Queue{
		ID:   api.ID{Source: s.ID.Source, System: s.ID.System, VHost: s.ID.VHost, Group: s.ID.Group, Queue: s.ID.Queue},
		Name: s.ID.String(), Key: key(s.ID), Labels: labelMap(q.Settings.Labels), ReadAt: stamp(q.At),

		State: q.State.String(), Severity: severity(q), Verdict: verdict(q),
		Unavailable: s.Unavailable, BehindSince: stamp(q.BehindSince),

		CatchUp: seconds(q.CatchUp), CatchUpTarget: q.Settings.CatchUpTarget.Seconds(),
		OverTarget: q.OverTarget(&q.Settings.Settings), Tolerated: q.Tolerated, Paging: q.Paging, Foresight: foresight(q),
		Headroom: headroom(q), Diagnosis: diagnosis(q), Role: role(q),

		BacklogBytes: api.Figure(s.Bytes), InFlight: api.Figure(s.InFlight),
		OldestAge: seconds(q.OldestAge), Wait: seconds(q.Wait),

		Arrival: api.Figure(q.Arrival), Service: api.Figure(q.Service),
		Growth: api.Figure(q.Growth), Loss: api.Figure(q.Loss),
		Capacity: api.Figure(q.Capacity), DrainMultiplier: api.Figure(q.DrainMultiplier),
		Arrived: api.Figure(q.Arrived), Completed: api.Figure(q.Completed), Lost: api.Figure(q.Lost),

		Consumers: count(s.Consumers), ConsumersNeeded: count(q.ConsumersNeeded),
		MaxConsumers: count(s.MaxConsumers), Prefetch: api.Figure(s.Prefetch),
		SilentConsumers: each(q.SilentConsumers, silentConsumer),

		Messages: each(s.States, func(c model.StateCount) api.StateCount { return api.StateCount(c) }),
		Limits:   limits(q), Findings: findings(q.Findings, s.ID), FedBy: s.FedBy,
		Partitions: worstPartitions(q), Skew: api.Figure(q.Skew),

		Reasons: reasons(q), Settings: settings(&q.Settings.Settings),
		Traffic: traffic(q.Traffic), Log: log(q), Retry: retry(s.Retry), Mail: mail(source, q),
	}
	if nearest := nearestLimit(q); nearest.In != model.Never {
		out.NearestLimit = new(deadline(q, nearest))
	}
	if s.Unread == "" {
		out.Backlog = api.Known(s.Backlog)
	}
	if q.CatchUp.Known {
		out.CatchUpLow, out.CatchUpHigh = api.Known(model.Seconds(q.CatchUpLow)), api.Known(model.Seconds(q.CatchUpHigh))
	}
	if source.Failure != "" {
		out.Reasons.Held = "its source is down"
	}
	return out
}

func diagnosis(q *monitor.Queue) *api.Diagnosis {
	d := q.Diagnosis
	if d.Cause == "" {
		return nil
	}
	return &api.Diagnosis{
		Cause: string(d.Cause), Subject: d.Subject, Title: advice.Of(d.Cause).Title,
		Step: advice.Step(&q.Assessment, &q.Settings.Settings), NeedsConsumers: d.Cause.NeedsConsumers(),
	}
}

func key(id model.QueueID) string {
	key := "source=" + url.QueryEscape(id.Source)
	if id.VHost != "" {
		key += "&vhost=" + url.QueryEscape(id.VHost)
	}
	if id.Group != "" {
		key += "&group=" + url.QueryEscape(id.Group)
	}
	return key + "&queue=" + url.QueryEscape(id.Queue)
}

// findings names the queue that a finding is about only where that is not its owner.
func findings(list []alerts.Finding, owner model.QueueID) []api.Finding {
	return each(list, func(f alerts.Finding) api.Finding {
		if f.Subject == "" && f.About.Queue != "" && f.About != owner {
			f.Subject = f.About.String()
		}
		return api.Finding{
			Name: f.Name, Severity: api.Severity(f.Severity), Subject: f.Subject, Since: stamp(f.Since), LastSeen: stamp(f.LastSeen),
			Suspected: f.Suspected, Evidence: f.Evidence, Cause: f.Cause, Advice: f.Advice,
		}
	})
}

func reasons(q *monitor.Queue) api.Reasons {
	r := &q.Reasons
	out := api.Reasons{
		Outstanding:   api.Figure{Value: r.Outstanding, Known: q.CatchUp.Known},
		ArrivalWindow: span(r.ArrivalWindow), ServiceWindow: span(r.ServiceWindow), ReportEvery: span(r.ReportEvery),
		Bound: string(r.Bound), CapacityBound: seconds(r.CapacityBound), TimerBound: seconds(r.TimerBound),
		CapacityFrom: r.CapacityFrom.String(), CapacityAt: stamp(r.CapacityAt),
		PerConsumer: api.Figure(r.PerConsumer), ConsumersFrom: r.ConsumersFrom.String(),
		AgeIsLowerBound: r.AgeIsLowerBound, ParkedBy: string(r.ParkedBy), Held: cmp.Or(r.Held, q.Sample.Unread),
	}
	if s := r.ScalingFailed; s != nil {
		out.ScalingFailed = &api.Scaling{
			ConsumersBefore: s.ConsumersBefore, ConsumersAfter: s.ConsumersAfter,
			ServiceBefore: api.Known(s.ServiceBefore), ServiceAfter: api.Known(s.ServiceAfter),
		}
	}
	return out
}

func settings(s *model.Settings) api.Settings {
	return api.Settings{
		NormalWait: s.NormalWait.Seconds(), ToleratedWait: s.ToleratedWait.Seconds(),
		Capacity: api.Figure(s.Capacity), HandlerTime: seconds(s.HandlerTime), Concurrency: s.Concurrency,
		TargetUtilization: s.TargetUtilization, MaxConsumers: count(s.MaxConsumers),
	}
}

func traffic(traffic model.Maybe[model.Traffic]) *api.Traffic {
	t, ok := traffic.Get()
	if !ok {
		return nil
	}
	return &api.Traffic{Over: t.Over.Seconds(), Average: t.Average, Peak: t.Peak, PeakDuration: t.PeakDuration.Seconds()}
}
