package plan

import (
	"slices"
	"strings"
	"time"

	"capmon/internal/mailhealth"
)

// Report is a worksheet worked out.
type Report struct {
	Kind *Kind
	// Date is that of the saved plan that it was made from, if any.
	Date        time.Time
	Measurement Measurement
	// Inputs are as they were before the Adjustments. Assumptions that no step
	// needed are not among them.
	Inputs      []Input
	Stages      []Input
	Adjustments []Adjustment
	Steps       []Step
	LeftOut     []LeftOut
	Health      []mailhealth.Grade
	Notes       []string
	Checks      []Check
}

// Adjustment is what a scenario or a what-if did to an input.
type Adjustment struct {
	Key           string
	Unit          Unit
	Before, After float64
	Cause         string
}

// Step is one result with its working.
type Step struct {
	Key  string
	Unit Unit
	// Value is a float64, in which +Inf is never; a string; or a Range.
	Value any
	// Formula is in words, and Working is the same with the numbers put in.
	Formula, Working string
}

// Range is a result that has two ends.
type Range struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// Result returns the step's value for a reader.
func (s Step) Result() string {
	switch value := s.Value.(type) {
	case float64:
		return s.Unit.Format(value)
	case Range:
		return s.Unit.Format(value.Min) + " to " + s.Unit.Format(value.Max)
	default:
		return value.(string)
	}
}

// LeftOut names results that lack the same inputs, and the flags that would give them.
type LeftOut struct {
	Results []string `json:"results"`
	Flags   []string `json:"needs"`
}

// Check is one sentence of the verdict.
type Check struct {
	Text    string   `json:"text"`
	Outcome Standing `json:"outcome"`
}

// Standing is how a check came out.
type Standing string

// A check that has no target to go by is only Stated. One whose target cannot be
// checked for lack of inputs is Missed.
const (
	Stated Standing = "stated"
	Met    Standing = "met"
	Missed Standing = "missed"
)

// Any reports whether a check came out so.
func (r *Report) Any(outcome Standing) bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Outcome == outcome })
}

// Verdict returns the checks as one text.
func (r *Report) Verdict() string {
	sentences := make([]string, len(r.Checks))
	for i, check := range r.Checks {
		sentences[i] = check.Text
	}
	return strings.Join(sentences, "; ")
}
