package profile

import (
	"math"
	"testing"
	"time"
	_ "time/tzdata"
	"unsafe"

	"capmon/internal/model"
)

// monday is the start of every story that does not say otherwise.
var monday = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

func on(day int, hour float64) time.Time {
	return monday.AddDate(0, 0, day).Add(time.Duration(hour * float64(time.Hour)))
}

// traffic gives the rate at a time, or a negative one while capmon does not watch.
type traffic func(time.Time) float64

// office has 100/s from 9 to 17 on weekdays, with 300/s from 12 to 13, and otherwise 10/s.
func office(t time.Time) float64 {
	switch hour := t.Hour(); {
	case t.Weekday() == time.Saturday || t.Weekday() == time.Sunday || hour < 9 || hour >= 17:
		return 10
	case hour == 12:
		return 300
	}
	return 100
}

func (rate traffic) except(from, to time.Time, other float64) traffic {
	return func(t time.Time) float64 {
		if !t.Before(from) && t.Before(to) {
			return other
		}
		return rate(t)
	}
}

func watch(rate traffic, from, to time.Time) *Profile {
	p := new(Profile)
	for t := from; t.Before(to); t = t.Add(time.Minute) {
		if r := rate(t); r >= 0 {
			p.Record(t, t.Add(time.Minute), 60*r)
		}
	}
	return p
}

func wantPeak(t *testing.T, p *Profile, now, at time.Time, rate float64) {
	t.Helper()
	got := p.weekAt(now, now.Location()).Peak
	if !got.Known || math.Abs(got.Value.Rate-rate) > 0.06*rate || !at.IsZero() && !got.Value.At.Equal(at) {
		t.Errorf("on %s the peak is %.0f/s at %s, want %.0f/s at %s", now, got.Value.Rate, got.Value.At.In(now.Location()), rate, at)
	}
}

func TestThePeakIsKnownAfterADayAndWeekendsAfterTwoWeeks(t *testing.T) {
	if week := watch(office, monday, on(0, 12)).weekAt(on(0, 12), time.UTC); week != nil {
		t.Errorf("half a day gave %+v", week)
	}
	wantPeak(t, watch(office, monday, on(1, 6)), on(1, 6), on(1, 12), 300)
	wantPeak(t, watch(office, monday, on(19, 0)), on(19, 0), time.Time{}, 10)
	wantPeak(t, watch(office, monday, on(20, 20)), on(20, 20), on(21, 12), 300)
}

func TestOddDaysDoNotSpoilTheNext(t *testing.T) {
	now := on(23, 6)
	for name, rate := range map[string]traffic{
		"a holiday yesterday":                    traffic(office).except(on(22, 0), on(23, 0), 10),
		"a holiday a week ago":                   traffic(office).except(on(16, 0), on(17, 0), 10),
		"producers that stopped, and then flood": traffic(office).except(on(22, 9), on(22, 15), 0).except(on(22, 15), on(22, 16), 3000),
		"a gap of three days":                    traffic(office).except(on(20, 0), on(23, 5), -1),
	} {
		t.Run(name, func(t *testing.T) { wantPeak(t, watch(rate, monday, now), now, on(23, 12), 300) })
	}
}

func TestGrowthIsMeasuredAndExpected(t *testing.T) {
	growing := func(t time.Time) float64 { return office(t) * math.Pow(1.2, t.Sub(monday).Hours()/168) }
	now := on(29, 6)
	p := watch(growing, monday, now)
	if growth := p.weekAt(now, time.UTC).Growth; !growth.Known || math.Abs(growth.Value-0.2) > 0.02 {
		t.Errorf("growth is %+v, want 20%% a week", growth)
	}
	wantPeak(t, p, now, on(29, 12), growing(on(29, 12.5)))
	if growth := watch(growing, monday, on(9, 0)).weekAt(on(9, 0), time.UTC).Growth; growth.Known {
		t.Errorf("nine days gave a growth of %+v", growth)
	}
}

func TestThePeakFollowsTheClocksWhenTheyChange(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, sunday := range []time.Time{time.Date(2026, 3, 29, 0, 0, 0, 0, berlin), time.Date(2026, 10, 25, 0, 0, 0, 0, berlin)} {
		everyDay := func(t time.Time) float64 { return office(on(0, float64(t.Hour()))) }
		noon := time.Date(2026, sunday.Month(), sunday.Day(), 12, 0, 0, 0, berlin)
		for _, days := range []int{0, 1, 9} {
			now := sunday.AddDate(0, 0, days)
			wantPeak(t, watch(everyDay, sunday.AddDate(0, 0, -20), now), now, noon.AddDate(0, 0, days), 300)
		}
	}
}

