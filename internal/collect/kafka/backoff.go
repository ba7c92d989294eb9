package kafka

// backoff leaves out twice as many polls after each failure. The zero value has seen none.
type backoff struct{ pause, left int }

// longestPause is about ten minutes at the default interval.
const longestPause = 64

func (b *backoff) fail() {
	b.pause = min(max(2, 2*b.pause), longestPause)
	b.left = b.pause
}

// waits counts a poll, and reports whether it is to be left out.
func (b *backoff) waits() bool {
	b.left = max(-1, b.left-1)
	return b.left >= 0
}
