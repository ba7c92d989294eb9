package units

import (
	"math"
	"strconv"
	"strings"
)

// usualDigits is as much as a reader takes in, and more than a measurement holds.
const usualDigits = 3

// Digits prints x with thousands separators, and with as many decimals as make
// the given number of significant digits. It never rounds the whole part away.
func Digits(x float64, significant int) string {
	switch {
	case math.IsNaN(x):
		return "unknown"
	case x < 0:
		return "-" + Digits(-x, significant)
	case math.IsInf(x, 1):
		return "∞"
	case x == 0:
		return "0"
	}
	decimals := max(0, significant-1-int(math.Floor(math.Log10(x))))
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', decimals, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		return whole + "." + fraction
	}
	return whole
}

// Number prints 0.5, 12.3 or 1,200.
func Number(x float64) string { return Digits(x, usualDigits) }

// Count prints the nearest whole number: 1,200,000.
func Count(x float64) string { return Digits(math.Round(x), 1) }

// Factor prints 1.2×.
func Factor(x float64) string { return Number(x) + "×" }

// Percent prints a share of 0.705 as 70.5%.
func Percent(share float64) string { return Number(share*100) + "%" }

// Rate prints a rate per second as 1,200/s or 0.5/s, and a slow one as 3/min or 2/h.
func Rate(perSecond float64) string { return RateDigits(perSecond, usualDigits) }

// RateDigits is Rate with a given number of significant digits.
func RateDigits(perSecond float64, significant int) string {
	unit, seconds := RateUnit(perSecond)
	return Digits(perSecond*seconds, significant) + unit
}

// RateUnit returns the unit that a rate is printed in, and how many seconds that has.
func RateUnit(perSecond float64) (unit string, seconds float64) {
	const slow = 0.1
	switch size := math.Abs(perSecond); {
	case size == 0 || size >= slow:
		return "/s", 1
	case size*60 >= 1:
		return "/min", 60
	default:
		return "/h", 3600
	}
}

// Bytes prints a size in 1,000s: 512 B, 2.88 MB.
func Bytes(bytes float64) string { return BytesDigits(bytes, usualDigits) }

// BytesDigits is Bytes with a given number of significant digits.
func BytesDigits(bytes float64, significant int) string {
	roundsUpFrom := 1000 - 0.5*math.Pow10(min(0, 3-significant))
	for _, unit := range [...]string{" B", " KB", " MB", " GB", " TB"} {
		if math.Abs(bytes) < roundsUpFrom {
			return Digits(bytes, significant) + unit
		}
		bytes /= 1000
	}
	return Digits(bytes, significant) + " PB"
}
