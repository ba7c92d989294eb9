package monitor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"capmon/internal/collect"
	"capmon/internal/model"
	"capmon/internal/model/profile"
)

// The budget of filling profiles from an archive.
const (
	// enoughPast is the record from which a queue is not asked about: it knows its weekdays.
	enoughPast = 14 * 24 * time.Hour
	// mostFilled is how many of a source's queues are asked about, the busiest first.
	mostFilled = 2000
	// filledPerPoll bounds the memory of the pasts that wait for a poll, at some 10 MB.
	filledPerPoll = 25
	// An archive that fails is asked fillAttempts times, fillRetry apart.
	fillAttempts = 4
	fillRetry    = 15 * time.Minute
)

type queuePast struct {
	id     model.QueueID
	points []model.PastPoint
}

// addPasts gives a reading the pasts that have been fetched. The first reading with queues starts the fetching.
func (p *poller) addPasts(ctx context.Context, job *Job, poll *Poll) {
	queues := poll.Reading.Queues
	if len(job.Archives) == 0 || poll.Err != nil || len(queues) == 0 {
		return
	}
	if p.pasts == nil {
		p.pasts = make(chan queuePast, filledPerPoll)
		unknown := p.unknownQueues(job, queues)
		p.running.Go(func() { p.fetchPasts(ctx, job, unknown) })
	}
	if len(p.pasts) > 0 {
		queues = slices.Clone(queues) // the source may hold on to its own
	}
	for range len(p.pasts) {
		past := <-p.pasts
		if i := slices.IndexFunc(queues, func(s model.Sample) bool { return s.ID == past.id }); i >= 0 {
			queues[i].Past = past.points
		}
	}
	poll.Reading.Queues = queues
}

// unknownQueues returns the queues whose profiles are worth filling.
func (p *poller) unknownQueues(job *Job, queues []model.Sample) []model.QueueID {
	snapshot := p.schedule.Engine.Snapshot(time.Now())
	var unknown []*model.Sample
	for i := range queues {
		id := queues[i].ID
		if q := snapshot.Find(id); job.Settings(id).Learn && (q == nil || q.Week == nil || q.Week.Known < enoughPast) {
			unknown = append(unknown, &queues[i])
		}
	}
	slices.SortStableFunc(unknown, func(a, b *model.Sample) int { return cmp.Compare(b.Arrived.Or(b.Backlog), a.Arrived.Or(a.Backlog)) })
	ids := make([]model.QueueID, min(len(unknown), mostFilled))
	for i := range ids {
		ids[i] = unknown[i].ID
	}
	return ids
}

// fetchPasts asks each archive in turn about the queues that none has known yet.
func (p *poller) fetchPasts(ctx context.Context, job *Job, unknown []model.QueueID) {
	defer func() {
		if cause := recover(); cause != nil {
			p.log.Error("A bug in capmon broke off reading the past weeks", zap.Any("cause", cause), zap.Stack("stack"))
		}
	}()
	env := collect.Env{Name: job.Name, System: job.System, Filter: job.Filter, Log: p.log}
	filled := map[model.QueueID]bool{}
	emit := func(id model.QueueID, points []model.PastPoint) {
		select {
		case p.pasts <- queuePast{id, points}:
			filled[id] = true
		case <-ctx.Done():
		}
	}
	asked := len(unknown)
	for _, archive := range job.Archives {
		for attempt := 1; len(unknown) > 0; attempt++ {
			now := time.Now()
			err := archive.Past(ctx, env, unknown, now.Add(-profile.Span), now, emit)
			unknown = slices.DeleteFunc(unknown, func(id model.QueueID) bool { return filled[id] })
			if err == nil || ctx.Err() != nil {
				break
			}
			p.log.Warn("Could not read the past weeks, so they are learned from now on", zap.Error(err), zap.Int("attempts_left", fillAttempts-attempt))
			if attempt == fillAttempts || !sleepUntil(ctx, time.Now().Add(fillRetry)) {
				break
			}
		}
	}
	if asked > 0 && ctx.Err() == nil {
		p.log.Info("Read the past weeks", zap.Int("queues_asked_about", asked), zap.Int("queues_found", len(filled)))
	}
}
