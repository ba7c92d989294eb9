package kafka

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// maxRounds bounds the requests that one poll sends each broker to find ages.
const maxRounds = 40

// searchAges spends this poll's budget of lookups on the queues that have searches.
func (s *source) searchAges(ctx context.Context, now time.Time, queues []*queue) {
	s.readClocks(ctx, now, queues)
	var local, remote []dating
	for _, q := range queues {
		if q.topic.policy.Value.tiered {
			remote = append(remote, s.dating(q, now))
		} else {
			local = append(local, s.dating(q, now))
		}
	}
	s.searchLocal(ctx, local)
	s.searchRemote(ctx, remote)
}

// searchLocal goes in rounds, since a request can hold one time for each partition. One
// round a poll keeps up with heads that move. More follow only while a queue has no
// usable age, and the search goes on to its end if a queue is new.
func (s *source) searchLocal(ctx context.Context, open []dating) {
	thorough := slices.ContainsFunc(open, func(d dating) bool { return !d.dated && d.undated() })
	patience := timeLeft(ctx) / 2
	if !thorough {
		patience = min(patience, s.env.Interval/2)
	}
	lastRound := time.Now().Add(patience)
	r := round{budget: s.lookupsLeft, reach: 1}
	defer func() { s.lookupsLeft = r.budget }()
	for range maxRounds {
		if r.plan(open); len(r.lookups) == 0 {
			return
		}
		s.lookUp(ctx, slices.Values(r.lookups), 0, learn)
		r.reach *= 4
		if time.Now().After(lastRound) || !thorough && !slices.ContainsFunc(open, dating.undated) {
			return
		}
	}
}

// A lookup in a tiered topic may take one of the few threads with which a broker reads remote
// storage for its consumers. So a poll makes only remoteLookups, and one that takes slowLookup begins a pause.
const (
	remoteLookups = 4
	slowLookup    = time.Second
)

// searchRemote makes one lookup at a time, for queues in turn.
func (s *source) searchRemote(ctx context.Context, open []dating) {
	if len(open) == 0 || s.remote.waits() {
		return
	}
	rand.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
	r := round{reach: 1}
	for range min(remoteLookups, s.lookupsLeft) {
		r.budget = 1
		if r.plan(open); len(r.lookups) == 0 {
			break
		}
		began, failed := time.Now(), false
		s.lookUp(ctx, slices.Values(r.lookups), 0, func(l lookup, a answer) {
			failed = a.err != nil
			learn(l, a)
		})
		if failed || time.Since(began) > slowLookup {
			s.remote.fail()
			return
		}
		r.reach *= 4
	}
	s.remote = backoff{}
}

// undated reports whether the queue's oldest age is too vague to be given.
func (d dating) undated() bool {
	oldest := d.oldest()
	return !oldest.seen && d.coarse(oldest)
}

// round is one lookup for each of some partitions, those of one topic together.
type round struct {
	lookups []lookup
	taken   map[*partition]bool
	// budget is what is left for this round and those after it.
	budget int
	// reach grows with each round that fails to find a head that has moved.
	reach float64
}

// plan chooses the next round's lookups.
//
// Only the oldest head of a queue matters. So the likeliest is searched for first,
// and after that one lookup shows of most others that they are no older.
func (r *round) plan(queues []dating) {
	r.lookups, r.taken = r.lookups[:0], map[*partition]bool{}
	oldest := make([]headAge, len(queues))
	for i, d := range queues {
		if oldest[i] = d.oldest(); d.found(oldest[i]) {
			d.dated = true
		} else {
			r.narrow(d, oldest[i])
		}
	}
	for i, d := range queues {
		if r.budget > 0 && d.found(oldest[i]) {
			r.challenge(d, oldest[i])
		}
	}
	slices.SortFunc(r.lookups, func(a, b lookup) int { return strings.Compare(a.topic.name, b.topic.name) })
}

// challenge adds lookups for the heads that could be older than the one that seems oldest.
func (r *round) challenge(d dating, oldest headAge) {
	bar := oldest.least + d.tolerance(oldest)
	for h := range d.heads {
		switch {
		case h.most <= bar || d.found(h):
		case h.least < oldest.least || h.search.newer.offset == unbounded:
			r.add(d, h, d.stampNow-int64(bar))
		default:
			r.narrow(d, h)
		}
	}
}

// narrow adds the next lookup of a head's own search.
func (r *round) narrow(d dating, h headAge) {
	r.add(d, h, h.search.next(d.stampNow, h.waited, d.tolerance(h), r.reach))
}

func (r *round) add(d dating, h headAge, at int64) {
	if p := &d.topic.partitions[h.number]; !r.taken[p] && r.budget > 0 && p.problem == nil {
		r.taken[p], r.budget = true, r.budget-1
		r.lookups = append(r.lookups, lookup{d.topic, h.number, max(0, at)})
	}
}

// learn offers an answer to all who search the partition.
func learn(l lookup, a answer) {
	p := &l.topic.partitions[l.number]
	if a.err != nil {
		p.problem = a.err
		return
	}
	for _, q := range l.topic.readers {
		if s := q.searchOf(int(l.number)); s != nil {
			s.learn(l.time, p.end, a)
		}
	}
}
