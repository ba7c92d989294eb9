package mail

import "strings"

// Between returns what follows the first before in a text, up to the next after. It is empty without a before.
func Between(text, before, after string) string {
	_, text, _ = strings.Cut(text, before)
	text, _, _ = strings.Cut(text, after)
	return text
}

// Alphanumeric reports whether a text has only the letters and digits of ASCII, as the IDs of messages do.
func Alphanumeric(text string) bool {
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && (c < 'A' || c > 'Z') && (c < 'a' || c > 'z') {
			return false
		}
	}
	return true
}
