package rabbitstories_test

import (
	"testing"
	"time"

	"capmon/test/testbed/rabbitmq"
	"capmon/test/testbed/story"
)

const drainRecording = "testdata/slow-drain.rec"

// TestRecordSlowDrain stops two queues' consumers for four minutes. One then gains 20 messages a second, which takes
// eight minutes. The other gains 10 and 35 by turns, so that its catch-up crosses the target again and again.
func TestRecordSlowDrain(t *testing.T) {
	story.SkipUnlessRecording(t)
	const arrival = 40
	node := rabbitmq.Start(t, rabbitmq.V4)
	v := node.VHost(t, "/")
	publishers, consumers := map[string]*rabbitmq.Client{}, map[string]*rabbitmq.Client{}
	queues := []string{"steady", "wavering"}
	for _, queue := range queues {
		v.Declare(queue, nil)
		publishers[queue], consumers[queue] = v.Publish(queue, arrival), v.Consume(queue, rabbitmq.Unlimited)
	}
	recorder := record(t, drainRecording, node)
	time.Sleep(2 * time.Minute)
	recorder.Mark("consumers stop")
	for _, consumer := range consumers {
		consumer.Stop()
	}
	time.Sleep(4 * time.Minute)
	recorder.Mark("consumers start")
	restarted := map[string]*rabbitmq.Client{}
	for _, queue := range queues {
		restarted[queue] = v.ConsumeAs(queue, rabbitmq.Consumer{Pace: rabbitmq.PerSecond(arrival + 20), Prefetch: 50})
	}
	for began := time.Now(); len(publishers) > 0; time.Sleep(time.Second) {
		restarted["wavering"].SetRate(arrival + []float64{35, 10}[time.Since(began)/(50*time.Second)%2])
		for queue, publisher := range publishers {
			if publisher.Count()-consumers[queue].Count()-restarted[queue].Count() < arrival {
				recorder.Mark(queue + " is empty")
				delete(publishers, queue)
			}
		}
	}
	time.Sleep(90 * time.Second)
}

func TestASlowDrainPagesOnceUntilItIsOver(t *testing.T) {
	s := story.Load(t, drainRecording)
	run := s.Replay(t, story.Options{})
	for _, api := range bothAPIs {
		for _, name := range []string{"steady", "wavering"} {
			// In its last normal_wait a queue keeps up: 30 s of arrivals take a minute to work off, or two at the slower pace.
			queue, empty := run.Queue(api+"/"+name), s.Mark(name+" is empty")
			if page := queue.PagesOnce(t, s.Mark("consumers stop"), 3*time.Minute, empty.Add(-2*time.Minute)); page.To.IsZero() || page.To.After(empty.Add(time.Minute)) {
				t.Errorf("%s: the page is %v, and the queue was empty at %v", queue.ID, page, empty.Sub(s.Start))
			}
		}
		from, empty := s.Mark("consumers start").Add(time.Minute), s.Mark("steady is empty")
		if share := run.Queue(api+"/steady").ForecastsWithin(0.2, from, empty.Add(-2*time.Minute), empty); share < 0.9 {
			t.Errorf("%s: %.0f%% of the forecasts are within a fifth", api, 100*share)
		}
		crossings, over := 0, true
		for _, q := range run.Queue(api+"/wavering").Between(from, s.Mark("wavering is empty")) {
			if q.OverTarget(&q.Settings.Settings) != over {
				crossings, over = crossings+1, !over
			}
		}
		if crossings < 3 {
			t.Errorf("%s: the wavering drain crosses its target only %d times, so it proves nothing", api, crossings)
		}
	}
}
