package rabbitmq

import (
	"cmp"
	"math"
	"slices"

	"capmon/internal/model"
)

// usage is what clients have been seen to do with a queue.
type usage struct{ consumed, published bool }

// feeding says that a queue gets dead letters from a work queue, from one without a TTL, and from one with a short TTL.
type feeding struct{ byWork, atOnce, soon bool }

// shortTTL settles a TTL, in seconds, that leads from one queue without consumers to another. It may be a delay before
// work or a deadline before a dead end, and one of the two queues must page. After a short TTL, the second does so in time.
const shortTTL = 5 * 60

// assignRoles works out from dead-letter routes and usage which queues are meant to hold messages,
// and the fate of each one's dead letters.
func (all *definitions) assignRoles(routes passages) {
	for _, d := range all.list {
		d.fed = feeding{}
	}
	for _, p := range routes {
		p.feed()
		p.toWork.Known = false
	}
	for _, d := range all.list {
		switch d.fate = d.deadLettersFate(); {
		case d.fate == model.Forwarded && d.mayDelay():
			d.role = model.Delay
		case (d.fed.byWork || d.fed.atOnce) && !d.works():
			d.role = model.DeadLetter
		default:
			d.role = model.Work
		}
	}
}

// feed tells the queues at a passage's end what kinds of queue feed them.
func (p *passage) feed() {
	byWork := p.feeders((*definition).hasWorkers)
	atOnce := p.feeders(func(d *definition) bool { return !d.ttl.Known })
	soon := p.feeders(func(d *definition) bool { return d.ttl.Or(math.Inf(1)) <= shortTTL })
	for _, d := range p.to {
		d.fed = feeding{d.fed.byWork || byWork.besides(d), d.fed.atOnce || atOnce.besides(d), d.fed.soon || soon.besides(d)}
	}
}

// feeders are the first and the last of some queues, which is enough to tell that one is not alone among them.
type feeders struct{ first, last *definition }

func (p *passage) feeders(kind func(*definition) bool) (f feeders) {
	for _, d := range p.from {
		if kind(d) {
			f = feeders{cmp.Or(f.first, d), d}
		}
	}
	return f
}

func (f feeders) besides(d *definition) bool { return f.first != nil && f != feeders{d, d} }

func (d *definition) hasWorkers() bool { return d.retries || d.use.consumed }

func (d *definition) mayDelay() bool { return d.ttl.Known && d.exit != nil && !d.hasWorkers() }

// works reports whether a queue that gets dead letters is taken to be no dead end.
func (d *definition) works() bool {
	hasOwnTraffic := d.use.published || d.subscribes
	if d.retries || d.use.consumed && hasOwnTraffic {
		return true
	}
	return !d.fed.byWork && (d.use.consumed || hasOwnTraffic || d.fed.soon)
}

func (d *definition) deadLettersFate() model.Fate {
	switch {
	case d.exit == nil && !d.policyKnown, d.exit != nil && d.exit.uncertain && len(d.exit.to) == 0:
		return model.FateUnknown
	case d.exit == nil || len(d.exit.to) == 0:
		return model.Destroyed
	case d.exit.leadsToWork():
		return model.Forwarded
	}
	return model.SetAside
}

func (p *passage) leadsToWork() bool {
	if !p.toWork.Known {
		p.toWork = model.Some(false) // which ends a circle of routes
		p.toWork.Value = slices.ContainsFunc(p.to, func(d *definition) bool {
			if d.mayDelay() {
				return d.exit != p && (d.exit.leadsToWork() || d.works())
			}
			return d.works()
		})
	}
	return p.toWork.Value
}
