package kafka_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"capmon/internal/collect"
	"capmon/internal/collect/kafka"
	"capmon/internal/model"
	"capmon/test/testbed"
	bed "capmon/test/testbed/kafka"
)

// story has a topic and a group of its own, both named after it, on a shared broker.
type story struct {
	*testing.T
	*bed.Cluster
	name string
}

func (s story) watch(config kafka.Config) *watcher {
	config.Brokers = s.Addresses
	return watch(s.T, config, groups(s.name))
}

func (s story) create(partitions int, configs ...string) {
	s.Helper()
	s.CreateTopic(s, s.name, partitions, configs...)
}

func (s story) produce(counts ...int) { s.Helper(); s.Produce(s, s.name, counts...) }

func (s story) commit(offsets ...int64) { s.Helper(); s.Commit(s, s.name, s.name, offsets...) }

func tell(t *testing.T, c *bed.Cluster, stories map[string]func(story)) {
	for name, run := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(story{t, c, name})
		})
	}
}

func TestOnKafka(t *testing.T) {
	t.Parallel()
	tell(t, bed.Start(t, bed.Options{}), map[string]func(story){
		"totals": totalsAddUp, "uncommitted": neverCommitted, "beyond": commitBeyondEnd, "overrun": commitBeforeStart,
		"rewind": rewindAndSkip, "reset": resetByKafkasTool, "recreated": topicRecreated, "grown": partitionsAdded,
		"deleted": groupDeleted, "transactions": transactions, "compacted": compacted,
		"classic": classicMembers, "kip848": nextGenerationMembers, "manual": manualAssignment,
		"share": shareGroup, "streams": streamsGroup,
		"days": ageOfDays, "stamps": oldTimestamps, "quiet": ageAfterQuiet, "size": sizeRetention, "disks": disks,
		"first": arrivalsWithoutACommit, "each": oneRecordEach, "short": commitsOneShort, "markers": threeMarkers,
		"aborted": abortedTransaction, "hung": hungTransaction, "mirrored": mirroredTimestamps, "ahead": timestampsAhead,
		"restarted": resetAndRestarted, "left": topicLeft, "readers": readersThatGo, "churn": membersComeAndGo,
		"past": pastOfALaggingTopic, "canary": canaryProbes,
	})
}

func TestOnOldestKafka(t *testing.T) {
	t.Parallel()
	tell(t, bed.Start(t, bed.Options{Oldest: true}), map[string]func(story){
		"totals": totalsAddUp, "overrun": commitBeforeStart, "deleted": groupDeleted,
		"classic": classicMembers, "days": ageOfDays, "size": sizeRetention, "each": oneRecordEach, "canary": canaryProbes,
	})
}

func totalsAddUp(s story) {
	s.create(3, "retention.ms=3600000")
	s.produce(10, 20, 30)
	s.commit(5, 5, 5)
	w := s.watch(kafka.Config{})
	first := w.read()
	equal(s.T, "at first", totalsOf(first), totals{backlog: 45})
	equal(s.T, "ID", first.ID, model.QueueID{Source: "events", System: "kafka", Group: s.name, Queue: s.name})
	equal(s.T, "most consumers", first.MaxConsumers, model.Some(3))
	equal(s.T, "retention", first.Log.Retention, model.Some(time.Hour))
	equal(s.T, "replication", first.Log.Replication, model.Some(1))

	s.produce(7, 0, 3)
	s.commit(15, 20, 5)
	second := w.read()
	equal(s.T, "later", totalsOf(second), totals{backlog: 30, arrived: 10, completed: 25})
	equal(s.T, "partition 2", second.Partitions[2].Backlog, 28)
}

func neverCommitted(s story) {
	s.create(3)
	s.produce(10, 20, 0)
	s.commit(4, bed.NoCommit, bed.NoCommit)
	w := s.watch(kafka.Config{})
	left := w.read()
	equal(s.T, "backlog", left.Backlog, 6)
	equal(s.T, "partitions left out, of which the empty one is not", left.Log.Uncommitted, 1)
	equal(s.T, "backlog with count_uncommitted", s.watch(kafka.Config{CountUncommitted: model.Some(true)}).read().Backlog, 26)

	s.commit(4, 15)
	equal(s.T, "a first commit is neither arrival nor service", totalsOf(w.read()), totals{backlog: 11})
}

