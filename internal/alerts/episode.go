package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"capmon/internal/model"
)

// episode is one violation, from its first evidence until it has clearly gone.
type episode struct {
	Name string `json:"finding"`
	concern
	Since time.Time `json:"since"`
	// Evident is how long there has been evidence, and Absent how long there has been none.
	Evident time.Duration `json:"evident_ns,omitzero"`
	Absent  time.Duration `json:"absent_ns,omitzero"`
	// Messages is how many the episode concerns, for the checks that count them.
	Messages float64 `json:"messages,omitzero"`

	// The rest is set once the episode is raised as a finding.
	Severity  Severity `json:"severity,omitempty"`
	Suspected bool     `json:"suspected,omitempty"`
	Evidence  string   `json:"evidence,omitempty"`
	Cause     string   `json:"cause,omitempty"`
	Advice    string   `json:"advice,omitempty"`

	// heard says that this poll has shown evidence, or could not tell.
	heard bool
}

// concern is what an episode is about, beyond the queue or source that it belongs to.
type concern struct {
	queueName
	Subject string `json:"subject,omitempty"`
}

func about(subject string) concern { return concern{Subject: subject} }

func (e *episode) raised() bool { return e.Severity != "" }

// say sets the evidence.
func (e *episode) say(format string, args ...any) { e.Evidence = fmt.Sprintf(format, args...) }

// add adds a sentence to the evidence.
func (e *episode) add(format string, args ...any) { e.Evidence += " " + fmt.Sprintf(format, args...) }

// findingCheck takes what the checks have to say about one queue or source in one poll.
// Where a check says nothing, its invariant holds.
type findingCheck struct {
	at       time.Time
	step     time.Duration
	settings *Settings
	episodes *[]*episode
	// invariant is the one being checked.
	invariant *Invariant
}

// violated records evidence. Once that has lasted for the given time it returns the
// episode, for the check to put the evidence in words. Until then it returns nil.
func (c *findingCheck) violated(wait time.Duration) *episode { return c.violatedOn(concern{}, wait) }

func (c *findingCheck) violatedOn(t concern, wait time.Duration) *episode {
	if c.settings.ignores(c.invariant.Name) {
		return nil
	}
	e := c.find(c.invariant, t)
	if e == nil {
		e = &episode{Name: c.invariant.Name, concern: t, Since: c.at}
		*c.episodes = append(*c.episodes, e)
	} else {
		e.Evident += c.step
	}
	e.heard, e.Absent = true, 0
	if e.Evident < wait && !e.raised() {
		return nil
	}
	e.Severity, e.Suspected = c.invariant.Severity, false
	e.Cause, e.Advice = Plain(c.invariant.Cause), Plain(c.invariant.Advice)
	return e
}

// unsure records that the figures are near the threshold, or missing: a finding
// neither comes nor goes.
func (c *findingCheck) unsure() { c.unsureOn(concern{}) }

func (c *findingCheck) unsureOn(t concern) {
	if e := c.find(c.invariant, t); e != nil {
		e.heard = true
	}
}

// unsureOfAll leaves every finding as it is.
func (c *findingCheck) unsureOfAll() {
	for _, e := range *c.episodes {
		e.heard = true
	}
}

// severityOf returns the severity of a finding that is raised, and "" of any other.
func (c *findingCheck) severityOf(invariant *Invariant, t concern) Severity {
	if e := c.find(invariant, t); e != nil {
		return e.Severity
	}
	return ""
}

// raised reports whether the finding being checked stands.
func (c *findingCheck) raised() bool { return c.severityOf(c.invariant, concern{}) != "" }

// dismiss records that the evidence is gone, even after unsureOfAll.
func (c *findingCheck) dismiss() {
	if e := c.find(c.invariant, concern{}); e != nil {
		e.heard = false
	}
}

func (c *findingCheck) find(invariant *Invariant, t concern) *episode {
	for _, e := range *c.episodes {
		if e.Name == invariant.Name && e.concern == t {
			return e
		}
	}
	return nil
}

// close ends the episodes that are over, and returns the findings of the rest.
func (c *findingCheck) close(id *model.QueueID) []Finding {
	if len(*c.episodes) == 0 {
		return nil
	}
	*c.episodes = slices.DeleteFunc(*c.episodes, c.over)
	var findings []Finding
	for _, e := range *c.episodes {
		e.heard = false
		if e.raised() {
			findings = append(findings, e.finding(*id, c.at))
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(a.Compare(b), a.About.Compare(b.About), strings.Compare(a.Subject, b.Subject))
	})
	return findings
}

// over counts this poll against an episode that was not heard of, and reports whether that ends it.
func (c *findingCheck) over(e *episode) bool {
	if rank(e.Name) < 0 || c.settings.ignores(e.Name) {
		return true
	}
	if e.heard {
		return false
	}
	invariant, linger := Invariants[rank(e.Name)], c.settings.ClearAfter
	if invariant.linger != nil {
		linger = invariant.linger(c.settings)
	}
	e.Absent += c.step
	return e.Absent >= linger || !e.raised() && !invariant.flickers
}

func (e *episode) finding(id model.QueueID, now time.Time) Finding {
	if e.queueName != (queueName{}) {
		id.VHost, id.Group, id.Queue = e.VHost, e.Group, e.Queue
	}
	f := Finding{
		Name: e.Name, Severity: e.Severity, About: id, Subject: e.Subject, Since: e.Since,
		Suspected: e.Suspected, Evidence: e.Evidence, Cause: e.Cause, Advice: e.Advice,
	}
	if e.Absent > 0 {
		f.LastSeen = now.Add(-e.Absent)
	}
	return f
}
