// Package phrase puts counts and lists of names into sentences.
package phrase

import (
	"strconv"
	"strings"

	"capmon/internal/units"
)

// Count prints "1 message" or "1,200 messages". The noun agrees with the number as it is rounded.
func Count[N int | float64](n N, noun string) string { return CountAs(n, noun, noun+"s") }

// CountAs is Count for words that take more than an s, such as "queue is" and "queues are".
func CountAs[N int | float64](n N, one, many string) string {
	if digits := units.Count(float64(n)); digits != "1" {
		return digits + " " + many
	}
	return "1 " + one
}

// Few lists the first names, up to most, and says how many more there are.
func Few(names []string, most int) string {
	return few(names, most, func(name string) string { return name })
}

// FewQuoted is Few with each name in quotes.
func FewQuoted(names []string, most int) string { return few(names, most, strconv.Quote) }

func few(names []string, most int, spell func(string) string) string {
	shown := make([]string, min(len(names), most))
	for i := range shown {
		shown[i] = spell(names[i])
	}
	list := strings.Join(shown, ", ")
	if more := len(names) - most; more > 0 {
		list += " and " + units.Count(float64(more)) + " more"
	}
	return list
}

// Words spells a name such as falling_behind with spaces.
func Words(name string) string { return strings.ReplaceAll(name, "_", " ") }
