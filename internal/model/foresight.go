package model

import "time"

// Week is what a queue's past weeks say of the present and the next day. It is renewed
// every quarter of an hour, and never changed, so assessments share it.
type Week struct {
	// Known is how much of the last four weeks is on record.
	Known time.Duration
	// Peak is the busiest hour of the next 24, once a day is on record.
	Peak Maybe[Peak]
	// Growth is the share by which arrivals grow in a week, negative for a fall.
	Growth Maybe[float64]

	// Lowest is the lowest arrival rate that is usual between now and an hour from now. It is known with the peak.
	Lowest float64
	// FlowDue is the least rate that this weekday has nearly always had throughout the last FlowWindow.
	// BatchDue is the least number of messages that it has had in the middle third of the last BatchWindow.
	FlowDue, BatchDue float64

	Lengthening *Lengthening
}

// The spans, up to the last quarter of an hour, in which traffic was due.
const (
	FlowWindow  = 30 * time.Minute
	BatchWindow = 225 * time.Minute
)

// Peak is the busiest hour of a day.
type Peak struct {
	// At is when the hour begins.
	At time.Time
	// Rate is its mean, in messages per second.
	Rate float64
}

// Lengthening is a routine backlog that keeps getting longer.
type Lengthening struct {
	// At is when its latest turn began.
	At time.Time
	// Takes is how long the consumers took over that, and Took what they needed Ago.
	Takes, Took, Ago time.Duration
}

// Expected is the course of a backlog with the traffic to come.
type Expected struct {
	// Low and High hold the truth about nine times in ten, if the consumers stay as they are.
	CatchUp, Low, High time.Duration
	// GrowsFor is how long the backlog goes on growing first, up to Highest.
	GrowsFor time.Duration
	Highest  float64
	From     ExpectedOrigin
	Basis    Basis
}

// Basis is the figures that a forecast starts from. Where one consumer's partitions
// will be last, they are that consumer's. Rates are in messages per second.
type Basis struct {
	Backlog, Arrival, Capacity float64
	// Margin is how far off the capacity, less the arrivals, may be.
	Margin float64
	// Pause is how long the consumers of a routine backlog are still to stay away.
	Pause time.Duration
}

// ExpectedOrigin says what an expected catch-up rests on.
type ExpectedOrigin string

// What an expected catch-up can rest on.
const (
	// AtPresentRates is for a queue whose past cannot help: the two forecasts are the same.
	AtPresentRates ExpectedOrigin = "present_rates"
	FromProfile    ExpectedOrigin = "profile"
	FromRoutine    ExpectedOrigin = "routine"
)

// Routine is the usual course of a backlog that comes at regular times.
type Routine struct {
	// Every is how often it comes, and Seen on how many earlier backlogs that rests.
	Every time.Duration
	Seen  int
	// Resume is when the consumers are due, and zero once they have begun.
	Resume time.Time
	// End is when it usually ends, and after EndBy it is late.
	End, EndBy time.Time
	// Departure is empty while the backlog keeps to its course.
	Departure Departure
}

// OnCourse reports whether there is a routine, and the backlog keeps to it.
func (r *Routine) OnCourse() bool { return r != nil && r.Departure == "" }

// Departure says how a backlog has left its routine.
type Departure string

// How a backlog can leave its routine.
const (
	RoutineNotStarted Departure = "not_started"
	RoutineStalled    Departure = "stalled"
	RoutineSlow       Departure = "slow"
	RoutineLarger     Departure = "larger"
	RoutineLate       Departure = "late"
	RoutineLosing     Departure = "losing"
)

// Peak returns the busiest hour to expect in the next 24.
func (a *Assessment) Peak() Maybe[Peak] {
	if a.Week == nil {
		return Maybe[Peak]{}
	}
	return a.Week.Peak
}

// ExpectedCatchUp returns the forecast with the traffic to come. It is known when CatchUp is.
func (a *Assessment) ExpectedCatchUp() (e Expected, known bool) {
	if a.Expected != nil {
		return *a.Expected, true
	}
	return Expected{CatchUp: a.CatchUp.Value, Low: a.CatchUpLow, High: a.CatchUpHigh, From: AtPresentRates}, a.CatchUp.Known
}
