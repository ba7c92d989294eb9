package profile

import (
	"slices"
	"time"

	"capmon/internal/model"
)

const (
	// skew is the share of the arrivals by which series that were read at different moments fail to add up.
	skew = 0.05
	// A backlog that is served turnovers times over, and stays, may be long jobs in flight.
	turnovers = 10
)

// Fill learns from a past that a source has found out, for the times of which the profile
// knows nothing. It learns routines too if backlogs is set.
func (p *Profile) Fill(past []model.PastPoint, now time.Time, backlogs bool, settings *model.Settings) {
	var (
		earlier Profile
		last    time.Time
	)
	zone, inFlight := settings.Zone(), false
	for i := 1; i < len(past) && !past[i].At.After(now); i++ {
		from, to := &past[i-1], &past[i]
		elapsed, arrived := to.At.Sub(from.At), to.Arrived-from.Arrived
		last = to.At
		earlier.Record(from.At, to.At, arrived)
		if !backlogs || !from.Backlog.Known || !to.Backlog.Known || arrived < 0 || elapsed <= 0 || elapsed > Slot {
			earlier.backlog = nil
			continue
		}
		poll := Poll{At: to.At, Elapsed: elapsed, Backlog: to.Backlog.Value, Arrived: arrived}
		if served := arrived - (to.Backlog.Value - from.Backlog.Value); served > skew*arrived {
			poll.Served = served
		}
		deep := poll.Backlog*elapsed.Seconds() > poll.Served*settings.NormalWait.Seconds()
		if b := earlier.backlog; b != nil && b.served > turnovers*b.highest {
			earlier.backlog, inFlight = nil, true
		}
		inFlight = inFlight && deep
		poll.Behind = deep && !inFlight
		earlier.Follow(&poll, zone)
	}
	earlier.closeSlot()
	p.adoptEpisodes(&earlier)
	p.adoptRates(earlier.rates, slotOf(now))
	if b := earlier.backlog; b != nil && now.Sub(last) <= Slot {
		p.adoptBacklog(b)
	}
	if b := p.backlog; b != nil {
		b.Routine, b.compared = p.routineOf(b, zone), true
	}
}

// adoptBacklog dates the backlog that was under way when capmon began to watch.
func (p *Profile) adoptBacklog(earlier *Backlog) {
	if watched := p.backlog; watched != nil {
		if watched.Start.Before(earlier.Start) {
			return
		}
		if earlier.Resumed.IsZero() {
			earlier.Resumed, earlier.served, earlier.seconds = watched.Resumed, watched.served, watched.seconds
		}
	}
	p.backlog = earlier
}

// adoptRates takes over the room of the earlier rates. As garbage, it would leave holes among the queues' weeks for good.
func (p *Profile) adoptRates(earlier rates, now int) {
	merged := rates{days: earlier.days[:0]}
	found := rates{earlier.first, append(make([]day, 0, keptDays+1), earlier.days...)}
	for slot := (now/slotsPerDay - keptDays) * slotsPerDay; slot < now; slot++ {
		rate, known := p.rates.at(slot)
		if !known {
			rate, known = found.at(slot)
		}
		if known {
			merged.put(slot, rate)
		}
	}
	p.rates = merged
}

func (p *Profile) adoptEpisodes(earlier *Profile) {
	all := slices.DeleteFunc(earlier.episodes, func(e episode) bool {
		_, watched := p.rates.at(slotOf(e.resume()))
		return watched
	})
	all = append(all, p.episodes...)
	slices.SortFunc(all, func(a, b episode) int { return a.resume().Compare(b.resume()) })
	p.episodes = nil
	for _, e := range all {
		p.remember(e)
	}
	if p.longer.at < earlier.longer.at {
		p.longer = earlier.longer
	}
	p.workedAt = max(p.workedAt, earlier.workedAt)
}
