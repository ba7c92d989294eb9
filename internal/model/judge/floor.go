package judge

import (
	"math"

	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/series"
)

// floor remembers what the consumers have shown that they can do, whether or not that was all.
type floor struct {
	// days end with today, which is that many days into the queue's clock.
	days  []day
	today int
	// consumers is their number at the last poll. Completions count from since, when there were
	// last more of them or they proved slower.
	consumers int
	since     float64
	inFlight  timeInFlight
	strain    strain
}

// day is the best that one day showed.
type day struct {
	// busiest has the highest rate, and fastest the highest for each consumer.
	busiest, fastest throughput
	// fewest is the lowest number of consumers that lasted a while.
	fewest int
}

const (
	daySeconds = 24 * 60 * 60
	// floorDays keeps each proof for a whole week.
	floorDays = 8
	// luckSigmas of counting noise are taken off the completions, as a run of short jobs proves nothing.
	luckSigmas = 2.5
	// Each poll searches the last recentPoints of the history, and one in each searchEvery seconds all of it.
	recentPoints, searchEvery = 10, 60
	// settleTime is how many seconds a number of consumers must last to be more than a rollout.
	settleTime = 15 * 60
	// clearly is the factor by which two measurements of a pace must differ to be of different paces.
	clearly = 1.15
)

// learn takes the next poll. Consumers that are not well prove nothing.
func (f *floor) learn(m *measure.Measurement, well bool) {
	n := working(m)
	steady := n == f.consumers
	if n < f.consumers || !m.Counted || !well {
		f.since = m.Now
	}
	f.consumers = n
	f.learnThroughput(m)

	if f.strain.learn(m, well && steady && saturated(m)) {
		f.capByStrain(m)
	} else if !saturated(m) && well {
		f.capByTimeInFlight(m)
	}
	if f.leastEach() > clearly*f.strain.each(leastStrained) && !saturated(m) {
		f.strain = strain{}
	}
}

func (f *floor) learnThroughput(m *measure.Measurement) {
	d, shown := f.dayOf(m), throughput{consumers: f.consumers}
	if points := m.History.Points; m.Moved.Served > 0 {
		if int(m.Now/searchEvery) == int((m.Now-m.Elapsed)/searchEvery) {
			points = points[max(0, len(points)-recentPoints):]
		}
		shown.rate = bestRate(m, points, f.since)
	}
	if shown.rate > d.busiest.rate {
		d.busiest = shown
	}
	if shown.each() > d.fastest.each() {
		d.fastest = shown
	}
	if m.Now-f.since > settleTime {
		d.fewest = min(d.fewest, f.consumers)
	}
}

// capByStrain takes back what was claimed beyond the pace of saturated consumers.
func (f *floor) capByStrain(m *measure.Measurement) {
	each := f.strain.each(leastStrained)
	if each == 0 {
		return
	}
	if f.fastest().each() > clearly*each {
		f.strain.slowedAt = model.Some(m.Now)
	}
	if least, _ := f.inFlight.each(); least > clearly*each {
		// Unless they have slowed, the consumers do work that is not in flight, or share a bottleneck.
		f.inFlight = timeInFlight{refutedAt: model.Maybe[float64]{Value: m.Now, Known: !f.strain.slowed()}}
	}
	f.limit(m, each)
}

// capByTimeInFlight takes back what was proved before the consumers slowed.
func (f *floor) capByTimeInFlight(m *measure.Measurement) {
	if share := f.inFlight.learn(m); share < 1 {
		f.limit(m, share*f.fastest().each())
		f.strain = strain{}
	}
	if _, most := f.inFlight.each(); most > 0 && f.inFlight.serial {
		f.limit(m, most)
	}
}

func (f *floor) dayOf(m *measure.Measurement) *day {
	if today := int(m.Now / daySeconds); len(f.days) == 0 || today != f.today {
		added := 1
		if len(f.days) > 0 {
			added = min(max(today-f.today, 1), floorDays)
		}
		kept := f.days[max(0, len(f.days)+added-floorDays):]
		f.days, f.today = append(make([]day, 0, len(kept)+added), kept...), today
		for range added {
			f.days = append(f.days, day{fewest: math.MaxInt32})
		}
	}
	return &f.days[len(f.days)-1]
}

