package recording_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/recording"
	"capmon/internal/trace"
)

var (
	noon = time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	shop = monitor.Spec{Name: "shop", System: "rabbitmq", Fingerprint: "f", Interval: 10 * time.Second, StaleAfter: time.Minute}
)

// fill sets everything that a value holds to something other than zero.
func fill(t *testing.T, v reflect.Value, next *int64) {
	*next = *next%100 + 1
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(noon.Add(time.Duration(*next))))
	case v.CanInt():
		v.SetInt(*next)
	case v.CanUint():
		v.SetUint(uint64(*next))
	case v.CanFloat():
		v.SetFloat(float64(*next) / 3)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("\xff", *next))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), next)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fill(t, v.Index(i), next)
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if v.Type() == reflect.TypeFor[model.BrokerCanary]() && field.Anonymous {
				continue // a canary within a canary, which has no end
			}
			if field.Type == reflect.TypeFor[model.PartitionLister]() {
				continue // it is recorded as the partitions that it lists
			}
			if !field.IsExported() {
				t.Fatalf("%s.%s cannot be recorded, as it is not exported", v.Type(), field.Name)
			}
			fill(t, value, next)
		}
	default:
		t.Fatalf("a reading holds a %s, which this test cannot fill", v.Type())
	}
}

func read(t *testing.T, data []byte) (entries []*recording.Entry, damaged int64) {
	t.Helper()
	damaged, err := recording.Read(bytes.NewReader(data), func(entry *recording.Entry) error {
		entries = append(entries, entry)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return entries, damaged
}

func encode(t testing.TB, entries ...*recording.Entry) []byte {
	t.Helper()
	var encoder recording.Encoder
	data := encoder.Begin()
	for _, entry := range entries {
		encoded, err := encoder.Encode(entry)
		if err != nil {
			t.Fatal(err)
		}
		data = append(data, encoded...)
	}
	return data
}

func TestEveryFieldOfAReadingIsKept(t *testing.T) {
	whole := &recording.Entry{Source: recording.SourceOf(&shop), Poll: monitor.Poll{At: noon.Add(1), Took: 3, Backfilled: true}}
	fill(t, reflect.ValueOf(&whole.Reading).Elem(), new(int64))
	whole.Reading.Queues[0].Prefetch.Value = math.Inf(1)
	want := []*recording.Entry{whole, {Source: whole.Source, Poll: monitor.Poll{At: noon, Err: errors.New("refused")}}, {Poll: monitor.Poll{At: noon}, Mark: "here"}}
	if got, damaged := read(t, encode(t, want...)); !reflect.DeepEqual(got, want) || damaged > 0 {
		t.Errorf("got %+v\nwant %+v", got[0], whole)
	}
}

type parts []model.Partition

func (p parts) AppendPartitions(to []model.Partition) []model.Partition { return append(to, p...) }

func TestPartitionsThatAreListedOnDemandAreKept(t *testing.T) {
	want := []model.Partition{{Name: "0", Backlog: 7}, {Name: "1", Backlog: 9}}
	entry := &recording.Entry{Poll: poll(1)}
	entry.Reading.Queues[0].Parts = parts(want)
	if got, _ := read(t, encode(t, entry)); !reflect.DeepEqual(got[0].Reading.Queues[0].Partitions, want) {
		t.Errorf("got %+v", got[0].Reading.Queues[0])
	}
}

// poll is the nth, and has that backlog.
func poll(n int) monitor.Poll {
	sample := model.Sample{ID: model.QueueID{Source: "shop", Queue: "orders"}, Backlog: float64(n)}
	return monitor.Poll{At: noon.Add(time.Duration(n) * shop.Interval), Reading: model.Reading{Queues: []model.Sample{sample}}}
}

func part(t testing.TB, polls ...int) []byte {
	var entries []*recording.Entry
	for _, n := range polls {
		entries = append(entries, &recording.Entry{Poll: poll(n)})
	}
	return encode(t, entries...)
}

// backlogs returns those in a recording or a trace.
func backlogs(t *testing.T, data []byte) (all []int) {
	t.Helper()
	if bytes.HasPrefix(data, []byte(recording.Magic)) {
		entries, _ := read(t, data)
		for _, entry := range entries {
			all = append(all, int(entry.Reading.Queues[0].Backlog))
		}
		return all
	}
	err := trace.Read(bytes.NewReader(data), trace.Options{Warn: func(warning string) { t.Error(warning) }}, func(row *trace.Row) error {
		all = append(all, int(row.Sample.Backlog))
		return nil
	})
	if err != nil {
		t.Fatalf("%v in\n%q", err, data)
	}
	return all
}

func TestACrashAtAnyByteCostsOnlyThePollBeingWritten(t *testing.T) {
	whole, next := part(t, 1, 2), part(t, 3, 4)
	for size := len(part(t, 1)); size < len(whole); size++ {
		if got := backlogs(t, slices.Concat(whole[:size], next)); !slices.Equal(got, []int{1, 3, 4}) {
			t.Fatalf("cut at %d of %d: %v", size, len(whole), got)
		}
	}
}

func TestDamageIsCountedAndCostsTheRestOfItsPart(t *testing.T) {
	data, good := part(t, 1, 2, 3), len(part(t, 1))
	data[good+6]++
	if entries, damaged := read(t, slices.Concat(data, part(t, 4))); len(entries) != 2 || damaged != int64(len(data)-good) {
		t.Errorf("%d entries, and %d of %d bytes damaged", len(entries), damaged, len(data))
	}
}

func TestANewerVersionIsRefusedByName(t *testing.T) {
	_, err := recording.Read(strings.NewReader("capmon recording 2\n"), nil)
	if err == nil || !strings.Contains(err.Error(), "use a newer one") {
		t.Errorf("got %v", err)
	}
}

func eachFormat(t *testing.T, test func(t *testing.T, path string)) {
	for _, name := range []string{"polls.rec", "polls.csv"} {
		t.Run(name, func(t *testing.T) { test(t, filepath.Join(t.TempDir(), name)) })
	}
}

func record(path string, maxSize int64, polls ...monitor.Poll) *observer.ObservedLogs {
	core, logs := observer.New(zap.InfoLevel)
	recorder := recording.Start(path, maxSize, zap.New(core))
	for _, p := range polls {
		recorder.Add(&shop, p)
	}
	recorder.Stop()
	return logs
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func expect(t *testing.T, path string, want ...int) {
	t.Helper()
	if got := backlogs(t, contents(t, path)); !slices.Equal(got, want) {
		t.Errorf("%s has the polls %v, not %v", filepath.Base(path), got, want)
	}
}

func TestRecordingGoesOnAfterACrashWithoutRepeatingABackfill(t *testing.T) {
	eachFormat(t, func(t *testing.T, path string) {
		record(path, 1e6, poll(1), poll(2), poll(3))
		if err := errors.Join(os.Truncate(path, int64(len(contents(t, path))-5)), os.Chtimes(path, noon, poll(2).At)); err != nil {
			t.Fatal(err)
		}
		past := []monitor.Poll{poll(1), poll(2), poll(3), poll(3)}
		for i := range past {
			past[i].Backfilled = true
		}
		record(path, 1e6, append(past, poll(4))...)
		expect(t, path, 1, 2, 3, 4)
	})
}

func TestRecordingFollowsLogrotate(t *testing.T) {
	for name, rotate := range map[string]func(string) error{
		"copytruncate": func(path string) error { return os.Truncate(path, 0) },
		"move":         func(path string) error { return os.Rename(path, path+".1") },
	} {
		t.Run(name, func(t *testing.T) {
			eachFormat(t, func(t *testing.T, path string) {
				recorder, repeated := recording.Start(path, 1e6, zap.NewNop()), poll(1)
				recorder.Add(&shop, poll(1))
				// This one is not written, but is taken only once the one before it has been.
				repeated.Backfilled = true
				recorder.Add(&shop, repeated)
				if err := rotate(path); err != nil {
					t.Fatal(err)
				}
				recorder.Add(&shop, poll(2))
				recorder.Stop()
				record(path, 1e6, poll(3))
				expect(t, path, 2, 3)
			})
		})
	}
}

func TestTheNewestPollsAreKeptWithinTheSize(t *testing.T) {
	eachFormat(t, func(t *testing.T, path string) {
		const maxSize, onePoll = 8000, 1000
		var polls []monitor.Poll
		for n := range 500 {
			polls = append(polls, poll(n))
		}
		record(path, maxSize, polls...)
		kept := slices.Concat(contents(t, path+recording.OlderSuffix), contents(t, path))
		got := backlogs(t, kept)
		if len(kept) > maxSize+onePoll || len(kept) < maxSize/2 || got[len(got)-1] != 499 || got[0] != 500-len(got) {
			t.Errorf("%d bytes hold the polls %v", len(kept), got)
		}
	})
}

func TestATraceOfAnyNameStaysATrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace")
	if err := os.WriteFile(path, trace.RecordedHeader(), 0o600); err != nil {
		t.Fatal(err)
	}
	record(path, 1e6, poll(1))
	expect(t, path, 1)
}

func TestOtherFilesAreLeftAloneAndTheLogSaysSoOnce(t *testing.T) {
	eachFormat(t, func(t *testing.T, path string) {
		if err := os.WriteFile(path, []byte("sources: []"), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, target := range []string{path, filepath.Dir(path), filepath.Join(path, "below")} {
			if logs := record(target, 1, poll(1), poll(2)); logs.Len() != 1 || string(contents(t, path)) != "sources: []" {
				t.Errorf("recording to %s logged %v, and left %q", target, logs.All(), contents(t, path))
			}
		}
	})
}

func TestNamesThatDifferBySpacesStayApartInATrace(t *testing.T) {
	var samples []model.Sample
	for _, name := range []string{"orders", "orders ", " orders", "orders\u00a0"} {
		samples = append(samples, model.Sample{ID: model.QueueID{Queue: name}})
	}
	names := map[string]bool{}
	err := trace.Read(bytes.NewReader(append(trace.RecordedHeader(), trace.RecordedRows(noon, samples)...)), trace.Options{}, func(row *trace.Row) error {
		names[row.Sample.ID.Queue] = true
		return nil
	})
	if err != nil || len(names) != len(samples) {
		t.Errorf("read %v: %v", names, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(part(f, 1, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		if damaged, _ := recording.Read(bytes.NewReader(data), func(*recording.Entry) error { return nil }); damaged > int64(len(data)) {
			t.Errorf("%d of %d bytes are damaged", damaged, len(data))
		}
	})
}

// BenchmarkRecord compares the bytes that a poll of one busy queue takes in a recording and in a trace.
func BenchmarkRecord(b *testing.B) {
	samples := make([]model.Sample, 1000)
	var encoder recording.Encoder
	var whole, rows int
	encoder.Begin()
	for n := 0; b.Loop(); n++ {
		for i := range samples {
			arrived, backlog := samples[i].Arrived.Value+float64(100+(n*n+i*i*n)%997), float64((n*i)%53)
			samples[i] = model.Sample{
				ID: model.QueueID{Source: "shop", System: "rabbitmq", VHost: "/", Queue: fmt.Sprint("orders.", i)}, Backlog: backlog,
				Arrived: model.Some(arrived), Completed: model.Some(arrived - backlog), InFlight: model.Some(min(backlog, 4)), Consumers: model.Some(4),
			}
		}
		encoded, err := encoder.Encode(&recording.Entry{Poll: monitor.Poll{At: noon, Reading: model.Reading{Queues: samples}}})
		if err != nil {
			b.Fatal(err)
		}
		whole, rows = whole+len(encoded), rows+len(trace.RecordedRows(noon, samples))
	}
	b.ReportMetric(float64(whole)/float64(b.N*len(samples)), "B/queue")
	b.ReportMetric(float64(whole)/float64(rows), "of-csv")
}

func TestATraceOfAMailServerHasItsRetries(t *testing.T) {
	path := filepath.Join(t.TempDir(), "polls.csv")
	p := poll(1)
	p.Reading.Queues = []model.Sample{{ID: model.QueueID{Queue: "mail"}, Mail: &model.Mail{Queue: &model.MailQueue{}}}}
	record(path, 1e6, p)
	var retry *model.Retry
	err := trace.Read(bytes.NewReader(contents(t, path)), trace.Options{}, func(row *trace.Row) error {
		retry = row.Sample.Retry
		return nil
	})
	if err != nil || retry == nil {
		t.Errorf("the trace has no figures for retries (%v):\n%s", err, contents(t, path))
	}
}
