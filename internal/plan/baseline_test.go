package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"capmon/internal/model"
	"capmon/internal/plan"
	"capmon/internal/units"
)

func baseline(t *testing.T, file string) *plan.Baseline {
	t.Helper()
	b, err := plan.ReadBaseline([]byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestWhatHasMovedSinceThePlan(t *testing.T) {
	b := baseline(t, "{worksheet: stream, average_rate: 400, peak_factor: 3, payload: 2KB, retention: 3d, replication: 3, consumer_groups: 2}")
	for want, change := range map[string]func(*model.Traffic, *model.Log){
		"": func(traffic *model.Traffic, log *model.Log) {
			traffic.Average, traffic.Peak, log.BytesPerMessage.Value = 40, 1400, 2300
		},
		"peak rate is 1,500/s, planned 1,200/s": func(traffic *model.Traffic, _ *model.Log) {
			traffic.Over, traffic.Average, traffic.Peak = time.Hour, 1400, 1500
		},
		"average rate is 700/s, planned 400/s": func(traffic *model.Traffic, _ *model.Log) { traffic.Average = 700 },
		"payload is 3 KB, planned 2 KB":        func(_ *model.Traffic, log *model.Log) { log.BytesPerMessage.Value = 3000 },
		"consumer groups are 3, planned 2":     func(_ *model.Traffic, log *model.Log) { log.Readers.Value = 3 },
		"retention is 1d, planned 3d":          func(_ *model.Traffic, log *model.Log) { log.Retention.Value = units.Day },
		"retention is unlimited, planned 3d":   func(_ *model.Traffic, log *model.Log) { log.Retention.Value = model.Never },
		"replication is 2, planned 3":          func(_ *model.Traffic, log *model.Log) { log.Replication.Value = 2 },
	} {
		traffic := model.Traffic{Over: units.Day, Average: 400, Peak: 1200}
		log := &model.Log{Replication: model.Some(3), Retention: model.Some(3 * units.Day), Readers: model.Some(2), BytesPerMessage: model.Some(2000.0)}
		change(&traffic, log)
		moves := b.Moves(&model.Assessment{Sample: model.Sample{Log: log}, Traffic: model.Some(traffic)})
		if got := strings.Trim(fmt.Sprint(moves), "[]"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	bursty := model.Assessment{Traffic: model.Some(model.Traffic{Peak: 5000})}
	bursty.Headroom.Ahead = &model.Ahead{Traffic: model.Traffic{Peak: 1200}}
	if moves := b.Moves(&bursty); len(moves) > 0 {
		t.Errorf("with the busiest hour that was planned for: %v", moves)
	}
	if moves := b.Moves(&model.Assessment{}); len(moves) > 0 {
		t.Errorf("with nothing known: %v", moves)
	}
}

func TestLoadIsAShareOfThePlannedPeak(t *testing.T) {
	for _, file := range []string{
		"{worksheet: stream, average_rate: 100, peak_factor: 4}",
		"{worksheet: workers, average_rate: 100, peak_rate: 200, traffic: 2x}",
		"{worksheet: workers, average_rate: 400}",
		"{worksheet: mail, inbound_rate: 300, outbound_rate: 100}",
	} {
		b := baseline(t, file)
		if load := b.Load(&model.Assessment{Arrival: model.Some(100.0)}); load != model.Some(0.25) {
			t.Errorf("%s: %v", file, load)
		}
		if b.Load(&model.Assessment{}).Known {
			t.Errorf("%s: a load without arrivals", file)
		}
	}
}

func TestPlanExpiresAfterAQuarter(t *testing.T) {
	b := baseline(t, "{worksheet: workers, date: 2026-07-01, average_rate: 1}")
	if b.Expired(time.Date(2026, 9, 30, 23, 0, 0, 0, time.UTC)) || !b.Expired(time.Date(2026, 10, 2, 0, 0, 0, 0, time.UTC)) {
		t.Error("a plan of 1 July holds for the third quarter, and no longer")
	}
	if baseline(t, "{worksheet: workers, average_rate: 1}").Expired(time.Now()) {
		t.Error("a plan without a date has expired")
	}
}

func TestBaselineNeedsAKindAndARate(t *testing.T) {
	for file, want := range map[string]string{"average_rate: 1": "add worksheet:", "worksheet: stream": "add average_rate"} {
		if _, err := plan.ReadBaseline([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", file, err)
		}
	}
}
