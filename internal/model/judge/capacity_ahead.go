package judge

import (
	"math"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/measure"
	"capmon/internal/model/profile"
	"capmon/internal/model/project"
)

// ahead is the last look at the traffic to come. That takes the time of many polls, so it stands until its inputs move.
type ahead struct {
	*model.Ahead
	week  *model.Week
	fleet model.Fleet
	// behind is an input, since a backlog that ends may make the next one routine.
	behind bool
	// expected is the highest arrival rate up to the slot in which a consumer that is started now would begin.
	expected float64
	readyIn  int64
}

const (
	// safeMultiplier is the headroom at the peak that no usual day uses up.
	safeMultiplier = 1.35
	// A busy day is one that busyShare of the earlier days stay under, and within these factors of the expected one.
	busyShare           = 0.9
	leastBusy, mostBusy = 1.06, 1.2
	lookAhead           = 24 * time.Hour
)

func (old *ahead) renew(m *measure.Measurement, past *profile.Profile, fleet model.Fleet, behind bool) *ahead {
	week, readyIn := past.Week(), m.At.Add(m.Settings.StartupTime).Unix()/int64(profile.Slot.Seconds())
	sameWeek := old != nil && old.week == week
	sameFleet := sameWeek && old.behind == behind && old.fleet.Floor == fleet.Floor && math.Abs(old.fleet.Capacity-fleet.Capacity) <= movedShare*fleet.Capacity
	sameSlot := old != nil && old.readyIn == readyIn
	if sameFleet && sameSlot {
		return old
	}
	next := new(ahead)
	if old != nil {
		*next = *old
	}
	if !sameSlot {
		if next.readyIn, next.expected = readyIn, 0; m.Consumers.Known {
			next.expected = expectedBy(past.UsualOutlook(m.At, m.Settings.Zone()), m.Settings.StartupTime)
		}
	}
	if sameFleet {
		return next
	}
	next.Ahead, next.week, next.fleet, next.behind = new(model.Ahead), week, fleet, behind
	if sameWeek {
		next.Traffic = old.Traffic
	} else {
		next.Traffic = past.Traffic(m.At, week.Growth.Or(0))
	}
	if fleet = atMost(m, fleet); !fleet.Floor && fleet.Multiplier(week.Peak.Value.Rate).Or(safeMultiplier) < safeMultiplier {
		if next.Overload = overload(m, past.UsualOutlook(m.At, m.Settings.Zone()), week.Peak.Value, fleet); next.Overload != nil {
			next.Overload.Routine = !m.Settings.TargetDeclared && past.RoutineAt(next.Overload.At, m.Settings.Zone())
		}
	}
	return next
}

// expectedBy returns the highest arrival rate to expect in the slots that begin between now and a later time, or hold it.
func expectedBy(outlook *profile.Outlook, after time.Duration) (highest float64) {
	for ; after >= 0 && outlook.Curves() > 0; after -= profile.Slot {
		if highest = max(highest, outlook.Quantile(0.5, after, after)); after < profile.Slot {
			break
		}
	}
	return highest
}

// atMost returns the fleet that an autoscaler may make of one.
func atMost(m *measure.Measurement, fleet model.Fleet) model.Fleet {
	if fleet.Autoscaled && fleet.Consumers > 0 && !m.Settings.Capacity.Known {
		fleet.Capacity, fleet.Consumers = fleet.Capacity*float64(m.MostConsumers(m.Settings))/float64(fleet.Consumers), m.MostConsumers(m.Settings)
	}
	return fleet
}

// overload returns the first backlog of the next 24 hours, on the expected day or else on a busy one, or nil.
func overload(m *measure.Measurement, outlook *profile.Outlook, peak model.Peak, fleet model.Fleet) *model.Overload {
	if outlook.Curves() == 0 {
		return nil
	}
	from := max(0, peak.At.Sub(m.At))
	busy := leastBusy
	if usual := outlook.Quantile(0.5, from, from+time.Hour); usual > 0 {
		busy = min(max(outlook.Quantile(busyShare, from, from+time.Hour)/usual, leastBusy), mostBusy)
	}
	day := project.Typical(outlook, func(after time.Duration) float64 { return outlook.Quantile(0.5, after, after) })
	longest := max(m.Settings.NormalWait, m.Settings.ToleratedWait)
	for _, factor := range [...]float64{1, busy} {
		s := project.Scenario{Arrivals: project.Scaled(day, factor), Capacity: fleet.Capacity}
		if begins, highest, found := s.FirstAbove(fleet.Capacity*longest.Seconds(), lookAhead); found {
			s.Arrivals = project.Scaled(day, busy)
			enough := s.CapacityToWaitUnder(longest, lookAhead)
			return &model.Overload{
				At: m.At.Add(begins).Round(time.Minute), Wait: model.Duration(highest / fleet.Capacity).Round(time.Second),
				Busier: factor - 1, Capacity: enough, Consumers: fleet.Carrying(enough),
			}
		}
	}
	return nil
}
