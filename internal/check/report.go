package check

import (
	"cmp"
	"fmt"
	"slices"

	"capmon/internal/advice"
	"capmon/internal/alerts"
	"capmon/internal/collect"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/monitor/incident"
	"capmon/internal/monitor/statefile"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
	"capmon/internal/view/report"
)

// Report is the outcome of a check. Its JSON form is for scripts, so fields are only ever added.
type Report struct {
	// OK says that the config is valid, every source that was tried is up, and none has a problem.
	OK bool `json:"ok"`
	// Errors are the mistakes that make the config invalid, and Warnings those that do not.
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
	// Problems are for the operator to fix, and concern no one source.
	Problems []string `json:"problems"`
	Sources  []Source `json:"sources"`
}

// NewReport sums up a check.
func NewReport(errors, warnings []string, sources []Source) Report {
	failed := slices.ContainsFunc(sources, func(s Source) bool { return s.Status == Down || len(s.Problems) > 0 })
	return Report{
		OK:     len(errors) == 0 && !failed,
		Errors: append([]string{}, errors...), Warnings: append([]string{}, warnings...), Sources: append([]Source{}, sources...),
		Problems: []string{},
	}
}

// CheckState tries the place of the state file. It fails the check only for a folder that the config names, and that exists.
func (r *Report) CheckState(place statefile.Place) {
	sure, err := place.Check()
	if err == nil {
		return
	}
	if text := "a restart would end pages, as no state can be saved: " + err.Error(); sure {
		r.OK, r.Problems = false, append(r.Problems, text)
	} else {
		r.Warnings = append(r.Warnings, text)
	}
}

// Status says whether a source answered.
type Status string

// The statuses of a source.
const (
	NotTried Status = "not_tried"
	Up       Status = "up"
	Down     Status = "down"
)

// Source is what a check learned of one source.
type Source struct {
	Name   string `json:"name"`
	System string `json:"system"`
	Status Status `json:"status"`
	// Failure says why it is down.
	Failure string `json:"failure,omitempty"`
	// Seen is nil unless it is up.
	Seen *Seen `json:"seen,omitempty"`
	// Problems are for the operator to fix, such as a missing permission.
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`
	// Pages would fire if things stayed as they are. They are in order of backlog, largest first.
	Pages []Page `json:"pages"`
	// Roles are those of the queues that are not for work, in the same order.
	Roles []Role `json:"roles"`
}

// Role is what a queue is taken to be for, and why.
type Role struct {
	VHost   string `json:"vhost,omitempty"`
	Group   string `json:"group,omitempty"`
	Queue   string `json:"queue"`
	Role    string `json:"role"`
	From    string `json:"from"`
	Because string `json:"because"`
}

// Seen sums up a source's queues.
type Seen struct {
	Queues int `json:"queues"`
	// Backlog is that of the queues that could be read.
	Backlog     float64        `json:"backlog_messages"`
	States      map[string]int `json:"states"`
	PollSeconds float64        `json:"poll_seconds"`
}

// Page is something that would wake someone.
type Page struct {
	// Cause is catch_up_over_target, or the name of a finding.
	Cause string `json:"cause"`
	// VHost, Group and Queue are empty for a page about the whole source.
	VHost    string `json:"vhost,omitempty"`
	Group    string `json:"group,omitempty"`
	Queue    string `json:"queue,omitempty"`
	Evidence string `json:"evidence"`
}

func newSource(job monitor.Job) Source {
	return Source{Name: job.Name, System: job.System, Status: NotTried, Problems: []string{}, Notes: []string{}, Pages: []Page{}, Roles: []Role{}}
}

func (s *Source) note(notes []collect.Note) {
	for _, note := range notes {
		if note.Problem {
			s.Problems = append(s.Problems, note.Text)
		} else {
			s.Notes = append(s.Notes, note.Text)
		}
	}
}

func (s *Source) describe(source *monitor.Source) {
	if !source.Up.Or(false) {
		s.Status, s.Failure = Down, source.Failure
		return
	}
	s.Status = Up
	s.Seen = &Seen{Queues: len(source.Queues), States: map[string]int{}, PollSeconds: source.PollDuration.Seconds()}
	if source.Incomplete != "" {
		s.Problems = append(s.Problems, "it was read only in part: "+source.Incomplete)
	}
	if source.Truncated > 0 {
		s.Problems = append(s.Problems, fmt.Sprintf("%s left out, being past max_queues or the limit on names: ignore some, raise the limit or shard",
			phrase.CountAs(source.Truncated, "queue is", "queues are")))
	}
	s.pageFor(source.Findings)

	queues := make([]*monitor.Queue, len(source.Queues))
	for i := range queues {
		queues[i] = &source.Queues[i]
	}
	slices.SortStableFunc(queues, func(a, b *monitor.Queue) int { return cmp.Compare(b.Sample.Backlog, a.Sample.Backlog) })
	for _, q := range queues {
		s.Seen.Backlog += q.Sample.Backlog
		s.Seen.States[q.State.String()]++
		if q.Paging {
			s.page(incident.CatchUpPage, q.Sample.ID, overTarget(source, q))
		}
		s.pageFor(q.Findings)
		if id, p := q.Sample.ID, &q.Purpose; p.Role != model.Work {
			s.Roles = append(s.Roles, Role{id.VHost, id.Group, id.Queue, p.Role.String(), string(p.From), advice.RoleBecause(&q.Assessment)})
		}
	}
}

func (s *Source) pageFor(findings []alerts.Finding) {
	for _, f := range findings {
		if f.Severity == alerts.Page {
			s.page(f.Name, f.About, f.Evidence)
		}
	}
}

func (s *Source) page(cause string, id model.QueueID, evidence string) {
	s.Pages = append(s.Pages, Page{Cause: cause, VHost: id.VHost, Group: id.Group, Queue: id.Queue, Evidence: evidence})
}

func overTarget(source *monitor.Source, q *monitor.Queue) string {
	evidence := fmt.Sprintf("a backlog of %s is not draining", units.Count(q.Sample.Backlog))
	if catchUp := q.CatchUp.Value; catchUp != model.Never {
		evidence = fmt.Sprintf("a backlog of %s clears in %s, against a target of %s",
			units.Count(q.Sample.Backlog), units.Duration(catchUp), units.Duration(q.Settings.CatchUpTarget))
	}
	if q.Arrival.Known && q.Service.Known {
		evidence += fmt.Sprintf(" (%s in, %s out)", units.Rate(q.Arrival.Value), units.Rate(q.Service.Value))
	}
	if detail := report.Queue(source, q).Verdict.Detail; detail != "" {
		evidence += ": " + detail
	}
	return evidence
}
