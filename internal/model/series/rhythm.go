package series

// Rhythm learns how long a counter usually stands still, so that the pause between
// two commits, batches or refreshes of statistics is not taken for a stall.
// Its times are on the queue's clock, in seconds.
type Rhythm struct {
	// QuietSince is when the counter last moved, or last had no reason to.
	QuietSince float64
	// PolledAt is the time of the last reading.
	PolledAt float64
	// LastGap is how long it had stood still before its last move.
	LastGap float32
	// Moves counts the times that the counter moved, up to EstablishedAfter.
	Moves  uint8
	Pauses [4]Pause
}

// Pause is a span over which at least one reading showed no change. It wears off
// as the counter runs without such pauses, and is forgotten when Wear reaches 1.
type Pause struct {
	_            struct{} `cbor:",toarray"`
	Length, Wear float32
}

const (
	// EstablishedAfter is how many moves it takes to have seen a pause twice.
	EstablishedAfter = 3
	// pauseMemory is how many of its own lengths of other pauses wear a pause off.
	pauseMemory = 5
	// A counter that runs on for half a pause's length and this many seconds has no
	// such rhythm. Two batches in a row make one, and two outages in an hour do not.
	runGrace = 60
	// maxPause is the longest pause that can be a rhythm. Any longer is an outage, however often it happens.
	maxPause = 15 * 60
	// idleWear is how much slower it wears while there is no work to show a rhythm.
	idleWear = 0.05
)

// NewRhythm returns the rhythm of a counter that has just been read for the first time.
func NewRhythm(now float64) Rhythm { return Rhythm{QuietSince: now, PolledAt: now} }

// Observe notes a reading. A counter that is idle has no work to count.
func (r *Rhythm) Observe(now float64, moved, idle bool) {
	quiet := now - r.QuietSince
	switch {
	case moved:
		r.Moves, r.QuietSince, r.LastGap = min(r.Moves+1, EstablishedAfter), now, float32(quiet)
		paused := quiet > now-r.PolledAt
		r.wear(func(length float64) float64 {
			if !paused || quiet < length/4 {
				return quiet / (length/2 + runGrace)
			}
			return min(quiet/length, 1.5) / pauseMemory // one long stall does not wipe out the rhythm
		})
		if paused && quiet <= maxPause {
			r.remember(quiet)
		}
	case idle:
		r.QuietSince = now
		r.wear(func(length float64) float64 { return idleWear * quiet / length / pauseMemory })
	}
	r.PolledAt = now
}

func (r *Rhythm) wear(by func(length float64) float64) {
	for i := range r.Pauses {
		if p := &r.Pauses[i]; p.Length > 0 {
			if p.Wear += float32(by(float64(p.Length))); p.Wear >= 1 {
				*p = Pause{}
			}
		}
	}
}

// remember keeps a pause in place of the one that has least left to say.
func (r *Rhythm) remember(length float64) {
	weakest := &r.Pauses[0]
	for i := range r.Pauses {
		if p := &r.Pauses[i]; p.Length*(1-p.Wear) < weakest.Length*(1-weakest.Wear) {
			weakest = p
		}
	}
	*weakest = Pause{Length: float32(length)}
}

// Period returns the longest pause that another one of late resembles, or 0.
func (r *Rhythm) Period() float64 {
	var period float32
	for i, p := range r.Pauses {
		if p.Length <= period {
			continue
		}
		for _, q := range r.Pauses[:i] {
			if shorter := min(p.Length, q.Length); 1.7*shorter >= max(p.Length, q.Length) {
				period = max(period, shorter)
			}
		}
	}
	return float64(period)
}

// step returns how long the next step may take to come. That is less than the
// period if the counter has been running: then it has simply stopped, as after a batch.
func (r *Rhythm) step() float64 { return min(r.Period(), 3*float64(r.LastGap)) }

// Silence returns for how long the counter has had work and not moved.
func (r *Rhythm) Silence() float64 { return r.PolledAt - r.QuietSince }

// Established reports whether the counter has moved often enough to show a period, if it has one.
func (r *Rhythm) Established() bool { return r.Moves >= EstablishedAfter }