// bestRate returns the highest rate that is certain of any span from one of the points to the last.
//
// A span is taken to be longer by all that can delay a reading, and to be without its
// fastest step, which may be a commit or an acknowledgement of much earlier work.
func bestRate(m *measure.Measurement, points []series.Point, since float64) (best float64) {
	last, blur := points[len(points)-1], series.Staleness+m.Period+m.Handling
	var stepDone, stepTook float64
	for i := len(points) - 2; i >= 0 && points[i].At >= since; i-- {
		from, next := &points[i], &points[i+1]
		if done, took := next.Served-from.Served, next.At-from.At; done*stepTook >= stepDone*took {
			stepDone, stepTook = done, took
		}
		done, took := last.Served-from.Served-stepDone, last.At-from.At-stepTook+blur
		if done > best*took {
			best = max(best, (done-luckSigmas*math.Sqrt(done))/took)
		}
	}
	return best
}

// each returns the rate of one consumer. Consumers of an unknown number count as one.
func (t throughput) each() float64 { return t.rate / float64(max(t.consumers, 1)) }

// leastOf returns what it proves of another number of consumers. More of them may share one bottleneck.
func (t throughput) leastOf(consumers int) float64 {
	if consumers >= t.consumers {
		return t.rate
	}
	return t.each() * float64(consumers)
}

// of returns the floor under the capacity of a number of consumers, or 0.
func (f *floor) of(consumers int) (rate float64, from model.FloorOrigin) {
	for i := range f.days {
		for _, t := range [...]*throughput{&f.days[i].busiest, &f.days[i].fastest} {
			if t.rate > rate {
				rate = max(rate, t.leastOf(consumers))
			}
		}
	}
	if least, _ := f.inFlight.each(); least*float64(consumers) > rate && rate > 0 {
		return min(least*float64(consumers), furthest*rate), model.ByTimeInFlight
	}
	return rate, model.ByThroughput
}

// leastEach returns the floor under the capacity of one consumer among several, or 0.
func (f *floor) leastEach() float64 {
	proved := f.fastest().each()
	least, _ := f.inFlight.each()
	return max(proved, min(least, furthest*proved))
}

// capacityEach returns all that one consumer can do, where that has shown, or else 0.
func (f *floor) capacityEach(m *measure.Measurement) float64 {
	proved := f.fastest().each()
	if exact := f.inFlight.exact(); exact > 0 && exact <= furthest*proved && !saturated(m) {
		return max(exact, proved)
	}
	if each := f.strain.each(leastStrained); each > 0 && !f.strain.stale(m) {
		return max(each, proved)
	}
	return 0
}

// fastest returns the week's best for each consumer.
func (f *floor) fastest() (best throughput) {
	for i := range f.days {
		if t := f.days[i].fastest; t.each() > best.each() {
			best = t
		}
	}
	return best
}

// limit takes back what was proved beyond the most that one consumer can do now.
func (f *floor) limit(m *measure.Measurement, most float64) {
	for i := range f.days {
		for _, t := range [...]*throughput{&f.days[i].busiest, &f.days[i].fastest} {
			if t.each() > most {
				t.rate, f.since = most*float64(max(t.consumers, 1)), m.Now
			}
		}
	}
}

// autoscaled reports whether the number of consumers has followed the traffic on most days, and the most that a peak had.
func (f *floor) autoscaled() (follows bool, most int) {
	var days, followed int
	for i := range f.days {
		if d := &f.days[i]; d.busiest.rate > 0 {
			days, most = days+1, max(most, d.busiest.consumers)
			if float64(d.busiest.consumers) > (1+resizeShare)*float64(d.fewest) {
				followed++
			}
		}
	}
	return followed > 0 && 2*followed >= days, most
}
