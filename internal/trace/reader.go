package trace

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"capmon/internal/model"
	"capmon/internal/text"
	"capmon/internal/text/decode"
	"capmon/internal/text/phrase"
	"capmon/internal/units"
)

// maxName bounds a label, in bytes.
const maxName = 1024

// Read calls emit with each row of a trace, in bounded memory. A row with an empty
// backlog has an unread sample. Errors, those of emit too, name their line.
func Read(r io.Reader, options Options, emit func(*Row) error) error {
	source := &lines{r: decode.NewReader(r), budget: maxLine}
	buffered := bufio.NewReaderSize(source, maxLine)
	h, err := readHeader(buffered, &options)
	if err != nil {
		return err
	}
	if err := h.settle(&options); err != nil {
		return fmt.Errorf("line %d: %w", h.line, err)
	}
	rows := newRowReader(h, &options, emit)
	rows.numbers.ahead = func(visit func([]string)) {
		source.budget = 2 * maxLine
		ahead, _ := buffered.Peek(maxLine) // A short file has less.
		records := newCSV(bytes.NewReader(ahead[:bytes.LastIndexByte(ahead, '\n')+1]), h.separator)
		for cells, err := records.Read(); err == nil; cells, err = records.Read() {
			visit(cells)
		}
	}
	records := newCSV(buffered, h.separator)
	for line := h.line; ; {
		source.budget = maxLine
		cells, err := records.Read()
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: a quote is out of place: put the whole cell in quotes and double those inside it", h.line+malformed.StartLine)
		}
		if errors.Is(err, io.EOF) {
			rows.warnOfCounters()
			return nil
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", line+1, err)
		}
		line, _ = records.FieldPos(0)
		line += h.line
		if _, err := buffered.Peek(1); err != nil && source.open && len(cells) < len(h.columns) {
			options.Warn(fmt.Sprintf("line %d: passing over the last line, which is cut short", line))
			return nil
		}
		if err := rows.read(cells); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

// rowReader turns the cells of a line into rows.
type rowReader struct {
	*header
	options *Options
	clock   clock
	numbers numbers
	emit    func(*Row) error
	row     Row
	// courses has one for each column of a wide file.
	courses []course
}

// course is how a column's figures have moved.
type course struct {
	last         model.Maybe[float64]
	rises, falls int
}

func newRowReader(h *header, options *Options, emit func(*Row) error) *rowReader {
	n := len(h.columns)
	return &rowReader{
		header: h, options: options, emit: emit, courses: make([]course, n),
		clock:   clock{Options: options, heading: h.headings[h.time], order: options.DateOrder},
		numbers: numbers{header: h, given: options.DecimalMark, whole: make([]bool, n), padded: make([]units.Mark, n)},
	}
}

func filled(cell string) bool { return cell != "" }

func (r *rowReader) read(cells []string) error {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	switch {
	case !slices.ContainsFunc(cells, filled), strings.HasPrefix(cells[0], "#") && r.time == 0:
		return nil
	case len(cells) >= len(r.headings) && slices.Equal(cells[:len(r.headings)], r.headings):
		return nil // files that were joined repeat their header
	case len(cells) > len(r.columns) && slices.ContainsFunc(cells[len(r.columns):], filled):
		return fmt.Errorf("it has %d cells and the header has %d: put a cell that holds a %q in quotes", len(cells), len(r.columns), r.separator)
	case len(cells) <= r.time:
		return errors.New("it has no time: remove the line")
	}
	at, err := r.clock.parse(cells[r.time])
	if err != nil {
		return err
	}
	cells = cells[:min(len(cells), len(r.columns))]
	if r.wide {
		return r.readWide(at, cells)
	}
	return r.readLong(at, cells)
}

func (r *rowReader) start(at time.Time, queue string) *model.Sample {
	r.row = Row{At: at, Sample: model.Sample{ID: model.QueueID{Queue: queue}, Unread: "the row has no backlog"}}
	return &r.row.Sample
}

func (r *rowReader) readLong(at time.Time, cells []string) error {
	s := r.start(at, r.options.Queue)
	for i, cell := range cells {
		switch c := r.columns[i]; {
		case c == nil || i == r.time:
		case c.label != nil && len(cell) > maxName:
			return fmt.Errorf("%s: the name is longer than %d bytes", c.name, maxName)
		case c.label != nil:
			*c.label(&s.ID) = text.FromCell(cell)
		default:
			if err := r.setFigure(cells, i); err != nil {
				return err
			}
		}
	}
	// A source that cannot tell what is in flight knows of progress only by commits.
	s.Committed = s.Completed.Known && !s.InFlight.Known && s.Retry == nil
	return r.emit(&r.row)
}

func (r *rowReader) readWide(at time.Time, cells []string) error {
	for i := range cells {
		if i == r.time || r.columns[i] == nil {
			continue
		}
		s := r.start(at, r.headings[i])
		if err := r.setFigure(cells, i); err != nil && r.courses[i].last.Known {
			return err
		} else if err != nil {
			return fmt.Errorf("%w. If this column is no queue, give --column %q", err, r.headings[i]+"="+Ignore)
		}
		if c := &r.courses[i]; s.Unread == "" {
			if c.last.Known && s.Backlog > c.last.Value {
				c.rises++
			} else if c.last.Known && s.Backlog < c.last.Value {
				c.falls++
			}
			c.last = model.Some(s.Backlog)
		}
		if err := r.emit(&r.row); err != nil {
			return err
		}
	}
	return nil
}

// warnOfCounters names the columns that were taken for backlogs and moved as counters do.
func (r *rowReader) warnOfCounters() {
	const enough = 10
	var rising []string
	for i, c := range r.courses {
		if c.rises >= enough && c.falls == 0 {
			rising = append(rising, r.headings[i])
		}
	}
	if len(rising) > 0 && len(r.columns) > 2 && !r.options.Wide {
		r.options.Warn(fmt.Sprintf("each column was taken for a queue's backlog, but %s never fell: name a counter with --column %q, or give --wide",
			phrase.FewQuoted(rising, 5), rising[0]+"=arrived_total"))
	}
}

func (r *rowReader) setFigure(cells []string, i int) error {
	figure, err := r.numbers.parse(cells, i, r.columns[i])
	if err != nil {
		return fmt.Errorf("%s: %w", r.headings[i], err)
	}
	if figure.Known {
		r.columns[i].set(&r.row.Sample, figure.Value)
	}
	return nil
}
