package queuecsv

import (
	"capmon/internal/view/api"
)

// column holds either text or a figure. Its name is that of the JSON field, where there is one.
type column struct {
	name   string
	text   func(*api.Queue) string
	figure func(*api.Queue) api.Figure
	// whole says that the figure is a count, which is never rounded.
	whole bool
}

// columns are all that either command prints. New ones go at the end.
var columns = []column{
	{name: "source", text: func(q *api.Queue) string { return q.Source }},
	{name: "system", text: func(q *api.Queue) string { return q.System }},
	{name: "vhost", text: func(q *api.Queue) string { return q.VHost }},
	{name: "group", text: func(q *api.Queue) string { return q.Group }},
	{name: "queue", text: func(q *api.Queue) string { return q.Queue }},
	{name: "state", text: func(q *api.Queue) string { return q.State }},
	{name: "severity", text: func(q *api.Queue) string { return string(q.Severity) }},
	{name: "catch_up_seconds", figure: func(q *api.Queue) api.Figure { return q.CatchUp }},
	{name: "catch_up_target_seconds", figure: func(q *api.Queue) api.Figure { return api.Known(q.CatchUpTarget) }},
	{name: "backlog", whole: true, figure: func(q *api.Queue) api.Figure { return q.Backlog }},
	{name: "arrival_per_second", figure: func(q *api.Queue) api.Figure { return q.Arrival }},
	{name: "service_per_second", figure: func(q *api.Queue) api.Figure { return q.Service }},
	{name: "capacity_per_second", figure: func(q *api.Queue) api.Figure { return q.Capacity }},
	{name: "drain_multiplier", figure: func(q *api.Queue) api.Figure { return q.DrainMultiplier }},
	{name: "oldest_age_seconds", figure: func(q *api.Queue) api.Figure { return q.OldestAge }},
	{name: "consumers", whole: true, figure: func(q *api.Queue) api.Figure { return q.Consumers }},
	{name: "consumers_needed", whole: true, figure: func(q *api.Queue) api.Figure { return q.ConsumersNeeded }},
	{name: "findings", text: (*api.Queue).FindingNames},
	{name: "catch_up_low_seconds", figure: func(q *api.Queue) api.Figure { return q.CatchUpLow }},
	{name: "catch_up_high_seconds", figure: func(q *api.Queue) api.Figure { return q.CatchUpHigh }},
	{name: "wait_seconds", figure: func(q *api.Queue) api.Figure { return q.Wait }},
	{name: "paging", text: func(q *api.Queue) string { return flag(q.Paging) }},
	{name: "expected_catch_up_seconds", figure: func(q *api.Queue) api.Figure { return q.ExpectedCatchUp }},
	{name: "expected_catch_up_low_seconds", figure: func(q *api.Queue) api.Figure { return q.ExpectedCatchUpLow }},
	{name: "expected_catch_up_high_seconds", figure: func(q *api.Queue) api.Figure { return q.ExpectedCatchUpHigh }},
	{name: "expected_peak_arrival_per_second", figure: func(q *api.Queue) api.Figure { return q.ExpectedPeak }},
	{name: "capacity_at_least_per_second", figure: func(q *api.Queue) api.Figure { return q.CapacityAtLeast }},
	{name: "consumers_wanted", whole: true, figure: func(q *api.Queue) api.Figure { return q.ConsumersWanted }},
}

func flag(set bool) string {
	if set {
		return "1"
	}
	return "0"
}
