package rabbitmq_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"capmon/test/testbed"
	"capmon/test/testbed/rabbitmq"
)

const (
	benchQueues = 10000
	// The broker's cost leaves out the first warmRounds.
	benchRounds, warmRounds = 8, 2
	// benchInterval outlasts the management API's cache of the list of queues.
	benchInterval = 20 * time.Second
)

// cost is that of one poll and one scrape, in seconds of CPU, with the peak of memory in bytes.
// The broker's is what it uses in an interval, asked or not.
type cost struct{ cpu, brokerCPU, memory float64 }

// BenchmarkTenThousandQueues measures capmon through both interfaces, and the
// binary of kbudde/rabbitmq_exporter if RABBITMQ_EXPORTER names one. Starting up,
// and so the first reading of the catalog, is part of their own cost.
func BenchmarkTenThousandQueues(b *testing.B) {
	testbed.Binary(b)
	node := rabbitmq.Start(b, rabbitmq.V4)
	keepBusy(b, node, declareMany(b, node))
	// The broker is busy with so many new queues for a while.
	time.Sleep(2 * benchInterval)

	// measure starts an exporter, and scrapes it towards the end of each interval.
	measure := func(b *testing.B, series string, start func() (*testbed.Process, string)) cost {
		var brokerBefore time.Duration
		startedAt := time.Now()
		process, url := start()
		for round := range benchRounds {
			if round == warmRounds {
				time.Sleep(time.Until(startedAt.Add(warmRounds*benchInterval - time.Second)))
				brokerBefore = testbed.UsageOf(b, node.Pid()).CPU
			}
			time.Sleep(time.Until(startedAt.Add(time.Duration(round+1)*benchInterval - 3*time.Second)))
			if got := strings.Count(testbed.Get(b, url), "\n"+series+"{"); got != benchQueues {
				b.Fatalf("%d queues have %s", got, series)
			}
		}
		usage := testbed.UsageOf(b, process.Pid())
		time.Sleep(time.Until(startedAt.Add(benchRounds*benchInterval - time.Second)))
		broker := (testbed.UsageOf(b, node.Pid()).CPU - brokerBefore).Seconds()
		c := cost{cpu: usage.CPU.Seconds() / benchRounds, brokerCPU: broker / (benchRounds - warmRounds), memory: usage.PeakRSS}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(c.cpu, "cpu-s/poll")
		b.ReportMetric(c.brokerCPU, "broker-cpu-s/interval")
		b.ReportMetric(c.memory/1e6, "peak-MB")
		return c
	}

	var idle float64
	b.Run("idle", func(b *testing.B) {
		const rounds = benchRounds - warmRounds
		before := testbed.UsageOf(b, node.Pid()).CPU
		time.Sleep(rounds * benchInterval)
		idle = (testbed.UsageOf(b, node.Pid()).CPU - before).Seconds() / rounds
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(idle, "broker-cpu-s/interval")
	})
	var peer cost
	b.Run("peer", func(b *testing.B) {
		path := os.Getenv("RABBITMQ_EXPORTER")
		if path == "" {
			b.Skip("set RABBITMQ_EXPORTER to the path of a kbudde/rabbitmq_exporter binary")
		}
		peer = measure(b, "rabbitmq_queue_messages", func() (*testbed.Process, string) {
			port := testbed.Port(b)
			cmd := exec.Command(path)
			cmd.Env = []string{"RABBIT_URL=" + node.ManagementURL, "RABBIT_TIMEOUT=120", "PUBLISH_ADDR=127.0.0.1", "PUBLISH_PORT=" + strconv.Itoa(port)}
			return testbed.Start(b, cmd), "http://" + testbed.Loopback(port) + "/metrics"
		})
	})
	for _, api := range bothAPIs {
		b.Run(api, func(b *testing.B) {
			source := sourceOf(api, node)
			delete(source["rabbitmq"].(object), "metadata_interval")
			config, err := json.Marshal(object{"poll_interval": benchInterval.String(), "sources": []object{source}})
			must(b, err)
			own := measure(b, backlog, func() (*testbed.Process, string) {
				capmon := testbed.Serve(b, string(config))
				return capmon.Process, capmon.URL + "/metrics"
			})
			if peer == (cost{}) {
				return
			}
			cpu, memory, broker := own.cpu/peer.cpu, own.memory/peer.memory, (own.brokerCPU-idle)/(peer.brokerCPU-idle)
			b.ReportMetric(cpu, "cpu/peer")
			b.ReportMetric(memory, "memory/peer")
			b.ReportMetric(broker, "broker/peer")
			if cpu > 0.1 || memory > 0.4 || broker > 0.7 {
				b.Errorf("%.2f of the peer's CPU, %.2f of its memory and %.2f of its cost to the broker: the bars are 0.1, 0.4 and 0.7", cpu, memory, broker)
			}
		})
	}
}

// declareMany declares the queues. Each has had two messages and still holds one, so that it has all its counters.
func declareMany(b testing.TB, node *rabbitmq.Node) *rabbitmq.VHost {
	v := node.VHost(b, "/")
	v.Do(func(ch *amqp.Channel) error {
		for i := range benchQueues {
			queue := benchQueue(i)
			_, err := ch.QueueDeclare(queue, true, false, false, false, nil)
			if err = errors.Join(err, rabbitmq.Send(ch, "", queue, 2, small)); err == nil {
				_, _, err = ch.Get(queue, true)
			}
			if err != nil {
				return err
			}
		}
		// The management API counts only what it collects while the channel is open.
		time.Sleep(15 * time.Second)
		return nil
	})
	return v
}

func benchQueue(i int) string { return fmt.Sprintf("service-%d.events-%d", i/10, i%10) }

// keepBusy gives one queue in twenty, picked by chance, a message every five seconds and a consumer that
// takes two on average, so that their depths go up and down.
func keepBusy(b testing.TB, node *rabbitmq.Node, v *rabbitmq.VHost) {
	var busy []string
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(benchQueues)[:benchQueues/20] {
		busy = append(busy, benchQueue(i))
	}
	v.Bind("ticks", busy...)
	hold(b, node, v, func(ch *amqp.Channel) error {
		for _, queue := range busy {
			deliveries, err := ch.Consume(queue, "", false, false, false, false, nil)
			if err != nil {
				return err
			}
			go func() {
				for delivery := range deliveries {
					time.Sleep(rand.N(4 * time.Second))
					_ = delivery.Ack(false) // It fails only as the benchmark ends.
				}
			}()
		}
		return nil
	})
	v.PublishTo("ticks", "", 0.2)
}
