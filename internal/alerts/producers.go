package alerts

import (
	"cmp"
	"maps"
	"time"

	"capmon/internal/model"
	"capmon/internal/model/profile"
	"capmon/internal/units"
)

var arrivalsStopped = &Invariant{
	Name: "arrivals_stopped", Severity: Warning,
	Summary: "A busy queue has stopped receiving messages.",
	Meaning: "A queue that was busy without a break for four times `baseline_after` has received nothing for `silent_for`, " +
		"unless it usually falls silent at this time. Or the traffic or the batch that this weekday has always had at this time has not come. " +
		"Or arrivals have been under `min_arrival_rate` for `silent_for`.",
	Confirm: "The arrival rate drops to nothing. If the exchange or topic still receives messages, the routing is at fault, and not the producers.",
	Cause:   "The producers are down or blocked, or a binding was deleted.",
	Advice:  "Check the producers and the bindings. An empty queue looks healthy to every other alert.",
	ofQueue: checkArrivals,
}

// steadiness follows how steadily messages arrive.
type steadiness struct {
	Rate baseline `json:"rate,omitzero"`
	// Busy is how long messages came without a break, and Silent how long none has since.
	Busy   time.Duration `json:"busy_ns,omitzero"`
	Silent time.Duration `json:"silent_ns,omitzero"`
}

// breaksPerSilence sets a break at this fraction of SilentFor. A queue whose pauses
// come anywhere near that is not steady.
const breaksPerSilence = 5

func checkArrivals(q *queueCase) {
	arrival, known := q.Arrival.Get()
	if !known || !q.Arrived.Known {
		return
	}
	f, s := &q.memory.Flow, q.Settings
	switch {
	case q.arrived == 0:
		f.Silent += q.step
	case f.Silent > s.SilentFor/breaksPerSilence:
		f.Busy, f.Silent = 0, 0
	default:
		f.Busy, f.Silent = f.Busy+f.Silent+q.step, 0
	}
	if f.Silent == 0 {
		f.Rate.learn(arrival, q.elapsed, false, s)
	}

	if least, set := s.MinArrivalRate.Get(); set && arrival < least {
		if e := q.violated(s.SilentFor); e != nil {
			e.say("%s arrive, against a minimum of %s.", units.Rate(arrival), units.Rate(least))
		}
		return
	}
	steady := f.Busy >= baselineMemory*s.BaselineAfter && f.Rate.Mean*s.SilentFor.Seconds() >= leastExpected
	// A silence that goes on and on is a queue that was retired.
	silent := f.Silent >= s.SilentFor && f.Silent < s.SilentFor+newNormalAfter*s.BaselineAfter
	if q.State == model.Parked {
		return
	}
	if usual := missingTraffic(q); usual != "" {
		if e := q.violated(0); e != nil {
			e.say("Nothing has arrived for %s, though %s.", units.Duration(f.Silent), usual)
		}
		return
	}
	closing := q.Peak().Known && q.Week.Lowest*s.SilentFor.Seconds() < leastExpected && !q.raised()
	if !steady || !silent || closing || s.ToleratedWait > 0 {
		return
	}
	if e := q.violated(0); e != nil {
		e.say("Nothing has arrived for %s, after %s at about %s.", units.Duration(f.Silent), units.Duration(f.Busy), units.Rate(f.Rate.Mean))
	}
}

// missingTraffic says what this weekday has nearly always had within the present silence, if anything.
func missingTraffic(q *queueCase) string {
	silent, week := q.memory.Flow.Silent, q.Week
	if week == nil || silent < q.Settings.SilentFor {
		return ""
	}
	// The windows end at the last quarter of an hour.
	switch before := silent - q.At.Sub(q.At.Truncate(profile.Slot)); {
	case before >= model.FlowWindow && week.FlowDue*profile.Slot.Seconds() >= leastExpected:
		return "at least " + units.Rate(week.FlowDue) + " usually do at this time of the week"
	case before >= model.BatchWindow && week.BatchDue >= leastExpected:
		return "at least " + units.Count(week.BatchDue) + " had usually come by this time of the week"
	case q.raised() && silent >= model.BatchWindow && silent < 24*time.Hour:
		return "traffic was due in that time" // only its return ends the finding
	}
	return ""
}

