package incident

import (
	"slices"
	"strconv"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
)

// Open is an incident that is under way, with what it takes to follow it.
type Open struct {
	Incident Incident `cbor:"1,keyasint"`

	// These are as the last poll left them.
	State     string               `cbor:"2,keyasint,omitempty"`
	Cause     string               `cbor:"13,keyasint,omitempty"`
	Consumers model.Maybe[int]     `cbor:"3,keyasint,omitzero"`
	LostTotal model.Maybe[float64] `cbor:"4,keyasint,omitzero"`
	Pages     []string             `cbor:"5,keyasint,omitempty"`
	Findings  []string             `cbor:"6,keyasint,omitempty"`
	Last      *Point               `cbor:"7,keyasint,omitempty"`

	// OverSince is when catch-up went over its target, and CaughtUp when the queue
	// ceased to be behind. Each is zero unless that is so now.
	OverSince time.Time `cbor:"8,keyasint,omitzero"`
	CaughtUp  time.Time `cbor:"9,keyasint,omitzero"`
	WasBehind bool      `cbor:"10,keyasint,omitempty"`

	Course    thinned `cbor:"11,keyasint,omitzero"`
	SincePeak thinned `cbor:"12,keyasint,omitzero"`
}

// Begin opens an incident.
func Begin(about model.QueueID, at time.Time) *Open {
	return &Open{Incident: Incident{About: about, Began: at}}
}

// Troubled reports whether a queue is in an incident.
func Troubled(q *alerts.Queue) bool {
	return q.State.Behind() || q.Paging || slices.ContainsFunc(q.Findings, Pages)
}

// Pages reports whether a finding pages.
func Pages(f alerts.Finding) bool { return f.Severity == alerts.Page }

// Follow takes the queue as a poll left it. The catch-up page fires once it has been due for pageFor.
func (o *Open) Follow(at time.Time, q *alerts.Queue, pageFor time.Duration) {
	if q.Reasons.Held == "" {
		o.followFigures(at, q)
	}
	switch {
	case !q.Paging:
		o.OverSince = time.Time{}
	case o.OverSince.IsZero() || at.Before(o.OverSince):
		o.OverSince = at
	}
	var fires []string
	if !o.OverSince.IsZero() && (at.Sub(o.OverSince) >= pageFor || o.CatchUpFires()) {
		fires = []string{CatchUpPage}
	}
	if q.Settings.Limit(alerts.Page) == alerts.Page {
		o.follow(at, fires, nil, q.Findings)
	} else {
		o.follow(at, nil, fires, q.Findings)
	}
}

// CatchUpFires reports whether the alert for catch-up does, as a page or as the warning that the owner has lowered it to.
func (o *Open) CatchUpFires() bool {
	return slices.Contains(o.Pages, CatchUpPage) || slices.Contains(o.Findings, CatchUpPage)
}

// FollowFindings takes the findings of an incident that is about no queue that exists.
func (o *Open) FollowFindings(at time.Time, findings []alerts.Finding) {
	o.follow(at, nil, nil, findings)
}

func (o *Open) follow(at time.Time, pages, warnings []string, findings []alerts.Finding) {
	i := &o.Incident
	for _, f := range findings {
		if Pages(f) {
			pages = add(pages, f.Name)
		} else {
			warnings = add(warnings, f.Name)
		}
	}
	if len(findings) > 0 && (i.Pages == 0 || i.Cause.Evidence == "") {
		i.Cause.Evidence = findings[0].Evidence
	}
	if paging := slices.IndexFunc(findings, Pages); paging >= 0 && i.Cause.Name == "" {
		f := &findings[paging]
		i.Cause = Cause{Name: f.Name, Subject: f.Subject, Evidence: f.Evidence}
	}
	if len(pages) > 0 && len(o.Pages) == 0 {
		if i.Pages++; i.Pages == 1 {
			i.Paged = at
		}
	}
	for _, name := range pages {
		i.PagedFor = add(i.PagedFor, name)
	}
	o.noteChanges(at, o.Findings, warnings, FindingBegan, FindingEnded)
	o.noteChanges(at, o.Pages, pages, PageBegan, PageEnded)
	o.Pages, o.Findings = pages, warnings
}

func add(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

func (o *Open) noteChanges(at time.Time, before, now []string, began, ended EventKind) {
	for _, name := range now {
		if !slices.Contains(before, name) {
			o.Incident.note(at, began, name)
		}
	}
	for _, name := range before {
		if !slices.Contains(now, name) {
			o.Incident.note(at, ended, name)
		}
	}
}

func (o *Open) followFigures(at time.Time, q *alerts.Queue) {
	i := &o.Incident
	if state := q.State.String(); state != o.State {
		o.State = state
		i.note(at, StateChanged, state)
	}
	if cause := string(q.Diagnosis.Cause); cause != "" && cause != o.Cause {
		o.Cause = cause
		i.note(at, CauseChanged, cause)
		if i.Pages == 0 && (i.Cause.Name == "" || q.State > model.Draining) {
			i.Cause.Name, i.Cause.Subject = cause, q.Diagnosis.Subject
		}
	}
	if consumers := q.Sample.Consumers; consumers.Known && consumers != o.Consumers {
		o.Consumers = consumers
		i.note(at, ConsumersChanged, strconv.Itoa(consumers.Value))
	}
	if lost, known := q.Lost.Get(); known {
		i.Lost, o.LostTotal = model.Some(i.Lost.Value+max(0, lost-o.LostTotal.Or(lost))), q.Lost
	}

	point := pointOf(&q.Assessment, at.Sub(i.Began))
	o.Course.add(point)
	o.Last = &point
	behind := q.State.Behind()
	switch {
	case q.Sample.Backlog >= i.PeakBacklog:
		i.PeakBacklog, i.PeakAt = q.Sample.Backlog, at
		o.SincePeak = thinned{Points: o.SincePeak.Points[:0]}
	case behind && q.CatchUp.Known:
		o.SincePeak.add(point)
	}
	switch {
	case behind:
		o.WasBehind, o.CaughtUp = true, time.Time{}
	case o.WasBehind && o.CaughtUp.IsZero():
		o.CaughtUp = at
	}
}

// Clone returns a copy that later polls do not change, and nil of nil.
func (o *Open) Clone() *Open {
	if o == nil {
		return nil
	}
	c := *o
	c.Incident.PagedFor, c.Incident.Timeline = slices.Clone(o.Incident.PagedFor), slices.Clone(o.Incident.Timeline)
	c.Course.Points, c.SincePeak.Points = slices.Clone(o.Course.Points), slices.Clone(o.SincePeak.Points)
	return &c
}

// SoFar returns a copy of the incident as it stands.
func (o *Open) SoFar() *Incident {
	c := o.Clone()
	i := c.Incident
	i.Course = c.Course.Points
	if n := len(i.Course); n > 0 && o.Last != nil && i.Course[n-1].After != o.Last.After {
		i.Course = append(i.Course, *o.Last)
	}
	return &i
}

// End closes the incident. One that was a backlog cleared when that did, though a finding may have paged for longer.
func (o *Open) End(at time.Time, outcome Outcome) *Incident {
	o.noteChanges(at, o.Pages, nil, PageBegan, PageEnded)
	i := o.SoFar()
	i.Cleared, i.Outcome = at, outcome
	if outcome == Recovered && !o.CaughtUp.IsZero() {
		i.Cleared = o.CaughtUp
		i.Drain = score(o.SincePeak.Points, i.PeakAt.Sub(i.Began), i.Cleared.Sub(i.Began))
	}
	return i
}
