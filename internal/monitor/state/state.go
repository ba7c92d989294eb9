// Package state is the format of the state file. It writes the latest version, and reads all.
//
// Version 2 is the line "capmon state 2" and then records: a marker, a kind, a length,
// a body in CBOR, and the CRC-32 of kind, length and body. A source's record is followed
// by those of its queues and incidents, and a last one shows that nothing is missing.
// A field's number keeps its meaning for good. Fields and kinds of record may be added,
// and a reader passes over those that it does not know.
package state

import (
	"time"

	"github.com/fxamacker/cbor/v2"

	"capmon/internal/alerts"
	"capmon/internal/model/stored"
	"capmon/internal/monitor/incident"
)

const (
	header  = "capmon state %d\n"
	version = 2

	// marker lets a reader find the next record after damage. It is not UTF-8, so no ordinary name has it.
	marker = "\xff\xc0rc"

	sourceRecord, queueRecord, incidentRecord, endRecord = 's', 'q', 'i', 'e'
	// maxRecord is far above the largest queue, and the memory of the largest source.
	maxRecord = 1 << 27
)

// Source is what is kept of a source as a whole.
type Source struct {
	Name        string `cbor:"1,keyasint"`
	Fingerprint string `cbor:"2,keyasint"`
	// Shard is I/N for a daemon that had a part of the source, and empty in version 1.
	Shard       string    `cbor:"3,keyasint,omitempty"`
	LastSuccess time.Time `cbor:"4,keyasint,omitzero"`
	// Unheard is how long its polls had been failing.
	Unheard time.Duration `cbor:"5,keyasint,omitempty"`
	Alerts  alerts.Stored `cbor:"6,keyasint,omitzero"`
	// Memory is what the source itself wanted kept.
	Memory    cbor.RawMessage   `cbor:"7,keyasint,omitempty"`
	Incidents []*incident.Open  `cbor:"8,keyasint,omitempty"`
	Tally     incident.Tally    `cbor:"9,keyasint,omitzero"`
	Resources []stored.Resource `cbor:"10,keyasint,omitempty"`
}

// Queue is what is kept of a queue.
type Queue struct {
	Model stored.Queue `cbor:"1,keyasint"`
	// Unread is how long its source's polls had had no figures for it.
	Unread   time.Duration  `cbor:"2,keyasint,omitempty"`
	Alerts   alerts.Stored  `cbor:"3,keyasint,omitzero"`
	Incident *incident.Open `cbor:"4,keyasint,omitempty"`
	// Missing says that it had gone missing while behind, and might have come back.
	Missing bool `cbor:"5,keyasint,omitempty"`
	// Deleted says that it had gone while it paged, and Private that it was meant to go with its client.
	Deleted bool `cbor:"6,keyasint,omitempty"`
	Private bool `cbor:"7,keyasint,omitempty"`
	// PagesIfOverTarget is for version 1, which did not say whether a queue paged.
	PagesIfOverTarget bool `cbor:"-"`
}

// queueBody is how a queue is read. It leaves the model's part to the model's own, stricter, decoder.
type queueBody struct {
	Encoded cbor.RawMessage `cbor:"1,keyasint"`
	*Queue
}

var (
	encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC, ShortestFloat: cbor.ShortestFloat16}.UserBufferEncMode()
	decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 22, MaxMapPairs: 1 << 22}.DecMode()
)

// Marshal encodes a source's memory.
func Marshal(value any) (cbor.RawMessage, error) { return encoding.Marshal(value) }

// Unmarshal decodes what Marshal wrote.
func Unmarshal(data cbor.RawMessage, into any) error { return decoding.Unmarshal(data, into) }
