// Package status prints a running daemon's queues for a terminal, a script or a
// monitoring check.
package status

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"capmon/internal/model"
	"capmon/internal/text"
	"capmon/internal/text/spelling"
	"capmon/internal/view/api"
)

// Code is an exit code, as Nagios and its kin read it.
type Code int

// The exit codes.
const (
	OK Code = iota
	Warning
	Critical
	Unknown
)

func (c Code) String() string { return [...]string{"OK", "WARNING", "CRITICAL", "UNKNOWN"}[c] }

func codeOf(severity api.Severity) Code {
	switch severity {
	case api.OK:
		return OK
	case api.Warning:
		return Warning
	case api.Critical:
		return Critical
	default:
		return Unknown
	}
}

// The forms of output.
const (
	Table  = "table"
	JSON   = "json"
	CSV    = "csv"
	Nagios = "nagios"
	// Markdown is for a review alone.
	Markdown = "markdown"
)

// Request is what to ask a daemon, and how to print the answer.
type Request struct {
	Client *api.Client
	Query  api.Query
	// Explain names one queue to print in full, in place of the list.
	Explain string
	// Incidents lists those that paged in place of the queues, and with Lesser every backlog.
	Incidents, Lesser bool
	Output            string
	// Quiet prints nothing while all is well, so that cron sends no mail.
	Quiet bool
	// Zone is the reader's time zone.
	Zone *time.Location
}

// Print asks once. With an error, the code is Unknown.
func (r *Request) Print(ctx context.Context, w io.Writer, screen Screen) (Code, error) {
	out := &printer{Screen: screen, zone: r.Zone}
	code, err := r.render(ctx, out)
	if err != nil {
		return Unknown, err
	}
	if r.Quiet && code == OK {
		return OK, nil
	}
	if _, err := out.WriteTo(w); err != nil {
		return Unknown, err
	}
	return code, nil
}

func (r *Request) render(ctx context.Context, out *printer) (Code, error) {
	if r.Incidents {
		return r.renderIncidents(ctx, out)
	}
	if r.Explain != "" {
		return r.renderOne(ctx, out)
	}
	page, err := r.Client.Queues(ctx, r.Query)
	if err != nil {
		return Unknown, err
	}
	if len(page.Sources) == 0 && r.Query.Labels.Source != "" {
		return Unknown, r.noSuchSource(ctx)
	}
	switch r.Output {
	case JSON:
		err = writeJSON(&out.Buffer, page)
	case CSV:
		err = writeCSV(&out.Buffer, page)
	case Nagios:
		out.check(page)
	default:
		out.list(page)
	}
	return codeOf(page.Matched.Severity), err
}

func (r *Request) renderOne(ctx context.Context, out *printer) (Code, error) {
	detail, err := r.Client.Find(ctx, r.Explain, r.Query.Labels)
	if err != nil {
		return Unknown, err
	}
	code := codeOf(detail.Queue.Severity)
	switch {
	case detail.Source.Failure != "" && code != Critical:
		code = codeOf(detail.Source.Severity)
	case code == OK && detail.Queue.State == model.Unknown.String():
		code = Unknown
	}
	if r.Output == JSON {
		return code, writeJSON(&out.Buffer, detail)
	}
	out.explain(detail)
	return code, nil
}

func (r *Request) noSuchSource(ctx context.Context) error {
	all, err := r.Client.Queues(ctx, api.Query{Limit: 1, Labels: api.ID{System: r.Query.Labels.System}})
	if err != nil {
		return err
	}
	var names []string
	for _, source := range all.Sources {
		names = append(names, source.Name)
	}
	return fmt.Errorf("there is no source named %q: %s", r.Query.Labels.Source, spelling.Hint(r.Query.Labels.Source, names))
}

// writeJSON escapes what encoding/json leaves for a terminal to act on.
func writeJSON(w *bytes.Buffer, reply any) error {
	encoded, err := json.MarshalIndent(reply, "", "  ")
	for _, r := range string(encoded) {
		if r > '~' && text.Acts(r) {
			fmt.Fprintf(w, `\u%04x`, r)
		} else {
			w.WriteRune(r)
		}
	}
	w.WriteByte('\n')
	return err
}
