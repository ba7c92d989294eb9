package rabbitmq

import (
	"cmp"
	"context"
	"hash/maphash"
	"net/url"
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
)

// roster spares a large broker most of its lists of queues. Between two of them it asks about the
// busy queues one by one, for as long as the cluster's totals show that the others stand still.
// The broker renews the totals and each queue's figures together, so they add up to the message.
type roster struct {
	// queues is the last survey, and busy has places in it. Both are nil if too many are busy.
	queues   []queueFigures
	busy     []int
	listedAt time.Time
	// took is how long the list took, which asking one by one must beat.
	took time.Duration
	// Asking rests for a while if it has been too slow or in vain ever since doubtedAt.
	doubtedAt, restsUntil time.Time

	objects objects
	// changedAt is when a list last found them changed.
	changedAt time.Time
	// gap is the cluster's total of messages less that of the queues. One that lists do
	// not close is taken to be elsewhere, in vhosts that are not watched.
	gap, elsewhere float64
	gapSince       time.Time
}

// objects are counts that change when a queue that stands still is in for trouble.
type objects struct {
	queues, consumers figure
	nodes             int
}

// readQueues returns the figures of each queue, and their definitions too if these are asked for.
func (s *source) readQueues(ctx context.Context, now time.Time, define bool) ([]queueFigures, *definitions, error) {
	m, r := s.management, &s.roster
	present := objects{m.overview.queues, m.overview.consumers, len(s.cluster.running())}
	if !define && present == r.objects && r.sparesList(ctx, now, m) {
		return r.queues, nil, nil
	}
	began := time.Now()
	queues, defined, err := m.listQueues(ctx, s.exchanges.visible, len(s.watches), define)
	if err != nil || len(queues) < manyForManagement || !m.overview.messages.Known || m.overview.lavin {
		*r = roster{}
		return queues, defined, err
	}
	if r.listedAt.IsZero() || present != r.objects {
		r.changedAt = now
	}
	r.queues, r.took, r.listedAt, r.objects = nil, time.Since(began), now, present
	return queues, defined, nil
}

// follow finds the queues of a survey that are busy. Each has its watch in the same place.
func (r *roster) follow(now time.Time, queues []queueFigures, watches []*watch) {
	r.queues, r.busy = nil, nil
	if r.listedAt.IsZero() {
		return
	}
	var busy []int
	for i, w := range watches {
		q := &queues[i]
		if moves := w.movement.follow(now, q); moves || q.down || !q.ready.Known || q.backlog() > 0 && q.consumers.Value > 0 {
			busy = append(busy, i)
		}
	}
	if len(busy)*rowsPerRequest <= len(queues) {
		r.queues, r.busy = queues, busy
	}
}

// movement is when a queue's figures last changed, in Unix seconds.
type movement struct {
	digest uint64
	at     int64
}

var seed = maphash.MakeSeed()

// follow reports whether they have changed of late.
func (m *movement) follow(now time.Time, q *queueFigures) bool {
	digest := maphash.Comparable(seed, *q)
	if m.digest != 0 && digest != m.digest {
		m.at = now.Unix()
	}
	m.digest = digest
	return now.Sub(time.Unix(m.at, 0)) < idleAfter
}

// sparesList renews the busy queues, and reports whether the others can go unread.
func (r *roster) sparesList(ctx context.Context, now time.Time, m *management) bool {
	// Polls are not punctual, and the one that is a little early for a list is the one to make it.
	const early = 2 * time.Second
	if r.queues == nil || r.listedAt.Sub(r.changedAt) < listLag || now.Sub(r.listedAt) > relistAfter-early || now.Before(r.restsUntil) {
		return false
	}
	// The list may yet be needed, and must have time left.
	ctx, cancel := share(ctx, 3)
	defer cancel()
	total := m.overview.messages
	agrees, err := r.renew(ctx, now, m)
	// If the total has changed meanwhile, the broker renewed its statistics between two of the requests.
	if err == nil && !agrees && m.readOverview(ctx) == nil && m.overview.messages != total {
		agrees, _ = r.renew(ctx, now, m) // After an error the list is read.
	}
	if agrees {
		r.doubtedAt = time.Time{}
	} else if r.doubtedAt = cmp.Or(r.doubtedAt, now); now.Sub(r.doubtedAt) > relistAfter {
		r.restsUntil, r.doubtedAt = now.Add(idleAfter), time.Time{}
	}
	return agrees
}

// renew reads the busy queues, and reports whether all then add up to the cluster's total.
func (r *roster) renew(ctx context.Context, now time.Time, m *management) (agrees bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.took)
	defer cancel()
	for _, i := range r.busy {
		fresh, err := m.readQueue(ctx, r.queues[i].name)
		if err != nil {
			return false, err
		}
		r.queues[i] = fresh
	}
	if gap := m.overview.messages.Value - r.messages(); gap != r.gap {
		r.gap, r.gapSince = gap, now
	}
	if r.listedAt.Sub(r.gapSince) >= listLag {
		r.elsewhere = r.gap
	}
	return r.gap == r.elsewhere, nil
}

func (r *roster) messages() (total float64) {
	for i := range r.queues {
		total += r.queues[i].backlog()
	}
	return total
}

func (m *management) readQueue(ctx context.Context, queue name) (q queueFigures, err error) {
	err = m.get(ctx, queue.path(), nameColumns+figureColumns, func(s *jsonscan.Scanner) error {
		q, _, _ = m.scanQueue(s)
		return nil
	})
	q.name = queue
	return q, err
}

// path is where the management API has a queue.
func (n name) path() string {
	return "queues/" + url.PathEscape(n.vhost) + "/" + url.PathEscape(n.name)
}
