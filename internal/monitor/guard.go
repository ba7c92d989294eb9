package monitor

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"capmon/internal/collect"
	"capmon/internal/model"
	"capmon/internal/secret"
	"capmon/internal/units"
)

// grace is how long a source gets, past its deadline, to say in its own words what went wrong.
const grace = 2 * time.Second

var errHung = errors.New("a read is stuck")

// Guard keeps a source that hangs or panics from harming anything else. A call
// that overstays is left behind, and no other is made until it returns. A source
// that panics is opened afresh. Its methods are called from one goroutine at a time.
type Guard struct {
	open func(*zap.Logger) (collect.Source, error)
	log  *zap.Logger
	// memory, if set, returns what the source is to recall.
	memory func() any

	// source belongs to the call under way, which closes returned when it ends.
	source   collect.Source
	recalled bool
	returned chan struct{}
	calledAt time.Time
}

// NewGuard opens a job's source. One that hangs as it opens is no error here: polls report it.
func NewGuard(job Job, log *zap.Logger) (*Guard, error) {
	g := &Guard{open: job.Open, log: log, returned: make(chan struct{})}
	close(g.returned)
	err := g.Do(context.Background(), 0, func(context.Context, collect.Source) error { return nil })
	if err != nil && !errors.Is(err, errHung) {
		return nil, err
	}
	return g, nil
}

// Do calls use with the source. If it returns an error, use may be running still.
func (g *Guard) Do(ctx context.Context, timeout time.Duration, use func(context.Context, collect.Source) error) error {
	select {
	case <-g.returned:
	default:
		return g.hung()
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var err error
	returned := make(chan struct{})
	g.returned, g.calledAt = returned, time.Now()
	go func() {
		defer close(returned)
		defer g.survive(&err)
		err = secret.HideError(g.call(ctx, use))
	}()
	select {
	case <-returned:
	case <-ctx.Done():
		if !await(returned) {
			return g.hung()
		}
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return fmt.Errorf("%w (poll_timeout is %s)", err, units.Duration(timeout))
	}
	return err
}

func (g *Guard) call(ctx context.Context, use func(context.Context, collect.Source) error) error {
	if g.source == nil {
		source, err := g.open(g.log)
		if err != nil {
			return err
		}
		g.source, g.recalled = source, false
	}
	return use(ctx, g.source)
}

func (g *Guard) survive(err *error) {
	if cause := recover(); cause != nil {
		*err = crashed(cause)
		g.discard()
	}
}

type crashError struct {
	cause any
	stack zap.Field
}

// crashed is called while a panic is being recovered, when its stack can still be had.
func crashed(cause any) error { return &crashError{cause: cause, stack: zap.Stack("stack")} }

func (e *crashError) Error() string {
	return fmt.Sprintf("a bug in capmon broke off the poll, and the log has its stack: %v", e.cause)
}

func (g *Guard) discard() {
	defer func() { _ = recover() }() // a source that has panicked may again
	if source := g.source; source != nil {
		g.source = nil
		if err := source.Close(); err != nil {
			g.log.Debug("Closing the source failed", zap.Error(err))
		}
	}
}

func (g *Guard) hung() error {
	return fmt.Errorf("%w: it has not returned for %s; look for a hung filesystem or mount",
		errHung, units.Duration(time.Since(g.calledAt).Round(time.Second)))
}

// Poll asks the source once, and bounds what it says to the job's limits.
// Queues for which troubled is true are the last to be left out.
func (g *Guard) Poll(ctx context.Context, job *Job, troubled func(model.QueueID) bool) Poll {
	at, reading := time.Now(), new(model.Reading)
	var memory atomic.Pointer[any]
	err := g.Do(ctx, job.Timeout, func(ctx context.Context, source collect.Source) (err error) {
		g.recall(source)
		*reading, err = source.Poll(ctx, at)
		memory.Store(new(remember(source)))
		return err
	})
	poll := Poll{At: at, Took: time.Since(at), Err: err}
	if kept := memory.Load(); kept != nil {
		poll.Memory = *kept
	}
	if err == nil {
		poll.Reading = bound(*reading, job, troubled)
	}
	return poll
}

// backfillSpan is more than the longest window that a forecast looks back over.
const backfillSpan = time.Hour

// Backfill gives observe the polls that the engine has missed, and none after it has returned.
func (g *Guard) Backfill(ctx context.Context, job *Job, engine *Engine, observe func(Poll)) error {
	to := time.Now()
	from := to.Add(-backfillSpan)
	for _, source := range engine.Snapshot(to).Sources {
		if source.Name == job.Name && source.LastSuccess.After(from) {
			from = source.LastSuccess.Add(job.Interval)
		}
	}
	if !from.Before(to) {
		return nil
	}
	return g.Do(ctx, job.Timeout, func(ctx context.Context, source collect.Source) error {
		past, ok := source.(collect.Backfiller)
		if !ok {
			return nil
		}
		g.recall(source)
		return past.Backfill(ctx, from, to, func(at time.Time, reading model.Reading) {
			if ctx.Err() == nil {
				observe(Poll{At: at, Backfilled: true, Reading: bound(reading, job, troubledIn(engine))})
			}
		})
	})
}

// recall waits for the source's first use, since it is opened before the state file is read.
func (g *Guard) recall(source collect.Source) {
	if !g.recalled && g.memory != nil {
		g.recalled = true
		recall(source, g.memory())
	}
}

// Close closes the source, or leaves that to the time when it stops hanging.
func (g *Guard) Close() {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		<-g.returned
		g.discard()
	}()
	await(closed)
}

func await(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(grace):
		return false
	}
}
