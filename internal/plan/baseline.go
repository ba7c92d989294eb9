package plan

import (
	"fmt"
	"math"
	"time"

	"capmon/internal/model"
	"capmon/internal/units"
)

// MaxAge is a quarter: the age at which a plan is due for a review.
const MaxAge = 92 * units.Day

// How far a figure may move before a plan no longer holds.
const (
	// materialRise is about the headroom that plans leave.
	materialRise = 1.2
	// averageRise is wider, since an ordinary working day stands 1.4 times above its week.
	averageRise = 1.5
	// wholeDay is the least history whose average takes in both day and night.
	wholeDay = 20 * time.Hour
	// fewestToSize is the backlog under which one odd message would decide the mean size.
	fewestToSize = 100
)

// Baseline is what a saved worksheet was sized for, what-ifs included.
type Baseline struct {
	// Date is zero for a worksheet that was written by hand without one.
	Date time.Time

	AverageRate, PeakRate, Payload model.Maybe[float64]
	Groups, Replication            model.Maybe[float64]
	// Retention is in seconds.
	Retention model.Maybe[float64]
}

// ReadBaseline reads a worksheet file, which must name its worksheet.
func ReadBaseline(data []byte) (*Baseline, error) {
	sheet, err := ReadSheet(data, nil)
	if err != nil {
		return nil, err
	}
	w, err := sheet.work()
	if err != nil {
		return nil, err
	}
	// A default that nobody saved says nothing about the queue.
	stated := func(key string) model.Maybe[float64] {
		_, ok := sheet.inputs[key]
		return model.Maybe[float64]{Value: w.values[key], Known: ok}
	}
	var peak term
	switch sheet.Kind {
	case Stream:
		peak = w.in("average_rate").times(w.in("peak_factor"))
	case Workers:
		peak = w.in("peak_rate")
	default:
		peak = w.in("inbound_rate").plus(w.in("outbound_rate"))
	}
	if !peak.known() {
		return nil, fmt.Errorf("it has no rate to compare the traffic with: add %s", peak.lacks[0])
	}
	return &Baseline{
		Date: sheet.Date, AverageRate: stated("average_rate"), PeakRate: model.Some(peak.value), Payload: stated("payload"),
		Groups: stated("consumer_groups"), Replication: stated("replication"), Retention: stated("retention"),
	}, nil
}

// Expired reports whether the plan is older than a quarter.
func (b *Baseline) Expired(now time.Time) bool { return !b.Date.IsZero() && now.Sub(b.Date) > MaxAge }

// Load returns a queue's arrivals as a share of the peak that was planned for.
func (b *Baseline) Load(a *model.Assessment) model.Maybe[float64] {
	if !a.Arrival.Known || b.PeakRate.Or(0) <= 0 {
		return model.Maybe[float64]{}
	}
	return model.Some(a.Arrival.Value / b.PeakRate.Value)
}

// Move is an input that is no longer what the plan says.
type Move struct {
	// Input is its key in a worksheet.
	Input         string
	Unit          Unit
	Planned, Live float64
}

// String returns the move as a clause: "peak rate is 900/s, planned 600/s".
func (m Move) String() string {
	live := m.Unit.Format(roundTo(m.Live, 3))
	switch {
	case math.IsInf(m.Live, 1):
		live = "unlimited"
	case m.Unit == Duration:
		live = m.Unit.Format(m.Live)
	}
	verb := "is"
	if m.Input == "consumer_groups" {
		verb = "are"
	}
	return fmt.Sprintf("%s %s %s, planned %s", words(m.Input), verb, live, m.Unit.Format(m.Planned))
}

// Moves returns what has moved materially since the plan was made. Rates and
// sizes count only when they rise: a quiet weekend outgrows nothing.
func (b *Baseline) Moves(a *model.Assessment) []Move {
	var moves []Move
	compare := func(input string, unit Unit, planned, live model.Maybe[float64], down, up float64) {
		if planned.Known && live.Known && (live.Value < planned.Value*down || live.Value > planned.Value*up) {
			moves = append(moves, Move{input, unit, planned.Value, live.Value})
		}
	}
	if traffic, ok := a.UsualTraffic().Get(); ok {
		compare("peak_rate", Rate, b.PeakRate, model.Some(traffic.Peak), 0, materialRise)
		if traffic.Over >= wholeDay {
			compare("average_rate", Rate, b.AverageRate, model.Some(traffic.Average), 0, averageRise)
		}
	}
	compare("payload", Bytes, b.Payload, messageSize(&a.Sample), 0, materialRise)
	if log := a.Sample.Log; log != nil {
		retention := model.Maybe[float64]{Value: model.Seconds(log.Retention.Value), Known: log.Retention.Known}
		compare("consumer_groups", Count, b.Groups, asFloat(log.Readers), 1/materialRise, materialRise)
		compare("retention", Duration, b.Retention, retention, 1/materialRise, materialRise)
		compare("replication", Count, b.Replication, asFloat(log.Replication), 1, 1)
	}
	return moves
}

func messageSize(s *model.Sample) model.Maybe[float64] {
	switch {
	case s.Log != nil && s.Log.BytesPerMessage.Known:
		return s.Log.BytesPerMessage
	case s.Bytes.Known && s.Backlog >= fewestToSize:
		return model.Some(s.Bytes.Value / s.Backlog)
	default:
		return model.Maybe[float64]{}
	}
}

func asFloat(n model.Maybe[int]) model.Maybe[float64] {
	return model.Maybe[float64]{Value: float64(n.Value), Known: n.Known}
}
