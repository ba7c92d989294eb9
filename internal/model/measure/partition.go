package measure

import (
	"cmp"
	"strconv"

	"capmon/internal/model"
	"capmon/internal/model/series"
	"capmon/internal/model/stored"
)

// partitions follow those of the last sample, in its order.
type partitions struct {
	each []partition
	// silent has a place for each, while any was quiet with work to do: for how long, as of polledAt.
	silent []float64
	// paused has a place for each, once any knows of pauses and so needs a whole rhythm.
	paused []*series.Rhythm
	// names is nil while they are numbered from 0, as they mostly are.
	names []string
	// polledAt is when they were last read, and the rest sums them up as of then.
	polledAt float64
	// longestPeriod is the longest time that one usually takes to show progress, and silence the longest that one has not.
	longestPeriod, silence float64
	// learning says that one has work and has not shown its rhythm, and maybeEmpty that the backlog of one is in doubt.
	learning, maybeEmpty bool
}

// partition is the little that is kept of each. A large cluster has a million, so it has no pointers.
type partition struct {
	arrived, backlog float64
	// recent counts its arrivals of about the last arrivalMemory seconds.
	recent float32
	// moves is as in a rhythm.
	moves uint8
}

const arrivalMemory = 5 * 60

// noPartitions is only read.
var noPartitions partitions

func (q *Queue) partitions() *partitions { return cmp.Or(q.parts, &noPartitions) }

func (q *Queue) recordPartitions(m *Measurement) {
	q.recordEvents(m)
	if len(m.Partitions) == 0 {
		q.parts, q.Assignments = nil, nil
		return
	}
	if q.parts == nil {
		q.parts = &partitions{polledAt: m.Now}
	}
	ps := q.parts
	ps.align(m)
	if ps.strained(m) {
		q.Assignments.record(m, ps)
	} else {
		q.Assignments = nil
	}
	fade := float32(arrivalMemory / (arrivalMemory + m.Elapsed))
	ps.maybeEmpty = false
	for i := range ps.each {
		ps.advance(i, &m.Partitions[i], m.Now, fade)
		ps.maybeEmpty = ps.maybeEmpty || m.Partitions[i].Condition == model.MaybeEmpty && m.Backlog > 0
	}
	ps.sumUp(m.Now)
}

func (ps *partitions) name(i int) string {
	if ps.names == nil {
		return strconv.Itoa(i)
	}
	return ps.names[i]
}

// align puts the partitions in the order of the sample's.
func (ps *partitions) align(m *Measurement) {
	same := len(ps.each) == len(m.Partitions)
	for i := 0; same && i < len(ps.each); i++ {
		same = ps.name(i) == m.Partitions[i].Name
	}
	if same {
		return
	}
	before, places := *ps, make(map[string]int, len(ps.each))
	for i := range ps.each {
		places[ps.name(i)] = i
	}
	ps.each, ps.silent, ps.paused = make([]partition, len(m.Partitions)), nil, nil
	for i, sample := range m.Partitions {
		if place, known := places[sample.Name]; known {
			ps.each[i] = before.each[place]
			ps.setRhythm(i, new(before.rhythm(place)), ps.polledAt)
		} else {
			ps.each[i] = partition{arrived: sample.Arrived, backlog: sample.Backlog}
			ps.setRhythm(i, new(series.NewRhythm(m.Now)), ps.polledAt)
		}
	}
	ps.setNames(func(i int) string { return m.Partitions[i].Name })
}

func (ps *partitions) setNames(name func(int) string) {
	numbered := true
	ps.names = make([]string, len(ps.each))
	for i := range ps.names {
		ps.names[i] = name(i)
		numbered = numbered && ps.names[i] == strconv.Itoa(i)
	}
	if numbered {
		ps.names = nil
	}
}

// moved returns what came and what was read between the last sample and the next.
func (p *partition) moved(next *model.Partition) (came, left float64) {
	if next.Arrived > p.arrived {
		came = next.Arrived - p.arrived
	}
	if grew := next.Backlog - p.backlog; grew < came && next.Condition != model.Overrun && next.Condition != model.NeverCommitted {
		left = came - grew
	}
	return came, left
}

// idle reports whether a partition has no work that its consumer is known to owe.
func idle(p *model.Partition) bool { return p.Backlog == 0 || p.Condition == model.MaybeEmpty }

func (ps *partitions) advance(i int, sample *model.Partition, now float64, fade float32) {
	p := &ps.each[i]
	came, left := p.moved(sample)
	p.arrived, p.backlog, p.recent = sample.Arrived, sample.Backlog, p.recent*fade+float32(came)
	if left > 0 && ps.silenceOf(i) == 0 && p.moves == series.EstablishedAfter && !ps.pauses(i) {
		return // as most do, it moves at every poll
	}
	r := ps.rhythm(i)
	r.Observe(now, left > 0, idle(sample))
	ps.setRhythm(i, &r, now)
}

