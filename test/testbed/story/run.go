package story

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/monitor"
)

// CatchUp is the name of the page for a catch-up time over its target. Other pages are named after their findings.
const CatchUp = "catch_up"

// Run is all that capmon said during a replay.
type Run struct {
	// Snapshots has one for each poll, and one for a restart.
	Snapshots []*monitor.Snapshot
	// Engine is as the last poll left it.
	Engine *monitor.Engine

	t     testing.TB
	story *Story
}

// Span is a stretch of time in which a page or a finding stood.
type Span struct {
	Name     string
	Severity alerts.Severity
	About    model.QueueID
	Subject  string
	// To is zero if it stood to the end.
	From, To time.Time

	start time.Time
}

// Covers reports whether the span stood without a break from one time to another.
func (s Span) Covers(from, to time.Time) bool {
	return !s.From.After(from) && (s.To.IsZero() || s.To.After(to))
}

// String gives the times from the start of the story.
func (s Span) String() string {
	to := "the end"
	if !s.To.IsZero() {
		to = s.To.Sub(s.start).Round(time.Second).String()
	}
	return fmt.Sprintf("%s %s of %s from %s to %s", s.Severity, s.Name, strings.TrimSpace(s.About.String()+" "+s.Subject), s.From.Sub(s.start).Round(time.Second), to)
}

// Spans are in the order in which they began.
type Spans []Span

// Named returns those with a name.
func (s Spans) Named(name string) Spans {
	return s.where(func(span Span) bool { return span.Name == name })
}

// At returns those that stood at a time.
func (s Spans) At(at time.Time) Spans {
	return s.where(func(span Span) bool { return span.Covers(at, at) })
}

// Names returns the names, sorted and each once.
func (s Spans) Names() []string {
	var names []string
	for _, span := range s {
		names = append(names, span.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s Spans) where(keep func(Span) bool) Spans {
	return slices.DeleteFunc(slices.Clone(s), func(span Span) bool { return !keep(span) })
}

// At returns the last snapshot up to a time.
func (r *Run) At(at time.Time) *monitor.Snapshot {
	r.t.Helper()
	for _, snapshot := range slices.Backward(r.Snapshots) {
		if !snapshot.At.After(at) {
			return snapshot
		}
	}
	r.t.Fatalf("capmon had not polled by %s into the story", at.Sub(r.story.Start))
	return nil
}

// Findings returns every finding of every queue and source. One that changes its severity is two spans.
func (r *Run) Findings() Spans {
	return r.spans(0, func(snapshot *monitor.Snapshot) (standing Spans) {
		add := func(findings []alerts.Finding) {
			for _, f := range findings {
				standing = append(standing, Span{Name: f.Name, Severity: f.Severity, About: f.About, Subject: f.Subject})
			}
		}
		for _, source := range snapshot.Sources {
			add(source.Findings)
		}
		for q := range snapshot.Queues() {
			add(q.Findings)
		}
		return standing
	})
}

// Pages returns what the default rules would have sent to the pager about any queue
// or source: the catch-up page once its two minutes are over, and critical findings.
func (r *Run) Pages() Spans {
	pages := r.spans(model.PageFor, func(snapshot *monitor.Snapshot) (standing Spans) {
		for q := range snapshot.Queues() {
			if q.Paging {
				standing = append(standing, Span{Name: CatchUp, Severity: alerts.Page, About: q.Sample.ID})
			}
		}
		return standing
	})
	pages = append(pages, r.Findings().where(func(span Span) bool { return span.Severity == alerts.Page })...)
	slices.SortStableFunc(pages, func(a, b Span) int { return a.From.Compare(b.From) })
	return pages
}

// spans follows what stands in each snapshot, once it has for a time.
func (r *Run) spans(wait time.Duration, standingIn func(*monitor.Snapshot) Spans) Spans {
	var spans Spans
	since, open := map[Span]time.Time{}, map[Span]int{}
	for _, snapshot := range r.Snapshots {
		standing := standingIn(snapshot)
		for what := range since {
			if slices.Contains(standing, what) {
				continue
			}
			if i, ok := open[what]; ok {
				spans[i].To = snapshot.At
			}
			delete(since, what)
			delete(open, what)
		}
		for _, what := range standing {
			if _, ok := since[what]; !ok {
				since[what] = snapshot.At
			}
			if _, ok := open[what]; !ok && snapshot.At.Sub(since[what]) >= wait {
				open[what] = len(spans)
				what.From, what.start = snapshot.At, r.story.Start
				spans = append(spans, what)
			}
		}
	}
	return spans
}

// Queue is one queue's part in a run.
type Queue struct {
	ID  model.QueueID
	run *Run
}

// Queue returns the one queue with a name, which may have its group or vhost before it: "billing/orders".
func (r *Run) Queue(name string) *Queue {
	r.t.Helper()
	var all, found []model.QueueID
	for _, snapshot := range r.Snapshots {
		for q := range snapshot.Queues() {
			if id := q.Sample.ID; !slices.Contains(all, id) {
				if all = append(all, id); strings.HasSuffix("/"+id.String(), "/"+name) {
					found = append(found, id)
				}
			}
		}
	}
	if len(found) != 1 {
		r.t.Fatalf("%d queues are called %q, among %v", len(found), name, all)
	}
	return &Queue{ID: found[0], run: r}
}

// At returns the queue's assessment and findings at a time.
func (q *Queue) At(at time.Time) *monitor.Queue {
	q.run.t.Helper()
	found := q.run.At(at).Find(q.ID)
	if found == nil {
		q.run.t.Fatalf("%s is not there %s into the story", q.ID, at.Sub(q.run.story.Start))
	}
	return found
}

// Between returns the queue in each snapshot that has it, from one time up to another.
func (q *Queue) Between(from, to time.Time) []*monitor.Queue {
	var polls []*monitor.Queue
	for _, snapshot := range q.run.Snapshots {
		if found := snapshot.Find(q.ID); found != nil && !snapshot.At.Before(from) && !snapshot.At.After(to) {
			polls = append(polls, found)
		}
	}
	return polls
}

// Pages returns the run's pages that are about the queue.
func (q *Queue) Pages() Spans { return q.run.Pages().where(q.concerns) }

// Findings returns the run's findings that are about the queue.
func (q *Queue) Findings() Spans { return q.run.Findings().where(q.concerns) }

func (q *Queue) concerns(span Span) bool { return span.About == q.ID }

// String has a line for each poll, for the message of a test that fails.
func (q *Queue) String() string {
	var lines strings.Builder
	for _, p := range q.Between(q.run.story.Start, q.run.story.End) {
		fmt.Fprintf(&lines, "%7s %-14s backlog %.0f, in %.1f/s, out %.1f/s, catch-up %.0f s", p.At.Sub(q.run.story.Start).Round(time.Second),
			p.State, p.Sample.Backlog, p.Arrival.Value, p.Service.Value, model.Seconds(p.CatchUp.Value))
		for _, f := range p.Findings {
			fmt.Fprintf(&lines, ", %s %s", f.Severity, f.Name)
		}
		lines.WriteByte('\n')
	}
	return lines.String()
}
