package status

import (
	"fmt"
	"strings"
	"time"

	"capmon/internal/text"
	"capmon/internal/view/api"
)

// trouble is one thing that is wrong with a source as a whole.
type trouble struct {
	severity api.Severity
	text     string
}

// sourceTroubles sets apart what is critical or hides queues, and so belongs above them.
func sourceTroubles(now time.Time, sources ...api.Source) (urgent, other []trouble) {
	for _, source := range sources {
		about := func(severity api.Severity, format string, args ...any) trouble {
			return trouble{severity, source.Name + fmt.Sprintf(format, args...)}
		}
		switch {
		case source.Up == nil:
			urgent = append(urgent, about(api.Unknown, " is being read for the first time"))
		case source.Failure != "" && source.LastSuccess.IsZero():
			urgent = append(urgent, about(source.Severity, " is down: %s (never read)", source.Failure))
		case source.Failure != "":
			ago := wholeSeconds(now.Sub(source.LastSuccess).Seconds())
			urgent = append(urgent, about(source.Severity, " is down: %s (last read %s ago)", source.Failure, ago))
		case source.Incomplete != "":
			urgent = append(urgent, about(api.Warning, " may have more queues: %s", source.Incomplete))
		}
		if source.Truncated > 0 {
			urgent = append(urgent, about(api.Warning, " has too many queues: %d are left out", source.Truncated))
		}
		for _, f := range source.Findings {
			if f.Subject != "" && !strings.Contains(f.Evidence, f.Subject) {
				f.Evidence = strings.TrimPrefix(f.Subject, source.Name+"/") + ": " + f.Evidence
			}
			if found := about(f.Severity, ": %s [%s]", f.Evidence, f.Name); f.Severity == api.Critical {
				urgent = append(urgent, found)
			} else {
				other = append(other, found)
			}
		}
	}
	return urgent, other
}

func (p *printer) troubles(list []trouble) {
	table := text.Table{Columns: []text.Column{{}, {Min: 20, Wrap: true}}, Paint: func(row, column int, cell string) string {
		if column != markColumn {
			return cell
		}
		return p.paint(tones[string(list[row].severity)], cell)
	}}
	for _, t := range list {
		table.Add(fmt.Sprintf("%-2s", marks[t.severity]), t.text)
	}
	p.table(&table)
}
