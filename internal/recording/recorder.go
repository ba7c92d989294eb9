package recording

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"capmon/internal/monitor"
)

// patience is how long a poll, or a shutdown, waits for the disk.
const patience = 2 * time.Second

// Recorder adds polls to a file in the background. Whatever is wrong with the
// file or its disk is logged, and costs only the recording.
type Recorder struct {
	log     *zap.Logger
	entries chan *Entry
	stop    chan struct{}
	stopped chan struct{}
	stuck   atomic.Bool
	trouble monitor.LogOnce
}

// Start begins to record to a path: as a CSV trace if it ends in .csv, and otherwise whole.
// At half of maxSize the file takes the place of the older one, so that both stay within it.
func Start(path string, maxSize int64, log *zap.Logger) *Recorder {
	r := &Recorder{
		log: log.With(zap.String("record", path)), entries: make(chan *Entry), stop: make(chan struct{}), stopped: make(chan struct{}),
		trouble: monitor.LogOnce{Began: "Cannot record; monitoring goes on", Ended: "Recording works again"},
	}
	go r.write(path, maxSize)
	return r
}

// Add records a poll. It is safe for concurrent use.
func (r *Recorder) Add(spec *monitor.Spec, poll monitor.Poll) {
	if r.stuck.Load() {
		return
	}
	select {
	case r.entries <- &Entry{Source: SourceOf(spec), Poll: poll}:
	case <-r.stopped:
	case <-time.After(patience):
		r.stuck.Store(true)
		r.trouble.Note(r.log, true, zap.Error(errors.New("the disk does not keep up, so polls are left out")))
	}
}

func (r *Recorder) write(path string, maxSize int64) {
	defer close(r.stopped)
	out := &file{path: path, format: formatOf(path), maxSize: maxSize}
	// A source that can tell its past does so at each start, though the file may have it.
	var resumedAt time.Time
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		resumedAt = info.ModTime()
	}
	latest := map[string]time.Time{}
	for {
		select {
		case entry := <-r.entries:
			if !entry.Backfilled || entry.At.After(resumedAt) && entry.At.After(latest[entry.Source.Name]) {
				latest[entry.Source.Name] = entry.At
				err := out.add(entry)
				r.trouble.Note(r.log, err != nil, zap.Error(err))
			}
		case <-time.After(patience):
		case <-r.stop:
			return
		}
		r.stuck.Store(false)
	}
}

// Stop waits for the last poll to be written, though not for a disk that hangs.
func (r *Recorder) Stop() {
	close(r.stop)
	select {
	case <-r.stopped:
	case <-time.After(patience):
	}
}
