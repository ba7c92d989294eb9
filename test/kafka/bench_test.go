package kafka_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"capmon/test/testbed"
	"capmon/test/testbed/kafka"
)

// cost is that of one poll and one scrape.
type cost struct {
	cpu               time.Duration
	requests, peakRSS float64
}

// include takes one of some runs into the mean CPU time, and into the most requests and memory.
func (c *cost) include(run cost, runs time.Duration) {
	*c = cost{c.cpu + run.cpu/runs, max(c.requests, run.requests), max(c.peakRSS, run.peakRSS)}
}

// rounds is two turns of capmon's rarer requests.
const warmUp, rounds = 4, 12

// measure returns the mean CPU time and the most requests of a number of rounds.
func measure(b *testing.B, fleet *kafka.Fleet, process *testbed.Process, round func()) (c cost) {
	for range warmUp {
		round()
	}
	before := testbed.UsageOf(b, process.Pid())
	for range rounds {
		requests := fleet.Requests.Load()
		round()
		c.requests = max(c.requests, float64(fleet.Requests.Load()-requests))
	}
	after := testbed.UsageOf(b, process.Pid())
	process.Kill()
	c.cpu, c.peakRSS = (after.CPU-before.CPU)/rounds, after.PeakRSS
	return c
}

func costOfCapmon(b *testing.B, size int, interval time.Duration) cost {
	fleet := kafka.StartFleet(b, size, time.Now)
	daemon := testbed.Serve(b, fmt.Sprintf("poll_interval: %v\nsources: [%s]", interval, source(fleet.Addresses[0], "")))
	var polls int64
	return measure(b, fleet, daemon.Process, func() {
		// A round ends when a poll has begun and the requests have died down.
		daemon.Await("a poll", func() bool { return fleet.Polls.Load() > polls })
		time.Sleep(interval / 2)
		if polls++; fleet.Polls.Load() > polls {
			polls = fleet.Polls.Load()
			b.Log("the machine is too busy to tell polls apart, so capmon's figures are too high")
		}
		if page := testbed.Get(b, daemon.URL+"/metrics"); polls > warmUp {
			expectSeries(b, page, "capmon_queue_oldest_age_seconds{", size)
		}
	})
}

func costOfKminion(b *testing.B, binary string, size int) cost {
	fleet, port := kafka.StartFleet(b, size, time.Now), testbed.Port(b)
	cmd := exec.Command(binary)
	cmd.Env = []string{
		"KAFKA_BROKERS=" + fleet.Addresses[0], "EXPORTER_HOST=127.0.0.1", fmt.Sprint("EXPORTER_PORT=", port),
		"MINION_CONSUMERGROUPS_GRANULARITY=topic", "MINION_TOPICS_GRANULARITY=topic",
	}
	peer, url := testbed.Start(b, cmd), "http://"+testbed.Loopback(port)
	peer.Await("kminion", func() bool { return testbed.Answers(url + "/ready") })
	// It polls when it is scraped.
	return measure(b, fleet, peer, func() {
		expectSeries(b, testbed.Get(b, url+"/metrics"), "kminion_kafka_consumer_group_topic_lag{", size)
	})
}

func expectSeries(b *testing.B, page, prefix string, size int) {
	if got, want := strings.Count(page, prefix), size*kafka.FleetTopicsPerGroup; got != want {
		b.Fatalf("%d series start with %s, and %d should", got, prefix, want)
	}
}

// BenchmarkFleet watches 10,000 partitions and 200 groups of 10 topics, and then ten
// times as many of each. It compares with kminion if $KMINION is its binary.
func BenchmarkFleet(b *testing.B) {
	const size = 10_000 / kafka.FleetPartitions
	report := func(b *testing.B, c cost) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(c.cpu.Seconds(), "CPU-s")
		b.ReportMetric(c.peakRSS/1e6, "peak-MB")
		b.ReportMetric(c.requests, "requests")
	}
	bar := func(b *testing.B, name string, got, most float64) {
		b.ReportMetric(got, name)
		if got > most {
			b.Errorf("%s is %.2f, and should be at most %v", name, got, most)
		}
	}
	var ours cost
	b.Run("against-kminion", func(b *testing.B) {
		// They take turns, since the CPU time of one run may be a tenth off.
		const turns = 3
		var theirs cost
		peer := os.Getenv("KMINION")
		for range turns {
			if ours.include(costOfCapmon(b, size, 2*time.Second), turns); peer != "" {
				theirs.include(costOfKminion(b, peer, size), turns)
			}
		}
		report(b, ours)
		if bar(b, "requests", ours.requests, 25); peer == "" {
			b.Log("to compare with kminion, set KMINION to the path of its binary")
			return
		}
		b.Logf("kminion takes %v, %.0f MB and %v requests", theirs.cpu.Round(time.Millisecond), theirs.peakRSS/1e6, theirs.requests)
		bar(b, "capmon/kminion-CPU", ours.cpu.Seconds()/theirs.cpu.Seconds(), 0.2)
		bar(b, "capmon/kminion-MB", ours.peakRSS/theirs.peakRSS, 1)
	})
	b.Run("capmon-tenfold", func(b *testing.B) {
		tenfold := costOfCapmon(b, 10*size, 6*time.Second)
		report(b, tenfold)
		bar(b, "peak-MB", tenfold.peakRSS/1e6, 450)
		bar(b, "growth-CPU", tenfold.cpu.Seconds()/ours.cpu.Seconds(), 12)
		bar(b, "growth-MB", tenfold.peakRSS/ours.peakRSS, 12)
	})
}
