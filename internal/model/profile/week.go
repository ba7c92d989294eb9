package profile

import (
	"cmp"
	"math"
	"slices"
	"time"

	"capmon/internal/model"
)

// nearlyAlways is the weight of the days that may have had less traffic than is due.
const nearlyAlways = 0.25

func (p *Profile) weekAt(now time.Time, zone *time.Location) *model.Week {
	longer, known := p.lengthening(now), p.Known()
	if known < leastHours*time.Hour && longer == nil {
		return nil
	}
	w := &model.Week{Known: known, Lengthening: longer}
	var o Outlook
	if o.weighDays(p, now, zone); o.count == 0 {
		return w
	}
	w.Peak, w.Growth = model.Some(o.peak()), o.growth
	w.Lowest = o.quantile(0.5, func(c curve) float64 { return o.over(&c, 0, slotsPerHour+1, math.Min) })
	const flow, third = int(model.FlowWindow / Slot), int(model.BatchWindow / Slot / 3)
	w.FlowDue = o.due(func(c curve) float64 { return o.over(&c, -flow, flow, math.Min) })
	w.BatchDue = o.due(func(c curve) float64 { return o.over(&c, -2*third, third, math.Max) * slotSeconds })
	return w
}

// due returns the traffic that like days have nearly always had. It is no more than
// this weekday has had, as that may be the only one without any.
func (o *Outlook) due(traffic func(curve) float64) float64 {
	var onThisWeekday float64
	for i := range o.count {
		if c := o.curves[i]; c.back%7 == 0 {
			onThisWeekday = max(onThisWeekday, traffic(c))
		}
	}
	return min(onThisWeekday, o.quantile(nearlyAlways, traffic))
}

// over combines the rates that a curve's day had in n slots, from one that is some way ahead of now.
func (o *Outlook) over(c *curve, ahead, n int, combine func(a, b float64) float64) float64 {
	rate := o.earlier(c, o.slot+ahead)
	for i := 1; i < n; i++ {
		rate = combine(rate, o.earlier(c, o.slot+ahead+i))
	}
	return rate
}

// quantile returns the figure under which a share of the curves' weight lies.
// It passes copies of them, so that an outlook can stay on the stack.
func (o *Outlook) quantile(share float64, figure func(curve) float64) float64 {
	type weighted struct{ value, weight float64 }
	all := make([]weighted, 0, keptDays)
	for i := range o.count {
		all = append(all, weighted{figure(o.curves[i]), o.curves[i].weight})
	}
	slices.SortFunc(all, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	for _, w := range all {
		if share -= w.weight; share <= 0 {
			return w.value
		}
	}
	return all[len(all)-1].value
}

// peak returns the middle one of the curves' peaks, at the time when most of them are near their own.
func (o *Outlook) peak() model.Peak {
	var nearPeak [slotsPerDay - slotsPerHour + 1]float64
	rate := o.quantile(0.5, func(c curve) (highest float64) {
		var total [slotsPerDay + 1]float64
		then := o.calendar.back(o.slot, c.back)
		o.rates.read(then, total[1:])
		clocksChange := o.calendar.back(o.slot+slotsPerDay, c.back) != then+slotsPerDay
		for ahead, rate := range total[1:] {
			if clocksChange || math.IsNaN(rate) {
				rate = o.earlier(&c, o.slot+ahead)
			}
			total[ahead+1] = total[ahead] + rate*c.scaleAt(float64(ahead))
		}
		for ahead := range nearPeak {
			if hour := total[ahead+slotsPerHour] - total[ahead]; hour > highest {
				highest = hour
			}
		}
		if share := c.weight / highest; highest > 0 {
			for ahead := range nearPeak {
				nearPeak[ahead] += (total[ahead+slotsPerHour] - total[ahead]) * share
			}
		}
		return highest / slotsPerHour
	})
	return model.Peak{At: startOf(o.slot + slices.Index(nearPeak[:], slices.Max(nearPeak[:]))), Rate: rate}
}
