package postfix

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"capmon/internal/collect/mail"
	"capmon/internal/model"
)

// queues are the folders of a spool that hold messages, in the order that mail moves through them.
var queues = []mail.State{mail.Maildrop, mail.Incoming, mail.Active, mail.Deferred, mail.Hold, mail.Corrupt}

// spoolFormat is the mail.Format of Postfix's spool.
type spoolFormat struct {
	instance
	explainer
	// logged reports whether the feed tells why mail is deferred.
	logged func() bool
	parts  []mail.Part
}

func (f *spoolFormat) Folders() ([]mail.Folder, error) {
	// Postfix moves its files to a new hash_queue_depth only when it starts, so any depth is searched.
	const anyDepth = 5
	folders := make([]mail.Folder, len(queues))
	for i, state := range queues {
		folders[i] = mail.Folder{Path: f.path(state.String()), State: state, Depth: anyDepth, Optional: state == mail.Corrupt}
	}
	return folders, nil
}

func (f *spoolFormat) Identify(name string) (string, bool) { return name, isQueueID(name) }

// isQueueID takes short and long IDs, and not the names with a dot that files have while they are made.
func isQueueID(name string) bool { return len(name) >= 6 && len(name) <= 32 && mail.Alphanumeric(name) }

// Postfix keeps two flags in the mode of a queue file.
const (
	modeFinished fs.FileMode = 0o700
	modeExpired  fs.FileMode = 0o010
)

func (f *spoolFormat) Read(file *mail.File, m *mail.Message) error {
	hadDeferLog := m.Files == 2
	m.Disk, m.Files = file.Disk, 1
	if m.State == mail.Corrupt {
		return nil
	}
	if file.Mode&modeFinished != modeFinished {
		return mail.ErrUnfinished
	}
	if m.Arrived == 0 {
		if err := f.readEnvelope(file, m); err != nil {
			return err
		}
	}
	if file.Mode&modeExpired != 0 {
		m.Expires = m.Arrived
	}
	if m.State != mail.Deferred {
		return nil
	}
	m.Tried, m.Due = mail.At(file.Changed), mail.At(file.Modified.Add(-early))
	if hadDeferLog && file.Touched && f.logged() && m.To.Recipients() == 1 {
		// The log has told of this retry, and of its reason.
		m.Disk, m.Files = m.Disk+mail.Allocated(1), 2
		return nil
	}
	return f.readDeferLog(file, m)
}

func (f *spoolFormat) readDeferLog(file *mail.File, m *mail.Message) (err error) {
	var log []byte
	// The largest has room for about 10,000 recipients.
	for _, limit := range [...]int{4 << 10, 256 << 10, 8 << 20} {
		if log, err = file.ReadAt(f.deferLog(m.ID), 0, limit); err != nil || len(log) < limit {
			break
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It is being tried again, or was released from hold.
	}
	m.Disk, m.Files = m.Disk+mail.Allocated(int64(len(log))), 2
	filter := m.To.Main().Route
	f.parts = f.parts[:0]
	parseDeferLog(log, func(d deferral) {
		part := f.explain(d)
		if filter.Via == model.Filter {
			part.Route = filter
		}
		f.parts = append(f.parts, part)
	})
	if len(f.parts) > 0 {
		m.To = mail.To(f.parts...)
	}
	return err
}

// readEnvelope leaves unknown what a damaged file does not tell: it is queued all the same.
func (f *spoolFormat) readEnvelope(file *mail.File, m *mail.Message) error {
	var e envelope
	for _, limit := range [...]int{2 << 10, 64 << 10} {
		head, err := file.Head(limit)
		if err != nil {
			return err
		}
		var short bool
		if e, short = parseEnvelope(head); !short || len(head) < limit {
			break
		}
	}
	// Until an attempt tells them apart, all recipients go by the first one's domain.
	part := mail.Part{Route: mail.Route{Domain: e.domain}, Recipients: max(1, int(e.recipients))}
	if e.filter != "" {
		part.Hop, part.Via = filterHop(e.filter), model.Filter
	}
	m.Size, m.Arrived, m.Notice, m.To = cmp.Or(e.size, file.Size), e.arrived, e.nullSender, mail.To(part)
	if e.arrived != 0 {
		m.Expires = f.expiry(cmp.Or(e.created, e.arrived), e.nullSender)
	}
	return nil
}

// deferLog returns the path of the file that says why a message was deferred.
func (f *spoolFormat) deferLog(id string) string {
	const separator = string(filepath.Separator)
	var hashed [2 * deepestHash]byte
	for i, c := range []byte(hashOf(id)[:f.deferDepth]) {
		hashed[2*i], hashed[2*i+1] = c, filepath.Separator
	}
	return f.queueDirectory + separator + "defer" + separator + string(hashed[:2*f.deferDepth]) + id
}

// hashOf returns the microseconds of a queue ID in hexadecimal, which name its folders.
// A short ID starts with them, and a long one has them in base 52 before its last z.
func hashOf(id string) string {
	const digits, length = "0123456789BCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz", 4
	end := strings.LastIndexByte(id, 'z')
	if end < length {
		return id
	}
	micros := 0
	for _, c := range id[end-length : end] {
		micros = micros*len(digits) + strings.IndexRune(digits, c)
	}
	return fmt.Sprintf("%05X", micros)
}

// watchFormat counts mail by its passage through the active queue.
func (in *instance) watchFormat() mail.WatchFormat {
	kinds := map[mail.ChangeKind]mail.EventKind{mail.MovedIn: mail.Queued, mail.MovedOut: mail.Postponed, mail.Removed: mail.Left}
	return mail.WatchFormat{
		Dir: in.path("active"),
		Translate: func(change mail.Change, emit func(mail.Event)) {
			if kind, ok := kinds[change.Kind]; ok && isQueueID(change.Name) {
				emit(mail.Event{Kind: kind, ID: change.Name})
			}
		},
		Tells: mail.Ends,
	}
}
