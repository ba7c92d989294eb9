package export

import (
	"io"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/view/metric"
)

// flushAt is large enough to make writes rare, and small enough to stay in the cache.
const flushAt = 64 << 10

// encoder writes series without allocating. Its methods take the values of the
// metric's own labels, in the catalogue's order, and skip a figure that is unknown.
type encoder struct {
	w   io.Writer
	err error
	out []byte
	// shard is the value of the label of that name.
	shard string
	links Links

	metric *metric.Metric
	// introduced says that the metric's HELP and TYPE lines are written.
	introduced bool
	// about holds the encoded labels of the source or queue at hand.
	about []byte

	// names holds every queue's labels, encoded once for all families, and index where each stops.
	names   []byte
	index   []indexed
	scratch []byte
}

type indexed struct {
	end int
	traits
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func newEncoder(w io.Writer, identity Identity) *encoder {
	e := encoders.Get().(*encoder)
	*e = encoder{w: w, shard: identity.Shard, links: identity.Links, out: e.out[:0], names: e.names[:0], index: e.index[:0], scratch: e.scratch}
	return e
}

func (e *encoder) release() {
	e.w = nil
	encoders.Put(e)
}

func (e *encoder) flush() error {
	if e.err == nil {
		_, e.err = e.w.Write(e.out)
	}
	e.out = e.out[:0]
	return e.err
}

func (e *encoder) begin(m *metric.Metric) { e.metric, e.introduced = m, false }

func (e *encoder) nameQueues(snapshot *monitor.Snapshot) {
	const usualSize = 96
	var queues int
	for _, source := range snapshot.Sources {
		queues += len(source.Queues)
	}
	e.names, e.index = slices.Grow(e.names, usualSize*queues), slices.Grow(e.index, queues)
	for q := range snapshot.Queues() {
		e.names = appendID(e.names, q.Sample.ID, q.Settings.Labels)
		e.index = append(e.index, indexed{len(e.names), traitsOf(q)})
	}
}

func (e *encoder) eachQueue(snapshot *monitor.Snapshot, needs traits, write func(*encoder, *monitor.Queue)) {
	start, index := 0, e.index
	for _, source := range snapshot.Sources {
		for i, q := range index[:len(source.Queues)] {
			if q.traits&needs == needs {
				e.about = e.names[start:q.end]
				write(e, &source.Queues[i])
			}
			start = q.end
		}
		index = index[len(source.Queues):]
	}
}

func (e *encoder) aboutSource(source *monitor.Source) {
	e.aboutID(model.QueueID{Source: source.Name, System: source.System}, source.Owner().Labels)
}

func (e *encoder) aboutID(id model.QueueID, owner alerts.Labels) {
	e.scratch = appendID(e.scratch[:0], id, owner)
	e.about = e.scratch
}

func (e *encoder) value(v float64, labels ...string) { e.series("", "", v, labels) }

func (e *encoder) maybe(v model.Maybe[float64], labels ...string) {
	if v.Known {
		e.value(v.Value, labels...)
	}
}

func (e *encoder) count(n model.Maybe[int]) {
	if n.Known {
		e.value(float64(n.Value))
	}
}

func (e *encoder) duration(d time.Duration, labels ...string) { e.value(model.Seconds(d), labels...) }

func (e *encoder) maybeDuration(d model.Maybe[time.Duration], labels ...string) {
	if d.Known {
		e.duration(d.Value, labels...)
	}
}

func (e *encoder) flag(set bool, labels ...string) { e.value(oneIf(set), labels...) }

func (e *encoder) histogram(h *model.Histogram, labels ...string) {
	for i, bound := range h.Bounds {
		e.series("_bucket", formatNumber(bound), float64(h.Counts[i]), labels)
	}
	e.series("_bucket", "+Inf", float64(h.Count), labels)
	e.series("_sum", "", h.Sum, labels)
	e.series("_count", "", float64(h.Count), labels)
}

func (e *encoder) series(suffix, le string, v float64, labels []string) {
	if math.IsNaN(v) {
		return
	}
	m, out := e.metric, e.out
	if !e.introduced {
		e.introduced = true
		out = appendAll(out, "# HELP ", m.Name, " ", m.Help, "\n# TYPE ", m.Name, " ", string(m.Type), "\n")
	}
	out = append(append(out, m.Name...), suffix...)
	open := len(out)
	out = append(out, e.about...)
	for i, name := range m.Labels {
		out = appendLabel(out, name, labels[i])
	}
	if out = appendLabel(out, "le", le); len(out) > open {
		out[open] = '{' // in place of the first label's comma
		out = append(out, '}')
	}
	e.out = append(appendNumber(append(out, ' '), v), '\n')
	if len(e.out) >= flushAt {
		_ = e.flush() // e.err keeps it
	}
}

func appendAll(out []byte, parts ...string) []byte {
	for _, part := range parts {
		out = append(out, part...)
	}
	return out
}

func appendID(out []byte, id model.QueueID, owner alerts.Labels) []byte {
	out = appendLabel(out, "source", id.Source)
	out = appendLabel(out, "system", id.System)
	out = appendLabel(out, "vhost", id.VHost)
	out = appendLabel(out, "group", id.Group)
	out = appendLabel(out, "queue", id.Queue)
	for _, label := range owner {
		out = appendLabel(out, label.Name, label.Value)
	}
	return out
}

// appendLabel writes a comma and a label, unless that is empty. One label that is
// not UTF-8 would fail the whole scrape, so a stray byte is spelled \xNN, which
// also keeps apart names that differ only there.
func appendLabel(out []byte, name, value string) []byte {
	if value == "" {
		return out
	}
	const hex = "0123456789abcdef"
	out = appendAll(out, ",", name, `="`)
	plain := 0
	for plain < len(value) && value[plain] > '"' && value[plain] < utf8.RuneSelf && value[plain] != '\\' {
		plain++
	}
	out = append(out, value[:plain]...)
	for i := plain; i < len(value); {
		r, size := utf8.DecodeRuneInString(value[i:])
		switch {
		case r == '\\' || r == '"':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == utf8.RuneError && size == 1:
			out = append(out, '\\', '\\', 'x', hex[value[i]>>4], hex[value[i]&15])
		default:
			out = append(out, value[i:i+size]...)
		}
		i += size
	}
	return append(out, '"')
}

func appendNumber(out []byte, v float64) []byte {
	// Most figures are whole, and those are much cheaper to print.
	const largestExact = 1 << 53
	if v == math.Trunc(v) && math.Abs(v) <= largestExact {
		return strconv.AppendInt(out, int64(v), 10)
	}
	return strconv.AppendFloat(out, v, 'g', -1, 64)
}

// formatNumber spells a number for a label.
func formatNumber(v float64) string { return string(appendNumber(nil, v)) }