func commitBeyondEnd(s story) {
	s.create(2)
	s.produce(10, 10)
	s.commit(500, 3)
	w := s.watch(kafka.Config{})
	equal(s.T, "flagged at once", w.read().Log.BeyondEnd, 0)
	s.produce(5)
	again := w.read()
	equal(s.T, "totals", totalsOf(again), totals{backlog: 7})
	equal(s.T, "flagged when it lasts", again.Log.BeyondEnd, 1)
}

func commitBeforeStart(s story) {
	s.create(1)
	s.produce(100)
	s.commit(10)
	w := s.watch(kafka.Config{})
	w.read()
	s.Trim(s, s.name, 0, 40)
	overrun := w.read()
	equal(s.T, "after the deletion", totalsOf(overrun), totals{backlog: 60, lost: 30})
	equal(s.T, "overrun", overrun.Log.Overrun, 30)
	equal(s.T, "overrun, to a capmon that starts now", s.watch(kafka.Config{}).read().Log.Overrun, 30)

	s.commit(45)
	resumed := w.read()
	equal(s.T, "only what was left is service", totalsOf(resumed), totals{backlog: 55, completed: 5, lost: 30})
	equal(s.T, "overrun afterwards", resumed.Log.Overrun, 0)
}

func rewindAndSkip(s story) {
	s.create(1)
	s.produce(1000)
	s.commit(100)
	w := s.watch(kafka.Config{})
	w.read()
	s.commit(110)
	w.read()
	s.commit(50)
	rewound := w.read()
	equal(s.T, "after a rewind", totalsOf(rewound), totals{backlog: 950, completed: 10})
	equal(s.T, "rewinds", rewound.Log.Rewinds, 1)
	s.commit(900)
	skipped := w.read()
	equal(s.T, "after a skip", totalsOf(skipped), totals{backlog: 100, completed: 10, lost: 850})
	equal(s.T, "skips", skipped.Log.Skips, 1)
}

// The group is never seen to move, so there is no usual step to go by.
func resetByKafkasTool(s story) {
	s.create(1)
	s.produce(50)
	consumer := s.Consume(s, s.name, s.name, 1000, 100*time.Millisecond)
	testbed.Eventually(s, time.Minute, "the records to be read", func() bool { return consumer.Handled() == 50 })
	consumer.Stop()
	s.produce(200)
	w := s.watch(kafka.Config{})
	equal(s.T, "consumers", w.read().Consumers, model.Some(0))

	s.GroupCommand(s, "--group", s.name, "--topic", s.name, "--reset-offsets", "--to-latest", "--execute")
	equal(s.T, "after the reset", totalsOf(w.read()), totals{lost: 200})
}

func topicRecreated(s story) {
	s.create(2)
	s.produce(100, 100)
	s.commit(50, 50)
	w := s.watch(kafka.Config{})
	w.read()
	gone := s.watch(kafka.Config{})
	gone.read()

	s.DeleteTopic(s, s.name)
	testbed.Eventually(s, time.Minute, "the queue to go", func() bool { return len(gone.poll().Queues) == 0 })
	// It grows past the old end between two polls, so only its ID gives it away.
	s.create(2)
	s.produce(300, 300)
	s.commit(290, 290)
	equal(s.T, "nothing moved between two lives", totalsOf(w.read()), totals{backlog: 20})
}

func partitionsAdded(s story) {
	s.create(1)
	s.produce(10)
	s.commit(2)
	w := s.watch(kafka.Config{})
	w.read()
	s.GrowTopic(s, s.name, 2)
	s.produce(3, 1000)
	s.commit(4, 990)
	grown := w.read()
	equal(s.T, "the new partition's past is no burst", totalsOf(grown), totals{backlog: 19, arrived: 3, completed: 2})
	equal(s.T, "most consumers", grown.MaxConsumers, model.Some(2))
	s.produce(0, 5)
	equal(s.T, "from then on it counts", totalsOf(w.read()), totals{backlog: 24, arrived: 8, completed: 2})
}

func groupDeleted(s story) {
	s.create(1)
	s.produce(10)
	s.commit(2)
	w := s.watch(kafka.Config{})
	w.read()
	s.DeleteGroup(s, s.name)
	after := w.poll()
	equal(s.T, "queues", len(after.Queues), 0)
	equal(s.T, "incomplete", after.Incomplete, "")
}

