package profile

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"capmon/internal/model/stored"
)

const storedDaySize = 2 + slotsPerDay

// Save returns what the state file keeps, in the room of an earlier result. It shares nothing with the profile.
func (p *Profile) Save(room *stored.Profile) stored.Profile {
	kept := stored.Profile{
		FirstDay: p.rates.first, Days: stored.Reuse(room.Days, len(p.rates.days)*storedDaySize),
		Slot: p.open.slot, Arrived: p.open.arrived, Seconds: p.open.seconds, WorkedAt: p.workedAt,
		Lengthening: stored.Lengthening{At: p.longer.at, Was: uint16(p.longer.was), Work: uint16(p.longer.work), Days: p.longer.days},
	}
	for i := range p.rates.days {
		d := &p.rates.days[i]
		kept.Days = append(binary.BigEndian.AppendUint16(kept.Days, uint16(stepOf(float64(d.highest)))), d.codes[:]...) //nolint:gosec // Restore restores the sign
	}
	for _, e := range p.episodes {
		kept.Episodes = append(kept.Episodes, stored.Episode{
			Resumed: e.resumed, Idle: uint16(e.idle), Pause: uint16(e.pause), Work: uint16(e.work), Pace: e.pace, Repeats: e.repeats,
		})
	}
	if b := p.backlog; b != nil {
		kept.Backlog = &stored.Backlog{
			Start: stored.TimeOf(b.Start), Resumed: stored.TimeOf(b.Resumed), Idle: b.idle,
			Served: b.served, Seconds: b.seconds, Highest: b.highest, Emptied: b.emptied,
		}
	}
	return kept
}

// Restore is the inverse of Save.
func Restore(kept *stored.Profile) (Profile, error) {
	if len(kept.Days)%storedDaySize != 0 || len(kept.Days) > (keptDays+1)*storedDaySize || len(kept.Episodes) > maxEpisodes ||
		kept.FirstDay < 0 || kept.FirstDay > math.MaxInt32/slotsPerDay || kept.Slot < 0 || kept.Arrived < 0 {
		return Profile{}, errors.New("its profile is malformed")
	}
	l := &kept.Lengthening
	p := Profile{
		rates: rates{first: kept.FirstDay}, open: tally{kept.Slot, kept.Arrived, kept.Seconds},
		workedAt: kept.WorkedAt, longer: lengthening{l.At, ticks(l.Was), ticks(l.Work), l.Days},
	}
	p.rates.days = slices.Grow(p.rates.days, len(kept.Days)/storedDaySize)
	for bytes := range slices.Chunk(kept.Days, storedDaySize) {
		step := int16(binary.BigEndian.Uint16(bytes)) //nolint:gosec // it was stored with its sign
		p.rates.days = append(p.rates.days, day{rateOf(int(step)), [slotsPerDay]uint8(bytes[2:])})
	}
	for _, e := range kept.Episodes {
		p.remember(episode{e.Resumed, ticks(e.Idle), ticks(e.Pause), ticks(e.Work), e.Pace, e.Repeats})
	}
	if b := kept.Backlog; b != nil {
		p.backlog = &Backlog{
			Start: b.Start.Time(), Resumed: b.Resumed.Time(), idle: b.Idle,
			served: b.Served, seconds: b.Seconds, highest: b.Highest, emptied: b.Emptied,
		}
	}
	return p, nil
}
