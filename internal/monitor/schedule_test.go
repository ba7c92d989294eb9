package monitor_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"capmon/internal/alerts"
	"capmon/internal/collect"
	"capmon/internal/model"
	"capmon/internal/monitor"
)

// rig runs a schedule on synctest's clock.
type rig struct {
	t *testing.T
	monitor.Schedule
	logs *observer.ObservedLogs
}

func withSchedule(t *testing.T, story func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		r := &rig{t: t, Schedule: monitor.Schedule{Engine: &monitor.Engine{}, Log: zap.New(core)}, logs: logs}
		defer r.Stop()
		story(r)
	})
}

func (r *rig) apply(jobs ...monitor.Job) {
	r.t.Helper()
	if err := r.Apply(jobs, nil); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) after(d time.Duration) *monitor.Snapshot {
	time.Sleep(d)
	synctest.Wait()
	return r.Engine.Snapshot(time.Now())
}

func (r *rig) wantLog(want ...string) {
	r.t.Helper()
	var got []string
	for _, entry := range r.logs.All() {
		got = append(got, entry.Message)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("logged %q, want %q", got, want)
	}
}

// scripted is a source that does what a story says, and notes the seconds at which it is polled.
type scripted struct {
	poll func(ctx context.Context, second int) (model.Reading, error)

	mu             sync.Mutex
	start          time.Time
	polls          []int
	opened, closed int
}

func (s *scripted) job(name string) monitor.Job {
	settings := alerts.DefaultSettings()
	return monitor.Job{
		Spec: monitor.Spec{
			Name: name, System: "test", Interval: 10 * time.Second, StaleAfter: 5 * time.Minute,
			Settings: func(model.QueueID) *alerts.Settings { return &settings },
		},
		Timeout: 15 * time.Second,
		Open: func(*zap.Logger) (collect.Source, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.opened++; s.opened == 1 {
				s.start = time.Now()
			}
			return s, nil
		},
	}
}

func (s *scripted) Poll(ctx context.Context, now time.Time) (model.Reading, error) {
	s.mu.Lock()
	second := int(now.Sub(s.start).Seconds())
	s.polls = append(s.polls, second)
	s.mu.Unlock()
	if s.poll == nil {
		return backlogs(7), nil
	}
	return s.poll(ctx, second)
}

func (s *scripted) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed++
	return nil
}

func (s *scripted) wantPolls(t *testing.T, want ...int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.polls, want) {
		t.Errorf("polled at %v, want %v", s.polls, want)
	}
}

func (s *scripted) wantLives(t *testing.T, opened, closed int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened != opened || s.closed != closed {
		t.Errorf("opened %d times and closed %d, want %d and %d", s.opened, s.closed, opened, closed)
	}
}

func numbered(i int) model.QueueID {
	return model.QueueID{Source: "a", System: "test", Queue: fmt.Sprint("q", i)}
}

func backlogs(depths ...float64) model.Reading {
	var reading model.Reading
	for i, depth := range depths {
		reading.Queues = append(reading.Queues, model.Sample{ID: numbered(i), Backlog: depth})
	}
	return reading
}

func TestSlowPollsSkipStepsAndNeverShiftThem(t *testing.T) {
	withSchedule(t, func(r *rig) {
		source := &scripted{poll: func(_ context.Context, second int) (model.Reading, error) {
			time.Sleep(map[int]time.Duration{10: 3 * time.Second, 20: 12 * time.Second}[second])
			return backlogs(7), nil
		}}
		r.apply(source.job("a"))
		r.after(55 * time.Second)
		source.wantPolls(r.t, 0, 10, 20, 40, 50)
	})
}

func TestFailingSourceIsGivenRoomAndLoggedOnce(t *testing.T) {
	withSchedule(t, func(r *rig) {
		source := &scripted{poll: func(_ context.Context, second int) (model.Reading, error) {
			if second >= 10 && second < 100 {
				return model.Reading{}, fmt.Errorf("refused at %d", second)
			}
			return backlogs(7), nil
		}}
		r.apply(source.job("a"))
		down := r.after(95 * time.Second).Sources[0]
		if down.Up.Value || down.Failure != "refused at 80" || down.Queues[0].Sample.Backlog != 7 {
			r.t.Errorf("while down: %+v", down)
		}
		r.after(40 * time.Second)
		source.wantPolls(r.t, 0, 10, 20, 30, 50, 80, 110, 120, 130)
		r.wantLog("Source is up", "Source is down", "Source is up again")
	})
}

func TestPollEndsAtItsDeadline(t *testing.T) {
	withSchedule(t, func(r *rig) {
		source := &scripted{poll: func(ctx context.Context, _ int) (model.Reading, error) {
			<-ctx.Done()
			return model.Reading{}, ctx.Err()
		}}
		r.apply(source.job("a"))
		if s := r.after(15 * time.Second).Sources[0]; s.PollDuration != 15*time.Second || !strings.Contains(s.Failure, "poll_timeout is 15s") {
			r.t.Errorf("after %v: %s", s.PollDuration, s.Failure)
		}
		r.after(6 * time.Second)
		r.Stop()
		r.wantLog("Source is down")
	})
}

