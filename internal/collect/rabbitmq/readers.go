package rabbitmq

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"capmon/internal/model"
)

// listStreams returns the wanted streams of a survey that is lined up, each of which then has an entry in s.streams.
func (s *source) listStreams(from *survey) (listed []*queueFigures) {
	present := map[name]bool{}
	for i := range from.queues {
		q := &from.queues[i]
		if d := s.listed[i].definition; !q.stream && (d == nil || !d.stream) {
			delete(s.streams, q.name)
			continue
		}
		present[q.name], listed = true, append(listed, q)
		if s.streams[q.name] == nil {
			s.streams[q.name] = &stream{readers: map[string]*reader{}, offsetsDue: true}
			s.schedule.hurried = s.schedule.hurried || s.listed[i].definition == nil && s.mayRead(q.vhost)
		}
	}
	maps.DeleteFunc(s.streams, func(stream name, _ *stream) bool { return !present[stream] && s.watches[stream] == nil })
	return listed
}

// sampleStreams returns a sample for each reader of each stream or super stream.
func (s *source) sampleStreams(from *survey) (samples []model.Sample) {
	places := map[model.QueueID]int{}
	listed := s.listStreams(from)
	slices.SortFunc(listed, func(a, b *queueFigures) int { return strings.Compare(a.name.name, b.name.name) })
	for _, q := range listed {
		d, whole := s.catalog.queues.orUndefined(q.name), s.catalog.superStreams[q.name]
		readers := s.streams[q.name].readers
		if !from.followed {
			readers = slowestReader(q, readers)
		}
		for group, r := range readers {
			id := s.env.ID(q.vhost, group, cmp.Or(whole, q.name.name))
			if !s.env.Filter.Wants(id) {
				continue
			}
			place, known := places[id]
			if !known {
				place, places[id] = len(samples), len(samples)
				samples = append(samples, newLogSample(id, d, len(readers)))
			}
			sample := &samples[place]
			r.addTo(sample, from.followed)
			if room, known := s.streams[q.name].room(d.features, q.segments).Get(); known {
				keepNearest(sample, model.Limit{Kind: model.LimitRetentionBytes, Measure: model.ByMessages, Max: room, Used: model.Some(r.backlog())})
			}
			if whole != "" {
				sample.Partitions = append(sample.Partitions, model.Partition{Name: q.name.name, Backlog: r.backlog(), Arrived: r.arrived})
			}
			if lost := s.cluster.replicas(q, d).lostQuorum(); lost != "" {
				sample.Unread, sample.Unavailable = lost, lost
			}
		}
	}
	return samples
}

// keepNearest gives a sample a limit, unless another partition has less room under the same.
func keepNearest(sample *model.Sample, limit model.Limit) {
	i := slices.IndexFunc(sample.Limits, func(l model.Limit) bool { return l.Kind == limit.Kind })
	if i < 0 {
		sample.Limits = append(sample.Limits, limit)
	} else if other := sample.Limits[i]; limit.Max-limit.Used.Value < other.Max-other.Used.Value {
		sample.Limits[i] = limit
	}
}

// slowestReader stands in for the readers of a stream when only the plugin tells of them.
// Those that the management API has named are left out, and so held, until it is back.
func slowestReader(q *queueFigures, named map[string]*reader) map[string]*reader {
	if !q.offsetLag.Known || len(named) > 0 {
		return nil
	}
	return map[string]*reader{"": {end: q.offsetLag.Value}}
}

func newLogSample(id model.QueueID, d *definition, readers int) model.Sample {
	sample := model.Sample{ID: id, Log: &model.Log{Readers: model.Some(readers)}}
	if d == undefined {
		return sample
	}
	sample.Log.Replication = model.Maybe[int]{Value: len(d.members), Known: len(d.members) > 0}
	sample.Log.Retention = model.Some(model.Never)
	if age, ok := d.maxAge.Get(); ok {
		sample.Log.Retention = model.Some(model.Duration(age))
		sample.Limits = []model.Limit{{Kind: model.LimitRetention, Measure: model.ByAge, Max: age}}
	}
	return sample
}

// addTo adds a reader's part of one stream to its sample.
func (r *reader) addTo(sample *model.Sample, followed bool) {
	sample.Backlog += r.backlog()
	sample.Log.Partitions++
	if followed {
		sample.Arrived, sample.Completed = model.Some(sample.Arrived.Value+r.arrived), model.Some(sample.Completed.Value+r.completed)
		sample.Lost = model.Some(sample.Lost.Value + r.lost)
		// Subscriptions to one stream do not share its messages, so a second does not help.
		sample.Consumers = model.Some(sample.Consumers.Value + min(r.connected, 1))
		sample.MaxConsumers = model.Some(sample.Log.Partitions)
	}
}
