package sendmail

import (
	"strconv"
	"strings"
	"time"

	"capmon/internal/collect/mail"
	"capmon/internal/model"
)

// parseLogLine reads a line of syslog. The tag is whatever -L made it, so it is not looked at.
func parseLogLine(line string, emit func(mail.Event)) {
	_, text, _ := mail.Syslog(line)
	id, text, _ := strings.Cut(text, ": ")
	switch {
	case !isID(id):
	case strings.HasPrefix(text, "ruleset=check_"):
		emit(mail.Event{Kind: mail.Rejected, Rejection: byClass(field(text, "reject"), model.RejectedForNow, model.RejectedForGood)})
	case strings.HasPrefix(text, "Milter"):
		parseMilter(text, emit)
	case strings.HasPrefix(text, "from="):
		parseArrival(id, text[len("from="):], emit)
	case strings.HasPrefix(text, "to="):
		parseOutcome(id, text[len("to="):], emit)
	default:
		parseNotice(id, text, emit)
	}
}

func byClass(reply string, forNow, forGood model.Rejection) model.Rejection {
	if strings.HasPrefix(reply, "4") {
		return forNow
	}
	return forGood
}

func parseMilter(text string, emit func(mail.Event)) {
	switch reply := field(text, "reject"); {
	case strings.HasPrefix(text, "Milter (") && strings.HasSuffix(text, "): to error state"):
		emit(mail.Event{Kind: mail.MilterFailed})
	case strings.HasPrefix(text, "Milter: ") && strings.HasSuffix(text, "temp failing commands"):
		emit(mail.Event{Kind: mail.Rejected, Rejection: model.MilterForNow})
	case strings.HasPrefix(text, "Milter: ") && reply != "":
		emit(mail.Event{Kind: mail.Rejected, Rejection: byClass(reply, model.MilterForNow, model.MilterForGood)})
	}
}

func parseArrival(id, text string, emit func(mail.Event)) {
	sender, fields, _ := strings.Cut(text, ", size=")
	// A reception that failed has no message ID. A local submission has no daemon,
	// and is counted when the daemon gets it.
	if field(fields, "msgid") != "" && field(fields, "daemon") != "" && field(fields, "nrcpts") != "0" {
		recipients, _ := strconv.Atoi(field(fields, "nrcpts"))
		emit(mail.Event{Kind: mail.Queued, ID: id, Sender: strings.Trim(sender, "<>"), Recipients: recipients})
	}
}

func parseOutcome(id, text string, emit func(mail.Event)) {
	recipients, fields, _ := strings.Cut(text, ", delay=")
	recipients, _, _ = strings.Cut(recipients, ", ctladdr=")
	fields, reply, _ := strings.Cut(fields, ", stat=")
	status, mailer := field(fields, "dsn"), field(fields, "mailer")
	e := mail.Event{ID: id}
	if relay, _, _ := strings.Cut(field(fields, "relay"), " "); relay != "" {
		e.Hop = mail.Host(relay)
	}
	class, _, _ := strings.Cut(status, ".")
	if mailer == "local" || e.Hop == "" && class == "2" {
		e.Hop, e.Via = mail.Host(mailer), model.Mailstore
	}
	switch {
	case mailer == "relay" && e.Hop == "127.0.0.1" && strings.HasSuffix(reply, "Message accepted for delivery)"):
		return // from the submission queue to the daemon, which delivers nothing
	case class == "2":
		e.Kind, e.Delay = mail.Sent, parseDelay(fields)
	case class == "4":
		e.Kind = mail.Postponed
		e.Explain(status, reply)
	case class == "5":
		e.Kind = mail.Bounced
		e.Explain(status, reply)
	default:
		return
	}
	for recipient := range strings.SplitSeq(recipients, ">,<") {
		e.Mailbox = strings.Trim(recipient, "<>")
		e.Domain = mail.Domain(e.Mailbox)
		emit(e)
	}
}

// parseDelay reads the [days+]hh:mm:ss that some fields start with.
func parseDelay(fields string) model.Maybe[time.Duration] {
	clock, _, _ := strings.Cut(fields, ",")
	days := 0
	if before, after, ok := strings.Cut(clock, "+"); ok {
		days, _ = strconv.Atoi(before)
		clock = after
	}
	t, err := time.Parse(time.TimeOnly, clock)
	if err != nil {
		return model.Maybe[time.Duration]{}
	}
	return model.Some(t.AddDate(0, 0, days).Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)))
}

// parseNotice reads the line that announces a bounce, which has no from= line.
func parseNotice(id, text string, emit func(mail.Event)) {
	bounce, text, _ := strings.Cut(text, ": ")
	switch kind, cause, _ := strings.Cut(text, ": "); kind {
	case "DSN", "return to sender", "sender notify", "postmaster notify":
		if !isID(bounce) {
			return
		}
		if strings.HasPrefix(cause, "Cannot send message for ") {
			emit(mail.Event{Kind: mail.Expired, ID: id})
		}
		emit(mail.Event{Kind: mail.Queued, ID: bounce})
	}
}

// field returns the value of a field that is not the first of a line.
func field(fields, name string) string { return mail.Between(fields, ", "+name+"=", ", ") }
