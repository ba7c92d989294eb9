// Package statefile keeps an engine's state on disk, so that history, learned capacity
// and firing pages outlive the process. No trouble with the file stops monitoring.
package statefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"go.uber.org/zap"

	"capmon/internal/monitor"
	"capmon/internal/monitor/state"
)

const (
	// closePatience bounds the wait for the last save, so that a hung disk cannot block a shutdown.
	closePatience = 20 * time.Second

	lockSuffix, draftSuffix = ".lock", ".new"
)

var (
	errInUse    = errors.New("another capmon is using the file: give each daemon and shard a state_file of its own")
	errNotPlain = errors.New("it is not a plain file: give state_file the name of one, such as /var/lib/capmon/state")
)

// File is a state file that is being kept.
type File struct {
	path   string
	lock   *flock.Flock
	engine *monitor.Engine
	log    *zap.Logger
	saved  func(error)

	stop, stopped chan struct{}
	unsaved       monitor.LogOnce
	pace          pace
}

// Open restores the engine's sources, and saves them until Close. It tells saved how each
// save went, and at once if none can be made.
func Open(place Place, engine *monitor.Engine, log *zap.Logger, saved func(error)) *File {
	f := &File{
		engine: engine, saved: saved, stop: make(chan struct{}), stopped: make(chan struct{}),
		unsaved: monitor.LogOnce{Began: "Cannot save the state, so a restart would end pages; monitoring goes on", Ended: "The state is being saved again"},
	}
	err := f.claim(place)
	f.log = log.With(zap.String("state_file", f.path))
	if errors.Is(err, errNoFolder) || errors.Is(err, errNotPlain) {
		return f.giveUp(err)
	}
	// Of daemons that stopped together, each takes its own file. One that is clearly later is from a config in between.
	if own, err := os.Stat(f.path); err == nil && place.shared {
		f.adoptOthers(own.ModTime().Add(time.Minute))
	}
	setAside, problem := f.load()
	if problem != nil {
		return f.giveUp(problem)
	}
	if place.shared {
		f.adoptOthers(time.Time{})
	}
	if err != nil {
		f.note(err)
	} else {
		f.log.Info("Keeping state")
	}
	go f.keep(setAside)
	return f
}

func (f *File) giveUp(err error) *File {
	f.log.Error("No state is kept, so history and pages will not outlive a restart", zap.Error(err))
	f.saved(err)
	close(f.stopped)
	return f
}

// claim chooses the file and takes its lock.
func (f *File) claim(place Place) error {
	for _, f.path = range place.paths() {
		f.lock = flock.New(f.path + lockSuffix)
		if err := f.takeLock(); !errors.Is(err, errInUse) {
			return err
		}
	}
	if f.path == "" {
		return errNoFolder
	}
	return errInUse
}

func (f *File) takeLock() error {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return errNotPlain
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	locked, err := f.lock.TryLock()
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.ENOLCK):
		return nil // on a filesystem without locks, a state that is kept is worth more
	case err == nil && !locked:
		return errInUse
	}
	return err
}

// load sets a file aside unless it can be read whole. It returns an error if it cannot do that either.
// The file of a daemon that is still running is read too, as when one pod replaces another.
func (f *File) load() (setAside bool, err error) {
	problem := restore(f.engine, f.path)
	if _, unopened := errors.AsType[*fs.PathError](problem); problem == nil || unopened {
		if errors.Is(problem, fs.ErrNotExist) {
			return false, nil
		}
		return false, problem
	}
	if err := f.takeLock(); err != nil {
		return false, fmt.Errorf("%w, and it cannot be moved: %w", problem, err)
	}
	aside := unusedName(f.path + ".set-aside")
	if err := os.Rename(f.path, aside); err != nil {
		return false, fmt.Errorf("%w, and it cannot be moved: %w", problem, err)
	}
	message := "The state file was set aside, and history starts from now"
	if _, partly := errors.AsType[*state.DamageError](problem); partly {
		message = "The state file was set aside, after what could be read of it was taken up"
	}
	f.log.Warn(message, zap.Error(problem), zap.String("moved_to", aside))
	return true, nil
}

func restore(engine *monitor.Engine, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return engine.Restore(file, time.Now())
}

func unusedName(stem string) string {
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s-%d", stem, n)
		if _, err := os.Lstat(name); err != nil {
			return name
		}
	}
}

func (f *File) keep(atOnce bool) {
	defer close(f.stopped)
	defer f.lock.Close()
	pause := f.pace.pause(f.engine.Snapshot(time.Now()))
	if atOnce {
		pause = 0
	}
	for last := false; !last; {
		select {
		case <-f.stop:
			last = true
		case <-time.After(pause):
		}
		snapshot := f.engine.Snapshot(time.Now())
		if last || f.pace.due(snapshot) {
			f.note(f.save(snapshot))
			f.pace.took = time.Since(snapshot.At)
		}
		pause = f.pace.pause(snapshot)
	}
}

func (f *File) note(err error) {
	f.unsaved.Note(f.log, err != nil, zap.Error(err))
	f.saved(err)
}

// save replaces the file in one step, so that it is whole whenever the process dies.
func (f *File) save(before *monitor.Snapshot) error {
	if err := f.takeLock(); err != nil {
		return err
	}
	draft, err := os.OpenFile(f.path+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	began := time.Now()
	err = f.engine.Save(draft)
	encoding := time.Since(began)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		_ = os.Remove(draft.Name()) // on a full disk, give the space back
		return err
	}
	if err = os.Rename(draft.Name(), f.path); err == nil {
		f.pace.saved(before, encoding)
	}
	return err
}

// Close saves the state a last time, and lets go of the file.
func (f *File) Close() {
	close(f.stop)
	select {
	case <-f.stopped:
	case <-time.After(closePatience):
		f.log.Warn("Gave up waiting for the state to be saved")
	}
}
