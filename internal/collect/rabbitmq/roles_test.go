package rabbitmq

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"capmon/internal/model"
)

func TestTopicPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, key string
		matches      bool
	}{
		{"#", "", true}, {"*", "", false}, {"a.*", "a.b", true}, {"a.*", "a", false}, {"a.*", "a.b.c", false}, {"", "", true},
		{"a.#", "a", true}, {"#.dead", "a.b.dead", true}, {"#.dead", "dead.a", false}, {"a.#.b.*", "a.b.x.b.c", true},
		{strings.Repeat("#.", 100) + "b", strings.Repeat("a.", 100) + "a", false},
	} {
		var p patterns
		if p.add(c.pattern, destination{}); (len(p.match(c.key)) == 1) != c.matches {
			t.Errorf("%q against %q is not %v", c.key, c.pattern, c.matches)
		}
	}
}

func deadLetters(exchange string, key ...string) *definition {
	d := &definition{features: &features{deadLetterExchange: model.Some(exchange)}}
	if len(key) > 0 {
		d.deadLetterKey = model.Some(key[0])
	}
	return d
}

const halfMinute, hour = 30, 3600

func expiring(seconds float64, d *definition) *definition {
	d.ttl = model.Some(seconds)
	return d
}

func (t topology) bind(from, kind, key string, to destination) {
	if t[name{"/", from}] == nil {
		t[name{"/", from}] = &exchange{kind: kind}
	}
	t[name{"/", from}].bind(key, to)
}

func TestRolesFollowDeadLetterRoutes(t *testing.T) {
	exchanges := topology{}
	exchanges.bind("dlx", "direct", "orders", destination{name: "orders.last"})
	exchanges.bind("dlx", "direct", "other", destination{name: "bystander"})
	exchanges.bind("dlx", "direct", "orders", destination{name: "audit", isExchange: true})
	exchanges.bind("audit", "topic", "#", destination{name: "audit.all"})
	exchanges.bind("audit", "topic", "*.eu", destination{name: "bystander"})
	exchanges.bind("audit", "topic", "#", destination{name: "dlx", isExchange: true})
	exchanges.bind("retry", "fanout", "", destination{name: "mail.2"})
	exchanges.bind("main", "direct", "mail", destination{name: "mail"})
	exchanges.bind("tasks", "topic", "#", destination{name: "tasks"})
	exchanges.bind("spare", "fanout", "", destination{name: "leftovers"})
	exchanges[name{"/", "unbound"}] = &exchange{kind: "direct", alternate: "spare"}
	plain := func() *definition { return &definition{features: &features{}, policyKnown: true} }
	consumed := usage{consumed: true}

	all, want := newDefinitions(0), map[string]string{}
	for queue, c := range map[string]struct {
		*definition
		use   usage
		role  model.Role
		fate  model.Fate
		fedBy []string
	}{
		"orders":      {deadLetters("dlx", "orders"), consumed, model.Work, model.SetAside, nil},
		"orders.last": {plain(), consumed, model.DeadLetter, model.Destroyed, []string{"orders"}},
		"audit.all":   {plain(), usage{published: true}, model.DeadLetter, model.Destroyed, []string{"orders"}},
		"bystander":   {undefined, usage{}, model.Work, model.FateUnknown, nil},
		// A retry loop whose consumers have never been seen, and whose work queue has a TTL of its own.
		"mail":   {expiring(hour, deadLetters("retry")), usage{}, model.Work, model.Forwarded, []string{"mail.2"}},
		"mail.2": {expiring(halfMinute, deadLetters("main")), usage{}, model.Delay, model.Forwarded, []string{"mail"}},
		// A work queue with a TTL, whose consumer never started.
		"parcels":   {expiring(hour, deadLetters("", "parcels.2")), usage{}, model.Work, model.SetAside, nil},
		"parcels.2": {plain(), usage{}, model.Work, model.Destroyed, []string{"parcels"}},
		// Levels of delay before a work queue that has lost its consumers.
		"level.1": {expiring(2*hour, deadLetters("", "level.0")), usage{}, model.Delay, model.Forwarded, nil},
		"level.0": {expiring(hour, deadLetters("", "tasks")), usage{}, model.Delay, model.Forwarded, []string{"level.1"}},
		"tasks":   {plain(), usage{}, model.Work, model.Destroyed, []string{"level.0"}},
		"soon":    {expiring(halfMinute, deadLetters("", "soon.2")), usage{}, model.Delay, model.Forwarded, nil},
		"soon.2":  {plain(), usage{}, model.Work, model.Destroyed, []string{"soon"}},
		// Consumers make a queue with a TTL no delay queue, whoever reads its dead letters.
		"quotes":   {expiring(halfMinute, deadLetters("", "quotes.2")), consumed, model.Work, model.SetAside, nil},
		"quotes.2": {plain(), consumed, model.DeadLetter, model.Destroyed, []string{"quotes"}},
		// Each message has its own expiry.
		"timed":     {deadLetters("", "timed.2"), usage{}, model.Work, model.Forwarded, nil},
		"timed.2":   {plain(), consumed, model.Work, model.Destroyed, []string{"timed"}},
		"cache":     {expiring(halfMinute, plain()), usage{}, model.Work, model.Destroyed, nil},
		"astray":    {expiring(halfMinute, deadLetters("deleted")), usage{}, model.Work, model.Destroyed, nil},
		"diverted":  {deadLetters("unbound", "key"), consumed, model.Work, model.SetAside, nil},
		"leftovers": {plain(), usage{}, model.DeadLetter, model.Destroyed, []string{"diverted"}},
	} {
		c.definition.use, want[queue] = c.use, fmt.Sprint(c.role, c.fate, c.fedBy)
		all.add(name{"/", queue}, *c.definition, *c.features)
	}
	all.assignRoles(all.trace(exchanges))
	for queue, d := range all.byName {
		if got := fmt.Sprint(d.role, d.fate, d.fedBy); got != want[queue.name] {
			t.Errorf("%s has the role, fate and feeders %s, want %s", queue.name, got, want[queue.name])
		}
	}
}

func TestASharedDeadLetterQueueNamesItsFirstFeeders(t *testing.T) {
	all := newDefinitions(0)
	all.add(name{"/", "dead"}, definition{}, features{})
	for i := range 10000 {
		all.add(name{"/", fmt.Sprintf("q%04d", 9999-i)}, definition{}, *deadLetters("", "dead").features)
	}
	dead := all.list[0]
	if all.trace(nil); len(dead.fedBy) != maxFedBy || dead.fedBy[0] != "q0000" || !slices.IsSorted(dead.fedBy) {
		t.Errorf("it is fed by %v", dead.fedBy)
	}
}
