// Package stored holds what the state file keeps of a queue, apart from the types that work on it.
//
// A field's number is a released format: it keeps its meaning for good, and is not
// given to another. Fields may be added, and a release skips those that it does not know.
package stored

import (
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"capmon/internal/model"
)

// Queue is all that is kept of one queue.
type Queue struct {
	Last     Assessment `cbor:"1,keyasint"`
	Measured Measured   `cbor:"2,keyasint"`
	Judged   Judged     `cbor:"3,keyasint"`
	Profile  Profile    `cbor:"4,keyasint,omitzero"`
	Mail     *Mail      `cbor:"7,keyasint,omitempty"`
}

var (
	encoding, _ = cbor.EncOptions{ShortestFloat: cbor.ShortestFloat16}.UserBufferEncMode()
	// A name is kept as the broker gave it, even if that is not UTF-8.
	decoding, _ = cbor.DecOptions{NaN: cbor.NaNDecodeForbidden, UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 20}.DecMode()
)

// Unmarshal decodes a stored type.
func Unmarshal(data []byte, value any) error { return decoding.Unmarshal(data, value) }

// Reuse returns an empty list with room for n, in that of an earlier one. For none it is nil, and so left out.
func Reuse[T any](earlier []T, n int) []T {
	if n == 0 {
		return nil
	}
	return slices.Grow(earlier[:0], n)
}

// Time is in Unix nanoseconds, and 0 for none.
type Time int64

// TimeOf returns a time as it is stored.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixNano())
}

// Time returns the time that was stored.
func (t Time) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(t))
}

// Clock converts between wall time and a queue's own clock, which counts seconds from this time.
type Clock Time

// Time returns the wall time of a moment on the queue's clock.
func (c Clock) Time(seconds float64) Time {
	if seconds < 0 {
		return Time(c) - Time(model.Duration(-seconds))
	}
	return Time(c) + Time(model.Duration(seconds))
}

// Seconds is the inverse of Time.
func (c Clock) Seconds(t Time) float64 { return time.Duration(t - Time(c)).Seconds() }

// MaybeTime is Time for a moment that may not have come.
func (c Clock) MaybeTime(seconds model.Maybe[float64]) Time {
	if !seconds.Known {
		return 0
	}
	return c.Time(seconds.Value)
}

// MaybeSeconds is the inverse of MaybeTime.
func (c Clock) MaybeSeconds(t Time) model.Maybe[float64] {
	if t == 0 {
		return model.Maybe[float64]{}
	}
	return model.Some(c.Seconds(t))
}

// Optional returns a figure as it is stored: nil if it is unknown.
func Optional[T any](m model.Maybe[T]) *T {
	if !m.Known {
		return nil
	}
	return new(m.Value)
}

// Maybe is the inverse of Optional.
func Maybe[T any](stored *T) model.Maybe[T] {
	if stored == nil {
		return model.Maybe[T]{}
	}
	return model.Some(*stored)
}

// State returns the state of a stored name. One that this release does not know is Unknown.
func State(name string) model.State {
	for state := range model.Stalled + 1 {
		if state.String() == name {
			return state
		}
	}
	return model.Unknown
}
