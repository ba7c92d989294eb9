package profile

import (
	"time"

	"capmon/internal/model"
)

// Outlook is the arrivals that may come, as one curve for each earlier day: what
// followed this time on that day, at today's level. It reads the profile that made
// it, and so lasts until that next changes.
type Outlook struct {
	rates    *rates
	calendar calendar
	slot     int
	// into is how much of the present slot has passed.
	into   time.Duration
	curves [keptDays]curve
	count  int
	growth model.Maybe[float64]
}

// curve is an earlier day, laid over today.
type curve struct {
	back   int // days
	weight float64
	// The day's rates are scaled by near at first and by far in the end. lasts is how many slots that takes.
	near, far, lasts float64
	// excess is how far the present rate is above the curve's start. It fades usualLasting times as fast.
	excess float64
	// come is the part of each of the first slots' rates that has arrived already today, as a burst.
	come [burstSlots]float64
	// level stands in where the day has a gap.
	level float64
}

// Outlook returns the arrivals to expect from now on, starting at the present rate.
// It has no curves until a whole day is on record.
func (p *Profile) Outlook(now time.Time, zone *time.Location, present float64) *Outlook {
	o := new(Outlook)
	o.weighDays(p, now, zone)
	burst := p.burstSoFar(o.slot)
	for i := range o.count {
		c := &o.curves[i]
		o.discountBurst(c, burst)
		c.excess = present - o.scaled(c, 0, 0)
	}
	return o
}

// Curves returns the number of curves.
func (o *Outlook) Curves() int { return o.count }

// Weight returns how likely a curve is. The weights add up to 1.
func (o *Outlook) Weight(curve int) float64 { return o.curves[curve].weight }

// Rate returns a curve's messages per second at a time from now, and until when that holds.
func (o *Outlook) Rate(curve int, after time.Duration) (rate float64, until time.Duration) {
	c := &o.curves[curve]
	ahead := int((o.into + min(after, Span)) / Slot)
	if ahead >= slotsPerWeek {
		return c.level * c.far, model.Never
	}
	until = time.Duration(ahead+1)*Slot - o.into
	middle := float64(until+max(0, until-Slot)) / float64(2*Slot)
	return max(0, o.scaled(c, ahead, middle)+c.excess*fade(middle*usualLasting/c.lasts)), until
}

// Usual returns the rate that earlier days suggest for now, at today's lasting level.
func (o *Outlook) Usual() float64 {
	return o.quantile(0.5, func(c curve) float64 { return c.far * o.earlier(&c, o.slot) })
}

// fade falls from 1 much as exp(-x) does, at a fraction of the cost.
func fade(x float64) float64 { return 1 / (1 + x*(1+x/2)) }

func (o *Outlook) scaled(c *curve, ahead int, slots float64) float64 {
	rate := o.earlier(c, o.slot+ahead)
	if ahead < burstSlots {
		rate -= c.come[ahead]
	}
	return rate * c.scaleAt(slots)
}

func (c *curve) scaleAt(slots float64) float64 { return c.far + (c.near-c.far)*fade(slots/c.lasts) }

// earlier returns the rate that a curve's day had in place of a slot. Past today it starts again.
func (o *Outlook) earlier(c *curve, slot int) float64 {
	back := c.back
	for slot-o.slot >= back*slotsPerDay {
		back += c.back
	}
	for _, days := range [...]int{back, back + 7, back + 1, back - 1} {
		if rate, known := o.rates.at(o.calendar.back(slot, days)); known {
			return rate
		}
	}
	return c.level
}
