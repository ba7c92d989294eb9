// Package export shows a Snapshot as Prometheus metrics. It decides nothing.
//
// It writes the text format itself, as it goes: a registry would build, hash and
// sort an object for each series, at many times the cost of the poll.
package export

import (
	"io"
	"slices"

	"capmon/internal/monitor"
	"capmon/internal/view/metric"
)

// A family says where one metric's series come from. Each function is called for
// every thing of its kind, with the encoder set to that thing's labels.
type family struct {
	metric *metric.Metric
	source func(*encoder, *monitor.Source)
	queue  func(*encoder, *monitor.Queue)
	// needs leaves out the queues that lack these traits, without a look at them.
	needs traits
}

// traits are what most families of metrics are only for.
type traits uint8

const (
	isBehind traits = 1 << iota
	hasLog
	hasMail
	hasRetry
)

func traitsOf(q *monitor.Queue) traits {
	return isBehind.when(q.State.Behind()) | hasLog.when(q.Sample.Log != nil) | hasMail.when(q.Sample.Mail != nil) | hasRetry.when(q.Sample.Retry != nil)
}

func (t traits) when(so bool) traits {
	if so {
		return t
	}
	return 0
}

func ofSource(m *metric.Metric, write func(*encoder, *monitor.Source)) family {
	return family{metric: m, source: write}
}

func ofQueue(m *metric.Metric, write func(*encoder, *monitor.Queue)) family {
	return family{metric: m, queue: write}
}

var families = slices.Concat(
	queueFamilies, foresightFamilies, headroomFamilies, findingFamilies, sourceFamilies, resourceFamilies, brokerFamilies, logFamilies, mailFamilies, planFamilies,
)

// Write writes the snapshot's series as this daemon exports them.
func (identity Identity) Write(w io.Writer, snapshot *monitor.Snapshot) error {
	e := newEncoder(w, identity)
	defer e.release()
	e.nameQueues(snapshot)
	for _, f := range families {
		e.begin(f.metric)
		if f.source != nil {
			for _, source := range snapshot.Sources {
				e.aboutSource(source)
				f.source(e, source)
			}
		}
		if f.queue != nil {
			e.eachQueue(snapshot, f.needs, f.queue)
		}
		if e.err != nil {
			return e.err
		}
	}
	return e.flush()
}
