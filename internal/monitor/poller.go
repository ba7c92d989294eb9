package monitor

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const (
	// A source is asked at its usual pace this many times before it is given room,
	// since most failures are one restart or one lost packet.
	failuresBeforeBackOff = 2
	// Backing off is bounded twice, so that a recovery is seen well before the
	// figures that are held go stale.
	maxSkippedPolls = 3
	maxBackOff      = 30 * time.Second
)

// poller polls one source at even steps.
type poller struct {
	schedule *Schedule
	guard    *Guard
	log      *zap.Logger
	health   *healthLog
	job      atomic.Pointer[Job]
	pasts    chan queuePast

	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newPoller(s *Schedule, job Job) (*poller, error) {
	log := s.Log.With(zap.String("source", job.Name))
	guard, err := NewGuard(job, log)
	if err != nil {
		return nil, err
	}
	guard.memory = func() any { return s.Engine.memory(job.Name) }
	return &poller{schedule: s, guard: guard, log: log, health: newHealthLog(log)}, nil
}

func (p *poller) serves(job Job) bool {
	present := p.job.Load()
	return present.Revision == job.Revision && present.Fingerprint == job.Fingerprint
}

// assign takes up a job at the next poll, and starts polling if this is the first.
func (p *poller) assign(job Job) {
	if p.job.Swap(&job) == nil {
		var ctx context.Context
		ctx, p.cancel = context.WithCancel(context.Background())
		p.running.Go(func() { p.run(ctx) })
	}
}

func (p *poller) stop() {
	if p.cancel != nil {
		p.cancel()
	}
	p.running.Wait()
	p.guard.Close()
}

func (p *poller) run(ctx context.Context) {
	p.backfill(ctx)
	for due, failures := time.Now(), 0; sleepUntil(ctx, due); {
		job := p.job.Load()
		poll := p.guard.Poll(ctx, job, troubledIn(p.schedule.Engine))
		if ctx.Err() != nil {
			return // being stopped is not the source's failure
		}
		p.addPasts(ctx, job, &poll)
		if p.schedule.AfterReading != nil {
			p.schedule.AfterReading()
		}
		poll = p.observe(job, poll)
		p.health.note(poll)
		if failures++; poll.Err == nil {
			failures = 0
		}
		if p.schedule.AfterPoll != nil {
			p.schedule.AfterPoll()
		}
		due = nextPoll(due, time.Now(), job.Interval, failures)
	}
}

// observe hands a poll on. If working it in panics, it counts as failed, and other sources go on.
func (p *poller) observe(job *Job, poll Poll) (outcome Poll) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = Poll{At: poll.At, Took: poll.Took, Err: crashed(cause)}
			p.schedule.Engine.Observe(job.Name, outcome)
		}
	}()
	// A trace is most wanted for the reading that does harm.
	if p.schedule.Record != nil {
		p.schedule.Record(&job.Spec, poll)
	}
	p.schedule.Engine.Observe(job.Name, poll)
	return poll
}

// nextPoll stays on the grid of the first poll: a slow poll or a back-off skips steps, and never shifts them.
func nextPoll(last, now time.Time, interval time.Duration, failures int) time.Time {
	skipped := max(0, min(failures-failuresBeforeBackOff, maxSkippedPolls, int(maxBackOff/interval)-1))
	steps := int(now.Sub(last)/interval) + 1 + skipped
	return last.Add(time.Duration(steps) * interval)
}

func sleepUntil(ctx context.Context, due time.Time) bool {
	select {
	case <-time.After(time.Until(due)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// backfill fills the gap since the engine last heard of the source, if the source can tell the past.
func (p *poller) backfill(ctx context.Context) {
	job := p.job.Load()
	err := p.guard.Backfill(ctx, job, p.schedule.Engine, func(poll Poll) { p.observe(job, poll) })
	if err != nil && ctx.Err() == nil && !errors.Is(err, errHung) {
		p.log.Warn("Could not read the source's history, so forecasts start from now", zap.Error(err))
	}
}
