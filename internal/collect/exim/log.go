package exim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"capmon/internal/collect/mail"
	"capmon/internal/model"
)

// logParser reads the main log, from its file or through syslog.
type logParser struct {
	// hops has the last next hop of each transport that leads to just one: a smarthost or a mail store.
	hops mail.Memo[string, mail.Route]
	// unreached has the host that a message could not reach, which the line of its deferral leaves out.
	unreached mail.Memo[string, string]
	// zone is how far the log's times are from UTC, as the last arrival showed.
	zone model.Maybe[time.Duration]
}

func (p *logParser) parse(line string, emit func(mail.Event)) {
	if _, text, ok := mail.Syslog(line); ok && !startsWithDate(line) {
		line = text
	}
	text := afterStamp(line)
	id, rest, _ := strings.Cut(text, " ")
	e := mail.Event{Kind: mail.Changed, ID: id}
	if !isID(id) {
		e.ID, rest = "", text
	}
	if e.ID != "" && p.parseMessage(line, rest, &e) || parseOther(rest, &e) {
		emit(e)
	}
}

// parseMessage reads what follows a message's ID.
func (p *logParser) parseMessage(line, text string, e *mail.Event) bool {
	switch flag, rest, _ := strings.Cut(text, " "); flag {
	case "<=", "(=": // The second is mail that was kept, though its sender was told otherwise.
		p.parseArrival(line, rest, e)
	case "=>", "->", ">>", "*>": // The last two are cutthrough delivery, and one that -N left out.
		e.Kind, e.Route = mail.Sent, p.route(rest, true)
		if since, ok := sinceArrival(line, e.ID); ok && p.zone.Known {
			e.Delay = model.Some(since - p.zone.Value)
		}
	case "**":
		e.Kind, e.Route = mail.Bounced, routeOf(rest)
		_, reply, _ := strings.Cut(rest, ": ")
		if e.Explain("", reply); strings.HasSuffix(rest, "retry timeout exceeded") || strings.Contains(rest, "failing for a long time") {
			e.Kind = mail.Expired
		}
	case "==":
		p.parseDeferral(rest, e)
	case "Completed":
		e.Kind = mail.Left
	case "removed", "cancelled":
		e.Kind = endedBy(rest)
	case "frozen", "Frozen", "unfrozen", "Unfrozen":
	default:
		if strings.HasPrefix(flag, "H=") {
			p.unreached.Put(strings.Clone(e.ID), hostOf(" "+text))
		}
		return false
	}
	return true
}

func (p *logParser) parseArrival(line, text string, e *mail.Event) {
	if e.Kind = mail.Queued; !strings.HasPrefix(text, "<>") {
		e.Sender = leadingAddress(text)
	}
	// The subject and the Message-ID come after the size, and can hold anything.
	fields, _, _ := strings.Cut(text, " S=")
	if _, login, ok := strings.Cut(field(fields, " A="), ":"); ok {
		e.Login = login
	} else if e.Sender != "" && strings.HasPrefix(field(fields, " P="), "local") {
		e.Login = field(fields, " U=")
	}
	if since, ok := sinceArrival(line, e.ID); ok {
		const zoneStep = 15 * time.Minute
		p.zone = model.Some(since.Round(zoneStep))
	}
}

func (p *logParser) parseDeferral(text string, e *mail.Event) {
	reply, tried, ok := deferral(text)
	if !ok {
		return
	}
	if host, ok := p.unreached.Take(e.ID); ok && !strings.Contains(text, " H=") && tried {
		text += " H=" + host
	}
	if e.Kind, e.Route = mail.Routed, p.route(text, false); tried {
		e.Kind, e.Mailbox = mail.Postponed, leadingAddress(text)
		e.Explain("", reply)
	}
}

// route is routeOf with what earlier lines have shown of the transport.
func (p *logParser) route(text string, delivered bool) mail.Route {
	route, transport := routeOf(text), field(text, " T=")
	if delivered && route.Hop == "" && transport != "" {
		route.Hop, route.Via = mail.Host(transport), model.Mailstore
	}
	known, _ := p.hops.Get(transport)
	if route.Hop == "" {
		route.Hop, route.Via = known.Hop, known.Via
	} else if route.Via != "" && route.Hop != known.Hop {
		p.hops.Put(strings.Clone(transport), route)
	}
	return route
}