func (ps *partitions) silenceOf(i int) float64 {
	if ps.silent == nil {
		return 0
	}
	return ps.silent[i]
}

func (ps *partitions) quietSince(i int) float64 { return ps.polledAt - ps.silenceOf(i) }

func (ps *partitions) pauses(i int) bool { return ps.paused != nil && ps.paused[i] != nil }

func (ps *partitions) rhythm(i int) series.Rhythm {
	if ps.pauses(i) {
		return *ps.paused[i]
	}
	return series.Rhythm{QuietSince: ps.quietSince(i), PolledAt: max(ps.polledAt, ps.quietSince(i)), Moves: ps.each[i].moves}
}

// setRhythm is given the time that polledAt has, or is about to have.
func (ps *partitions) setRhythm(i int, r *series.Rhythm, polledAt float64) {
	if silence := polledAt - r.QuietSince; silence != ps.silenceOf(i) {
		ps.silent = append(ps.silent, make([]float64, len(ps.each)-len(ps.silent))...)
		ps.silent[i] = silence
	}
	ps.each[i].moves = r.Moves
	switch pauses := r.Pauses != (series.Rhythm{}).Pauses; {
	case pauses && ps.pauses(i):
		*ps.paused[i] = *r
	case pauses:
		ps.paused = append(ps.paused, make([]*series.Rhythm, len(ps.each)-len(ps.paused))...)
		ps.paused[i] = new(*r)
	case ps.pauses(i):
		ps.paused[i] = nil
	}
}

func (ps *partitions) periodOf(i int) float64 {
	if !ps.pauses(i) {
		return 0
	}
	return ps.paused[i].Period()
}

// wait returns the age of a partition's oldest message at a time, or a lower bound of it.
func (ps *partitions) wait(i int, sample *model.Partition, at float64) float64 {
	if idle(sample) {
		return 0
	}
	return max(float64(sample.OldestAge.Value)/1e9, at-ps.quietSince(i))
}

func (ps *partitions) sumUp(now float64) {
	ps.polledAt, ps.longestPeriod, ps.silence, ps.learning = now, 0, 0, false
	for i := range ps.paused {
		ps.longestPeriod = max(ps.longestPeriod, ps.periodOf(i))
	}
	for i, silence := range ps.silent {
		if silence > 0 {
			ps.silence, ps.learning = max(ps.silence, silence), ps.learning || ps.each[i].moves < series.EstablishedAfter
		}
	}
	if ps.silence == 0 && ps.longestPeriod == 0 {
		ps.silent = nil
	}
}

// period returns the longest time that a partition usually takes to show progress.
// Consumers commit at different times, so the queue's total does not show it.
func (ps *partitions) period() float64 { return ps.longestPeriod }

// established reports whether every partition that has work has shown its rhythm.
func (ps *partitions) established() bool { return !ps.learning }

func (ps *partitions) longestSilence() float64 { return ps.silence }

// provenWait returns how long a message has surely waited, where the oldest age proves less than it seems to.
func (ps *partitions) provenWait(m *Measurement) (wait float64, less bool) {
	wait = m.Age.Value
	if ps.maybeEmpty {
		wait, less = 0, true
		for i := range ps.each {
			wait = max(wait, ps.wait(i, &m.Partitions[i], m.Now))
		}
	}
	// Timestamps are not held against consumers who may yet commit, until records that arrive bear them out.
	if m.Log != nil && m.Log.LeastAge.Known && !m.Unattended() && m.Now < firstCommitPatience {
		wait, less = min(wait, m.Log.LeastAge.Value.Seconds()), true
	}
	return wait, less
}

func (ps *partitions) save(clock stored.Clock, room []stored.Partition) []stored.Partition {
	kept := stored.Reuse(room, len(ps.each))
	for i := range ps.each {
		p := &ps.each[i]
		r := ps.rhythm(i)
		kept = append(kept, stored.Partition{
			Name: ps.name(i), Arrived: p.arrived, Backlog: p.backlog, RecentArrivals: float64(p.recent), Progress: saveProgress(clock, &r),
		})
	}
	return kept
}

func restorePartitions(kept *stored.Measured) *partitions {
	if len(kept.Partitions) == 0 {
		return nil
	}
	ps, at := &partitions{each: make([]partition, len(kept.Partitions))}, kept.Began.Seconds(kept.At)
	for i, p := range kept.Partitions {
		ps.each[i] = partition{arrived: p.Arrived, backlog: p.Backlog, recent: float32(p.RecentArrivals)}
		ps.setRhythm(i, new(restoreProgress(kept, &p.Progress)), at)
	}
	ps.setNames(func(i int) string { return kept.Partitions[i].Name })
	ps.sumUp(at)
	return ps
}
