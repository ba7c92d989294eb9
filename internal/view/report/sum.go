package report

import (
	"math"
	"slices"
	"strconv"

	"capmon/internal/units"
)

// A sum is a formula with today's figures, printed so that it can be redone by hand: its rates are in
// one unit, and its result is that of the figures as they are printed.
type sum struct {
	rates []float64
	// of gives the result from the rates per second.
	of func(rates []float64) float64
}

const (
	// A sum's rates have from leastDigits to mostDigits: as few as keep its result within sumError.
	leastDigits, mostDigits = 3, 9
	sumError                = 0.01
)

// print returns the rates as they are printed, and the result that they give.
func (s sum) print() (rates []string, result float64) {
	unit, seconds := units.RateUnit(slices.Max(s.rates))
	exact := s.of(s.rates)
	for digits := leastDigits; ; digits++ {
		rounded := each(s.rates, func(rate float64) float64 { return toDigits(rate*seconds, digits) / seconds })
		if result = s.of(rounded); digits == mostDigits || near(result, exact, sumError) {
			return each(rounded, func(rate float64) string { return units.Digits(rate*seconds, digits) + unit }), result
		}
	}
}

// toDigits rounds as units.Digits prints: never the whole part.
func toDigits(x float64, digits int) float64 {
	if x >= math.Pow10(digits-1) {
		return math.RoundToEven(x)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // It reads what it has written.
	return rounded
}

// near reports whether two figures are within a share of the smaller.
func near(a, b, share float64) bool { return a == b || math.Abs(a-b) <= share*min(a, b) }
