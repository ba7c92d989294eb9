package report

import (
	"slices"

	"capmon/internal/model"
	"capmon/internal/text/phrase"
	"capmon/internal/view/api"
)

// summarize counts queues, and sums up how they and their sources stand.
func summarize(entries []*entry, sources []api.Source, query api.Query) api.Summary {
	summary := api.Summary{Queues: len(entries), States: map[string]int{}, Severities: map[api.Severity]int{}}
	var states [model.Stalled + 1]int
	for _, level := range severities {
		summary.Severities[level] = 0
	}
	for _, e := range entries {
		states[e.State]++
		summary.Severities[e.severity]++
	}
	for state, n := range states {
		summary.States[model.State(state).String()] = n
	}
	summary.Severity, summary.Situation = wrong(summary, sources, query)
	if summary.Severity == api.OK {
		severity, sentence := calm(summary, sources, query)
		summary.Severity, summary.Situation = severity, []string{sentence}
	}
	return summary
}

// namesQueues reports whether a query asks about some queues, and not about whole sources.
func namesQueues(query api.Query) bool {
	return query.Search != "" || query.Labels.VHost != "" || query.Labels.Group != "" || query.Labels.Queue != "" || len(query.Owners) > 0
}

// wrong lists what is wrong, worst first. A source that is down always counts,
// since it may hide the very queues that were asked about.
func wrong(summary api.Summary, sources []api.Source, query api.Query) (api.Severity, []string) {
	down, troubled := map[api.Severity]int{}, map[api.Severity]int{}
	for _, source := range sources {
		switch {
		case source.Failure != "":
			down[source.Severity]++
		case !namesQueues(query) && allowsAny(query.Severities, string(source.Severity)) && len(query.States) == 0:
			troubled[source.Severity]++
		}
	}
	worst, situation := api.OK, []string(nil)
	for _, part := range []struct {
		severity  api.Severity
		n         int
		one, many string
	}{
		{api.Critical, summary.Severities[api.Critical], "queue is critical", "queues are critical"},
		{api.Critical, down[api.Critical], "source is down", "sources are down"},
		{api.Critical, troubled[api.Critical], "source is critical", "sources are critical"},
		{api.Warning, down[api.Warning], "source is down", "sources are down"},
		{api.Warning, summary.Severities[api.Warning], "queue has warnings", "queues have warnings"},
		{api.Warning, troubled[api.Warning], "source has warnings", "sources have warnings"},
	} {
		if part.n > 0 {
			if situation = append(situation, phrase.CountAs(part.n, part.one, part.many)); worst == api.OK {
				worst = part.severity
			}
		}
	}
	return worst, situation
}

// calm tells all being well from nothing being known.
func calm(summary api.Summary, sources []api.Source, query api.Query) (api.Severity, string) {
	state := func(s model.State) int { return summary.States[s.String()] }
	behind := state(model.Draining) + state(model.FallingBehind) + state(model.Stalled)
	switch {
	case slices.ContainsFunc(sources, func(s api.Source) bool { return s.Up == nil }):
		return api.Unknown, "Warming up"
	case summary.Queues == 0 && len(query.States)+len(query.Severities) > 0:
		return api.OK, "No queue is in that state"
	case summary.Queues == 0 && query.Labels == (api.ID{}) && !namesQueues(query):
		return api.Unknown, "No queues yet"
	case summary.Queues == 0:
		return api.Unknown, "No queue matches"
	case summary.Queues == state(model.Unknown):
		return api.Unknown, "No verdict yet"
	case behind > 0:
		return api.OK, phrase.CountAs(behind, "queue is", "queues are") + " behind, but within bounds"
	case state(model.Unknown) > 0:
		return api.OK, "No queue is known to be behind"
	default:
		return api.OK, "No queue is behind"
	}
}
