package rabbitmq

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"capmon/internal/collect/rabbitmq/jsonscan"
)

// subscription is a consumer that reads a stream over the stream protocol.
type subscription struct {
	// reader is the name under which it stores its offset, if it has one.
	reader string
	active bool
	// offset is the start of the last chunk sent to it, and lag the entries from there to the end.
	offset, lag, credits float64
	// consumed is the total of messages sent to it.
	consumed figure
	// filters says that it is sent only the chunks that may hold the values it asked for.
	filters bool
}

func (m *management) readSubscriptions(ctx context.Context, in scope) (map[name][]subscription, error) {
	const query = "columns=queue,offset,offset_lag,credits,consumed,active,properties"
	all := map[name][]subscription{}
	err := m.listIn(ctx, in, "stream/consumers", query, func(s *jsonscan.Scanner) {
		var stream name
		sub := subscription{active: true}
		for key := range s.Fields() {
			switch string(key) {
			case "queue":
				stream = scanName(s)
			case "properties":
				sub.scanProperties(s)
			case "consumed":
				sub.consumed = number(s)
			case "active":
				sub.active, _ = s.Bool()
			case "offset":
				sub.offset = number(s).Value
			case "offset_lag":
				sub.lag = number(s).Value
			case "credits":
				sub.credits = number(s).Value
			}
		}
		all[stream] = append(all[stream], sub)
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (sub *subscription) scanProperties(s *jsonscan.Scanner) {
	for key := range s.Fields() {
		if sub.filters = sub.filters || bytes.HasPrefix(key, []byte("filter.")); string(key) == "name" {
			sub.reader = text(s)
		}
	}
}

// readStoredOffsets returns the last offset that each reader of a stream has stored, connected or not.
func (m *management) readStoredOffsets(ctx context.Context, stream name) (map[string]float64, error) {
	path := "stream/" + url.PathEscape(stream.vhost) + "/" + url.PathEscape(stream.name) + "/tracking"
	offsets := map[string]float64{}
	err := m.get(ctx, path, "type=offset", func(s *jsonscan.Scanner) error {
		for key := range s.Fields() {
			if string(key) != "offsets" {
				continue
			}
			for reader := range s.Fields() {
				offsets[string(reader)] = number(s).Value
			}
		}
		return nil
	})
	// The same login has just listed the stream, so it lacks nothing else.
	if hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
		return nil, errors.New("from RabbitMQ 4.2.9 and 4.3.3 that takes read permission on the stream " + strconv.Quote(stream.name) +
			" (rabbitmqctl set_permissions -p VHOST USER '^$' '^$' '^STREAM$'); without it, readers that were away when capmon started are unknown")
	}
	return offsets, err
}

// maxOffsetReads bounds the requests for stored offsets in one poll, since each stream takes its own.
const maxOffsetReads = 100

// readStreams brings the readers of the wanted streams up to date.
func (s *source) readStreams(ctx context.Context, now time.Time, from *survey, renewing bool) {
	s.lineUp(from)
	listed, vhosts := s.listStreams(from), map[string]bool{}
	for _, q := range listed {
		vhosts[q.vhost] = true
	}
	in := s.exchanges.visible.without(func(vhost string) bool { return !vhosts[vhost] })
	subscriptions, err := s.management.readSubscriptions(ctx, in)
	if s.failedToRead("the readers of streams, which takes the plugin rabbitmq_stream_management", err) {
		if !hasStatus(err, http.StatusBadRequest, http.StatusNotFound) {
			from.incomplete = append(from.incomplete, err.Error())
		}
		return
	}
	from.followed = true
	tracks, budget := s.management.overview.version.atLeast(3, 13, 0), maxOffsetReads
	for _, q := range listed {
		stream := s.streams[q.name]
		stream.observe(now, q.ready, subscriptions[q.name])
		stream.offsetsDue = stream.offsetsDue || renewing
		if tracks && stream.offsetsDue && q.ready.Known && in.has(q.vhost) && budget > 0 {
			budget--
			stream.offsetsDue = false
			if offsets, err := s.management.readStoredOffsets(ctx, q.name); !s.failedToRead("the offsets stored in streams", err) {
				stream.recall(now, offsets)
			}
		}
	}
}
