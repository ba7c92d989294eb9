package rabbitmq

import "time"

// catalog is what changes slowly about the queues.
type catalog struct {
	queues       *definitions
	superStreams map[name]string
	routes       passages
	// hasConsumers says that the broker has listed them.
	hasConsumers bool
	// rolesDue says that the queues, or how they are used, have changed since their roles were worked out.
	rolesDue bool
}

// describe gives a watch its queue's part.
func (c *catalog) describe(w *watch) {
	if w.definition = c.queues.of(w.name); w.definition != nil {
		w.definition.use = w.use
	}
}

// schedule says when the catalog is read.
type schedule struct {
	interval time.Duration
	readAt   time.Time
	// hurried says that the catalog is known to lack something that matters.
	hurried bool
}

func (s *schedule) due(now time.Time) bool {
	// Queues that come and go all the time must not have it read at every poll.
	const haste = 8
	age := now.Sub(s.readAt)
	return age >= s.interval || s.hurried && age >= s.interval/haste
}

func (s *schedule) done(now time.Time) { s.readAt, s.hurried = now, false }

// routed returns the part of a scope in which bindings matter: they are many, and most vhosts can do without.
func routed(in scope, queues *definitions, exchanges topology) scope {
	needed := map[string]bool{}
	for _, d := range queues.list {
		if d.deadLetterExchange.Value != "" || d.deadLetterExchange.Known && d.ttl.Known {
			needed[d.name.vhost] = true
		}
	}
	for n, e := range exchanges {
		if e.superStream {
			needed[n.vhost] = true
		}
	}
	return in.without(func(vhost string) bool { return !needed[vhost] })
}
