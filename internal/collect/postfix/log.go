package postfix

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"capmon/internal/collect/mail"
	"capmon/internal/model"
)

// logParser reads the lines of one instance, which is known by the tag of its queue manager.
type logParser struct {
	syslogName string
	// filters is as in instance.
	filters string
	explainer
	// logins has who submitted each message that is yet to be queued, by queue ID.
	logins mail.Memo[string, string]
	copies copies
	// manager is the process ID of the queue manager, for a log whose tags do not name it.
	manager string
}

func (p *logParser) format() mail.LogFormat {
	return mail.LogFormat{Parse: p.parse, Tells: mail.Outcomes | mail.Senders | mail.Ends | mail.Rejections | mail.Milters}
}

func (p *logParser) parse(line string, emit func(mail.Event)) {
	tag, text, ok := mail.Syslog(line)
	if !ok {
		return
	}
	// Solaris and its heirs put the priority first.
	if strings.HasPrefix(text, "[ID ") {
		_, text, _ = strings.Cut(text, "] ")
	}
	id, rest, _ := strings.Cut(text, ": ")
	name, daemon := tag, ""
	if slash := strings.LastIndexByte(tag, '/'); slash >= 0 {
		name, daemon = tag[:slash], tag[slash+1:]
	} else if name == p.syslogName {
		daemon = p.guessDaemon(line, rest)
	}
	// A service can add to the name through master.cf, as in postfix/submission/smtpd.
	service, ours := strings.CutPrefix(name, p.syslogName)
	ours = ours && (service == "" || service[0] == '/')

	e := mail.Event{ID: id}
	switch {
	case isQueueID(id) && strings.HasPrefix(rest, "to=<"):
		// A delivery agent can have any tag at all.
		e.IfKnown = true
		ok = p.parseOutcome(daemon, rest, &e)
	case !ours:
		return
	case strings.HasSuffix(daemon, "qmgr"):
		ok = service == "" && isQueueID(id) && p.parseQueueManager(rest, &e)
	case daemon == "postsuper":
		e.Kind, e.IfKnown = mail.Deleted, true
		ok = isQueueID(id) && (rest == "removed" || rest == "requeued")
	default:
		ok = p.parseIntake(rest, &e)
	}
	if ok {
		emit(e)
	}
}

// guessDaemon is for rsyslog's RFC 5424 format, which cuts the tag at its first slash.
func (p *logParser) guessDaemon(line, text string) string {
	switch pid := mail.ProcessID(line); {
	case strings.HasPrefix(text, "from=<"):
		p.manager = strings.Clone(pid)
		return "qmgr"
	case text == "removed" && (p.manager == "" || p.manager == pid):
		return "qmgr"
	case text == "removed", text == "requeued":
		return "postsuper"
	default:
		return ""
	}
}

func (p *logParser) parseQueueManager(text string, e *mail.Event) bool {
	if text == "removed" {
		e.Kind = mail.Left
		return true
	}
	sender, rest, ok := cutAddress(text, "from=<")
	switch counts, active := strings.CutSuffix(rest, " (queue active)"); {
	case ok && active:
		e.Kind, e.Sender = mail.Queued, sender
		e.Recipients, _ = strconv.Atoi(mail.Between(counts, ", nrcpt=", ","))
		e.Login, _ = p.logins.Take(e.ID)
	case ok && strings.HasSuffix(text, "expired, returned to sender"):
		e.Kind = mail.Expired
	default:
		return false
	}
	return true
}

var outcomes = map[string]mail.EventKind{"sent": mail.Sent, "deferred": mail.Postponed, "bounced": mail.Bounced, "SOFTBOUNCE": mail.Postponed}

// parseOutcome reads "to=<a>, orig_to=<b>, relay=c, ..., dsn=4.4.1, status=deferred (why)".
func (p *logParser) parseOutcome(daemon, text string, e *mail.Event) bool {
	recipient, rest, _ := cutAddress(text, "to=<")
	if _, after, ok := cutAddress(rest, ", orig_to=<"); ok {
		rest = after
	}
	fields, rest, _ := strings.Cut(rest, ", status=")
	status, reply, _ := strings.Cut(rest, " (")
	reply = strings.TrimSuffix(reply, ")")
	var ok bool
	if e.Kind, ok = outcomes[status]; !ok {
		return false
	}
	e.Route = relayed(daemon, mail.Between(fields, ", relay=", ","))
	switch e.Kind {
	case mail.Postponed:
		part := p.explain(deferral{recipient, mail.Between(fields, ", dsn=", ","), reply})
		e.Route, e.Reason, e.Reply, e.Mailbox = cmp.Or(e.Route, part.Route), part.Reason, part.Reply, recipient
	case mail.Bounced:
		e.Explain(mail.Between(fields, ", dsn=", ","), reply)
	default:
		seconds, err := strconv.ParseFloat(mail.Between(fields, ", delay=", ","), 64)
		e.Delay, e.Successor = model.Maybe[time.Duration]{Value: model.Duration(seconds), Known: err == nil}, queuedAs(reply)
	}
	switch {
	case e.Hop == "":
	case isFilter(p.filters, e.Hop):
		if e.Via = model.Filter; e.Kind == mail.Sent && e.Successor == "" {
			e.Successor = p.copies.filtered(e.ID)
		}
	case daemon == "lmtp":
		e.Via = model.Mailstore
	}
	e.Domain = cmp.Or(e.Domain, mail.Domain(recipient))
	return true
}

// relayed returns the next hop in the relay field: a host or a socket, or the name of a service that delivers by itself.
func relayed(daemon, relay string) mail.Route {
	switch {
	case strings.Contains(relay, "["):
		return hopIn(relay)
	case relay == "none" && daemon == "discard":
		return mail.Route{Hop: daemon, Via: model.Mailstore}
	case relay == "none", relay == "":
		return mail.Route{}
	default:
		return mail.Route{Hop: mail.Host(relay), Via: model.Mailstore}
	}
}

// queuedAs returns the queue ID in the reply of a Postfix, which a filter passes on, or in that of local forwarding.
func queuedAs(reply string) string {
	id := reply[strings.LastIndexByte(reply, ' ')+1:]
	if before := reply[:len(reply)-len(id)]; isQueueID(id) && (strings.HasSuffix(before, "queued as ") || before == "forwarded as ") {
		return id
	}
	return ""
}

// cutAddress takes an address and its closing bracket off a text that starts with
// a prefix. Between quotes it can hold anything, such as the rest of a line.
func cutAddress(text, prefix string) (address, rest string, ok bool) {
	text, ok = strings.CutPrefix(text, prefix)
	quoted := false
	for i := 0; ok && i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == '>' && !quoted:
			return text[:i], text[i+1:], true
		}
	}
	return "", "", false
}
