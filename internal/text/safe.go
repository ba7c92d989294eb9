// Package text lays out text that came from outside, such as the name of a
// queue, for a terminal or a spreadsheet, so that it stays text there.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe spells out, as Go escapes, whatever a terminal would act on rather than
// show: control characters, line breaks, marks that turn the direction of
// writing, and bytes that are not UTF-8.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, Acts) {
		return s
	}
	var safe strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, s[0])
		case Acts(r):
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			safe.WriteRune(r)
		}
		s = s[size:]
	}
	return safe.String()
}

// Acts reports whether a terminal would act on a character rather than show it.
func Acts(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Cell is Safe for a CSV field that holds a name. It also puts an apostrophe
// before what a spreadsheet would run as a formula, so do not pass it numbers.
func Cell(s string) string {
	if s = Safe(s); isFormula(s) {
		return "'" + s
	}
	return s
}

// FromCell takes off the apostrophe that Cell put there.
func FromCell(cell string) string {
	if name, guarded := strings.CutPrefix(cell, "'"); guarded && isFormula(name) {
		return name
	}
	return cell
}

func isFormula(s string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(s))
	return strings.ContainsRune("=+-@＝＋－＠", first)
}

var markup = strings.NewReplacer(`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`, "<", `\<`, "&", `\&`, "~", `\~`, " _", ` \_`, "/_", `/\_`)

// Markdown escapes what Markdown or a terminal would act on in a name.
func Markdown(name string) string { return markup.Replace(Safe(name)) }
