package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/collect/kafka/wire"
	"capmon/internal/model"
)

// cluster holds the connections to the brokers.
type cluster struct {
	dialer *wire.Dialer
	// seeds are the configured addresses.
	seeds   []*wire.Broker
	brokers map[int32]*broker
	// guide gave the last metadata, and is the first to be asked again.
	guide *wire.Broker
	// steps counts the kinds of request that this poll has sent to the brokers.
	steps int
}

// broker is a member of the cluster.
type broker struct {
	*wire.Broker
	id int32
	// down is why it did not answer. It is asked nothing more in this poll, so
	// that it is waited for only once.
	down error
	// disks are its log directories as they last were, and disksProblem is why they are not newer.
	disks        []model.Resource
	disksAt      time.Time
	disksProblem error
	// The rest is room that one request for offsets after another reuses.
	lookups     []lookup
	asked       []kmsg.ListOffsetsRequestTopicPartition
	askedTopics []kmsg.ListOffsetsRequestTopic
	// open holds each topic's lookups until they are answered.
	open map[string][]lookup
}

func newCluster(dialer *wire.Dialer, addresses []string) *cluster {
	c := &cluster{dialer: dialer}
	for _, address := range addresses {
		c.seeds = append(c.seeds, dialer.Broker(address))
	}
	return c
}

// Request implements kmsg.Requestor, and names the broker in its errors.
func (b *broker) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	if b.down != nil {
		return nil, b.down
	}
	reply, err := b.Broker.Request(ctx, request)
	return reply, b.failed(err)
}

// speaks reports whether the broker takes a request in some version or a later one.
func (b *broker) speaks(ctx context.Context, key kmsg.Key, version int16) bool {
	if b.down != nil {
		return false
	}
	speaks, err := b.Speaks(ctx, key, version)
	return b.failed(err) == nil && speaks
}

func (b *broker) failed(err error) error {
	if err == nil {
		return nil
	}
	named := b.blame(err)
	if !errors.Is(err, wire.ErrUnsupported) {
		b.down = named
	}
	return named
}

func (b *broker) blame(err error) error {
	return fmt.Errorf("broker %d at %s: %w", b.id, b.Address, err)
}

// codeOf returns a reply's error, with the broker named.
func (b *broker) codeOf(code int16) error {
	if code == 0 {
		return nil
	}
	return b.blame(wire.Error(code))
}

// step returns the context for one step of a poll. It has half of the time that is
// left, so that a broker that hangs leaves time for the steps after it.
func step(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, timeLeft(ctx)/2)
}

func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return time.Minute
}

// each runs one step on all brokers side by side.
func (c *cluster) each(ctx context.Context, ask func(context.Context, *broker)) {
	ctx, cancel := step(ctx)
	defer cancel()
	c.steps++
	var asking sync.WaitGroup
	for _, b := range c.brokers {
		asking.Go(func() { ask(ctx, b) })
	}
	asking.Wait()
}

// inOrder returns the brokers by ID.
func (c *cluster) inOrder() []*broker {
	return slices.SortedFunc(maps.Values(c.brokers), func(a, b *broker) int { return int(a.id) - int(b.id) })
}

// anyUp returns a broker that has not failed in this poll, if there is one.
func (c *cluster) anyUp() *broker {
	brokers := c.inOrder()
	return brokers[max(0, slices.IndexFunc(brokers, func(b *broker) bool { return b.down == nil }))]
}

// controller returns the broker for what only the controller answers. Without ZooKeeper, any passes that on.
func (c *cluster) controller(id int32) *broker {
	if b := c.brokers[id]; b != nil && b.down == nil {
		return b
	}
	return c.anyUp()
}

func (c *cluster) close() {
	for _, b := range c.guides() {
		b.Close()
	}
}

// gather runs one step on all brokers side by side, and joins what they return.
func gather[T any](ctx context.Context, c *cluster, ask func(context.Context, *broker) []T) (all []T) {
	var mu sync.Mutex
	c.each(ctx, func(ctx context.Context, b *broker) {
		found := ask(ctx, b)
		mu.Lock()
		defer mu.Unlock()
		all = append(all, found...)
	})
	return all
}
