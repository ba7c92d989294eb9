package rabbitmq

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"capmon/internal/collect"
)

// crowd is a broker with many queues, of which q0 is busy: its depth swings by a thousand from poll to poll.
// It is a fake, since a real one cannot be told when to renew its statistics.
type crowd struct {
	*fake
	*poller
	busy, idle, hidden int
}

func startCrowd(t *testing.T) *crowd {
	c := &crowd{fake: fakeManagement(t)}
	c.poller = openPoller(t, &Config{URL: c.url}, collect.Filter{})
	c.lists(4)
	return c
}

// renew shows the present depths, as the broker does every five seconds.
func (c *crowd) renew() {
	rows := make([]string, manyForManagement)
	depths := map[int]int{0: c.busy, 1: c.idle}
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"name":"q%d","vhost":"/","messages_ready":%d,"messages_unacknowledged":0,"consumers":0}`, i, depths[i])
	}
	c.set("/api/queues", "["+strings.Join(rows, ",")+"]")
	c.set("/api/queues/%2F/q0", rows[0])
	c.set("/api/queues/%2F/q1", rows[1])
	c.set("/api/overview", fmt.Sprintf(`{"rabbitmq_version":"4.2.5","queue_totals":{"messages":%d}}`, c.busy+c.idle+c.hidden))
}

// lists makes some polls, checks that each has the true depths, and returns how many of them read the list.
func (c *crowd) lists(polls int) int {
	c.t.Helper()
	before := c.asked("/api/queues?")
	for range polls {
		c.busy, c.roster.took = 1000-c.busy, time.Hour
		c.renew()
		if queues := c.poll().Queues; queues[0].Backlog != float64(c.busy) || queues[1].Backlog != float64(c.idle) {
			c.t.Fatalf("the depths read as %v and %v, and are %d and %d", queues[0].Backlog, queues[1].Backlog, c.busy, c.idle)
		}
	}
	return c.asked("/api/queues?") - before
}

func TestOneMessageInAnIdleQueueIsSeenAtOnce(t *testing.T) {
	c := startCrowd(t)
	if got := c.lists(1); got != 0 {
		t.Fatal("the list was read though only the busy queue moved")
	}
	c.idle = 1
	if got := c.lists(3); got != 1 {
		t.Errorf("it took %d lists", got)
	}
}

func TestStatisticsRenewedDuringAPollCostNoList(t *testing.T) {
	c := startCrowd(t)
	c.roster.took, c.busy = time.Hour, 77
	before, next := c.asked("/api/queues?"), c.client.http.Transport
	c.client.http.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, "/q0") {
			c.renew()
		}
		return next.RoundTrip(r)
	})
	if depth, lists := c.poll().Queues[0].Backlog, c.asked("/api/queues?")-before; depth != 77 || lists != 0 {
		t.Errorf("the depth reads as %v, after %d lists", depth, lists)
	}
}

func TestOneSlowPollCostsOneList(t *testing.T) {
	c := startCrowd(t)
	before := c.asked("/api/queues?")
	c.roster.took = 0
	c.poll()
	if slow, later := c.asked("/api/queues?")-before, c.lists(3); slow != 1 || later != 0 {
		t.Errorf("the slow poll took %d lists, and the next three %d", slow, later)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestMessagesInUnwatchedVHosts(t *testing.T) {
	c := startCrowd(t)
	c.hidden = 500
	if unexplained, accepted := c.lists(3), c.lists(3); unexplained != 3 || accepted != 0 {
		t.Errorf("while they stood still, three polls took %d lists and the next three %d", unexplained, accepted)
	}
	swing := func(polls int) (asked int) {
		before := c.asked("/q0")
		for range polls {
			c.hidden++
			c.lists(1)
		}
		return c.asked("/q0") - before
	}
	if swing(12); swing(12) != 0 {
		t.Error("while they keep moving, the busy queue is still asked about besides the list")
	}
}