func TestHungSourceHarmsOnlyItself(t *testing.T) {
	withSchedule(t, func(r *rig) {
		remounted := make(chan struct{})
		other, hung := &scripted{}, &scripted{poll: func(context.Context, int) (model.Reading, error) {
			<-remounted
			return backlogs(7), nil
		}}
		r.apply(hung.job("a"), other.job("b"))
		if s := r.after(45 * time.Second).Sources[0]; s.Up != model.Some(false) || !strings.Contains(s.Failure, "hung filesystem") {
			r.t.Errorf("up is %v: %s", s.Up, s.Failure)
		}
		other.wantPolls(r.t, 0, 10, 20, 30, 40)
		r.apply(hung.job("a"), other.job("b"))
		hung.wantPolls(r.t, 0)

		close(remounted)
		if s := r.after(30 * time.Second).Sources[0]; !s.Up.Value {
			r.t.Errorf("still down: %s", s.Failure)
		}
	})
}

func TestShutdownDoesNotWaitForAHungSource(t *testing.T) {
	withSchedule(t, func(r *rig) {
		remounted := make(chan struct{})
		hung := &scripted{poll: func(context.Context, int) (model.Reading, error) {
			<-remounted
			return model.Reading{}, nil
		}}
		r.apply(hung.job("a"))
		asked := r.after(time.Second).At
		r.Stop()
		if took := time.Since(asked); took > 5*time.Second {
			r.t.Errorf("stopping took %v", took)
		}
		hung.wantLives(r.t, 1, 0)
		close(remounted)
		r.after(0)
		hung.wantLives(r.t, 1, 1)
	})
}

func TestSourceThatHangsAsItOpensDoesNotHoldUpTheStart(t *testing.T) {
	withSchedule(t, func(r *rig) {
		remounted, source := make(chan struct{}), &scripted{}
		job := source.job("a")
		job.Open = func(log *zap.Logger) (collect.Source, error) {
			<-remounted
			return source.job("a").Open(log)
		}
		r.apply(job)
		if s := r.after(time.Second).Sources[0]; s.Up != model.Some(false) {
			r.t.Errorf("up is %v", s.Up)
		}
		close(remounted)
		if s := r.after(10 * time.Second).Sources[0]; !s.Up.Value {
			r.t.Errorf("still down: %s", s.Failure)
		}
	})
}

func TestSourceThatPanicsIsDownAndOpenedAfresh(t *testing.T) {
	withSchedule(t, func(r *rig) {
		source := &scripted{poll: func(_ context.Context, second int) (model.Reading, error) {
			if second == 0 {
				panic("index out of range")
			}
			return backlogs(7), nil
		}}
		r.apply(source.job("a"))
		if s := r.after(time.Second).Sources[0]; s.Up.Value || !strings.Contains(s.Failure, "index out of range") {
			r.t.Errorf("up is %v: %s", s.Up, s.Failure)
		}
		if s := r.after(10 * time.Second).Sources[0]; !s.Up.Value {
			r.t.Errorf("still down: %s", s.Failure)
		}
		source.wantLives(r.t, 2, 1)
		if stack := fmt.Sprint(r.logs.All()[0].ContextMap()["stack"]); !strings.Contains(stack, "schedule_test.go") {
			r.t.Errorf("the log does not lead to the panic: %s", stack)
		}
	})
}

func TestPanicWhileWorkingInAPollHarmsOnlyItsSource(t *testing.T) {
	withSchedule(t, func(r *rig) {
		job := (&scripted{}).job("a")
		sound := job.Settings
		job.Settings = func(id model.QueueID) *alerts.Settings {
			if id.Queue != "" {
				panic("nil map")
			}
			return sound(id)
		}
		r.apply(job, (&scripted{}).job("b"))
		if sources := r.after(25 * time.Second).Sources; !strings.Contains(sources[0].Failure, "nil map") || !sources[1].Up.Value {
			r.t.Errorf("got %+v and %+v", sources[0], sources[1])
		}
	})
}

func TestQueueThatIsNoLongerWatchedHasNotVanished(t *testing.T) {
	withSchedule(t, func(r *rig) {
		source := &scripted{poll: func(_ context.Context, second int) (model.Reading, error) {
			if second == 0 {
				return backlogs(1, 2), nil
			}
			return model.Reading{}, nil
		}}
		job := source.job("a")
		r.apply(job)
		r.after(time.Second)
		job.Filter.Rules = []collect.Rule{{Match: collect.Matcher{Queue: regexp.MustCompile("q0")}, Ignore: true}}
		r.apply(job)
		if gone := r.after(10 * time.Second).Sources[0].Gone; len(gone) != 1 || gone[0].Sample.ID != numbered(1) {
			r.t.Errorf("gone: %+v", gone)
		}
	})
}

