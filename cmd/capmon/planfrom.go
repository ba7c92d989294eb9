package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"capmon/internal/plan"
	"capmon/internal/plan/measure"
	"capmon/internal/promapi"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// measureFlags say where `capmon plan` takes measured inputs from, if anywhere.
type measureFlags struct {
	daemon, prometheus, since string
	selector                  measure.Selector
	connection                api.Connection
}

const defaultSince = "90d"

func (f *measureFlags) declare(cmd *kingpin.CmdClause) {
	cmd.Flag("from", "Measure inputs on a running daemon, such as "+api.DefaultAddress+".").PlaceHolder("URL").StringVar(&f.daemon)
	cmd.Flag("from-prometheus", "Measure inputs on capmon's series in a Prometheus.").PlaceHolder("URL").StringVar(&f.prometheus)
	cmd.Flag("since", "How far back --from-prometheus looks: "+defaultSince+" unless given.").PlaceHolder("TIME").StringVar(&f.since)
	cmd.Flag("queue", "The queue to measure: its name, or as `capmon status` spells it.").PlaceHolder("NAME").StringVar(&f.selector.Name)
	cmd.Flag("source", "The source of that queue.").PlaceHolder("NAME").StringVar(&f.selector.Labels.Source)
	cmd.Flag("vhost", "The vhost of that queue.").PlaceHolder("NAME").StringVar(&f.selector.Labels.VHost)
	cmd.Flag("group", "The consumer group of that queue.").PlaceHolder("NAME").StringVar(&f.selector.Labels.Group)
	f.connection.AddFlags(cmd)
}

// observe returns nil if nothing is to be measured.
func (f *measureFlags) observe(ctx context.Context, now time.Time) (*plan.Observation, error) {
	switch {
	case f.daemon != "" && f.prometheus != "":
		return nil, errors.New("give either --from or --from-prometheus, not both")
	case f.prometheus != "":
		return f.observeStored(ctx, now)
	case f.since != "":
		return nil, errors.New("--since goes with --from-prometheus: a daemon tells all the history that it has")
	case f.daemon != "":
		client, err := f.connection.Open(f.daemon)
		if err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
		return measure.FromDaemon(ctx, client, f.selector)
	case f.selector != measure.Selector{}:
		return nil, errors.New("a queue is named, but not where to measure it: give --from or --from-prometheus")
	default:
		return nil, nil
	}
}

func (f *measureFlags) observeStored(ctx context.Context, now time.Time) (*plan.Observation, error) {
	since, err := units.ParseDuration(cmp.Or(f.since, defaultSince))
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	if since == 0 || since > measure.MaxSince {
		return nil, fmt.Errorf("--since: %q is impossible: write more than 0, up to %s", f.since, units.Duration(measure.MaxSince))
	}
	httpClient, base, err := f.connection.HTTPClient(f.prometheus)
	if err != nil {
		return nil, fmt.Errorf("--from-prometheus: %w", err)
	}
	client := promapi.New(httpClient, base, promapi.DefaultMaxReply)
	return measure.FromPrometheus(ctx, client, f.selector, now.Add(-since), now)
}
