package rabbitmq

import (
	"context"
	"math"
	"net/url"
	"slices"
	"time"

	"capmon/internal/collect/rabbitmq/jsonscan"
)

const (
	// manyForManagement is the number of queues from which listing them takes the broker a noticeable part of a second.
	manyForManagement = 1000
	// relistAfter is the longest that a queue goes unread.
	relistAfter = time.Minute
	// listLag is how far the list may be behind the totals: the broker renews its statistics every five seconds, and caches the list.
	listLag = 15 * time.Second
	// idleAfter is how long a queue must stand still to be idle.
	idleAfter = 10 * time.Minute
	// rowsPerRequest is how many rows of the list cost the broker as much as a request for one queue, with a margin.
	rowsPerRequest = 10
	// jitterSigmas is how far the busy queues may move the total between one request and the next.
	jitterSigmas = 3
)

// roster spares a large broker most of its lists of queues. Between two of them it asks about the
// busy queues one by one, for as long as the cluster's totals show that the others stand still.
type roster struct {
	queues   []queueFigures
	movedAt  map[name]time.Time
	listedAt time.Time
	// took is how long the list took, which asking one by one must beat. If it does not, it rests until restsUntil.
	took       time.Duration
	restsUntil time.Time

	objects objects
	// elsewhere is the cluster's total of messages less that of the queues, which may be those of some vhosts only.
	elsewhere float64
	// changedAt is when a list last disagreed with the one before on either.
	changedAt time.Time
}

// objects are counts that change when a queue that stands still is in for trouble.
type objects struct {
	queues, consumers figure
	nodes             int
}

// readQueues returns the figures of each queue, and their definitions too if these are asked for.
func (s *source) readQueues(ctx context.Context, now time.Time, define bool) ([]queueFigures, definitions, error) {
	m, r := s.management, &s.roster
	present := objects{m.overview.queues, m.overview.consumers, len(s.cluster.running())}
	if !define && present == r.objects && r.renewBusy(ctx, now, m) {
		return slices.Clone(r.queues), nil, nil
	}
	began := time.Now()
	queues, defined, err := m.listQueues(ctx, s.exchanges.visible, len(s.watches), define)
	if err != nil || len(queues) < manyForManagement || !m.overview.messages.Known || m.overview.lavin {
		*r = roster{}
		return queues, defined, err
	}
	r.took = time.Since(began)
	r.take(now, queues, present, m.overview.messages.Value)
	return queues, defined, nil
}

// take notes a list of all queues.
func (r *roster) take(now time.Time, queues []queueFigures, present objects, total float64) {
	before := make(map[name]*queueFigures, len(r.queues))
	for i := range r.queues {
		before[r.queues[i].name] = &r.queues[i]
	}
	movedAt, jitter := map[name]time.Time{}, 0.0
	for i := range queues {
		q := &queues[i]
		if last := before[q.name]; last != nil && *last != *q {
			movedAt[q.name], jitter = now, math.Hypot(jitter, q.backlog()-last.backlog())
		} else if at := r.movedAt[q.name]; now.Sub(at) < idleAfter {
			movedAt[q.name] = at
		}
	}
	r.queues, r.movedAt, r.listedAt = slices.Clone(queues), movedAt, now
	if len(before) == 0 || present != r.objects || !r.accountsFor(total, jitter) {
		r.changedAt = now
	}
	r.objects, r.elsewhere = present, total-r.messages()
}

// renewBusy reads the busy queues, and reports whether the others can go unread.
func (r *roster) renewBusy(ctx context.Context, now time.Time, m *management) bool {
	// Polls are not punctual, and the one that is a little early for a list is the one to make it.
	const early = 2 * time.Second
	if r.listedAt.Sub(r.changedAt) < listLag || now.Sub(r.listedAt) > relistAfter-early || now.Before(r.restsUntil) {
		return false
	}
	var busy []*queueFigures
	for i := range r.queues {
		q := &r.queues[i]
		if _, moved := r.movedAt[q.name]; moved || q.down || !q.ready.Known || q.backlog() > 0 && q.consumers.Value > 0 {
			busy = append(busy, q)
		}
	}
	if len(busy)*rowsPerRequest > len(r.queues) {
		return false
	}
	// The list may yet be needed, and must have time left.
	ctx, cancel := share(ctx, 3)
	defer cancel()
	ctx, cancelSlow := context.WithTimeout(ctx, r.took)
	defer cancelSlow()
	var jitter float64
	for _, q := range busy {
		fresh, err := m.readQueue(ctx, q.name)
		if err != nil {
			r.restsUntil = now.Add(idleAfter)
			return false
		}
		if fresh != *q {
			r.movedAt[q.name], jitter = now, math.Hypot(jitter, fresh.backlog()-q.backlog())
			*q = fresh
		}
	}
	return r.accountsFor(m.overview.messages.Value, jitter)
}

// accountsFor reports whether the queues add up to the cluster's total as they did, given how much they move.
func (r *roster) accountsFor(total, jitter float64) bool {
	return math.Abs(total-r.messages()-r.elsewhere) <= jitterSigmas*jitter
}

func (r *roster) messages() (total float64) {
	for i := range r.queues {
		total += r.queues[i].backlog()
	}
	return total
}

func (m *management) readQueue(ctx context.Context, queue name) (q queueFigures, err error) {
	err = m.get(ctx, queue.path(), nameColumns+figureColumns, func(s *jsonscan.Scanner) error {
		q, _ = m.scanQueue(s)
		return nil
	})
	q.name = queue
	return q, err
}

// path is where the management API has a queue.
func (n name) path() string {
	return "queues/" + url.PathEscape(n.vhost) + "/" + url.PathEscape(n.name)
}
