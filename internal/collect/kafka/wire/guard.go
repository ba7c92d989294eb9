package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// MaxGuardedReply is the size of the longest reply that reaches kafka-go.
const MaxGuardedReply = 1 << 20

// Guarded returns a connection for kafka-go's Writer and Reader, with TLS and the login done.
//
// kafka-go allocates whatever the lengths and counts in a reply ask for. So each reply is read
// whole, decoded by kmsg, which believes no count that the bytes do not bear out, and written anew.
func (d *Dialer) Guarded(ctx context.Context, _, address string) (net.Conn, error) {
	c, err := d.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return &guard{Conn: c.Conn}, nil
}

// guard may be read by one goroutine while another writes.
type guard struct {
	net.Conn
	reply bytes.Reader

	mu sync.Mutex
	// written is the part of a request that has been written so far.
	written []byte
	// awaited are the replies to come, in order.
	awaited []kmsg.Response
}

var guardedKeys = []kmsg.Key{kmsg.ApiVersions, kmsg.Metadata, kmsg.ListOffsets, kmsg.Produce, kmsg.Fetch}

// Write notes the kind and the version of each request.
func (g *guard) Write(data []byte) (int, error) {
	if err := g.note(data); err != nil {
		return 0, err
	}
	return g.Conn.Write(data)
}

func (g *guard) note(data []byte) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.written = append(g.written, data...); len(g.written) >= 8; {
		size := 4 + int(binary.BigEndian.Uint32(g.written))
		if len(g.written) < size {
			break
		}
		key := kmsg.Key(binary.BigEndian.Uint16(g.written[4:]))
		if !slices.Contains(guardedKeys, key) {
			return fmt.Errorf("a canary does not send %s", key.Name())
		}
		reply := key.Response()
		reply.SetVersion(int16(binary.BigEndian.Uint16(g.written[6:])))
		g.awaited, g.written = append(g.awaited, reply), g.written[size:]
	}
	return nil
}

func (g *guard) next() kmsg.Response {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.awaited) == 0 {
		return nil
	}
	reply := g.awaited[0]
	g.awaited = g.awaited[1:]
	return reply
}

func (g *guard) Read(into []byte) (int, error) {
	if g.reply.Len() == 0 {
		frame, err := g.readReply()
		if err != nil {
			_ = g.Close() // its place in the stream is lost
			return 0, err
		}
		g.reply.Reset(frame)
	}
	return g.reply.Read(into)
}

func (g *guard) readReply() ([]byte, error) {
	frame := make([]byte, 8)
	if _, err := io.ReadFull(g.Conn, frame); err != nil {
		return nil, err
	}
	size, reply := int64(binary.BigEndian.Uint32(frame))-4, g.next()
	switch {
	case size < 0 || reply == nil:
		return nil, errNotKafka
	case size > MaxGuardedReply:
		return nil, fmt.Errorf("%w: it has %d bytes, and the limit is %d", errTooLong, size, MaxGuardedReply)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(g.Conn, body); err != nil {
		return nil, err
	}
	if reply.IsFlexible() && reply.Key() != int16(kmsg.ApiVersions) {
		body, frame = afterTags(body), append(frame, 0)
	}
	if reply.ReadFrom(body) != nil {
		return nil, errNotKafka
	}
	if fetched, ok := reply.(*kmsg.FetchResponse); ok {
		if err := rewriteFetch(fetched); err != nil {
			return nil, err
		}
	}
	frame = reply.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame, nil
}

// rewriteFetch takes only what a Reader asks for, which is one partition, since that is how it reads the reply.
func rewriteFetch(reply *kmsg.FetchResponse) (err error) {
	if reply.ErrorCode != 0 {
		return Error(reply.ErrorCode)
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return errNotKafka
	}
	p := &reply.Topics[0].Partitions[0]
	p.RecordBatches, err = rewriteBatches(p.RecordBatches)
	return err
}

var (
	errTooLong    = errors.New("the reply is too long")
	errCompressed = errors.New("the topic holds compressed records: set its compression.type to producer, and let nothing else write to it")
)

// Refused reports whether an error is that of a reply which a guarded connection would not pass on.
func Refused(err error) bool {
	return errors.Is(err, errNotKafka) || errors.Is(err, errTooLong) || errors.Is(err, errCompressed)
}

// rewriteBatches leaves out a last batch that was cut short, as brokers send them.
func rewriteBatches(data []byte) ([]byte, error) {
	const lengthEnds, headerEnds, format, codec = 12, 61, 2, 7
	sound := []byte{}
	for len(data) >= lengthEnds {
		size := lengthEnds + int64(binary.BigEndian.Uint32(data[lengthEnds-4:]))
		if size > int64(len(data)) {
			break
		}
		var batch kmsg.RecordBatch
		if batch.ReadFrom(data[:size]) != nil || batch.Magic != format {
			return nil, errNotKafka
		}
		if batch.Attributes&codec != 0 {
			return nil, errCompressed
		}
		records, count, ok := rewriteRecords(batch.Records)
		if !ok || count != batch.NumRecords {
			return nil, errNotKafka
		}
		batch.Records, batch.Length = records, int32(headerEnds-lengthEnds+len(records))
		sound, data = batch.AppendTo(sound), data[size:]
	}
	return sound, nil
}

func rewriteRecords(data []byte) (sound []byte, count int32, ok bool) {
	for ; len(data) > 0; count++ {
		length, n := binary.Varint(data)
		var record kmsg.Record
		if n <= 0 || length < 0 || length > int64(len(data)-n) || record.ReadFrom(data[:n+int(length)]) != nil {
			return nil, 0, false
		}
		// A length of 0 takes one byte.
		record.Length = 0
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		sound, data = record.AppendTo(sound), data[n+int(length):]
	}
	return sound, count, true
}
