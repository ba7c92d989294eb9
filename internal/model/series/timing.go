package series

import (
	"math"
	"slices"
)

// straighter is how much less a counter must scatter by another clock for that to be no chance.
const straighter = 4

// TimedByArrivals returns a meter of service whose readings are dated by the arrivals that came with them, if that
// clearly straightens them. It changes nothing of m.
//
// A busy broker shows both totals late at once. That makes little difference to the long window of a steady
// arrival rate, and much to the short one of a drain that has just begun, so it does not cancel in their difference.
func (m Meter) TimedByArrivals(h *History, arrival float64) Meter {
	if len(m.Slope.Marks) < 3 || arrival == 0 {
		return m
	}
	last := m.Slope.Last()
	timed, arrived := make([]Mark, 0, maxMarks), h.arrivedBy(last.At)
	for i, mark := range m.Slope.Marks {
		at := last.At - (arrived-h.arrivedBy(mark.At))/arrival
		if math.Abs(at-mark.At) > 2*Staleness || i > 0 && at <= timed[i-1].At {
			return m // the arrivals have really been uneven
		}
		timed = append(timed, Mark{At: at, Value: mark.Value})
	}
	if straighter*crookedness(timed) < crookedness(m.Slope.Marks) {
		m.Slope.Marks = slices.Clone(timed)
	}
	return m
}

// crookedness sums the squares of what each interval adds beyond the mean pace.
func crookedness(marks []Mark) (sum float64) {
	pace := Pace(marks[0], marks[len(marks)-1])
	for i, to := range marks[1:] {
		off := to.Value - marks[i].Value - pace*(to.At-marks[i].At)
		sum += off * off
	}
	return sum
}
