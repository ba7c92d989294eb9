package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"capmon/internal/collect"
	"capmon/internal/config"
	"capmon/internal/model"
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
	r := &replay.Replay{Spec: replay.SpecsOf(c), PageFor: pageFor}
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

func (f *replayFlags) readFile(ctx context.Context, c *config.Config, r *replay.Replay, stderr io.Writer) error {
	file, err := os.Open(f.file)
	if err != nil {
		return err
	}
	defer file.Close()
	progress := replay.NewProgress(file, stderr)
	defer progress.Clear()
	warn := func(warning string) {
		progress.Clear()
		fmt.Fprintf(stderr, "capmon: %s: %s\n", f.file, warning)
	}
	if progress.BeginsWith(recording.Magic) {
		err = r.ReadRecording(ctx, progress, f.source, warn)
	} else {
		if f.source == "" && len(c.Sources) == 1 {
			f.source = c.Sources[0].Name
		}
		f.trace.Queue, f.trace.Warn = strings.TrimSuffix(filepath.Base(f.file), filepath.Ext(f.file)), warn
		err = r.ReadTrace(ctx, progress, *f.trace, f.source)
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
		if names = append(names, job.Name); job.Name == f.source {
			now := time.Now().Truncate(time.Second)
			return r.Ask(ctx, &job, now.Add(-since), now)
		}
	}
	return fmt.Errorf("%s has no source %q: %s", f.configFile, f.source, spelling.Hint(f.source, names))
}
