package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/model/profile"
	"capmon/internal/model/project"
	"capmon/internal/monitor"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// Records are what a review reads beside a snapshot. A *monitor.Engine has them.
type Records interface {
	Profile(model.QueueID) *profile.Profile
	Incidents(monitor.IncidentQuery) monitor.Incidents
}

// Review ranks the work queues that a query's labels, owners and words select. An error is a mistake in the query.
func Review(snapshot *monitor.Snapshot, query api.Query, records Records) (api.Review, error) {
	if err := Check(query); err != nil {
		return api.Review{}, err
	}
	review := api.Review{Header: api.Header{At: stamp(snapshot.At)}, Fits: map[api.Fit]int{}, Unreviewed: []string{}, Suggestions: []api.Suggestion{}}
	var sources []*monitor.Source
	for _, source := range snapshot.Sources {
		if allows(query.Labels.Source, source.Name) && allows(query.Labels.System, source.System) {
			if sources = append(sources, source); !source.Up.Or(false) {
				review.Unreviewed = append(review.Unreviewed, source.Name)
			}
		}
	}
	var lines []reviewed
	for _, e := range named(sources, query) {
		review.Suggestions = append(review.Suggestions, suggestions(e.Queue, records)...)
		if e.State != model.Parked {
			line := fitOf(e.Queue)
			lines = append(lines, line)
			review.Fits[line.fit]++
		}
	}
	slices.SortStableFunc(lines, func(a, b reviewed) int {
		return cmp.Or(slices.Index(api.Fits, a.fit)-slices.Index(api.Fits, b.fit), cmp.Compare(a.multiplier.Value, b.multiplier.Value))
	})
	review.Matched, lines = len(lines), lines[min(query.Offset, len(lines)):]

	incidents := map[model.QueueID][]time.Time{}
	for _, i := range records.Incidents(monitor.IncidentQuery{Labels: model.QueueID(query.Labels)}).List {
		incidents[i.About] = append(incidents[i.About], i.Began)
	}
	review.Queues = each(lines[:min(cmp.Or(query.Limit, api.DefaultLimit), len(lines))], func(line reviewed) api.Reviewed {
		return line.describe(records, incidents[line.Sample.ID])
	})
	return review, nil
}

// reviewed is a queue with what ranks it.
type reviewed struct {
	*monitor.Queue
	fit api.Fit
	// peak has no time until a day is on record.
	peak       model.Maybe[model.Peak]
	multiplier model.Maybe[float64]
}

func fitOf(q *monitor.Queue) reviewed {
	r := reviewed{Queue: q, peak: q.Peak()}
	if !r.peak.Known {
		r.peak = model.Maybe[model.Peak]{Value: model.Peak{Rate: q.Traffic.Value.Peak}, Known: q.Traffic.Known}
	}
	fleet, overload := q.Headroom.AtPeak, q.Overload()
	r.multiplier = fleet.Multiplier(r.peak.Value.Rate)
	switch multiplier, least := r.multiplier.Value, q.Settings.MinHeadroom; {
	case !r.multiplier.Known:
		r.fit = api.Unmeasured
	case fleet.Floor && multiplier < least:
		r.fit = api.Unproven
	case overload != nil && !overload.Routine && overload.Busier == 0:
		r.fit = api.Short
	case overload != nil && !overload.Routine:
		r.fit = api.Tight
	case fleet.Floor || fleet.Autoscaled && overload == nil && q.Peak().Known || q.Settings.ToleratedWait > 0:
		r.fit = api.Enough
	case multiplier < 1 && overload == nil:
		r.fit = api.Short
	case multiplier < least || q.HeadroomLasts().Or(model.Never) <= q.Settings.GrowthHorizon:
		r.fit = api.Tight
	default:
		r.fit = api.Enough
	}
	return r
}

// describe takes the times at which the queue's incidents began.
func (r reviewed) describe(records Records, incidents []time.Time) api.Reviewed {
	id := r.Sample.ID
	out := api.Reviewed{
		ID: api.ID(id), Name: id.String(), Key: key(id), Labels: labelMap(r.Settings.Labels), State: r.State.String(), Fit: r.fit, Advice: r.advice(),
		Peak: api.Figure{Value: r.peak.Value.Rate, Known: r.peak.Known}, PeakAt: stamp(r.peak.Value.At), Multiplier: api.Figure(r.multiplier),
		Consumers: count(r.Sample.Consumers), Headroom: headroom(r.Queue), Incidents: len(incidents),
	}
	if len(incidents) > 0 {
		out.LastIncident = stamp(slices.MaxFunc(incidents, time.Time.Compare))
	}
	outage, oneFewer := project.Absorbs(&r.Assessment, records.Profile(id), &r.Settings.Settings)
	out.Outage = api.Absorbed{Now: seconds(outage.Now), AtPeak: seconds(outage.AtPeak)}
	out.OneFewer = api.Absorbed{Now: seconds(oneFewer.Now), AtPeak: seconds(oneFewer.AtPeak)}
	return out
}

func (r reviewed) advice() string {
	overload, spare, lasts := r.Overload(), r.SpareConsumers(&r.Settings.Settings).Or(0), r.HeadroomLasts().Or(model.Never)
	comfortable, most := r.Headroom.AtPeak.Consumers-spare, r.Sample.MostConsumers(&r.Settings.Settings)
	switch {
	case overload != nil && overload.Routine:
		return fmt.Sprintf("The peak leaves a routine backlog, with waits of up to %s.", units.Duration(overload.Wait))
	case overload != nil:
		day := "At the next peak"
		if overload.Busier > 0 {
			day = "If the next peak is a busy one,"
		}
		advice := fmt.Sprintf("%s messages will wait up to %s. %s", day, units.Duration(overload.Wait), alerts.Prevention(r.Queue))
		if comfortable > overload.Consumers && comfortable <= most {
			advice += fmt.Sprintf(" For %s utilization it takes %d.", units.Percent(r.Settings.TargetUtilization), comfortable)
		}
		return advice
	case r.Settings.ToleratedWait > 0 && r.multiplier.Or(1) < 1 && !r.Headroom.AtPeak.Floor:
		return "The peak leaves a backlog, which tolerated_wait allows for."
	case r.fit == api.Unproven:
		return ""
	case r.fit != api.Enough && spare < 0 && comfortable > most:
		return fmt.Sprintf("The peak takes %d consumers at %s utilization, and at most %d may work: raise that cap, or make each one faster.",
			comfortable, units.Percent(r.Settings.TargetUtilization), most)
	case r.fit != api.Enough && spare < 0:
		return fmt.Sprintf("Add %s to carry the peak at %s utilization.", phrase.Count(-spare, "consumer"), units.Percent(r.Settings.TargetUtilization))
	case r.fit == api.Tight && lasts <= r.Settings.GrowthHorizon && lasts > 0:
		return "Growth uses up the headroom in " + units.Weeks(lasts) + "."
	}
	return ""
}
