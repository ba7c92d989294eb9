package profile

import "math"

// rates holds the arrival rate of each slot, by UTC day, from the first day with any arrivals.
type rates struct {
	// first is the day of days[0], counted from 1970.
	first int
	days  []day
}

// day holds its rates in a byte each, as steps below its highest.
type day struct {
	highest float32
	codes   [slotsPerDay]uint8
}

const (
	unknownCode = 0
	zeroCode    = 1
	lowestCode  = 2
	topCode     = math.MaxUint8
	// stepsPerDoubling keeps a rate within 2%, and a day's rates within 17,000 times of each other.
	stepsPerDoubling = 18
	// highestStep stands for 2^60 messages a second, and its negative for as few.
	highestStep = 60 * stepsPerDoubling
)

// belowTop is each code's rate as a share of its day's highest.
var belowTop = func() (shares [topCode + 1]float64) {
	shares[unknownCode] = math.NaN()
	for code := lowestCode; code <= topCode; code++ {
		shares[code] = math.Exp2(float64(code-topCode) / stepsPerDoubling)
	}
	return shares
}()

func stepOf(rate float64) int {
	return int(min(max(math.Round(math.Log2(rate)*stepsPerDoubling), -highestStep), highestStep))
}

func rateOf(step int) float32 {
	return float32(math.Exp2(float64(min(max(step, -highestStep), highestStep)) / stepsPerDoubling))
}

func (d *day) put(i int, rate float64) {
	if rate == 0 {
		d.codes[i] = zeroCode
		return
	}
	step, top := stepOf(rate), stepOf(float64(d.highest))
	if step > top || !d.busy() {
		for j, code := range d.codes {
			if code >= lowestCode {
				d.codes[j] = uint8(max(int(code)-(step-top), lowestCode)) //nolint:gosec // it only falls
			}
		}
		top, d.highest = step, rateOf(step)
	}
	d.codes[i] = uint8(max(topCode+step-top, lowestCode)) //nolint:gosec // no step is above the top
}

func (d *day) busy() bool {
	for _, code := range d.codes {
		if code >= lowestCode {
			return true
		}
	}
	return false
}

// at returns the rate of a slot, if it is known.
func (r *rates) at(slot int) (rate float64, known bool) {
	i := slot - r.first*slotsPerDay
	if i < 0 || i >= len(r.days)*slotsPerDay {
		return 0, false
	}
	d := &r.days[i/slotsPerDay]
	code := d.codes[i%slotsPerDay]
	if code == unknownCode {
		return 0, false
	}
	return belowTop[code] * float64(d.highest), true
}

// put sets the rate of the newest slot.
func (r *rates) put(slot int, rate float64) {
	today := slot / slotsPerDay
	if today != r.first+len(r.days)-1 {
		if len(r.days) == 0 && rate == 0 {
			return
		}
		r.endOn(today)
	}
	r.days[today-r.first].put(slot%slotsPerDay, rate)
	if slot%slotsPerDay == slotsPerDay-1 && rate == 0 && !r.busy() {
		*r = rates{}
	}
}

// endOn makes a day the last one. It drops those that are too old, and any that a wrong clock put after it.
func (r *rates) endOn(last int) {
	first := last
	if len(r.days) > 0 && r.first < last && r.first+len(r.days) > last-keptDays {
		first = max(r.first, last-keptDays)
	}
	var kept []day
	if skip := first - r.first; skip >= 0 && skip < len(r.days) {
		kept = r.days[skip:]
	}
	r.first, r.days = first, roomFor(last-first+1, r.days)
	clear(r.days[copy(r.days, kept):])
}

// roomFor returns n days, in the room of those before if it can. Every queue begins its day in the same poll,
// which would else hold all their weeks twice. So a queue that sees a second day gets room for all.
func roomFor(n int, before []day) []day {
	switch {
	case n <= cap(before):
		return before[:n]
	case n == 1:
		return make([]day, n)
	}
	return make([]day, n, keptDays+1)
}

func (r *rates) busy() bool {
	for i := range r.days {
		if r.days[i].busy() {
			return true
		}
	}
	return false
}

// read fills dst with the rates from a slot on, and NaN for those that are unknown.
func (r *rates) read(from int, dst []float64) {
	for i := from - r.first*slotsPerDay; len(dst) > 0; {
		d, into := &noDay, (i%slotsPerDay+slotsPerDay)%slotsPerDay
		if i >= 0 && i/slotsPerDay < len(r.days) {
			d = &r.days[i/slotsPerDay]
		}
		codes := d.codes[into:min(slotsPerDay, into+len(dst))]
		for j, code := range codes {
			dst[j] = belowTop[code] * float64(d.highest)
		}
		i, dst = i+len(codes), dst[len(codes):]
	}
}

var noDay day

// meanOf returns the mean of the rates that are known, or NaN if they are under half.
func meanOf(rates []float64) float64 {
	var sum float64
	var count int
	for _, rate := range rates {
		if rate >= 0 {
			sum, count = sum+rate, count+1
		}
	}
	if 2*count < len(rates) {
		return math.NaN()
	}
	return sum / float64(count)
}
