package recording

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"capmon/internal/model"
	"capmon/internal/model/mailqueue"
	"capmon/internal/trace"
)

// OlderSuffix is added to the name of the file that holds the older half of what is kept.
const OlderSuffix = ".old"

// format is a way to write entries.
type format interface {
	// Begin returns what a file begins with.
	Begin() []byte
	// resume returns how much to keep of a file that is to be added to, and what must come next.
	resume(file io.ReaderAt, size int64) (keep int64, next []byte, err error)
	Encode(*Entry) ([]byte, error)
}

var errForeign = errors.New("the file holds something else than what is recorded: name a new one")

func (e *Encoder) resume(file io.ReaderAt, size int64) (int64, []byte, error) {
	if !beginsWith(file, []byte(Magic)) {
		return 0, nil, errForeign
	}
	return size, e.Begin(), nil
}

func beginsWith(file io.ReaderAt, prefix []byte) bool {
	start := make([]byte, len(prefix))
	_, err := file.ReadAt(start, 0)
	return err == nil && bytes.Equal(start, prefix)
}

// csvTrace keeps of each queue only what a trace has columns for.
type csvTrace struct {
	// mail works out the columns for retries, which are verdicts on what a mail server reports.
	mail map[model.QueueID]*mailqueue.Judge
}

func newTrace() csvTrace { return csvTrace{map[model.QueueID]*mailqueue.Judge{}} }

func (csvTrace) Begin() []byte { return trace.RecordedHeader() }

func (c csvTrace) Encode(entry *Entry) ([]byte, error) {
	samples := slices.Clone(entry.Reading.Queues)
	for i := range samples {
		if s := &samples[i]; s.Mail != nil {
			c.mail[s.ID] = cmp.Or(c.mail[s.ID], new(mailqueue.Judge))
			*s = *c.mail[s.ID].Observe(entry.At, s)
		}
	}
	return trace.RecordedRows(entry.At, samples), nil
}

// resume drops a last line that was cut short.
func (c csvTrace) resume(file io.ReaderAt, size int64) (int64, []byte, error) {
	if !beginsWith(file, c.Begin()) {
		return 0, nil, errForeign
	}
	const longestRow = 64 << 10
	tail := make([]byte, min(size, longestRow))
	tailAt := size - int64(len(tail))
	_, err := file.ReadAt(tail, tailAt)
	return tailAt + int64(bytes.LastIndexByte(tail, '\n')) + 1, nil, err
}

// formatOf returns CSV for a file that is named so, or that is a trace already.
func formatOf(path string) format {
	if strings.EqualFold(filepath.Ext(path), ".csv") {
		return newTrace()
	}
	if file, _, err := openPlain(path, os.O_RDONLY); err == nil {
		defer file.Close()
		if beginsWith(file, trace.RecordedHeader()) {
			return newTrace()
		}
	}
	return &Encoder{}
}

func openPlain(path string, flag int) (*os.File, fs.FileInfo, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, errors.New("it is not a plain file: name one")
	}
	file, err := os.OpenFile(path, flag, 0o640)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// file adds entries to a path. It opens the path each time, and so follows logrotate,
// whether that moves the file or empties it.
type file struct {
	path    string
	format  format
	maxSize int64
	// left is the file as the last entry left it, and nil if that failed.
	left fs.FileInfo
}

func (f *file) add(entry *Entry) error {
	if f.left != nil && f.left.Size() >= f.maxSize/2 {
		f.left = nil
		if err := os.Rename(f.path, f.path+OlderSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("it has reached its size, and cannot be moved: %w", err)
		}
	}
	out, found, err := openPlain(f.path, os.O_CREATE|os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	defer out.Close()
	size, start, err := f.prepare(out, found)
	if f.left = nil; err != nil {
		return err
	}
	encoded, err := f.format.Encode(entry)
	if err != nil {
		return err
	}
	if _, err := out.Write(append(start, encoded...)); err != nil {
		return errors.Join(err, out.Truncate(size))
	}
	f.left, err = out.Stat()
	return err
}

// prepare returns the size of the file, and what must be written before the next entry.
func (f *file) prepare(out *os.File, found fs.FileInfo) (size int64, start []byte, err error) {
	switch size = found.Size(); {
	case size == 0:
		return 0, f.format.Begin(), nil
	case f.left != nil && os.SameFile(f.left, found) && f.left.Size() == size:
		return size, nil, nil
	}
	keep, start, err := f.format.resume(out, size)
	if err == nil && keep < size {
		err = out.Truncate(keep)
	}
	return keep, start, err
}
