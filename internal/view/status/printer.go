package status

import (
	"bytes"
	"io"
	"math"
	"os"
	"strconv"
	"time"

	"golang.org/x/term"

	"capmon/internal/model"
	"capmon/internal/text"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// Screen is what output is shown on. The zero value is a file or a pipe.
type Screen struct {
	Terminal      bool
	Width, Height int
	Color         bool
}

// ScreenOf looks at a writer and the environment. Color is auto, always or never.
func ScreenOf(w io.Writer, color string) Screen {
	var screen Screen
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		screen.Terminal = os.Getenv("TERM") != "dumb"
		screen.Width, screen.Height, _ = term.GetSize(int(file.Fd())) // Without a size, nothing is fitted.
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && screen.Width == 0 {
		screen.Width = max(0, columns)
	}
	screen.Color = color == "always" || color == "auto" && screen.Terminal && os.Getenv("NO_COLOR") == ""
	return screen
}

// style is the parameter of a terminal's escape code.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	blue   style = "36"
)

// tones give states and severities their colors.
var tones = map[string]style{
	"critical": red, "warning": yellow, "ok": green,
	"stalled": red, "falling_behind": yellow, "draining": blue, "keeping_up": green, "parked": faint, "unknown": faint,
}

// printer collects output. All text that it is given goes through text.Safe.
type printer struct {
	bytes.Buffer
	Screen
	zone *time.Location
}

func (p *printer) paint(s style, safe string) string {
	if !p.Color || s == plain {
		return safe
	}
	return "\x1b[" + string(s) + "m" + safe + "\x1b[0m"
}

// say prints a paragraph, if there is one, that fits the screen.
func (p *printer) say(indent string, s style, paragraph string) {
	width := 0
	if p.Width > 0 {
		width = max(1, p.Width-len(indent))
	}
	for _, line := range text.Wrap(text.Safe(paragraph), width) {
		p.WriteString(indent + p.paint(s, line) + "\n")
	}
}

func (p *printer) heading(title string) {
	p.WriteString("\n")
	p.say("", bold, title)
}

func (p *printer) table(t *text.Table) {
	t.Width = p.Width
	_ = t.Write(p) // A buffer takes everything.
}

// sentence puts a verdict on one line, with the time at which the queue clears in the reader's zone.
func (p *printer) sentence(v api.Verdict, now time.Time) string {
	sentence := v.Headline
	if !v.ClearsAt.IsZero() {
		layout := "15:04"
		if v.ClearsAt.Sub(now) >= 12*time.Hour {
			layout = "Jan 2 15:04"
		}
		sentence += ", about " + v.ClearsAt.Round(time.Minute).In(p.zone).Format(layout)
	}
	if v.Detail != "" {
		sentence += ": " + v.Detail
	}
	return sentence
}

const unknown = "-"

func figure(f api.Figure, format func(float64) string) string {
	if !f.Known {
		return unknown
	}
	return format(f.Value)
}

func wholeSeconds(seconds float64) string { return units.Duration(model.Duration(math.Round(seconds))) }

func oldestAge(q *api.Queue) string {
	switch age := q.OldestAge; {
	case age.Known && q.Reasons.AgeIsLowerBound:
		return "≥" + wholeSeconds(age.Value)
	case age.Value > 0 && age.Value < 1:
		return "<1s"
	default:
		return figure(age, wholeSeconds)
	}
}

func multiplier(q *api.Queue) string {
	if !q.DrainMultiplier.Known && q.DrainMultiplierAtLeast.Known {
		return "≥" + units.Factor(q.DrainMultiplierAtLeast.Value)
	}
	return figure(q.DrainMultiplier, units.Factor)
}

func nearestLimit(q *api.Queue) string {
	if q.NearestLimit == nil {
		return unknown
	}
	return q.NearestLimit.Title + " " + q.NearestLimit.When
}