func TestTheUsualBandIsOfTheWeekday(t *testing.T) {
	p := watch(traffic(office).except(on(7, 0), on(8, 0), 10), monday, on(28, 0))
	for at, want := range map[time.Time]float64{on(28, 12.5): 300, on(33, 12.5): 10} {
		if band := p.Usual(at, time.UTC).Value; math.Abs(band.Low/want-1) > 0.02 || math.Abs(band.High/want-1) > 0.02 {
			t.Errorf("at %s the band is %+v, want %v", at, band, want)
		}
	}
}

// ahead returns the messages that the curves expect within a span, on average.
func ahead(o *Outlook, span time.Duration) (messages float64) {
	for curve := range o.Curves() {
		for after := time.Duration(0); after < span; {
			rate, until := o.Rate(curve, after)
			messages, after = messages+o.Weight(curve)*rate*(min(until, span)-after).Seconds(), until
		}
	}
	return messages
}

func TestABatchIsExpectedUntilItHasCome(t *testing.T) {
	// It brings 180,000 at 02:40, and today at 02:00.
	rate := traffic(func(time.Time) float64 { return 10 })
	for day := range 10 {
		rate = rate.except(on(day, 2+40.0/60), on(day, 2+43.0/60), 1010)
	}
	rate = rate.except(on(10, 2), on(10, 2.05), 1010)
	for now, want := range map[time.Time]float64{on(10, 1.9): 36_000 + 180_000, on(10, 2.1): 36_000, on(10, 2.4): 36_000} {
		if got := ahead(watch(rate, monday, now).Outlook(now, time.UTC, 10), time.Hour); math.Abs(got/want-1) > 0.05 {
			t.Errorf("at %s the next hour is to bring %.0f, want %.0f", now, got, want)
		}
	}
}

func TestAWrongClockIsOutgrown(t *testing.T) {
	p := watch(office, monday, on(3, 0))
	for _, day := range []int{4000, 3, 4} {
		for minute := range 24 * 60 {
			at := on(day, float64(minute)/60)
			p.Record(at, at.Add(time.Minute), 60*office(on(0, float64(minute)/60)))
		}
	}
	wantPeak(t, p, on(5, 0), on(5, 12), 300)
}

func TestFillLeavesWhatWasWatched(t *testing.T) {
	p := watch(office, on(9, 0), on(9, 13))
	var past []model.PastPoint
	var total float64
	for at := monday; at.Before(on(10, 0)); at = at.Add(Slot) {
		past, total = append(past, model.PastPoint{At: at, Arrived: total}), total+slotSeconds*2*office(at)
	}
	p.Fill(past, on(9, 13), true, new(model.DefaultSettings()))
	for at, want := range map[time.Time]float64{on(1, 12): 600, on(9, 12): 300, on(9, 14): 0} {
		if got := p.Arrivals(at); got.Known != (want > 0) || math.Abs(got.Value-want) > 0.02*want {
			t.Errorf("at %s the rate is %+v, want %v", at, got, want)
		}
	}
}

func (p *Profile) size() uintptr {
	return unsafe.Sizeof(*p) + unsafe.Sizeof(Backlog{}) + unsafe.Sizeof(Routine{}) +
		uintptr(cap(p.rates.days))*unsafe.Sizeof(day{}) + uintptr(cap(p.episodes))*unsafe.Sizeof(episode{})
}

func TestAProfileTakesAtMostFourKilobytes(t *testing.T) {
	p := watch(office, monday, on(60, 0))
	for hour := range 60 * 24 {
		p.remember(episode{resumed: uint32(on(0, float64(hour)).Unix()), work: 100})
	}
	if known := p.Known(); p.size() > 4096 || known != Span {
		t.Errorf("%v take %d bytes", known, p.size())
	}
	idle := watch(traffic(office).except(on(1, 0), on(99, 0), 0), monday, on(31, 0))
	if idle.rates.days != nil {
		t.Errorf("a queue that has been idle for a month keeps %d days", len(idle.rates.days))
	}
}

func TestMidnightTakesNoMemory(t *testing.T) {
	p, day := watch(office, monday, on(3, 0)), 3
	passMidnight := func() {
		p.Record(on(day, 23.5), on(day+1, 0.5), 3600)
		day++
	}
	if allocations := testing.AllocsPerRun(2*keptDays, passMidnight); allocations > 0 {
		t.Errorf("it takes %v allocations, and every queue has it in the same poll", allocations)
	}
}
