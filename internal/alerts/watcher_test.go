package alerts_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"capmon/internal/alerts"
	"capmon/internal/model"
	"capmon/internal/model/track"
)

// incident raises findings about a queue, about the source, and about a queue that is gone.
func incident(s *stage) *queue {
	q, gone := behind(s), s.add("gone", 100)
	gone.capacity = 10
	s.run(3 * minute)
	s.remove(gone)
	q.requeued, q.maxLength = 0.9, 1e6
	resource(s, model.Memory, 0, 0).Alarm = true
	s.run(15 * minute)
	return q
}

func names(findings []alerts.Finding) (names []string) {
	for _, f := range findings {
		names = append(names, f.Name)
	}
	return names
}

func TestFindingsComeInTheOrderToActOn(t *testing.T) {
	s := newStage(t)
	incident(s)
	want := []string{"queue_vanished", "memory_alarm", "limit_near", "retry_storm", "growing"}
	if got := names(s.findings()); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	s.has("growing", warning, "Most deliveries fail: fix that before adding consumers")
}

func TestARestartNeitherResolvesNorRefires(t *testing.T) {
	s := newStage(t)
	incident(s)
	before := s.findings()
	s.restart()
	if after := s.findings(); !reflect.DeepEqual(after, before) {
		t.Errorf("before the first poll, got\n%+v, want\n%+v", after, before)
	}
	s.run(5 * minute)
	for _, f := range before {
		if since := s.has(f.Name, f.Severity).Since; !since.Equal(f.Since) {
			t.Errorf("%s is since %v, want %v", f.Name, since, f.Since)
		}
	}
}

func TestAFindingThatHasYetToClearSaysWhenItWasLastSeen(t *testing.T) {
	s := newStage(t)
	memory := resource(s, model.Memory, 0, 0)
	memory.Alarm = true
	s.run(5 * minute)
	during := s.has("memory_alarm", alerts.Page)
	memory.Alarm = false
	s.run(minute / 2)
	after := s.has("memory_alarm", alerts.Page)
	if lasted := after.LastSeen.Sub(after.Since); !during.LastSeen.IsZero() || lasted > 5*minute || lasted < 4*minute+minute/2 {
		t.Errorf("during the alarm it was last seen at %v, and afterwards %v after it began", during.LastSeen, lasted)
	}
}

func TestBaselinesOutliveARestart(t *testing.T) {
	s := newStage(t)
	copies := exchange(s, 2)
	s.run(20 * minute)
	s.restart()
	*copies = 40
	s.run(2 * minute)
	s.has("fanout_explosion", warning, "usual 2.")
}

func TestAQueueThatCannotBeReadKeepsItsFindingsUntilItIsStale(t *testing.T) {
	s := newStage(t)
	q := incident(s)
	q.dress = func(sample *model.Sample) { sample.Unread = "its node is down" }
	s.run(5 * minute)
	s.has("limit_near", page)
	s.run(3 * minute)
	s.lacks("limit_near")
}

func TestHeldFiguresAreNoEvidence(t *testing.T) {
	s := newStage(t)
	q := behind(s)
	s.run(8 * minute)
	q.dress = func(sample *model.Sample) { sample.Unread = "its node is down" }
	s.run(4 * minute)
	s.never("growing")
}

func TestAHoleInThePollsIsNoEvidence(t *testing.T) {
	s := newStage(t)
	s.rest.Cluster.Leaderless = model.Some(1)
	s.run(30 * time.Second)
	s.now = s.now.Add(hour)
	s.run(30 * time.Second)
	s.never("unavailable")
}

func TestAnIgnoredFindingEndsAtOnce(t *testing.T) {
	s := newStage(t)
	incident(s)
	s.settings.IgnoreFindings = []alerts.KnownName{"growing", "memory_alarm"}
	s.run(pollInterval)
	s.lacks("growing")
	s.lacks("memory_alarm")
	s.has("retry_storm", warning)
}

