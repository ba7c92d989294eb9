package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"go.uber.org/zap"

	"capmon/internal/collect"
	"capmon/internal/config"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/recording"
	"capmon/internal/replay"
	"capmon/internal/text/spelling"
	"capmon/internal/trace"
	"capmon/internal/units"
	"capmon/internal/view/queuecsv"
)

type replayFlags struct {
	file, configFile, source, since, pageFor, output string
	trace                                            *trace.Options
}

func replayCommand(app *kingpin.Application) (*kingpin.CmdClause, action) {
	cmd := app.Command("replay", "Run the engine over the past, and show what would have paged.")
	f := &replayFlags{}
	cmd.Arg("file", "A recording, a CSV trace, or /dev/stdin.").StringVar(&f.file)
	cmd.Flag("config.file", "The config whose queue settings apply.").PlaceHolder("FILE").StringVar(&f.configFile)
	cmd.Flag("source", "With no file: the promql source to ask. With a trace: the source of rows that name none. With a recording: the only source to replay.").
		PlaceHolder("NAME").StringVar(&f.source)
	cmd.Flag("since", "With no file: how far back to go.").Default("1d").StringVar(&f.since)
	cmd.Flag("page-for", "How long catch-up must be over its target to page.").Default(units.Duration(model.PageFor)).StringVar(&f.pageFor)
	f.trace = addTraceFlags(cmd)
	cmd.Flag("output", "table or json for the incidents, csv for every row.").Short('o').Default("table").EnumVar(&f.output, "table", "json", "csv")
	return cmd, f.run
}

func (f *replayFlags) run(ctx context.Context, stdout, stderr io.Writer) error {
	pageFor, err := units.ParseDuration(f.pageFor)
	if err != nil {
		return fmt.Errorf("--page-for: %w", err)
	}
	c := &config.Config{}
	if f.configFile != "" {
		if c, err = config.Load(f.configFile); err != nil {
			return err
		}
	}
	r := &replay.Replay{Spec: specsOf(c), PageFor: pageFor}
	if f.output == "csv" {
		r.Rows = queuecsv.NewWriter(stdout, queuecsv.Replay)
	}
	if f.file != "" {
		err = f.readFile(ctx, c, r, stderr)
	} else {
		err = f.askSource(ctx, c, r)
	}
	report := r.Finish()
	switch {
	case f.output == "csv" && report.Rows > 0:
		return errors.Join(err, r.Rows.Flush())
	case err != nil:
		return err
	case report.Rows == 0:
		return fmt.Errorf("%s has no rows to replay", cmp.Or(f.file, f.source))
	case f.output == "json":
		return report.WriteJSON(stdout)
	}
	return report.WriteTable(stdout)
}

// specsOf gives each source the settings that the daemon would, even if the config lacks it.
func specsOf(c *config.Config) func(recording.Source) monitor.Spec {
	jobs := c.Jobs(collect.Shard{})
	return func(source recording.Source) monitor.Spec {
		i := slices.IndexFunc(jobs, func(job monitor.Job) bool { return job.Name == source.Name })
		if i < 0 {
			return source.Spec(c.Settings(config.Unlisted(source.Name, source.System)))
		}
		spec := source.Spec(jobs[i].Settings)
		spec.System, spec.Filter = jobs[i].System, jobs[i].Filter
		return spec
	}
}

func (f *replayFlags) readFile(ctx context.Context, c *config.Config, r *replay.Replay, stderr io.Writer) error {
	file, err := os.Open(f.file)
	if err != nil {
		return err
	}
	defer file.Close()
	source := f.source
	if source == "" && len(c.Sources) == 1 {
		source = c.Sources[0].Name
	}
	progress := replay.NewProgress(file, stderr)
	defer progress.Clear()
	if progress.BeginsWith(recording.Magic) {
		return f.readRecording(ctx, progress, r, stderr)
	}
	f.trace.Queue = strings.TrimSuffix(filepath.Base(f.file), filepath.Ext(f.file))
	f.trace.Warn = func(warning string) {
		progress.Clear()
		fmt.Fprintf(stderr, "capmon: %s: %s\n", f.file, warning)
	}
	err = trace.Read(progress, *f.trace, func(row *trace.Row) error {
		row.Sample.ID.Source = cmp.Or(row.Sample.ID.Source, source)
		return cmp.Or(r.Row(row.At, &row.Sample), ctx.Err())
	})
	if err != nil {
		return fmt.Errorf("%s: %w", f.file, err)
	}
	return nil
}

func (f *replayFlags) readRecording(ctx context.Context, progress *replay.Progress, r *replay.Replay, stderr io.Writer) error {
	damaged, err := recording.Read(progress, func(entry *recording.Entry) error {
		if entry.Mark != "" || f.source != "" && f.source != entry.Source.Name {
			return nil
		}
		return cmp.Or(r.Poll(entry.Source, &entry.Poll), ctx.Err())
	})
	if damaged > 0 {
		progress.Clear()
		fmt.Fprintf(stderr, "capmon: %s: passing over %s that are damaged or cut short\n", f.file, units.Bytes(float64(damaged)))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.file, err)
	}
	return nil
}

func (f *replayFlags) askSource(ctx context.Context, c *config.Config, r *replay.Replay) error {
	if f.source == "" || f.configFile == "" {
		return errors.New("name a trace to replay, a recording, or a promql source with --config.file and --source")
	}
	since, err := units.ParseDuration(f.since)
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	var names []string
	for _, job := range c.Jobs(collect.Shard{}) {
		if names = append(names, job.Name); job.Name != f.source {
			continue
		}
		source, err := job.Open(zap.NewNop())
		if err != nil {
			return err
		}
		defer source.Close()
		past, ok := source.(collect.Backfiller)
		if !ok {
			return fmt.Errorf("%s keeps no history: record it with `capmon serve --record FILE`, or use a promql source", job.System)
		}
		return backfill(ctx, past, since, func(poll *monitor.Poll) error { return r.Poll(recording.SourceOf(&job.Spec), poll) })
	}
	return fmt.Errorf("%s has no source %q: %s", f.configFile, f.source, spelling.Hint(f.source, names))
}

func backfill(ctx context.Context, past collect.Backfiller, since time.Duration, observe func(*monitor.Poll) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	now := time.Now().Truncate(time.Second)
	err := past.Backfill(ctx, now.Add(-since), now, func(at time.Time, reading model.Reading) {
		if ctx.Err() != nil {
			return
		}
		if err := observe(&monitor.Poll{At: at, Reading: reading, Backfilled: true}); err != nil {
			stop(err)
		}
	})
	return cmp.Or(context.Cause(ctx), err)
}
