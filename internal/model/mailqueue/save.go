package mailqueue

import (
	"cmp"
	"slices"

	"capmon/internal/model/stored"
)

// Save returns the verdicts that stand, or nil if the judge has seen no mail server.
func (j *Judge) Save() *stored.Mail {
	if j == nil || j.at.IsZero() {
		return nil
	}
	kept := &stored.Mail{At: stored.TimeOf(j.at), ExpiredInOutage: j.expiredInOutage}
	for where, found := range j.incidents {
		kept.Incidents = append(kept.Incidents, stored.MailIncident{
			Kind: string(where.kind), Name: where.name, From: stored.TimeOf(found.from), Until: stored.TimeOf(found.until), Guessed: found.guessed,
		})
	}
	for name, d := range j.domains {
		kept.Domains = append(kept.Domains, stored.MailDomain{
			Name: name, Failing: d.failing, Limited: d.limited, Presumed: d.presumed, Delivered: d.delivered, Deferred: d.deferred,
			Since: stored.TimeOf(d.since), Recovered: stored.TimeOf(d.recovered), LastFailure: stored.TimeOf(d.lastFailure),
		})
	}
	slices.SortFunc(kept.Incidents, func(a, b stored.MailIncident) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(kept.Domains, func(a, b stored.MailDomain) int { return cmp.Compare(a.Name, b.Name) })
	return kept
}

// Restore takes up what was saved, which may be nil.
func Restore(kept *stored.Mail) *Judge {
	if kept == nil {
		return nil
	}
	j := &Judge{at: kept.At.Time(), expiredInOutage: kept.ExpiredInOutage, incidents: map[scope]incident{}, domains: map[string]*domain{}}
	for _, found := range kept.Incidents {
		j.incidents[scope{kind(found.Kind), found.Name}] = incident{from: found.From.Time(), until: found.Until.Time(), guessed: found.Guessed}
	}
	for _, d := range kept.Domains {
		j.domains[d.Name] = &domain{
			failing: d.Failing, limited: d.Limited, presumed: d.Presumed, delivered: d.Delivered, deferred: d.Deferred,
			since: d.Since.Time(), recovered: d.Recovered.Time(), lastFailure: d.LastFailure.Time(),
		}
	}
	return j
}
