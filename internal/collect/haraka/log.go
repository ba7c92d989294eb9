package haraka

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"capmon/internal/collect/mail"
	"capmon/internal/model"
)

// logReader joins the lines of Haraka's log. Some name a queue file, and others
// only the UUID inside it. Nothing else tells why mail was deferred.
type logReader struct {
	ids map[string]string // by UUID
	// replies are why the attempts under way will be deferred, by UUID.
	replies map[string]string
}

func newLogReader() *logReader {
	return &logReader{ids: map[string]string{}, replies: map[string]string{}}
}

func (l *logReader) parse(line string, emit func(mail.Event)) {
	uuid, text := outboundRecord(line)
	if uuid == "" {
		return
	}
	switch verb, rest, _ := strings.Cut(strings.TrimLeft(text, " "), " "); verb {
	case "delivered":
		if name, ok := parseName(value(" "+rest, "file")); ok {
			delete(l.ids, uuid)
			route := mail.Route{Domain: mail.Host(value(rest, "domain")), Hop: mail.Host(value(rest, "host"))}
			e := mail.Event{Kind: mail.Sent, ID: name.id, Route: route}
			if seconds, err := strconv.ParseFloat(value(rest, "delay"), 64); err == nil {
				e.Delay = model.Some(model.Duration(seconds))
			}
			// The recipients are counted as delivered/deferred/bounced.
			delivered, _, _ := strings.Cut(value(rest, "rcpts"), "/")
			n, _ := strconv.ParseUint(delivered, 10, 12)
			for range max(1, n) {
				emit(e)
			}
		}
	case "recipient":
		if _, reply, ok := strings.Cut(rest, "> deferred: "); ok {
			l.replies[strings.Clone(uuid)] = mail.Quote(reply)
		}
	case "Temp":
		file, cause, _ := strings.Cut(strings.TrimPrefix(rest, "failing "), " for ")
		if name, ok := parseName(file); ok {
			l.ids[strings.Clone(uuid)] = name.id
			_, cause, _ = strings.Cut(cause, " seconds: ")
			e := mail.Event{Kind: mail.Postponed, ID: name.id}
			e.Explain("", cmp.Or(l.replies[uuid], cause))
			delete(l.replies, uuid)
			emit(e)
		}
	case "bouncing":
		e := mail.Event{Kind: mail.Bounced, ID: uuid}
		if e.Explain("", strings.TrimPrefix(rest, "mail: ")); strings.HasPrefix(rest, "mail: Too many failures") {
			e.Kind = mail.Expired
		}
		emit(e)
	}
}

// feed is the log, with each bounce put under the ID of its file.
type feed struct {
	mail.Feed
	log *logReader
	// unmatched bounces wait for one listing, which may find their files not yet removed.
	unmatched []mail.Event
}

// Read implements mail.Feed.
func (f *feed) Read(ctx context.Context, emit func(mail.Event)) error {
	for _, e := range f.unmatched {
		// Mail that fails at once may never be seen under its file's name.
		e.ID = cmp.Or(f.log.ids[e.ID], e.ID)
		emit(e)
	}
	f.unmatched = nil
	return f.Feed.Read(ctx, func(e mail.Event) {
		if e.Kind == mail.Bounced || e.Kind == mail.Expired {
			id, known := f.log.ids[e.ID]
			if !known && e.Past.IsZero() {
				f.unmatched = append(f.unmatched, e)
				return
			}
			e.ID = cmp.Or(id, e.ID)
		}
		emit(e)
	})
}

// keepOnly forgets the mail that has left, once there is enough of it to be worth a pass.
func (l *logReader) keepOnly(queued []*mail.Message) {
	const slack = 1000
	if max(len(l.ids), len(l.replies)) < 2*len(queued)+slack {
		return
	}
	present := make(map[string]bool, len(queued))
	for _, m := range queued {
		present[m.ID] = true
	}
	maps.DeleteFunc(l.ids, func(_, id string) bool { return !present[id] })
	clear(l.replies)
}

func value(fields, key string) string { return mail.Between(fields, " "+key+"=", " ") }

// outboundRecord returns the UUID and the text of a line about outgoing mail, in
// any of the three formats of log.ini, after any time or syslog header.
func outboundRecord(line string) (uuid, text string) {
	if !strings.Contains(line, "outbound") {
		return "", ""
	}
	start := recordStart.FindStringIndex(line)
	if start == nil {
		return "", ""
	}
	switch record := line[start[0]:]; record[0] {
	case '{':
		return fromJSON(record)
	case 'l':
		return fromLogfmt(line[start[1]:])
	default:
		uuid, text, _ = strings.Cut(line[start[1]:], "] ")
		if text, ok := strings.CutPrefix(text, "[outbound] "); ok {
			return uuid, text
		}
		return "", ""
	}
}

var recordStart = regexp.MustCompile(`\[[A-Z]+\] \[|level=[A-Z]+ uuid=|\{"level":`)

func fromLogfmt(record string) (uuid, text string) {
	uuid, text, _ = strings.Cut(record, " ")
	text, ok := strings.CutPrefix(text, "origin=outbound message=")
	if !ok {
		return "", ""
	}
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		message, _ := strconv.Unquote(quoted)
		text = message + text[len(quoted):]
	}
	return uuid, text
}

func fromJSON(record string) (uuid, text string) {
	var r struct {
		UUID, Origin, Message, Domain, Host, Rcpts string
		Delay                                      float64
		File                                       string `json:"delivered file"`
	}
	if json.Unmarshal([]byte(record), &r) != nil || r.Origin != "outbound" {
		return "", ""
	}
	if r.File != "" {
		r.Message = "delivered file=" + r.File + " domain=" + r.Domain + " host=" + r.Host +
			" delay=" + strconv.FormatFloat(r.Delay, 'f', -1, 64) + " rcpts=" + r.Rcpts
	}
	return r.UUID, r.Message
}
