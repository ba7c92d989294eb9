// Package model holds capmon's vocabulary and its queueing arithmetic. The stages below it turn
// samples of a queue into an assessment of whether it will catch up.
// It does no I/O, reads no clock and knows no broker.
package model

import (
	"math"
	"time"
)

// Maybe is a figure that may be unknown. The zero value is unknown.
type Maybe[T any] struct {
	Value T
	Known bool
}

// Some returns a known figure.
func Some[T any](value T) Maybe[T] { return Maybe[T]{Value: value, Known: true} }

// Get returns the figure and whether it is known.
func (m Maybe[T]) Get() (T, bool) { return m.Value, m.Known }

// Or returns the figure, or fallback if it is unknown.
func (m Maybe[T]) Or(fallback T) T {
	if m.Known {
		return m.Value
	}
	return fallback
}

// Never is the time until something that will not happen at the present rates.
// It compares above every other duration. Do not add to it.
const Never = time.Duration(math.MaxInt64)

// Seconds converts a duration to seconds, and Never to +Inf.
func Seconds(d time.Duration) float64 {
	if d == Never {
		return math.Inf(1)
	}
	return d.Seconds()
}

// Duration converts seconds to a duration. Anything negative is 0, and anything
// too long to hold is Never.
func Duration(seconds float64) time.Duration {
	switch nanos := seconds * float64(time.Second); {
	case nanos <= 0:
		return 0
	case nanos < float64(Never):
		return time.Duration(math.Round(nanos))
	default:
		return Never
	}
}
