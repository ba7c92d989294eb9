package state

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"

	"capmon/internal/monitor/incident"
)

// Writer writes a state. It keeps its first error for Close.
type Writer struct {
	out  *bufio.Writer
	body bytes.Buffer
	err  error
}

// NewWriter begins a state.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 1<<16)}
	_, w.err = fmt.Fprintf(w.out, header, version)
	return w
}

// Source begins a source.
func (w *Writer) Source(s *Source) { w.record(sourceRecord, s) }

// Queue adds a queue to the source.
func (w *Writer) Queue(q *Queue) { w.record(queueRecord, q) }

// Incident adds an incident that is over to the source.
func (w *Writer) Incident(i *incident.Incident) { w.record(incidentRecord, i) }

// Close ends the state.
func (w *Writer) Close() error {
	w.record(endRecord, nil)
	return cmp.Or(w.err, w.out.Flush())
}

func (w *Writer) record(kind byte, value any) {
	if w.err != nil {
		return
	}
	w.body.Reset()
	if w.err = encoding.MarshalToBuffer(value, &w.body); w.err != nil {
		return
	}
	body := w.body.Bytes()
	head := binary.BigEndian.AppendUint32(append([]byte(marker), kind), uint32(len(body)))
	sum := crc32.Update(crc32.ChecksumIEEE(head[len(marker):]), crc32.IEEETable, body)
	for _, part := range [][]byte{head, body, binary.BigEndian.AppendUint32(nil, sum)} {
		_, w.err = w.out.Write(part) // once it has failed, it always does
	}
}
