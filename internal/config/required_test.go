package config_test

import (
	"strings"
	"testing"

	"capmon/internal/advice"
	"capmon/internal/alerts"
	"capmon/internal/collect"
	"capmon/internal/config"
	"capmon/internal/model"
)

const events = "sources:\n  - name: events\n    kafka: {brokers: ['127.0.0.1:9092']}\n"

func withEntries(t *testing.T, entries string) *config.Config {
	t.Helper()
	c, err := config.Parse("capmon.yml", []byte(events+"queues:\n"+entries))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOneShardRequiresAGroup(t *testing.T) {
	c := withEntries(t, "- {match: {group: 'billing\\.v2'}, must_exist: true}")
	id, owners := model.QueueID{Source: "events", System: "kafka", Group: "billing.v2", Queue: "orders"}, 0
	for i := range 3 {
		job := c.Jobs(collect.Shard{Index: i, Count: 3})[0]
		s := job.Settings(id)
		if owners += len(s.Required); job.Filter.Wants(id) != (len(s.Meets) == 1) {
			t.Errorf("in shard %d the group meets %v", i, s.Meets)
		}
	}
	if owners != 1 {
		t.Errorf("%d shards require it", owners)
	}
}

func TestMistakesInRolesAndLimitsNameTheFix(t *testing.T) {
	for entry, want := range map[string]string{
		"- {match: {source: events}, must_exist: true}": "the queue or the group",
		"- {match: {queue: a}, role: dlq}":              "one of work, dead_letter, delay",
	} {
		if _, err := config.Parse("capmon.yml", []byte(events+"queues:\n"+entry)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", entry, err)
		}
	}
}

func TestASuggestedEntryMatchesItsQueueAlone(t *testing.T) {
	for _, name := range []string{"orders.retry", "it's {a}, #b", "${HOME}", "line\nbreak \x1b", "größe"} {
		id := model.QueueID{Source: "events", System: "kafka", Group: "g", Queue: name}
		c := withEntries(t, advice.Entry(id, "role: mailbox"))
		settings := c.Settings(c.Sources[0])
		if role := settings(id).Role; role.Value.Role != model.Mailbox {
			t.Errorf("%q has the role %v", name, role)
		}
		if id.Queue = strings.ReplaceAll(name, ".", "x") + "x"; settings(id).Role.Known {
			t.Errorf("%q has a role too", id.Queue)
		}
	}
}

func TestAStreamsReaderWithoutItsVHostMayBeInAnyShard(t *testing.T) {
	c, err := config.Parse("capmon.yml", []byte("sources: [{name: orders, rabbitmq: {url: 'http://127.0.0.1:15672'}}]\nqueues: [{match: {group: billing}, must_exist: true}]"))
	if err != nil {
		t.Fatal(err)
	}
	var required []*alerts.Requirement
	for i := range 3 {
		required = append(required, c.Jobs(collect.Shard{Index: i, Count: 3})[0].Settings(model.QueueID{Source: "orders", System: "rabbitmq"}).Required...)
	}
	if len(required) != 1 || !required[0].Elsewhere {
		t.Errorf("the shards require %+v", required)
	}
}
