package project

import (
	"math"

	"capmon/internal/model"
	"capmon/internal/model/measure"
)

// Deadlines returns the time to each limit where it can be told, soonest first.
func Deadlines(m *measure.Measurement, state model.State) []model.Deadline {
	if len(m.Limits) == 0 {
		return nil
	}
	deadlines := make([]model.Deadline, 0, len(m.Limits))
	for _, limit := range m.Limits {
		if seconds, known := secondsTo(limit, m, state); known {
			deadlines = append(deadlines, model.Deadline{Limit: limit.Kind, In: model.Duration(seconds)})
		}
	}
	model.SortDeadlines(deadlines)
	return deadlines
}

func secondsTo(limit model.Limit, m *measure.Measurement, state model.State) (seconds float64, known bool) {
	if limit.Kind == model.LimitDeliveries && m.Loss > 0 && m.Discard == model.DeliveredTooOften {
		return 0, true
	}
	if limit.Measure == model.ByDeadline {
		return limit.Max, true
	}
	used := limit.Used
	if !used.Known {
		used = [...]model.Maybe[float64]{model.ByMessages: model.Some(m.Backlog), model.ByBytes: m.Bytes, model.ByAge: m.Age}[limit.Measure]
	}
	room := limit.Max - used.Value
	switch {
	case used.Known && room <= 0 && m.Backlog > 0:
		return 0, true
	case state == model.KeepingUp || m.Backlog == 0:
		return math.Inf(1), true
	case !used.Known || state == model.Unknown:
		return 0, false
	case limit.Measure == model.ByAge:
		return secondsToAge(room, m, state)
	case !m.Growth.Known:
		return 0, false
	case limit.Measure == model.ByBytes:
		room *= m.Backlog / max(m.Bytes.Or(used.Value), 1)
	}
	// Until the limit is reached nothing is lost to it, so losses do not slow the approach.
	if growth := m.Growth.Rate + m.Loss; growth > 0 {
		return room / growth, true
	}
	return math.Inf(1), true
}

// secondsToAge returns the time until the oldest message is older than now by room.
func secondsToAge(room float64, m *measure.Measurement, state model.State) (seconds float64, known bool) {
	if state == model.Stalled || state == model.Parked && m.Service.Rate == 0 || m.Service.Known && m.Service.Rate == 0 {
		return room, true
	}
	if !m.Service.Known || !m.Age.Known {
		return 0, false
	}
	return min(secondsUntilHeadAges(room, m), untilAPartitionAges(room, m.Assignments)), true
}

// secondsUntilHeadAges follows the consumers through the backlog. The head gets
// older while they are in messages that came faster than they are now served.
func secondsUntilHeadAges(room float64, m *measure.Measurement) float64 {
	head := m.Totals.Arrived - m.Backlog
	var reached, aged float64 // when the consumers get to a point, and how much older than now the head is then
	for _, p := range m.History.Points {
		if p.Arrived <= head {
			continue
		}
		reaches := (p.Arrived - head) / m.Service.Rate
		ages := reaches + (m.Now - p.At) - m.Age.Value
		if ages >= room {
			return reached + (reaches-reached)*(room-aged)/(ages-aged)
		}
		reached, aged = reaches, ages
	}
	return reached + agesBy(room-aged, m.Service.Rate, m.Arrival.Rate)
}

// agesBy returns how long steady rates take to make the head older by room.
func agesBy(room, service, arrival float64) float64 {
	switch {
	case service == 0:
		return room
	case service >= arrival:
		return math.Inf(1)
	}
	return room / (1 - service/arrival)
}
