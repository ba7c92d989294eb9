package series

import (
	"math"
	"slices"

	"capmon/internal/model"
)

// Slope measures how fast a figure changes. Its window reaches back to the last
// change of pace, so it is steady in calm and quick after a change.
type Slope struct {
	Marks []Mark
	// Straddles says that the pace changed somewhere inside the first interval.
	Straddles bool
	// Scatter is the variance that a second adds beyond counting noise. For a
	// counter it is relative to the square of the rate; for a level it is absolute.
	Scatter float64
	// Learned counts the readings behind scatter, up to scatterMemory.
	Learned int
}

// Mark is the value of a figure at a time.
type Mark struct {
	_         struct{} `cbor:",toarray"`
	At, Value float64
}

// Figure says what kind of figure a slope follows.
type Figure bool

// A counter only rises, and a level goes both ways.
const (
	Counter Figure = false
	Level   Figure = true
)

// Estimate is a rate with its uncertainty.
type Estimate struct {
	Known bool
	Rate  float64
	// Noise is the variance that one second adds to the figure.
	Noise float64
	// Stderr is the standard error of Rate, and Window the seconds it was measured over.
	Stderr, Window float64
}

// Less returns the difference of two rates, with the uncertainty of both.
func (e Estimate) Less(other Estimate) Estimate {
	return Estimate{
		Known: e.Known && other.Known, Rate: e.Rate - other.Rate, Noise: e.Noise + other.Noise,
		Stderr: math.Hypot(e.Stderr, other.Stderr), Window: min(e.Window, other.Window),
	}
}

const (
	maxMarks = 32
	// A window is cut to maxWindow seconds once it holds enoughEvents, which puts
	// counting noise near 2%. A quiet queue may need up to maxQuietWindow for that.
	maxWindow      = 20 * 60
	maxQuietWindow = 24 * 60 * 60
	enoughEvents   = 2500
	// Staleness is how much older than its poll a reading may be without showing it:
	// brokers refresh statistics, and consumers commit, every five seconds by default.
	Staleness = 5
	// ChangeSigmas is how far from noise a change of pace must be. Every poll tests
	// dozens of splits, so less than this finds changes that are not there.
	ChangeSigmas = 4
	// scatterMemory is the number of readings that scatter is averaged over.
	scatterMemory = 40
	// priorScatter is assumed of a counter until it has shown its own: 30% a second.
	priorScatter = 0.1
	// fewReadings is how many it takes to have any idea of a level's scatter.
	fewReadings = 3
	// outlierSigmas caps what one reading teaches about scatter, since a change of pace is not noise.
	outlierSigmas = 3
)

// change is a mark at which the pace changed, with the rate before it.
type change struct {
	Mark
	before float64
}

// Last returns the latest reading.
func (s *Slope) Last() Mark { return s.Marks[len(s.Marks)-1] }

// add takes a later reading, whose time may be off by up to blur seconds, and reports a change of pace that it shows.
func (s *Slope) add(kind Figure, m Mark, blur float64) (turn model.Maybe[change]) {
	if len(s.Marks) == 2 && s.Marks[0].Value == m.Value && s.Marks[1].Value == m.Value {
		s.Marks[1], s.Straddles = m, false // a figure that stands still needs only its two ends
		return turn
	}
	s.Marks = append(s.Marks, m)
	if split := s.changePoint(kind, blur); split > 0 {
		at := s.Marks[split]
		turn = model.Some(change{at, Pace(s.Marks[0], at)})
		s.Marks, s.Straddles = slices.Delete(s.Marks, 0, split), true
	}
	if s.Straddles && len(s.Marks) > 2 {
		s.Marks, s.Straddles = slices.Delete(s.Marks, 0, 1), false
	}
	s.learnScatter(kind)
	s.trim()
	return turn
}

// Pace returns the mean rate between two marks.
func Pace(from, to Mark) float64 { return (to.Value - from.Value) / (to.At - from.At) }

// noise returns the variance that a second adds at a given rate.
func (s *Slope) noise(kind Figure, rate float64) float64 {
	switch {
	case kind == Level:
		return math.Abs(rate) + s.Scatter
	case s.Learned == 0:
		return rate + priorScatter*rate*rate
	default:
		return rate + s.Scatter*rate*rate
	}
}

