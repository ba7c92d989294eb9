package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"capmon/internal/collect/kafka/wire"
)

const (
	// hedgeAfter is how long metadata is awaited from one broker before another is asked too.
	hedgeAfter = time.Second
	maxBrokers = 2_000
)

// metadata returns the first good answer that any broker gives, and adopts its list of brokers.
func (c *cluster) metadata(ctx context.Context) (*wire.Metadata, error) {
	type answer struct {
		from  *wire.Broker
		reply *wire.Metadata
		err   error
	}
	ctx, cancel := step(ctx)
	defer cancel()
	hedge := time.NewTicker(max(time.Millisecond, min(hedgeAfter, timeLeft(ctx)/4)))
	defer hedge.Stop()

	var first answer
	var failures []string
	answers := make(chan answer)
	for guides, pending := c.guides(), 0; len(guides)+pending > 0; {
		// Each wait doubles those who are asked, so that many silent brokers do not use up the time.
		for range min(len(guides), max(1, pending)) {
			go func(b *wire.Broker) {
				reply, err := askMetadata(ctx, b)
				answers <- answer{b, reply, err}
			}(guides[0])
			guides, pending = guides[1:], pending+1
		}
		select {
		case <-hedge.C:
		case a := <-answers:
			pending--
			if a.err != nil {
				failures = append(failures, a.from.Address+": "+a.err.Error())
			} else if first.reply == nil {
				first, guides = a, nil
				cancel()
			}
		}
	}
	if first.reply == nil {
		return nil, errors.New(summary(failures))
	}
	c.guide = first.from
	c.adopt(first.reply.Brokers)
	return first.reply, nil
}

// guides returns all who could give metadata, the likeliest first.
func (c *cluster) guides() []*wire.Broker {
	var guides []*wire.Broker
	if c.guide != nil {
		guides = append(guides, c.guide)
	}
	add := func(b *wire.Broker) {
		if b != c.guide {
			guides = append(guides, b)
		}
	}
	// Brokers and seeds take turns: all brokers may have moved, while a seed's name follows them.
	seeds := c.seeds
	for _, b := range c.brokers {
		if b.down == nil {
			add(b.Broker)
		}
		if len(seeds) > 0 {
			add(seeds[0])
			seeds = seeds[1:]
		}
	}
	for _, seed := range seeds {
		add(seed)
	}
	for _, b := range c.brokers {
		if b.down != nil {
			add(b.Broker)
		}
	}
	return guides
}

func askMetadata(ctx context.Context, b *wire.Broker) (*wire.Metadata, error) {
	response, err := b.Request(ctx, &wire.AskMetadata{MetadataRequest: kmsg.NewMetadataRequest()})
	reply, _ := response.(*wire.Metadata)
	switch {
	case wire.HungUp(err):
		return nil, fmt.Errorf("%w: see whether this listener needs sasl", err)
	case err != nil:
		return nil, err
	case len(reply.Brokers) == 0:
		return nil, errors.New("it knows of no brokers yet")
	case len(reply.Brokers) > maxBrokers:
		return nil, fmt.Errorf("it lists %d brokers, and the limit is %d", len(reply.Brokers), maxBrokers)
	}
	return reply, nil
}

// adopt makes the listed brokers the cluster's members, and keeps the connections that still fit.
func (c *cluster) adopt(listed []kmsg.MetadataResponseBroker) {
	brokers := make(map[int32]*broker, len(listed))
	for _, l := range listed {
		address := net.JoinHostPort(l.Host, strconv.Itoa(int(l.Port)))
		if known := c.brokers[l.NodeID]; known != nil && known.Address == address {
			brokers[l.NodeID] = known
		} else {
			brokers[l.NodeID] = &broker{Broker: c.dialer.Broker(address), id: l.NodeID, open: map[string][]lookup{}}
		}
	}
	for id, b := range c.brokers {
		if brokers[id] != b {
			b.Close()
		}
	}
	c.brokers = brokers
}

// summary joins the first few of some remarks, without repeats.
func summary(remarks []string) string {
	const most = 3
	slices.Sort(remarks)
	if remarks = slices.Compact(remarks); len(remarks) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(remarks[:most], "; "), len(remarks)-most)
	}
	return strings.Join(remarks, "; ")
}
