package profile

import (
	"math"
	"time"

	"capmon/internal/model"
)

// UsualOutlook returns the arrivals to expect at today's level, whatever the rate of the moment.
func (p *Profile) UsualOutlook(now time.Time, zone *time.Location) *Outlook {
	o := new(Outlook)
	o.weighDays(p, now, zone)
	return o
}

// Quantile returns the mean rate between two times from now that a share of the curves stay under.
// A burst that came on few days has no say in the middle one. There must be a curve.
func (o *Outlook) Quantile(share float64, from, to time.Duration) float64 {
	first, last := int((o.into+from)/Slot), int((o.into+max(from, to-1))/Slot)
	return o.quantile(share, func(c curve) (mean float64) {
		for ahead := first; ahead <= last; ahead++ {
			mean += o.scaled(&c, ahead, float64(ahead)) / float64(last-first+1)
		}
		return mean
	})
}

// Traffic sums up the last week. An hour counts for no more than it had in the week before, with the
// growth since, so that the peak is no one-off. That is then brought up to date by the same growth.
func (p *Profile) Traffic(now time.Time, weeklyGrowth float64) model.Traffic {
	var week, before [slotsPerWeek]float64
	p.rates.read(slotOf(now)-slotsPerWeek, week[:])
	p.rates.read(slotOf(now)-2*slotsPerWeek, before[:])
	// A batch may have come a little earlier or later in the week before.
	const drift = int(batchDrift / Slot)
	var t model.Traffic
	var peakAt int
	for i, rate := range week {
		if rate >= 0 {
			t.Over, t.Average = t.Over+Slot, t.Average+rate
		}
		hour := meanOf(week[i:min(i+slotsPerHour, len(week))])
		if i+slotsPerHour > len(week) || !(hour > t.Peak) {
			continue
		}
		if earlier := busiestHour(before[max(0, i-drift):min(i+drift+slotsPerHour, len(before))]); earlier >= 0 {
			hour = min(hour, oneOff*earlier*(1+weeklyGrowth))
		}
		if hour > t.Peak {
			t.Peak, peakAt = hour, i
		}
	}
	if t.Over == 0 {
		return t
	}
	t.Average /= float64(t.Over / Slot)
	first, last := peakAt, peakAt+slotsPerHour-1
	for busy := (t.Average + t.Peak) / 2; first > 0 && week[first-1] > busy; {
		first--
	}
	for busy := (t.Average + t.Peak) / 2; last+1 < len(week) && week[last+1] > busy; {
		last++
	}
	t.Peak = max(t.Average, t.Peak*math.Pow(1+max(weeklyGrowth, 0), 1-float64(peakAt)/slotsPerWeek))
	t.PeakDuration = time.Duration(last-first+1) * Slot
	return t
}

// oneOff is how many times the week before an hour may have had, and still be usual.
const oneOff = 1.1

// busiestHour returns the highest mean of an hour, or -1 if none is known.
func busiestHour(rates []float64) float64 {
	highest := -1.0
	for i := 0; i+slotsPerHour <= len(rates); i++ {
		if hour := meanOf(rates[i : i+slotsPerHour]); hour > highest {
			highest = hour
		}
	}
	return highest
}

// RoutineAt reports whether a backlog that began at a time, with the consumers at work, would be routine.
func (p *Profile) RoutineAt(at time.Time, zone *time.Location) bool {
	return p.routineOf(&Backlog{Start: at, Resumed: at}, zone) != nil
}

// LongestRoutine returns how long the longest routine backlog of the last week lasted, and how often it comes.
func (p *Profile) LongestRoutine(now time.Time, zone *time.Location) (lasted, every time.Duration) {
	for i := range p.episodes {
		e := &p.episodes[i]
		if e.pause.duration()+e.work.duration() <= lasted || now.Sub(e.resume()) > oneWeek {
			continue
		}
		earlier := Profile{rates: p.rates, episodes: p.episodes[:i]}
		if r := earlier.routineOf(&Backlog{Start: e.start(), Resumed: e.resume()}, zone); r != nil {
			lasted, every = max(lasted, e.pause.duration()+min(e.work.duration(), r.Longest)), r.Every
		}
	}
	return lasted, every
}
