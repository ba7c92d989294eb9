// Package agreement holds all that capmon says of a queue at one poll against itself: the
// words, the state, the figures, the findings, the cone and the what-ifs.
package agreement

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"capmon/internal/demo"
	"capmon/internal/model"
	"capmon/internal/model/profile"
	"capmon/internal/model/project"
	"capmon/internal/monitor"
	"capmon/internal/view/api"
	"capmon/internal/view/report"
	"capmon/test/testbed"
	"capmon/test/testbed/story"
	"capmon/test/testbed/tour"
)

func TestTheDemoAgreesWithItself(t *testing.T) {
	t.Parallel()
	running, s := tour.New(t, time.Hour), newSweep(t, tour.Start)
	for range demo.Loop / demo.Interval {
		s.check(running.Snapshot(running.Now()), running.Profile)
		running.Run(demo.Interval)
	}
}

func TestRecordedStoriesAgreeWithThemselves(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(testbed.RepoPath("test", "*", "testdata", "*.rec")) // The pattern is valid.
	if len(paths) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(filepath.Dir(path)))+"/"+filepath.Base(path), func(t *testing.T) {
			recorded := story.Load(t, path)
			s := newSweep(t, recorded.Start)
			for _, snapshot := range recorded.Replay(t, story.Options{}).Snapshots {
				// No recording is long enough to teach a week.
				s.check(snapshot, func(model.QueueID) *profile.Profile { return nil })
			}
		})
	}
}

// view is what a queue's page shows at one poll.
type view struct {
	api.Queue
	detail *api.Detail
	// ask answers a what-if, and is nil where the page offers none.
	ask func(project.Change) api.WhatIf
}

// sweep tells of each rule once for each queue that breaks it.
type sweep struct {
	t      *testing.T
	start  time.Time
	seen   map[model.QueueID]time.Time
	broken map[string]*breach
}

type breach struct {
	polls       int
	first, last time.Duration
	example     string
}

func newSweep(t *testing.T, start time.Time) *sweep {
	s := &sweep{t: t, start: start, seen: map[model.QueueID]time.Time{}, broken: map[string]*breach{}}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(s.broken)) {
			b := s.broken[what]
			t.Errorf("%s, at %d polls from %v to %v: %s", what, b.polls, b.first, b.last, b.example)
		}
	})
	return s
}

func (s *sweep) check(snapshot *monitor.Snapshot, pastOf func(model.QueueID) *profile.Profile) {
	for _, source := range snapshot.Sources {
		for i := range source.Queues {
			q := &source.Queues[i]
			if s.seen[q.Sample.ID].Equal(q.At) {
				continue
			}
			s.seen[q.Sample.ID] = q.At
			past := pastOf(q.Sample.ID)
			detail := report.Detail(snapshot.At, source, q, nil, past)
			v := &view{Queue: detail.Queue, detail: &detail}
			if detail.WhatIf.Possible {
				v.ask = func(change project.Change) api.WhatIf {
					answer, err := report.WhatIf(snapshot.At, q, past, change)
					if err != nil {
						s.t.Fatalf("%s offers a what-if, and refuses %+v: %v", v.Name, change, err)
					}
					return answer
				}
			}
			s.apply(v)
		}
	}
}

func (s *sweep) apply(v *view) {
	for name, rule := range rules {
		complaint := rule(v)
		if complaint == "" {
			continue
		}
		what, into := v.Name+": "+name, v.ReadAt.Sub(s.start).Round(time.Second)
		if s.broken[what] == nil {
			s.broken[what] = &breach{first: into, example: fmt.Sprintf("%s\n\t%s, %s, %q: %q, backlog %.0f, in %.4g/s, out %.4g/s",
				complaint, v.State, v.Severity, v.Verdict.Headline, v.Verdict.Detail, v.Backlog.Value, v.Arrival.Value, v.Service.Value)}
		}
		s.broken[what].polls++
		s.broken[what].last = into
	}
}
