package postfix

import (
	"strings"

	"capmon/internal/collect/mail"
	"capmon/internal/model"
)

// parseIntake reads the lines of the daemons that take mail in, or turn it away. The event comes with the line's first word as its ID.
func (p *logParser) parseIntake(text string, e *mail.Event) bool {
	if e.ID == "warning" {
		e.ID = ""
		return parseWarning(text, e)
	}
	if !isQueueID(e.ID) { // NOQUEUE passes for one.
		return false
	}
	switch action, rest, _ := strings.Cut(text, ": "); {
	case action == "reject", action == "milter-reject":
		e.ID, e.Kind, e.Rejection = "", mail.Rejected, rejection(action, rest)
		return true
	case action == "hold", action == "milter-hold":
		// smtpd says so too, of a message that it has yet to receive.
		e.Kind, e.NoSender = mail.Queued, true
		return strings.HasPrefix(rest, "header ") || strings.HasPrefix(rest, "body ") || action == "milter-hold" && strings.HasPrefix(rest, "END-OF-MESSAGE ")
	case strings.HasPrefix(text, "client="):
		if login := mail.Between(text, ", sasl_username=", ","); login != "" {
			p.logins.Put(strings.Clone(e.ID), strings.Clone(login))
		}
	case strings.HasPrefix(text, "uid="):
		user, _, _ := strings.Cut(text, " ")
		p.logins.Put(strings.Clone(e.ID), strings.Clone(user))
	case strings.HasPrefix(text, "message-id=") && p.filters != "":
		e.Kind, e.IfKnown, e.Successor = mail.HandedBack, true, e.ID
		e.ID = p.copies.received(e.ID, text)
		return e.ID != ""
	}
	return false
}

func parseWarning(text string, e *mail.Event) bool {
	if strings.HasPrefix(text, "connect to Milter service ") || strings.HasPrefix(text, "milter ") {
		e.Kind = mail.MilterFailed
		return true
	}
	_, text, _ = strings.Cut(text, ": ")
	e.Kind, e.Rejection = mail.Rejected, model.LoginFailed
	return strings.HasPrefix(text, "SASL ") && strings.Contains(text, " authentication failed")
}

// rejection reads "RCPT from host[address]: 450 4.7.1 why". The reply to a header comes last instead.
func rejection(action, text string) model.Rejection {
	reply := text[strings.LastIndex(text, ">: ")+1:]
	if !strings.HasPrefix(text, "header ") && !strings.HasPrefix(text, "body ") {
		_, reply, _ = strings.Cut(text, ": ")
	}
	switch forNow := strings.HasPrefix(strings.TrimLeft(reply, ": "), "4"); {
	case action == "reject" && forNow:
		return model.RejectedForNow
	case action == "reject":
		return model.RejectedForGood
	case forNow:
		return model.MilterForNow
	default:
		return model.MilterForGood
	}
}

// copies matches a message with the copy that a filter hands back, by the Message-ID, for a filter
// that does not tell the copy's queue ID, such as a pipe. Either may be logged first.
type copies struct {
	messageIDs mail.Memo[string, string]
	originals  mail.Memo[string, *original]
}

type original struct {
	id, copyID string
	filtered   bool
}

// received notes a message, and returns the queue ID of the one that it is known to be a copy of, if any.
func (c *copies) received(id, messageID string) string {
	id, messageID = strings.Clone(id), strings.Clone(messageID)
	first, seen := c.originals.Get(messageID)
	if seen && first.filtered {
		c.originals.Take(messageID)
		return first.id
	}
	if seen && first.copyID == "" {
		first.copyID = id
		return ""
	}
	c.messageIDs.Put(id, messageID)
	c.originals.Put(messageID, &original{id: id})
	return ""
}

// filtered notes that a filter has taken a message, and returns the queue ID of its copy if that has come already.
func (c *copies) filtered(id string) string {
	messageID, _ := c.messageIDs.Take(id)
	first, seen := c.originals.Get(messageID)
	if !seen || first.id != id {
		return ""
	}
	first.filtered = first.copyID == ""
	return first.copyID
}