var fanoutExplosion = &Invariant{
	Name: "fanout_explosion", Severity: Warning,
	Summary:  "An exchange makes far more copies of each message than it did.",
	Meaning:  "For `finding_for`, an exchange's copies per message have been `jump_factor` times their usual number, or above `max_fanout`.",
	Confirm:  "Divide the rate of `capmon_exchange_routed_messages_total` by that of `capmon_exchange_received_messages_total`, and list the exchange's bindings.",
	Cause:    "Subscribers were added, a binding is too wide, or clients leak queues.",
	Advice:   "Remove or narrow the new bindings, and give slow subscribers a length limit. For many readers of the same messages, use a stream.",
	ofSource: checkFanout,
}

// exchangeMemory compares copies with messages, window by window.
type exchangeMemory struct {
	// Age is that of the window, and the totals are those at its start.
	Age    time.Duration `json:"age_ns,omitzero"`
	In     total         `json:"in,omitzero"`
	Out    total         `json:"out,omitzero"`
	Copies baseline      `json:"copies,omitzero"`
	Streak streak        `json:"streak,omitzero"`
	// Unlisted is how long the broker has not listed the exchange.
	Unlisted time.Duration `json:"unlisted_ns,omitzero"`
}

// leastPublished is how many messages a window needs for a fair mix of routing keys.
const leastPublished = 20

func checkFanout(s *sourceCase) {
	s.memory.ageExchanges(s.step, s.Settings.TrendFor)
	if s.Broker == nil {
		return
	}
	for i := range s.Broker.Exchanges {
		if exchange := &s.Broker.Exchanges[i]; exchange.In > 0 {
			checkExchange(s, exchange, s.memory.exchange(exchange))
		}
	}
}

func checkExchange(s *sourceCase, exchange *model.Exchange, m *exchangeMemory) {
	t := concern{queueName{VHost: exchange.VHost}, cmp.Or(exchange.Name, "amq.default")}
	m.Age += s.step
	seen := exchange.In + 1 - float64(m.In)
	if m.In != 0 && (m.Age < window(s.Settings) || seen >= 0 && seen < leastPublished && m.Age < s.Settings.TrendFor) {
		if m.Streak > 0 {
			s.unsureOn(t)
		}
		return
	}
	span, in, out := m.Age, m.In.advance(model.Some(exchange.In)), m.Out.advance(model.Some(exchange.Out))
	m.Age = 0
	copies, enough := out/max(1, in), in >= leastPublished
	usual, learned := m.Copies.usual(s.Settings)
	most, limited := s.Settings.MaxFanout.Get()
	jumped, over := learned && copies >= s.Settings.JumpFactor*max(1, usual), limited && copies > most
	if enough {
		m.Copies.learn(copies, span, jumped, s.Settings)
	}
	if m.Streak.count(enough && (jumped || over)); !m.Streak.lasting() {
		return
	}
	switch e := s.violatedOn(t, 0); {
	case e == nil:
	case jumped:
		e.say("Exchange %s makes %s copies of each message, against a usual %s.", t.Subject, units.Number(copies), units.Number(usual))
	default:
		e.say("Exchange %s makes %s copies of each message, against a limit of %s.", t.Subject, units.Number(copies), units.Number(most))
	}
}

// exchange returns the memory of an exchange that the broker lists.
func (b *brokerMemory) exchange(exchange *model.Exchange) *exchangeMemory {
	m := b.Exchanges[exchange.VHost][exchange.Name]
	if m == nil {
		if b.Exchanges == nil {
			b.Exchanges = map[string]map[string]*exchangeMemory{}
		}
		if b.Exchanges[exchange.VHost] == nil {
			b.Exchanges[exchange.VHost] = map[string]*exchangeMemory{}
		}
		m = &exchangeMemory{}
		b.Exchanges[exchange.VHost][exchange.Name] = m
	}
	m.Unlisted = 0
	return m
}

// ageExchanges forgets the exchanges that have gone unlisted for longer than a restart takes.
func (b *brokerMemory) ageExchanges(step, patience time.Duration) {
	for vhost, exchanges := range b.Exchanges {
		maps.DeleteFunc(exchanges, func(_ string, m *exchangeMemory) bool {
			if m == nil || m.Unlisted > patience {
				return true
			}
			m.Unlisted += step
			return false
		})
		if len(exchanges) == 0 {
			delete(b.Exchanges, vhost)
		}
	}
}
