package report

import (
	"capmon/internal/mailhealth"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/api"
)

func retry(r *model.Retry) *api.Retry {
	if r == nil {
		return nil
	}
	return &api.Retry{Residue: r.Residue, Blocked: r.Blocked, Scheduled: r.Scheduled, LastDue: seconds(r.LastDue), StillDeferring: r.StillDeferring}
}

func mail(source *monitor.Source, q *monitor.Queue) *api.Mail {
	m := q.Sample.Mail
	if m == nil {
		return nil
	}
	return &api.Mail{
		Ages: each(m.Ages, func(a model.AgeCount) api.AgeCount {
			return api.AgeCount{UpTo: api.Known(model.Seconds(a.UpTo)), Messages: a.Messages}
		}),
		Destinations: each(m.Destinations, destination),
		Hops: each(m.Hops, func(h model.HopState) api.Hop {
			return api.Hop{Name: h.Name, Kind: string(h.Kind), Backlog: h.Backlog, Down: h.Down, Hangs: h.Hangs, LastDelivery: seconds(h.LastDelivery)}
		}),
		Bounces: each(m.Bounces, func(b model.Bounce) api.Bounce {
			return api.Bounce{Domain: b.Domain, Status: b.Status, Reason: string(b.Reason), Reply: b.Reply, Recipients: b.Recipients}
		}),
		Senders: each(m.Senders, origin), Logins: each(m.Logins, origin), Recipients: api.Figure(m.Recipients),
		Deferrals: each(m.Deferrals, func(d model.Deferral) api.Deferral {
			return api.Deferral{Reason: string(d.Reason), Messages: d.Messages, Destinations: d.Destinations, Residue: d.Residue}
		}),
		Lifetime: seconds(m.Lifetime), OutageBounce: seconds(m.OutageBounce), ResidueBounce: seconds(m.ResidueBounce),
		Recent: m.Recent, DeferredShare: api.Figure(m.DeferredShare), NullSenderShare: api.Figure(m.NullSenderShare),
		FailedShare: api.Figure(m.FailedShare), TopSenderShare: api.Figure(m.TopSenderShare), TopLoginShare: api.Figure(m.TopLoginShare),
		Health: each(mailhealth.Of(&q.Assessment, source.Resources, source.Cluster.Refusing != ""), func(h mailhealth.Grade) api.Health {
			return api.Health{Aspect: h.Aspect, Band: h.Band.String(), Detail: h.Detail}
		}),
	}
}

func origin(o model.Origin) api.Origin { return api.Origin(o) }

func destination(d model.Destination) api.Destination {
	ages := []api.AgeBand{}
	for band, edge := range append(model.MailAges[:], model.Never) {
		if d.ByAge[band] > 0 {
			ages = append(ages, api.AgeBand{UpTo: api.Known(model.Seconds(edge)), Recipients: d.ByAge[band]})
		}
	}
	return api.Destination{
		Name: d.Name, Backlog: d.Backlog, OldestAge: seconds(d.OldestAge), Reason: string(d.Reason),
		Failing: d.Failing, Residue: d.Residue, Relay: d.Relay,
		Recipients: d.Recipients, Ages: ages, Hop: d.Hop, HopKind: string(d.HopKind), Reply: d.Reply,
	}
}
