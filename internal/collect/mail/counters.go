package mail

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"capmon/internal/model"
)

const (
	// Bounces are remembered for so long, and no more than so many.
	bounceMemory, mostBounces = time.Hour, 4096
	// A sample names so many kinds of bounce, and so many senders.
	worstFew = 10
	// Status codes beyond so many are counted as one. About fifty are in use.
	mostStatuses = 100
)

var delayBounds = []float64{1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600}

func newCounters() counters {
	return counters{delays: model.NewHistogram(delayBounds), bounced: map[string]float64{}}
}

// counters are what a log tells beyond the queue: rejections, milter failures, delays and bounces.
type counters struct {
	rejected       [len(model.Rejections)]float64
	milterFailures float64
	delays         model.Histogram
	bounced        map[string]float64
	// bounces are the latest, oldest first.
	bounces []bounce
}

type bounce struct {
	model.Bounce
	at Instant
}

// count adds an event to the totals, unless it is from before the start.
func (c *counters) count(e *Event) {
	switch {
	case !e.Past.IsZero():
	case e.Kind == Rejected:
		c.rejected[slices.Index(model.Rejections[:], e.Rejection)]++
	case e.Kind == MilterFailed:
		c.milterFailures++
	case e.Kind == Sent && e.Delay.Known:
		c.delays.Observe(max(0, e.Delay.Value.Seconds()))
	}
}

func (c *counters) bounce(e *Event, domain string, at Instant) {
	status := strings.Clone(cmp.Or(e.Status, "other"))
	if len(c.bounces) == 2*mostBounces {
		c.bounces = slices.Delete(c.bounces, 0, mostBounces)
	}
	c.bounces = append(c.bounces, bounce{model.Bounce{Domain: domain, Status: status, Reason: e.Reason, Reply: e.Reply}, at})
	if !e.Past.IsZero() {
		return
	}
	if c.bounced[status] == 0 && len(c.bounced) >= mostStatuses {
		status = "other"
	}
	c.bounced[status]++
}

func (c *counters) report(mail *model.Mail, tells Tells, routes *routes, now Instant) {
	delays := c.delays
	delays.Counts = slices.Clone(delays.Counts)
	mail.DeliveryDelay, mail.Bounces = &delays, c.worstBounces(routes, now)
	for _, status := range slices.Sorted(maps.Keys(c.bounced)) {
		mail.Bounced = append(mail.Bounced, model.Total{Name: status, Count: c.bounced[status]})
	}
	if tells.has(Milters) {
		mail.MilterFailures = model.Some(c.milterFailures)
	}
	for i, rejection := range model.Rejections {
		byMilter := rejection == model.MilterForGood || rejection == model.MilterForNow
		if tells.has(Rejections) && (!byMilter || tells.has(Milters)) {
			mail.Rejected = append(mail.Rejected, model.Total{Name: string(rejection), Count: c.rejected[i]})
		}
	}
}

// worstBounces puts blocks first, since a list full of dead addresses must not hide them.
func (c *counters) worstBounces(routes *routes, now Instant) []model.Bounce {
	c.bounces = slices.DeleteFunc(c.bounces, func(b bounce) bool { return now.Sub(b.at) > bounceMemory })
	sums := map[[2]string]*model.Bounce{}
	for _, b := range c.bounces {
		sum := obtain(sums, [2]string{b.Domain, b.Status})
		b.Recipients, b.InARow = sum.Recipients+1, sum.InARow
		if d := routes.domains[b.Domain]; d == nil || b.at > d.acceptedAt {
			b.InARow++
		}
		*sum = b.Bounce
	}
	var blocks, others []model.Bounce
	for _, sum := range slices.SortedFunc(maps.Values(sums), func(a, b *model.Bounce) int {
		return cmp.Or(cmp.Compare(b.Recipients, a.Recipients), cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Status, b.Status))
	}) {
		if sum.Reason == model.Blocked && len(blocks) < worstFew/2 {
			blocks = append(blocks, *sum)
		} else if len(others) < worstFew {
			others = append(others, *sum)
		}
	}
	return append(blocks, others[:min(len(others), worstFew-len(blocks))]...)
}
