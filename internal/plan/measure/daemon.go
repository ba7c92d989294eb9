// Package measure takes the inputs of a worksheet from a running daemon, or from
// the series of one that Prometheus has stored.
package measure

import (
	"context"
	"fmt"
	"time"

	"capmon/internal/model"
	"capmon/internal/plan"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// Selector picks one queue.
type Selector struct {
	// Name is the queue's name, or its whole name with the source in front.
	Name string
	// Labels narrow the choice where they are not empty.
	Labels api.ID
}

type figure = model.Maybe[float64]

// FromDaemon observes a queue over the last week of a daemon's profile or, until that holds a day, over what it has seen.
func FromDaemon(ctx context.Context, client *api.Client, selector Selector) (*plan.Observation, error) {
	if selector.Name == "" {
		page, err := client.Queues(ctx, api.Query{Labels: selector.Labels, Limit: 1})
		if err == nil && page.Matched.Queues > 1 {
			return nil, fmt.Errorf("%s has %d queues: name one with --queue, such as %q", client.Address(), page.Matched.Queues, page.Queues[0].Name)
		}
	}
	detail, err := client.Find(ctx, selector.Name, selector.Labels)
	if err != nil {
		return nil, err
	}
	q := &detail.Queue
	if q.Traffic == nil {
		return nil, fmt.Errorf("the arrivals of %q are not known: capmon has only just seen it, cannot read it, or is told its depth alone", q.Name)
	}
	seen, window := q.Traffic, peakWindow
	if q.WeekTraffic != nil {
		seen, window = q.WeekTraffic, time.Hour
	}
	traffic := model.Traffic{Over: model.Duration(seen.Over), Average: seen.Average, Peak: seen.Peak, PeakDuration: model.Duration(seen.PeakDuration)}
	o := &plan.Observation{
		Queue: model.QueueID(q.ID), From: "the daemon", Traffic: traffic, PeakWindow: units.Duration(min(window, traffic.Over)),
		Capacity: figure(q.Capacity), CapacityDeclared: q.Reasons.CapacityFrom == model.Declared.String(),
		Consumers: figure(q.Consumers), MaxConsumers: lower(figure(q.MaxConsumers), figure(q.Settings.MaxConsumers)),
		Target: model.Some(q.CatchUpTarget), Utilization: model.Some(q.Settings.TargetUtilization),
		Concurrency: model.Some(float64(q.Settings.Concurrency)),
	}
	if q.State == model.Stalled.String() || o.Consumers == model.Some(0.0) {
		// A plan is about what the consumers do when they work.
		o.Capacity, o.PerConsumer = figure{}, figure(q.Reasons.PerConsumer)
	}
	if !q.BehindSince.IsZero() {
		o.Backlog = figure(q.Reasons.Outstanding)
	}
	if q.BacklogBytes.Known && q.Backlog.Value > 0 {
		o.Payload = model.Some(q.BacklogBytes.Value / q.Backlog.Value)
	}
	if log := q.Log; log != nil {
		o.Partitions, o.Groups = model.Some(float64(log.Partitions)), figure(log.Readers)
		o.Retention, o.Replication = figure(log.Retention), figure(log.Replication)
		if log.BytesPerMessage.Known {
			o.Payload = figure(log.BytesPerMessage)
		}
	}
	observeMail(o, detail)
	return o, nil
}

func observeMail(o *plan.Observation, detail *api.Detail) {
	if detail.Queue.Mail == nil {
		return
	}
	o.DeferredShare, o.Lifetime = figure(detail.Queue.Mail.DeferredShare), figure(detail.Queue.Mail.Lifetime)
	for _, resource := range detail.Source.Resources {
		if resource.Kind == string(model.Spool) {
			o.Spool = lower(o.Spool, figure(resource.Usable))
		}
	}
}

func lower(a, b figure) figure {
	if !a.Known || b.Known && b.Value < a.Value {
		return b
	}
	return a
}