func transactions(s story) {
	s.create(1)
	producer := s.Client(s, kgo.TransactionalID(s.name))
	begin := func(records int) {
		must(s, producer.BeginTransaction())
		for range records {
			must(s, producer.ProduceSync(s.Context(), bed.Record(s.name, 0)).FirstErr())
		}
	}
	begin(3)
	must(s, producer.EndTransaction(s.Context(), kgo.TryCommit))
	testbed.Eventually(s, time.Minute, "the marker", func() bool { return s.Ends(s, s.name)[0] == 4 })
	s.commit(3)
	equal(s.T, "backlog of a marker", s.watch(kafka.Config{}).read().Backlog, 0)
	equal(s.T, "the same with idle_lag 0", s.watch(kafka.Config{IdleLag: model.Some(0)}).read().Backlog, 1)

	begin(5)
	open := s.watch(kafka.Config{}).read()
	equal(s.T, "backlog up to the high watermark", open.Backlog, 6)
	equal(s.T, "records in open transactions", open.Log.OpenTransactions, 5)
	w := s.watch(kafka.Config{ReadCommitted: "trans.*"})
	equal(s.T, "backlog of a read_committed group", w.read().Backlog, 0)

	must(s, producer.EndTransaction(s.Context(), kgo.TryCommit))
	ended := w.await("the transaction to end", func(q model.Sample) bool { return q.Backlog == 7 })
	equal(s.T, "records in open transactions, afterwards", ended.Log.OpenTransactions, 0)
}

func compacted(s story) {
	s.create(1, "cleanup.policy=compact", "retention.ms=1000", "retention.bytes=1000", "segment.ms=100", "min.cleanable.dirty.ratio=0.01")
	began := time.Now().Add(-48 * time.Hour)
	for hour := range 48 {
		record := bed.Record(s.name, 0)
		record.Key, record.Timestamp = []byte("same"), began.Add(time.Duration(hour)*time.Hour)
		s.Send(s, record)
	}
	s.commit(10)
	// The cleaner leaves the segment that is being written, and the last record before it.
	s.watch(kafka.Config{}).await("the cleaner", func(q model.Sample) bool { return q.Log.Bytes.Or(1e9) < 4*bed.RecordBytes })
	sample := s.watch(kafka.Config{}).read()
	equal(s.T, "backlog, in offsets", sample.Backlog, 38)
	near(s.T, "age of the oldest record that is left", sample.OldestAge.Value, time.Since(began)-46*time.Hour, time.Minute)
	_, byTime := limitOf(sample, model.LimitRetention)
	_, bySize := limitOf(sample, model.LimitRetentionBytes)
	equal(s.T, "limits, which only deletion has", byTime || bySize, false)
	equal(s.T, "retention", sample.Log.Retention, model.Some(model.Never))
	equal(s.T, "bytes known", sample.Bytes.Known, false)
}

func sizeRetention(s story) {
	s.create(2, "retention.bytes=1000000")
	s.produce(3000, 1000)
	s.commit(0, 0)
	sample := s.watch(kafka.Config{}).read()
	// A record takes about ten bytes more than its value.
	size := sample.Log.BytesPerMessage.Value
	near(s.T, "bytes per message", size, bed.RecordBytes+15, 15)
	near(s.T, "bytes of the log", sample.Log.Bytes.Value, 4000*size, 1)
	near(s.T, "bytes of the backlog", sample.Bytes.Value, 4000*size, 1)
	limit, _ := limitOf(sample, model.LimitRetentionBytes)
	near(s.T, "the backlog at which partition 0 is full", limit.Max, 1000000/size*4/3, 1)
}

func disks(s story) {
	reading := watch(s.T, kafka.Config{Brokers: s.Addresses}, collect.Filter{Rules: []collect.Rule{{Ignore: true}}}).poll()
	if len(reading.Resources) != 1 {
		s.Fatalf("want one log directory, got %+v", reading.Resources)
	}
	disk := reading.Resources[0]
	if !strings.HasPrefix(disk.Name, "broker-1:/") || disk.Headroom <= 0 || disk.Headroom > disk.Usable.Value {
		s.Errorf("got %+v", disk)
	}
	equal(s.T, "under-replicated", reading.Cluster.UnderReplicated, model.Some(0))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
