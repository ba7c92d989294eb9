package daemon_test

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"capmon/internal/collect"
	"capmon/internal/demo"
	"capmon/internal/model"
	"capmon/internal/monitor"
	"capmon/internal/recording"
	"capmon/internal/replay"
	"capmon/internal/view/queuecsv"
	"capmon/internal/view/report"
	"capmon/test/testbed"
	"capmon/test/testbed/story"
	"capmon/test/testbed/tour"
)

// demoPolls returns a loop of the demo, at the usual interval of a real source.
func demoPolls(t *testing.T) (jobs []monitor.Job, polls []*recording.Entry) {
	const interval = 10 * time.Second
	jobs = demo.Jobs(tour.Start)
	sources := make([]collect.Source, len(jobs))
	for i := range jobs {
		var err error
		if sources[i], err = jobs[i].Open(zap.NewNop()); err != nil {
			t.Fatal(err)
		}
		jobs[i].Interval = interval
	}
	for at := tour.Start; at.Before(tour.Start.Add(demo.Loop)); at = at.Add(interval) {
		for i, source := range sources {
			entry := &recording.Entry{Source: recording.SourceOf(&jobs[i].Spec), Poll: monitor.Poll{At: at}}
			entry.Reading, entry.Err = source.Poll(t.Context(), at)
			polls = append(polls, entry)
		}
	}
	return jobs, polls
}

func TestAReplayOfTheDemoSaysWhatTheDaemonDidAtEveryPoll(t *testing.T) {
	t.Parallel()
	jobs, polls := demoPolls(t)
	specs := map[string]monitor.Spec{}
	var all []monitor.Spec
	for _, job := range jobs {
		specs[job.Name], all = job.Spec, append(all, job.Spec)
	}
	var engine monitor.Engine
	var encoder recording.Encoder
	var live, replayed bytes.Buffer
	engine.Configure(all)
	recorded, rows := encoder.Begin(), queuecsv.NewWriter(&live, queuecsv.Replay)
	for n, poll := range polls {
		encoded, err := encoder.Encode(poll)
		if err != nil {
			t.Fatal(err)
		}
		recorded = append(recorded, encoded...)
		engine.Observe(poll.Source.Name, poll.Poll)
		source := engine.Snapshot(poll.At).Sources[n%len(jobs)]
		for i := range source.Queues {
			_ = rows.Write(poll.At, new(report.Queue(source, &source.Queues[i])))
		}
	}

	r := replay.Replay{
		Spec:    func(source recording.Source) monitor.Spec { return specs[source.Name] },
		PageFor: model.PageFor, Rows: queuecsv.NewWriter(&replayed, queuecsv.Replay),
	}
	_, err := recording.Read(bytes.NewReader(recorded), func(entry *recording.Entry) error { return r.Poll(entry.Source, &entry.Poll) })
	if err != nil || rows.Flush() != nil || r.Rows.Flush() != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(live.Bytes(), replayed.Bytes()) || !bytes.Contains(live.Bytes(), []byte("limit_near")) {
		t.Errorf("the daemon's rows have %d bytes, and the replay's %d", live.Len(), replayed.Len())
	}
	if got, want := r.Finish().Tally, engine.Incidents(monitor.IncidentQuery{}).Tally; got.Paged != want.Paged || got.Lesser != want.Lesser || got.Paged == 0 {
		t.Errorf("the replay has the incidents %+v, and the daemon %+v", got, want)
	}
}

// stories returns the demo and every story that was recorded from a real server.
func stories(t *testing.T) map[string]func(*testing.T) *story.Story {
	all := map[string]func(*testing.T) *story.Story{"demo": func(t *testing.T) *story.Story {
		_, polls := demoPolls(t)
		return story.New(t, polls)
	}}
	for _, folder := range []string{"test", "internal"} {
		err := filepath.WalkDir(testbed.RepoPath(folder), func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == ".rec" && !strings.Contains(path, "released") {
				all[strings.TrimPrefix(path, testbed.RepoPath()+"/")] = func(t *testing.T) *story.Story { return story.Load(t, path) }
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// A page lasts two minutes at least, so each has a restart in it. After kill -9 the state is up to three polls old.
func TestNoPageEndsWithARestart(t *testing.T) {
	const every, lost = 90 * time.Second, 30 * time.Second
	for name, load := range stories(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := load(t)
			pages := s.Replay(t, story.Options{}).Pages()
			t.Logf("it has the pages %v", pages.Names())
			killed := s.Replay(t, story.Options{RestartAt: s.Start.Add(every), RestartEvery: every, DownFor: lost}).Pages()
			for _, page := range pages {
				wantOnePageFor(t, page, killed, s.End)
			}
		})
	}
}

// wantOnePageFor allows a page to begin and end a little earlier or later, since polls were missed, but not to be interrupted.
func wantOnePageFor(t *testing.T, page story.Span, among story.Spans, end time.Time) {
	const slack = 2 * time.Minute
	if !page.To.IsZero() {
		end = page.To
	}
	from, to := page.From.Add(slack), end.Add(-slack)
	same := slices.DeleteFunc(among.Named(page.Name), func(s story.Span) bool { return s.About != page.About || s.Subject != page.Subject })
	if from.Before(to) && !slices.ContainsFunc(same, func(s story.Span) bool { return s.Covers(from, to) }) {
		t.Errorf("%v has become %v", page, same)
	}
}
