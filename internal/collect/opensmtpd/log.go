package opensmtpd

import (
	"strings"
	"time"

	"capmon/internal/collect/mail"
	"capmon/internal/model"
	"capmon/internal/units"
)

// parseLogLine reads a line of syslog, or of smtpd -d.
func parseLogLine(line string, emit func(mail.Event)) {
	if _, text, ok := mail.Syslog(line); ok && !isEnvelopeID(line[:min(len(line), 16)]) {
		line = text
	}
	// The first word is a session's ID, or what kind of envelope the queue tells of.
	_, text, _ := strings.Cut(line, " ")
	if id, fields, ok := cutEnvelope(text, "smtp envelope evpid="); ok {
		emit(mail.Event{Kind: mail.Queued, ID: id, Sender: mail.Between(fields, " from=<", "> to=<")})
	} else if id, fields, ok := cutEnvelope(text, "mta delivery evpid="); ok {
		parseDelivery(mail.Event{ID: id}, fields, emit)
	} else if id, fields, ok := cutEnvelope(text, "mda delivery evpid="); ok {
		parseDelivery(mail.Event{ID: id, Route: mail.Route{Hop: "mda", Via: model.Mailstore}}, fields, emit)
	} else if id, _, ok := cutEnvelope(text, "Expire for "); ok {
		emit(mail.Event{Kind: mail.Expired, ID: id})
	} else if id, _, ok := cutEnvelope(text, "Remove for "); ok {
		emit(mail.Event{Kind: mail.Deleted, ID: id})
	} else if fields, ok := strings.CutPrefix(text, "smtp failed-command "); ok {
		emit(mail.Event{Kind: mail.Rejected, Rejection: rejection(fields)})
	}
}

// rejection reads the command that failed and the reply to it.
func rejection(fields string) model.Rejection {
	switch {
	case strings.HasPrefix(fields, `command="AUTH`):
		return model.LoginFailed
	case strings.Contains(fields, `" result="4`):
		return model.RejectedForNow
	default:
		return model.RejectedForGood
	}
}

func cutEnvelope(text, prefix string) (id, rest string, ok bool) {
	if text, ok = strings.CutPrefix(text, prefix); !ok || len(text) < 16 {
		return "", "", false
	}
	return text[:16], text[16:], isEnvelopeID(text[:16])
}

// parseDelivery reads the outcome of an attempt. Only a relay's values are in quotes.
func parseDelivery(e mail.Event, fields string, emit func(mail.Event)) {
	fields, reply, _ := strings.Cut(fields, " stat=")
	e.Mailbox = mail.Between(fields, "> to=<", "> ")
	e.Domain = mail.Domain(e.Mailbox)
	if relay := mail.Between(fields, ` relay="`, `"`); relay != "" {
		// "192.0.2.1 (mx.example.org)", or a name alone.
		e.Hop = mail.Host(strings.Trim(relay[strings.IndexByte(relay, ' ')+1:], "()"))
	}
	switch strings.Trim(fields[strings.LastIndexByte(fields, '=')+1:], `"`) {
	case "Ok":
		delay, err := units.ParseDuration(mail.Between(fields, " delay=", " "))
		e.Kind, e.Delay = mail.Sent, model.Maybe[time.Duration]{Value: delay, Known: err == nil}
	case "TempFail":
		e.Kind = mail.Postponed
		e.Explain("", strings.Trim(reply, `"`))
	case "PermFail":
		e.Kind = mail.Bounced
		e.Explain("", strings.Trim(reply, `"`))
	default:
		return
	}
	emit(e)
}