// learnScatter compares two neighbouring intervals, which differ by noise alone. The
// newest is left out, since a change of pace in it may not have been noticed yet.
func (s *Slope) learnScatter(kind Figure) {
	n := len(s.Marks)
	if n < 4 {
		return
	}
	a, b, c := s.Marks[n-4], s.Marks[n-3], s.Marks[n-2]
	rate, unit := math.Abs(Pace(a, c)), 1.0
	if kind == Counter {
		if c.Value-a.Value < 20 {
			return // so few events tell nothing beyond counting noise
		}
		unit = rate * rate
	}
	difference := Pace(b, c) - Pace(a, b)
	seen := difference * difference / (1/(c.At-b.At) + 1/(b.At-a.At))
	if kind == Counter || s.Learned >= fewReadings {
		seen = min(seen, outlierSigmas*outlierSigmas*(s.noise(kind, rate)+1/(c.At-a.At)))
	}
	if kind == Counter && s.Learned == 0 {
		s.Scatter, s.Learned = priorScatter, 2
	}
	s.Learned = min(s.Learned+1, scatterMemory)
	seen, weight := (seen-rate)/unit, 1/float64(s.Learned)
	if kind == Level && seen < s.Scatter/100 {
		weight = max(weight, 0.2) // the figure has changed its nature, and not just been lucky
	}
	s.Scatter = max(0, s.Scatter+weight*(seen-s.Scatter))
}

// changePoint returns the mark at which the pace most clearly changed, or 0.
func (s *Slope) changePoint(kind Figure, blur float64) int {
	if len(s.Marks) < 3 || kind == Level && s.Learned < fewReadings {
		return 0
	}
	first, last := s.Marks[0], s.Last()
	span, rate := last.At-first.At, Pace(first, last)
	// One event more keeps a lone message on an idle queue from being a change.
	noise := s.noise(kind, rate) + 1/span
	best, bestScore, changed := 0, 0.0, false
	for i, m := range s.Marks[1 : len(s.Marks)-1] {
		before, after := m.At-first.At, last.At-m.At
		offLine := math.Abs(m.Value - first.Value - rate*before)
		sigma := math.Sqrt(noise * before * after / span)
		if offLine-blur*math.Abs(rate) > ChangeSigmas*sigma+FewEvents {
			changed = true
		}
		if score := offLine / sigma; score > bestScore {
			best, bestScore = i+1, score
		}
	}
	if !changed {
		return 0
	}
	return best
}

// FewEvents is added to a threshold in sigmas, which small counts pass too easily.
const FewEvents = 3

// trim bounds the window in time and in marks.
func (s *Slope) trim() {
	last := s.Last()
	for len(s.Marks) > 2 {
		age, events := last.At-s.Marks[1].At, math.Abs(last.Value-s.Marks[1].Value)
		if age < maxQuietWindow && (age < maxWindow || events < enoughEvents) {
			break
		}
		s.Marks = slices.Delete(s.Marks, 0, 1)
	}
	if len(s.Marks) >= maxMarks {
		s.Marks = Thin(s.Marks)
	}
}

// Thin drops the mark whose neighbours are closest for their age. Three at each end stay.
func Thin(marks []Mark) []Mark {
	now := marks[len(marks)-1].At
	densest, least := 0, math.Inf(1)
	for i := 3; i < len(marks)-3; i++ {
		if gap := (marks[i+1].At - marks[i-1].At) / (now - marks[i].At); gap < least {
			densest, least = i, gap
		}
	}
	return slices.Delete(marks, densest, densest+1)
}

// since returns the slope with a window that starts no earlier than a time, as far as that leaves one interval.
func (s Slope) since(at float64) Slope {
	for len(s.Marks) > 2 && s.Marks[0].At < at {
		s.Marks = s.Marks[1:]
	}
	s.Straddles = s.Straddles || s.Marks[0].At < at
	return s
}

// Settled reports whether the window holds several intervals at one pace.
func (s *Slope) Settled() bool { return len(s.Marks) >= 3 && !s.Straddles }

func (s *Slope) estimate(kind Figure) Estimate {
	n := len(s.Marks)
	if n < 2 {
		return Estimate{}
	}
	from, to := s.Marks[0], s.Marks[n-1]
	window := to.At - from.At
	if n >= 6 && math.Abs(to.Value-from.Value) >= 100 {
		from, to = middleSpan(s.Marks[:3], s.Marks[n-3:])
	}
	e := Estimate{Known: true, Rate: Pace(from, to), Window: window}
	e.Noise = s.noise(kind, e.Rate)
	e.Stderr = math.Sqrt(e.Noise / (to.At - from.At))
	return e
}

// middleSpan pairs three early marks with three late ones, in order, and returns the pair whose pace lies between the others.
// A reading that is older than its poll spoils only its own pair, and no pair is much shorter than the window.
func middleSpan(early, late []Mark) (from, to Mark) {
	a, b, c := Pace(early[0], late[0]), Pace(early[1], late[1]), Pace(early[2], late[2])
	i := 2
	switch {
	case (a-b)*(b-c) >= 0:
		i = 1
	case (b-a)*(a-c) >= 0:
		i = 0
	}
	return early[i], late[i]
}