func TestAMisspeltFindingIsRefused(t *testing.T) {
	var name alerts.KnownName
	if err := name.UnmarshalText([]byte("growin")); err == nil || !strings.Contains(err.Error(), `did you mean "growing"`) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheLargestOfManyVanishedQueuesAreKept(t *testing.T) {
	s := newStage(t)
	for i := range 150 {
		s.add(fmt.Sprintf("q%03d", i), float64(100+100*i)).capacity = 0
	}
	s.run(2 * minute) // too short for a page, which would keep the queue and its other findings
	s.queues = nil
	s.run(minute)
	if findings := s.findings(); len(findings) != 100 || findings[0].About.Queue != "q050" {
		t.Errorf("got %d findings, from %v", len(findings), findings[0].About)
	}
}

// healthySource returns queues that keep up, and a function that moves them on by one poll.
func healthySource(queues int) (*alerts.Source, func() time.Time) {
	settings, now := alerts.DefaultSettings(), time.Unix(1_800_000_000, 0)
	source := &alerts.Source{Name: "shop", Settings: &settings, Queues: make([]alerts.Queue, queues)}
	for i := range source.Queues {
		q := &source.Queues[i]
		q.Settings, q.State, q.Arrival, q.Service = &settings, model.KeepingUp, model.Some(10.0), model.Some(10.0)
		q.Sample = model.Sample{
			ID:      model.QueueID{Source: "shop", VHost: "/", Queue: fmt.Sprintf("orders.%06d", i)},
			Backlog: 3, InFlight: model.Some(3.0), Consumers: model.Some(2),
		}
	}
	return source, func() time.Time {
		now = now.Add(pollInterval)
		for i := range source.Queues {
			q := &source.Queues[i]
			total := model.Some(q.Arrived.Value + 100)
			q.At, q.Arrived, q.Sample.Delivered, q.Sample.Completed = now, total, total, total
		}
		return now
	}
}

func TestQueuesThatAreGoneAreForgotten(t *testing.T) {
	var w alerts.Watcher
	source, poll := healthySource(1000)
	source.Broker = &model.Broker{Exchanges: []model.Exchange{{Name: "events", In: 5}}}
	w.Review(poll(), source)
	source.Queues, source.Broker = source.Queues[500:501], nil
	for range 100 {
		w.Review(poll(), source)
	}
	saved, err := json.Marshal(&w)
	if err != nil || strings.Count(string(saved), "orders.") != 1 || strings.Contains(string(saved), "events") {
		t.Errorf("%v: %s", err, saved)
	}
}

func TestHealthyQueuesAllocateNothing(t *testing.T) {
	var w alerts.Watcher
	source, poll := healthySource(1000)
	w.Review(poll(), source)
	// The two cases are made once for the whole source.
	if allocations := testing.AllocsPerRun(20, func() { w.Review(poll(), source) }); allocations > 2 {
		t.Errorf("a review allocates %v times", allocations)
	}
}

// A state as version 1 saves it must always be read.
func TestAStoredFindingIsListed(t *testing.T) {
	const stored = `{"at": "2027-01-15T08:00:00Z", "gap_ns": 10000000000, "queues": [{"vhost": "/", "queue": "orders.000000", "episodes": [
		{"finding": "growing", "since": "2027-01-15T07:00:00Z", "evident_ns": 3600000000000, "severity": "warning", "evidence": "e", "cause": "c", "advice": "a"},
		{"finding": "from_a_later_version", "since": "2027-01-15T07:00:00Z", "severity": "warning"}]}]}`
	var w alerts.Watcher
	if err := json.Unmarshal([]byte(stored), &w); err != nil {
		t.Fatal(err)
	}
	source, _ := healthySource(1)
	w.Review(w.At, source)
	want := []alerts.Finding{{
		Name: "growing", Severity: warning, About: source.Queues[0].Sample.ID, Since: w.At.Add(-hour), Evidence: "e", Cause: "c", Advice: "a",
	}}
	if got := source.Queues[0].Findings; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// BenchmarkReview gives the cost of the findings as a share of the model's, on the same healthy queues.
func BenchmarkReview(b *testing.B) {
	var w alerts.Watcher
	source, poll := healthySource(10_000)
	trackers := make([]track.Tracker, len(source.Queues))
	var assessing, reviewing time.Duration
	for b.Loop() {
		now, began := poll(), time.Now()
		for i := range source.Queues {
			q := &source.Queues[i]
			q.Sample.Arrived = q.Sample.Completed
			trackers[i].Observe(now, &q.Sample, &q.Settings.Settings)
		}
		assessed := time.Now()
		w.Review(now, source)
		assessing, reviewing = assessing+assessed.Sub(began), reviewing+time.Since(assessed)
	}
	saved, err := json.Marshal(&w)
	if err != nil {
		b.Fatal(err)
	}
	queues := float64(len(source.Queues))
	b.ReportMetric(float64(reviewing)/float64(assessing), "review/model")
	b.ReportMetric(float64(reviewing)/float64(b.N)/queues, "review-ns/queue")
	b.ReportMetric(float64(len(saved))/queues, "saved-B/queue")
}

func TestADeadLetterOnItsWayHidesNoLoss(t *testing.T) {
	s := newStage(t)
	q := s.add("orders", 100)
	q.capacity, q.maxLength, q.dress = 50, 1000, func(sample *model.Sample) { sample.Stranded = 1 }
	s.run(10 * minute)
	s.has("messages_lost", page)
}

func TestAFindingStandsForStaleAfterIfItsQueueIsUnreadSinceARestart(t *testing.T) {
	s := newStage(t)
	s.settings.NoConsumersFor = model.Some(minute)
	q := s.add("orders", 0)
	q.consumers = 0
	s.run(5 * minute)
	s.restart()
	q.dress = func(sample *model.Sample) { sample.Unread = "its node is down" }
	s.run(5 * minute)
	s.has("consumers_gone", page)
	s.run(3 * minute)
	s.lacks("consumers_gone")
}
