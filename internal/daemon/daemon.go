// Package daemon runs capmon as a server: it keeps the poll schedule going,
// answers HTTP, reloads when told to, and stops cleanly.
package daemon

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	toolkit "github.com/prometheus/exporter-toolkit/web"
	"go.uber.org/zap"

	"capmon/internal/monitor"
	"capmon/internal/monitor/statefile"
	"capmon/internal/recording"
	"capmon/internal/view/export"
)

// Setup is what a config says to run.
type Setup struct {
	Jobs []monitor.Job
	// State is the zero value if history is not to outlive the process.
	State statefile.Place
}

// Options are what stays fixed for the life of a daemon.
type Options struct {
	// Load is called at the start, and at each reload.
	Load func() (Setup, error)
	// Record, if set, is the file that each poll is added to, and RecordMaxSize how many bytes are kept.
	Record        string
	RecordMaxSize int64
	// These, if set, are called when a source has been read, when that has been worked in, and when the state has been saved.
	AfterReading, AfterPoll, AfterSave func()

	Web *toolkit.FlagConfig
	// Lifecycle lets a request start a reload.
	Lifecycle bool
	// Simulated makes the page and the API say that no figure is real.
	Simulated bool

	Identity export.Identity
	Log      *zap.Logger
}

type daemon struct {
	Options
	engine   monitor.Engine
	schedule monitor.Schedule
	metrics  *export.Daemon
	// state is nil while statePlace is nowhere.
	state      *statefile.File
	statePlace statefile.Place
	// reloads carries requests for a reload, each with the channel for its outcome.
	reloads chan chan<- error
}

// Run serves until the context ends. It fails only if it cannot start or cannot listen.
func Run(ctx context.Context, options Options) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	d := &daemon{Options: options, metrics: export.NewDaemon(options.Identity), reloads: make(chan chan<- error)}
	d.schedule = monitor.Schedule{Engine: &d.engine, Log: d.Log, AfterReading: d.AfterReading, AfterPoll: d.AfterPoll}
	if d.Record != "" {
		recorder := recording.Start(d.Record, d.RecordMaxSize, d.Log)
		defer recorder.Stop()
		d.schedule.Record = recorder.Add
	}
	if err := d.load(); err != nil {
		return err
	}
	defer d.keepStateIn(statefile.Place{})
	defer d.schedule.Stop()
	d.Log.Info("Started", zap.String("version", d.Identity.Version), zap.Int("sources", len(d.snapshot().Sources)))

	server := d.serve(ctx)
	defer server.stop()
	for {
		select {
		case <-hangups:
			_ = d.reload() // it logs what went wrong
		case outcome := <-d.reloads:
			outcome <- d.reload()
		case <-server.ended:
			return server.err
		case <-ctx.Done():
			d.Log.Info("Stopping")
			return nil
		}
	}
}

func (d *daemon) snapshot() *monitor.Snapshot { return d.engine.Snapshot(time.Now()) }

func (d *daemon) load() error {
	setup, err := d.Load()
	if err != nil {
		return err
	}
	if err := d.schedule.Apply(setup.Jobs, func() { d.keepStateIn(setup.State) }); err != nil {
		return err
	}
	d.metrics.ConfigLoaded(time.Now())
	return nil
}

// keepStateIn saves the state a last time where it was kept, and restores it from the new place, if any.
func (d *daemon) keepStateIn(place statefile.Place) {
	if place == d.statePlace {
		return
	}
	if d.state != nil {
		d.state.Close()
	}
	if d.state, d.statePlace = nil, place; place != (statefile.Place{}) {
		d.state = statefile.Open(place, &d.engine, d.Log, func(err error) {
			if d.metrics.StateSaved(time.Now(), err == nil); d.AfterSave != nil {
				d.AfterSave()
			}
		})
	}
}

func (d *daemon) reload() error {
	if err := d.load(); err != nil {
		d.metrics.ConfigRefused()
		d.Log.Error("Reload failed, and the config before it stays in force", zap.String("error", err.Error()))
		return err
	}
	d.Log.Info("Reloaded", zap.Int("sources", len(d.snapshot().Sources)))
	return nil
}