// parseOther reads a line that is about no queued message.
func parseOther(text string, e *mail.Event) bool {
	e.ID, e.Kind = "", mail.Rejected
	// What the client chose to say comes after these words, or in brackets before them.
	switch fromClient := strings.HasPrefix(text, "H=") || strings.HasPrefix(text, "U="); {
	case strings.HasPrefix(text, "Start queue run: "):
		e.Kind = mail.RunStarted
		return strings.Count(text, " ") == strings.Count("Start queue run: pid=1", " ") // One with options is an operator's.
	case fromClient && strings.Contains(text, " temporarily rejected "):
		e.Rejection = model.RejectedForNow
	case fromClient && strings.Contains(text, " rejected "):
		e.Rejection = model.RejectedForGood
	case strings.Contains(text, " authenticator failed for "):
		e.Rejection = model.LoginFailed
	}
	return e.Rejection != ""
}

// endedBy tells an operator's hand from what Exim does by itself.
func endedBy(text string) mail.EventKind {
	switch {
	case strings.HasPrefix(text, "by timeout_frozen_after"):
		return mail.Expired
	case strings.HasPrefix(text, "by system filter"):
		return mail.Bounced
	default:
		return mail.Deleted
	}
}

// afterStamp returns a line without its time, zone and process ID.
func afterStamp(line string) string {
	for {
		word, rest, ok := strings.Cut(line, " ")
		if !ok || strings.Trim(word, "0123456789-+:.[]/\\") != "" || isID(word) {
			return line
		}
		line = rest
	}
}

func startsWithDate(line string) bool {
	return len(line) > len(time.DateOnly) && line[4] == '-' && line[10] == ' '
}

// sinceArrival returns the time of a line, read as UTC, less that of the arrival, which an ID starts with in base 62.
func sinceArrival(line, id string) (time.Duration, bool) {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	at, err := time.Parse(time.DateTime, line[:min(len(line), len(time.DateTime))])
	var seconds int64
	for _, c := range id[:6] {
		seconds = seconds*int64(len(digits)) + int64(strings.IndexRune(digits, c))
	}
	return at.Sub(time.Unix(seconds, 0)), err == nil
}

// untriedReasons are why Exim defers without trying. Their numbers differ between versions.
var untriedReasons = []string{
	"retry time not reached", "Retry time not yet reached", "remote deliveries suppressed", "queue_domains",
	"explicitly queued", "first-pass", "concurrency limit reached",
}

// deferral returns the reason in a line that tells of one, and whether there was an attempt.
func deferral(line string) (reply string, tried, ok bool) {
	if _, reply, ok = strings.Cut(line, " defer ("); !ok {
		return "", false, false
	}
	_, reply, _ = strings.Cut(reply, ")")
	if strings.HasPrefix(reply, " ") { // The host and the timings come first.
		_, reply, _ = strings.Cut(reply, ": ")
	}
	// What a remote server says is never Exim's own excuse.
	own, _, _ := strings.Cut(reply, "SMTP error from remote")
	return strings.TrimPrefix(reply, ": "), !slices.ContainsFunc(untriedReasons, func(excuse string) bool { return strings.Contains(own, excuse) }), true
}

// storeWords are in the names that configurations give to transports which deliver on the same site.
var storeWords = []string{"lmtp", "dovecot", "cyrus", "local_delivery", "maildir", "mail_spool", "procmail", "maildrop"}

// routeOf reads a delivery line, from after its flag. A local delivery has the user first, and then the address in brackets.
func routeOf(text string) mail.Route {
	head, _, _ := strings.Cut(text, " R=")
	address := leadingAddress(text)
	if _, original, ok := strings.Cut(head, " <"); ok && !strings.Contains(address, "@") {
		address, _, _ = strings.Cut(original, ">")
	}
	route, transport := mail.Route{Domain: mail.Domain(address), Hop: hostOf(text)}, field(text, " T=")
	switch {
	case strings.Contains(transport, "smarthost") || strings.Contains(field(text, " R="), "smarthost"):
		route.Via = model.Smarthost
	case slices.ContainsFunc(storeWords, func(word string) bool { return strings.Contains(transport, word) }):
		route.Hop, route.Via = cmp.Or(route.Hop, mail.Host(transport)), model.Mailstore
	}
	return route
}

func hostOf(line string) string {
	if host := field(line, " H="); host != "" {
		return mail.Host(host)
	}
	return ""
}

func field(line, key string) string {
	return strings.TrimSuffix(mail.Between(line, key, " "), ":")
}
