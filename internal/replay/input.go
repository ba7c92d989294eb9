package replay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"go.uber.org/zap"

	"capmon/internal/collect"
	"capmon/internal/config"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/recording"
	"capmon/internal/trace"
	"capmon/internal/units"
)

// SpecsOf gives each source the settings that the daemon would, even if the config lacks it.
func SpecsOf(c *config.Config) func(recording.Source) monitor.Spec {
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

// ReadTrace replays a CSV trace. Rows that name no source are given this one.
func (r *Replay) ReadTrace(ctx context.Context, in io.Reader, options trace.Options, source string) error {
	return trace.Read(in, options, func(row *trace.Row) error {
		row.Sample.ID.Source = cmp.Or(row.Sample.ID.Source, source)
		return cmp.Or(r.Row(row.At, &row.Sample), ctx.Err())
	})
}

// ReadRecording replays one source of a recording, or all if its name is empty.
func (r *Replay) ReadRecording(ctx context.Context, in io.Reader, source string, warn func(string)) error {
	damaged, err := recording.Read(in, func(entry *recording.Entry) error {
		if entry.Mark != "" || source != "" && source != entry.Source.Name {
			return nil
		}
		return cmp.Or(r.Poll(entry.Source, &entry.Poll), ctx.Err())
	})
	if damaged > 0 {
		warn("passing over " + units.Bytes(float64(damaged)) + " that are damaged or cut short")
	}
	return err
}

// Ask replays the history that a source itself keeps.
func (r *Replay) Ask(ctx context.Context, job *monitor.Job, from, to time.Time) error {
	source, err := job.Open(zap.NewNop())
	if err != nil {
		return err
	}
	defer source.Close()
	past, ok := source.(collect.Backfiller)
	if !ok {
		return fmt.Errorf("%s keeps no history: record it with `capmon serve --record FILE`, or use a promql source", job.System)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = past.Backfill(ctx, from, to, func(at time.Time, reading model.Reading) {
		if ctx.Err() != nil {
			return
		}
		if err := r.Poll(recording.SourceOf(&job.Spec), &monitor.Poll{At: at, Reading: reading, Backfilled: true}); err != nil {
			stop(err)
		}
	})
	return cmp.Or(context.Cause(ctx), err)
}
