package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/alecthomas/kingpin/v2"
	"go.uber.org/zap"

	"capmon/internal/daemon"
	"capmon/internal/monitor/statefile"
	"capmon/internal/units"
)

func serveCommand(app *kingpin.Application) (*kingpin.CmdClause, action) {
	cmd := app.Command("serve", "Watch queues, and serve metrics and a status page. This is the default.")
	sources := addSourceFlags(cmd)
	server := addServerFlags(cmd, ":19764")
	lifecycle := cmd.Flag("web.enable-lifecycle", "Let POST /-/reload reload the config.").Bool()
	keepState := cmd.Flag("state", "Keep history and pages through restarts, in state_file or else the state folder of the service or the user.").Default("true").Bool()
	record := cmd.Flag("record", "Add every poll to a file, for capmon replay. One named *.csv gets a plain trace.").PlaceHolder("FILE").String()
	recordSize := cmd.Flag("record.max-size", "How much of the recording is kept, in FILE and FILE.old together.").Default("1GB").String()

	return cmd, func(ctx context.Context, _, stderr io.Writer) error {
		options, err := server.options(stderr)
		if err != nil {
			return err
		}
		maxSize, err := units.ParseBytes(*recordSize)
		if err != nil {
			return fmt.Errorf("--record.max-size: %w", err)
		}
		if maxSize < 1 {
			return errors.New("--record.max-size must be above 0, such as 1GB")
		}
		options.Lifecycle, options.Record, options.RecordMaxSize = *lifecycle, *record, int64(min(maxSize, math.MaxInt64/2))
		if sources.shard.Count > 1 {
			options.Identity.Shard = sources.shard.String()
		}
		options.Load = func() (daemon.Setup, error) {
			c, err := sources.load()
			if err != nil {
				return daemon.Setup{}, err
			}
			for _, warning := range c.Warnings {
				options.Log.Warn("Part of the config has no effect", zap.String("problem", warning.Error()))
			}
			setup := daemon.Setup{Jobs: c.Jobs(sources.shard)}
			if *keepState {
				setup.State = statefile.PlaceFor(c.StateFile, setup.Jobs, sources.shard)
			}
			return setup, nil
		}
		if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
			collector := daemon.NewCollector()
			options.AfterReading, options.AfterPoll, options.AfterSave = collector.AfterReading, collector.AfterPoll, collector.AfterSave
		}
		return daemon.Run(ctx, options)
	}
}
