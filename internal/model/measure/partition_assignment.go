package measure

import (
	"cmp"
	"slices"

	"capmon/internal/model"
	"capmon/internal/model/series"
)

// Assignment is the partitions of one consumer. They share its capacity, so they drain as one.
type Assignment struct {
	// Owner is as OwnerOf gives it.
	Owner string
	// Busy says that work is waiting for the consumer.
	Busy bool
	// Stuck says that one of its partitions does not move, however well the others do.
	Stuck bool
	// LateShare is the share of its arrivals that goes to the partitions in which work is waiting.
	LateShare float64
	// Measured says that the rates are clear, which takes a few polls after a rebalance.
	Measured         bool
	Arrival, Service series.Estimate
	// Outstanding leaves out what is done and not yet committed.
	Outstanding float64
}

// OwnerOf names a partition's assignment. One whose consumer is unknown may have it to itself.
func OwnerOf(p *model.Partition) string { return cmp.Or(p.Owner, p.Name) }

// assignments are kept only while something waits, since they cost far more than partitions.
type assignments []*assignment

type assignment struct {
	Owner            string
	Arrival, Service series.Meter
	sum              assigned
}

// assigned sums up an assignment's partitions at one poll.
type assigned struct {
	partitions                int
	backlog, wait, came, left float64
	// recent counts their recent arrivals, and late those of the ones in which work is waiting.
	recent, late float64
}

// record is given the partitions as they were before the sample.
func (as *assignments) record(m *Measurement, ps *partitions) {
	byOwner := make(map[string]*assignment, len(*as))
	for _, a := range *as {
		a.sum, byOwner[a.Owner] = assigned{}, a
	}
	for i := range ps.each {
		p, sample := &ps.each[i], &m.Partitions[i]
		a := byOwner[OwnerOf(sample)]
		if a == nil {
			a = &assignment{Owner: OwnerOf(sample), Arrival: series.NewMeter(series.Counter, m.Now, 0), Service: series.NewMeter(series.Counter, m.Now, 0)}
			*as, byOwner[a.Owner] = append(*as, a), a
		}
		came, left := p.moved(sample)
		at := m.Now
		if left > 0 {
			at = ps.quietSince(i) // its silence is over
		}
		s, wait := &a.sum, ps.wait(i, sample, at)-ps.period()
		s.partitions, s.backlog, s.wait = s.partitions+1, s.backlog+sample.Backlog, max(s.wait, wait)
		s.came, s.left, s.recent = s.came+came, s.left+left, s.recent+float64(p.recent)
		if wait > m.ClearWait() {
			s.late += float64(p.recent)
		}
	}
	*as = slices.DeleteFunc(*as, func(a *assignment) bool { return a.sum.partitions == 0 })
	for _, a := range *as {
		if a.Arrival.Rhythm.PolledAt < m.Now {
			a.Arrival.Add(m.Tick, a.sum.came, false)
			a.Service.Add(m.Tick, a.sum.left, a.sum.backlog == 0)
		}
	}
}

// strained reports whether any partition has waited long enough to look at its consumer.
func (ps *partitions) strained(m *Measurement) bool {
	clearWait := m.ClearWait()
	if oldest, known := m.OldestAge.Get(); known && max(oldest.Seconds(), ps.silence) <= clearWait {
		return false
	}
	for i := range ps.each {
		if wait := ps.wait(i, &m.Partitions[i], ps.polledAt); wait > clearWait && wait-ps.periodOf(i) > clearWait {
			return true
		}
	}
	return false
}

func (as assignments) measure(m *Measurement, stuck map[string]bool) []Assignment {
	measured := make([]Assignment, len(as))
	for i, a := range as {
		arrival, service := a.Arrival.Estimate(), a.Service.Estimate()
		measured[i] = Assignment{
			Owner: a.Owner, Busy: a.sum.wait > m.ClearWait(), Stuck: stuck[a.Owner], LateShare: 1, Arrival: arrival, Service: service,
			Measured:    arrival.Known && service.Known && (a.Service.Slope.Settled() || a.Service.Overdue(m.Tick)),
			Outstanding: max(0, a.sum.backlog-a.Service.Unreported(m.Tick, service.Rate)),
		}
		if a.sum.late > 0 {
			measured[i].LateShare = a.sum.late / a.sum.recent
		}
	}
	return measured
}
