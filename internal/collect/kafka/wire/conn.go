package wire

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// MaxReply is the size of the longest reply that is read. The metadata of a
	// million partitions takes about half of it.
	MaxReply = 100 << 20
	// maxGreeting bounds replies until the other side has shown itself to be a broker.
	maxGreeting = 1 << 20
)

var (
	errTimeout  = errors.New("no answer in time")
	errNotKafka = errors.New("the reply is not in Kafka's protocol")
	errWantsTLS = errors.New("the broker expects TLS: set tls to true")
)

// closedError is a connection that the other side has ended.
type closedError struct{ cause error }

func (e *closedError) Error() string {
	if errors.Is(e.cause, io.EOF) || errors.Is(e.cause, io.ErrUnexpectedEOF) {
		return "the broker closed the connection"
	}
	return e.cause.Error()
}

// HungUp reports whether an error means that the broker ended the connection.
func HungUp(err error) bool {
	_, ok := errors.AsType[*closedError](err)
	return ok
}

// conn is one connection. After any error but ErrUnsupported it is of no further use.
type conn struct {
	net.Conn
	format   *kmsg.RequestFormatter
	versions map[kmsg.Key]int16
	maxReply int
	sent     int32
	// buffer holds one request or reply after another.
	buffer []byte
}

// Request implements kmsg.Requestor.
func (c *conn) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	version, ok := c.versions[kmsg.Key(request.Key())]
	if !ok {
		return nil, ErrUnsupported
	}
	request.SetVersion(version)

	stop := context.AfterFunc(ctx, func() { _ = c.SetDeadline(time.Unix(1, 0)) })
	body, err := c.exchange(request)
	if !stop() {
		return nil, errTimeout
	}
	if err != nil {
		return nil, err
	}
	return decode(request, body)
}

// exchange sends a request, and returns what follows the correlation ID in its reply.
func (c *conn) exchange(request kmsg.Request) ([]byte, error) {
	c.sent++
	c.buffer = c.format.AppendRequest(c.buffer[:0], request, c.sent)
	if _, err := c.Write(c.buffer); err != nil {
		return nil, &closedError{err}
	}
	var head [8]byte
	n, err := io.ReadFull(c, head[:])
	const tlsAlert, tlsMajor = 21, 3
	if n >= 2 && head[0] == tlsAlert && head[1] == tlsMajor && c.sent == 1 {
		return nil, errWantsTLS
	}
	if err != nil {
		return nil, &closedError{err}
	}
	size, id := int64(binary.BigEndian.Uint32(head[:]))-4, int32(binary.BigEndian.Uint32(head[4:]))
	switch {
	case size < 0 || id != c.sent:
		return nil, errNotKafka
	case size > int64(c.maxReply):
		return nil, fmt.Errorf("the reply has %d bytes, and the limit is %d", size, c.maxReply)
	}
	return c.readBody(int(size))
}

// readBody takes memory as the bytes come, and not on the word of a length field.
func (c *conn) readBody(size int) ([]byte, error) {
	body := c.buffer[:0]
	for len(body) < size {
		have, more := len(body), min(size-len(body), max(maxGreeting, 7*len(body)))
		body = slices.Grow(body, more)[:have+more]
		if _, err := io.ReadFull(c, body[have:]); err != nil {
			return nil, &closedError{err}
		}
	}
	c.buffer = body
	return body, nil
}

func decode(request kmsg.Request, body []byte) (kmsg.Response, error) {
	reply := request.ResponseKind()
	if reply.IsFlexible() {
		body = afterTags(body)
	}
	if reply.ReadFrom(body) != nil {
		return nil, errNotKafka
	}
	return reply, nil
}

// skipTags passes over tagged fields, of which there mostly are none.
func skipTags(r *kbin.Reader) {
	if len(r.Src) > 0 && r.Src[0] == 0 {
		r.Src = r.Src[1:]
	} else {
		kmsg.SkipTags(r)
	}
}

// afterTags returns what follows the tagged fields of a header, or nothing if they are broken.
func afterTags(data []byte) []byte {
	r := kbin.Reader{Src: data}
	skipTags(&r)
	return r.Src
}
