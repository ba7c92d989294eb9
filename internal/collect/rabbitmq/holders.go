package rabbitmq

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"capmon/internal/collect/rabbitmq/jsonscan"
	"capmon/internal/model"
)

const (
	// suspectAfter is how long a queue must look stuck before its consumers are asked about.
	suspectAfter = 25 * time.Second
	// They are asked about again after these times: sooner if one holds messages and has acked none.
	askSilentAfter, askBusyAfter = 10 * time.Second, 55 * time.Second
	// maxHolderRequests bounds the requests for all that in one poll.
	maxHolderRequests = 50
	// manyChannels is the number from which a vhost's list of channels is cheaper than a request for each.
	manyChannels = 16
	// slowTurnover is the time in flight from which it is worth looking for a consumer that holds the messages.
	slowTurnover = 5 * time.Second
)

// inquiry is what is known of the consumers of a queue that looks stuck.
type inquiry struct {
	askAt time.Time
	// holders are from the last answer, and fresh says that this poll got it.
	holders []model.Holder
	fresh   bool
	// stopped says that one of them holds messages and has acked none since the answer before.
	stopped bool
}

// suspect notes whether a queue's unacked messages could all be with one consumer that has stopped.
// That is so if they fill one prefetch, or are more than a few seconds' work.
func (w *watch) suspect(now time.Time, q *queueFigures, c consumption, ackRate float64) {
	share := 2.0
	if c.acking > 0 && !math.IsInf(c.prefetch, 1) {
		share = c.prefetch / c.acking
	}
	unacked := q.unacked.Value
	switch {
	case unacked == 0 || c.uncounted || unacked < share && unacked <= ackRate*slowTurnover.Seconds():
		w.inquiry = nil
	case w.inquiry == nil:
		w.inquiry = &inquiry{askAt: now.Add(suspectAfter)}
	}
}

// askAboutHolders asks about the queues that look stuck, starting with those that have waited longest for their turn.
func (s *source) askAboutHolders(ctx context.Context, now time.Time, from *survey) {
	if !from.managed || s.management.overview.statsOff || s.management.overview.ratesOff {
		return
	}
	var due []name
	for i := range from.queues {
		queue := from.queues[i].name
		if w := s.listed[i]; w.inquiry != nil && !now.Before(w.inquiry.askAt) && s.mayRead(queue.vhost) {
			due = append(due, queue)
		}
	}
	slices.SortFunc(due, func(a, b name) int { return s.watches[a].inquiry.askAt.Compare(s.watches[b].inquiry.askAt) })
	// The figures are in hand, and must not be lost to a poll that takes too long.
	ctx, cancel := share(ctx, 2)
	defer cancel()
	asker := holderAsker{management: s.management, listed: map[string]map[string]model.Holder{}}
	for _, queue := range due {
		if asker.requests >= maxHolderRequests {
			return
		}
		in := s.watches[queue].inquiry
		first := in.holders == nil
		in.askAt = now.Add(askBusyAfter)
		if s.failedToRead("the progress of each consumer", asker.renew(ctx, queue, in)) {
			return
		}
		if first || in.stopped {
			in.askAt = now.Add(askSilentAfter)
		}
	}
}

// holderAsker makes the requests of one poll.
type holderAsker struct {
	*management
	requests int
	// listed are the channels of the vhosts that have been listed whole.
	listed map[string]map[string]model.Holder
}

func (a *holderAsker) renew(ctx context.Context, queue name, in *inquiry) error {
	connections, err := a.readChannelsOf(ctx, queue)
	if err == nil && len(connections) > manyChannels && a.listed[queue.vhost] == nil {
		err = a.listChannels(ctx, queue.vhost)
	}
	if err != nil {
		return err
	}
	before := make(map[string]model.Holder, len(in.holders))
	for _, h := range in.holders {
		before[h.Name] = h
	}
	holders, stopped := make([]model.Holder, 0, len(connections)), false
	for channel, connection := range connections {
		h, err := a.readChannel(ctx, queue.vhost, channel)
		last, known := before[channel]
		idle := known && h.Held > 0 && h.Completed == last.Completed
		if h.Client = last.Client; err == nil && idle && h.Client == "" && a.requests < maxHolderRequests {
			h.Client, err = a.readClient(ctx, connection)
		}
		if err != nil {
			return err
		}
		if h.Name != "" {
			holders, stopped = append(holders, h), stopped || idle
		}
	}
	slices.SortFunc(holders, func(a, b model.Holder) int { return cmp.Compare(a.Name, b.Name) })
	in.holders, in.stopped, in.fresh = holders, stopped, true
	return nil
}

// ask reads one object, unless it has just gone.
func (a *holderAsker) ask(ctx context.Context, path, query string, read func(*jsonscan.Scanner)) error {
	a.requests++
	err := a.get(ctx, path, query, func(s *jsonscan.Scanner) error {
		read(s)
		return nil
	})
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// readChannelsOf returns the channels that consume a queue, each with its connection.
func (a *holderAsker) readChannelsOf(ctx context.Context, queue name) (map[string]string, error) {
	channels := map[string]string{}
	return channels, a.ask(ctx, queue.path(), "columns=consumer_details.channel_details", func(s *jsonscan.Scanner) {
		for key := range s.Fields() {
			if string(key) != "consumer_details" {
				continue
			}
			for range s.Items() {
				if c := scanConsumer(s); c.channel != "" {
					channels[c.channel] = c.connection
				}
			}
		}
	})
}

const channelColumns = "columns=name,messages_unacknowledged,message_stats.ack"

func (a *holderAsker) listChannels(ctx context.Context, vhost string) error {
	a.requests += manyChannels
	all := map[string]model.Holder{}
	a.listed[vhost] = all
	return a.list(ctx, "vhosts/"+url.PathEscape(vhost)+"/channels", channelColumns, func(s *jsonscan.Scanner) {
		h := scanChannel(s)
		all[h.Name] = h
	})
}

func (a *holderAsker) readChannel(ctx context.Context, vhost, channel string) (h model.Holder, err error) {
	if all := a.listed[vhost]; all != nil {
		return all[channel], nil
	}
	err = a.ask(ctx, "channels/"+url.PathEscape(channel), channelColumns, func(s *jsonscan.Scanner) { h = scanChannel(s) })
	return h, err
}

func scanChannel(s *jsonscan.Scanner) (h model.Holder) {
	for key := range s.Fields() {
		switch string(key) {
		case "name":
			h.Name = text(s)
		case "messages_unacknowledged":
			h.Held = number(s).Value
		case "message_stats":
			h.Completed = scanCounters(s).completed
		}
	}
	return h
}

// readClient returns the name that a connection gave itself, or else its user.
func (a *holderAsker) readClient(ctx context.Context, connection string) (string, error) {
	var own, user string
	err := a.ask(ctx, "connections/"+url.PathEscape(connection), "", func(s *jsonscan.Scanner) {
		for key := range s.Fields() {
			switch string(key) {
			case "user_provided_name":
				own = text(s)
			case "user":
				user = "user " + text(s)
			}
		}
	})
	return cmp.Or(own, user), err
}