func TestReloadKeepsWhatIsUnchanged(t *testing.T) {
	withSchedule(t, func(r *rig) {
		same, rotated, removed := &scripted{}, &scripted{}, &scripted{}
		r.apply(same.job("b"), rotated.job("a"), removed.job("c"))
		r.after(25 * time.Second)

		newPassword := rotated.job("a")
		newPassword.Revision = "new password"
		r.apply(same.job("b"), newPassword)
		if sources := r.after(20 * time.Second).Sources; len(sources) != 2 {
			r.t.Errorf("%d sources", len(sources))
		}
		same.wantPolls(r.t, 0, 10, 20, 30, 40)
		same.wantLives(r.t, 1, 0)
		rotated.wantLives(r.t, 2, 1)
		removed.wantLives(r.t, 1, 1)
		if points := r.Engine.History(numbered(0)); !points[0].At.Equal(rotated.start) {
			r.t.Errorf("history starts %v after the first poll", points[0].At.Sub(rotated.start))
		}
	})
}

func TestReloadThatCannotOpenASourceChangesNothing(t *testing.T) {
	withSchedule(t, func(r *rig) {
		old, added := &scripted{}, &scripted{}
		r.apply(old.job("a"))
		broken := added.job("c")
		broken.Open = func(*zap.Logger) (collect.Source, error) { return nil, errors.New("no such CA file") }
		if err := r.Apply([]monitor.Job{added.job("b"), broken}, nil); err == nil || err.Error() != "c: no such CA file" {
			r.t.Errorf("error: %v", err)
		}
		if sources := r.after(15 * time.Second).Sources; len(sources) != 1 || sources[0].Name != "a" {
			r.t.Errorf("sources: %+v", sources)
		}
		old.wantPolls(r.t, 0, 10)
		added.wantPolls(r.t)
		added.wantLives(r.t, 1, 1)
	})
}

type remembering struct{ *scripted }

func (remembering) Backfill(_ context.Context, from, to time.Time, emit func(time.Time, model.Reading)) error {
	for at := from; at.Before(to); at = at.Add(10 * time.Second) {
		emit(at, backlogs(7))
	}
	return nil
}

func TestBackfillGivesThePastOnce(t *testing.T) {
	withSchedule(t, func(r *rig) {
		recorded := make(chan time.Time, 1000)
		r.Record = func(_ *monitor.Spec, poll monitor.Poll) { recorded <- poll.At }
		source := remembering{&scripted{}}
		job := source.job("a")
		job.Open = func(*zap.Logger) (collect.Source, error) { return source, nil }
		r.apply(job)
		r.after(time.Second)
		job.Revision = "reopened"
		r.apply(job)
		r.after(time.Second)
		if want := 3600/10 + 2; len(recorded) != want {
			r.t.Errorf("an hour and two polls are %d readings, not %d", want, len(recorded))
		}
	})
}

func TestTruncationKeepsTheWorstQueuesAndCountsTheRest(t *testing.T) {
	withSchedule(t, func(r *rig) {
		source := &scripted{poll: func(_ context.Context, second int) (model.Reading, error) {
			// The first queue is small and stalled. The others come later, with more in them.
			reading := backlogs(float64(10+second), 5, 9000, 8000, 1e6)
			reading.Queues[0].Arrived, reading.Queues[0].Completed = model.Some(float64(second)), model.Some(0.0)
			reading.Queues[4].ID.Queue = strings.Repeat("x", monitor.MaxNameLength+1)
			if second < 300 {
				reading.Queues = reading.Queues[:1]
			}
			return reading, nil
		}}
		job := source.job("a")
		job.MaxQueues = 2
		r.apply(job)
		snapshot := r.after(325 * time.Second)
		if s := snapshot.Sources[0]; len(s.Queues) != 2 || s.Truncated != 3 || snapshot.Find(numbered(0)) == nil || snapshot.Find(numbered(2)) == nil {
			r.t.Errorf("left out %d and kept %+v", s.Truncated, s.Queues)
		}
		if warnings := r.logs.FilterLevelExact(zap.WarnLevel).Len(); warnings != 1 {
			r.t.Errorf("warned %d times", warnings)
		}
	})
}

func TestTruncationKeepsAnEmptyQueueThatPages(t *testing.T) {
	withSchedule(t, func(r *rig) {
		source := &scripted{poll: func(_ context.Context, second int) (model.Reading, error) {
			reading := backlogs(0, 9000)
			if reading.Queues[0].Consumers = model.Some(0); second < 300 {
				reading.Queues = reading.Queues[:1]
			}
			return reading, nil
		}}
		job := source.job("a")
		job.MaxQueues, job.Settings(numbered(0)).NoConsumersFor = 1, model.Some(time.Minute)
		r.apply(job)
		if r.after(325*time.Second).Find(numbered(0)) == nil {
			r.t.Error("the queue that pages for want of consumers was left out")
		}
	})
}
