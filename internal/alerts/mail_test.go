package alerts_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"capmon/internal/model"
)

// server is a simulated mail server: a queue, and the deferred mail on top of it.
type server struct {
	*queue
	model.Mail
	retry model.Retry
	// old is how many messages are older than an hour.
	old float64
}

// mailServer returns one that has been healthy for twenty minutes. Its residue is
// all that it holds, and is about to bounce.
func mailServer(s *stage) *server {
	const residue = 60
	m := &server{queue: s.add("mail", 2), retry: model.Retry{Residue: residue}, old: residue}
	m.capacity = 1000
	m.Mail = model.Mail{
		Destinations: []model.Destination{{Name: "dead.example", Backlog: residue, Reason: model.Connection, Failing: true, Residue: true}},
		Deferrals:    []model.Deferral{{Reason: model.Connection, Messages: residue, Residue: residue, Destinations: 1}},
		OutageBounce: model.Some(model.Never), Recent: 1800, DeferredShare: model.Some(0.01),
		NullSenderShare: model.Some(0.03), FailedShare: model.Some(0.02), TopSenderShare: model.Some(0.1),
	}
	m.dress = func(sample *model.Sample) {
		mail, retry := m.Mail, m.retry
		deferred := retry.Residue + retry.Blocked + retry.Scheduled
		*sample = model.Sample{
			ID: sample.ID, Backlog: sample.Backlog + deferred, OldestAge: model.Some(119 * hour), Mail: &mail, Retry: &retry,
			Arrived: model.Some(m.arrived + deferred + m.Expired), Completed: sample.Completed, Lost: model.Some(m.Expired),
			Limits: []model.Limit{{Kind: model.LimitBounce, Measure: model.ByDeadline, Max: 3600}},
		}
		mail.Ages = []model.AgeCount{{UpTo: hour, Messages: sample.Backlog - m.old}, {UpTo: 96 * hour, Messages: sample.Backlog - 5}}
	}
	s.settings.CatchUpTarget = 2 * hour
	s.run(20 * minute)
	return m
}

// fails has a destination defer messages, on the scale of an outage unless it greylists.
func (m *server) fails(name string, reason model.Reason, messages float64) {
	m.Destinations = slices.Insert(slices.Clone(m.Destinations), 0, model.Destination{Name: name, Backlog: messages, Reason: reason, Failing: true})
	m.Deferrals = slices.Clone(m.Deferrals)
	i := slices.IndexFunc(m.Deferrals, func(d model.Deferral) bool { return d.Reason == reason })
	if i < 0 {
		i, m.Deferrals = 0, slices.Insert(m.Deferrals, 0, model.Deferral{Reason: reason})
	}
	m.Deferrals[i].Messages += messages
	m.Deferrals[i].Destinations++
	if reason == model.Greylisted {
		m.retry.Scheduled, m.retry.LastDue = m.retry.Scheduled+messages, model.Some(5*minute)
	} else {
		m.retry.Blocked, m.OutageBounce = m.retry.Blocked+messages, model.Some(119*hour)
	}
	m.DeferredShare = model.Some(min(1, m.DeferredShare.Value+messages/m.Recent))
}

func (m *server) manyFail(destinations int, reason model.Reason, each float64) {
	for i := range destinations {
		m.fails(fmt.Sprintf("d%d.example", i), reason, each)
	}
}

// mailStory changes a healthy server, lets five minutes pass, and looks for a warning if one is named.
func mailStory(change func(*server), finding string, words ...string) func(*stage) {
	return func(s *stage) {
		change(mailServer(s))
		s.run(5 * minute)
		if finding != "" {
			s.has(finding, warning, words...)
		}
	}
}

func mailMiss(change func(*server)) func(*stage) { return mailStory(change, "") }

var mailProofs = map[string]proof{
	"provider_outage": {
		raise: stories{
			"one provider down": func(s *stage) {
				m := mailServer(s)
				resource(s, model.Spool, 0.6, 60e9/(10*3600))
				m.fails("big.example", model.Connection, 900)
				s.run(hour)
				if f := s.has("provider_outage", warning, "big.example defers 900 messages", "lasts 9h", "Do not flush"); f.Subject != "big.example" || f.Suspected {
					s.t.Errorf("got %+v", f)
				}
			},
			"no way out": mailStory(func(m *server) { m.manyFail(30, model.DNS, 20) }, "provider_outage", "30 destinations defer 600 messages", "resolver"),
		},
		nearMiss: stories{
			"a dead domain":             mailMiss(func(*server) {}),
			"a provider that throttles": mailMiss(func(m *server) { m.fails("big.example", model.Throttled, 900) }),
		},
	},
	"throttled": {
		raise: stories{
			"rate limits": mailStory(func(m *server) { m.fails("big.example", model.Throttled, 300) }, "throttled", "big.example", "Lower the concurrency"),
			"a block":     mailStory(func(m *server) { m.fails("big.example", model.Blocked, 300) }, "throttled", "delisted"),
			"timeouts between deliveries, which is suspected": func(s *stage) {
				m := mailServer(s)
				m.fails("big.example", model.Connection, 300)
				s.onPoll = func() {
					m.Destinations = slices.Clone(m.Destinations)
					m.Destinations[0].Failing = s.random.IntN(2) == 0
				}
				s.run(10 * minute)
				if !s.has("throttled", warning, "big.example takes some mail").Suspected {
					s.t.Error("a guess was stated as fact")
				}
			},
		},
		nearMiss: stories{
			"a few replies": mailMiss(func(m *server) { m.fails("big.example", model.Throttled, 15) }),
			"an outage":     mailMiss(func(m *server) { m.fails("big.example", model.Connection, 300) }),
		},
	},
	"greylisting_wave": {
		raise: stories{"twenty destinations": func(s *stage) {
			mailServer(s).manyFail(20, model.Greylisted, 15)
			s.run(5 * minute)
			s.has("greylisting_wave", warning, "20 destinations greylist 300 messages", "Leave the retries alone")
			s.only("greylisting_wave", "high_deferral")
		}},
		nearMiss: stories{
			"one destination":       mailMiss(func(m *server) { m.fails("big.example", model.Greylisted, 300) }),
			"the usual greylisting": mailMiss(func(m *server) { m.manyFail(20, model.Greylisted, 2) }),
		},
	},
	"high_deferral": {
		raise: stories{"a fifth of the mail": mailStory(func(m *server) { m.fails("big.example", model.TLS, 342) },
			"high_deferral", "20% of the last 1,800", "failed TLS", "big.example holds 342")},
		nearMiss: stories{
			"the watch band":          mailMiss(func(m *server) { m.DeferredShare = model.Some(0.09) }),
			"two messages out of six": mailMiss(func(m *server) { m.DeferredShare, m.Recent = model.Some(0.33), 6 }),
		},
	},
	"old_mail": {
		raise: stories{"an outage of hours": mailStory(func(m *server) {
			m.fails("big.example", model.Connection, 940)
			m.old += 500
		}, "old_mail", "560 of 1,000 messages are older than 1h", "big.example")},
		nearMiss: stories{"strays among fresh mail": mailMiss(func(m *server) {
			m.fails("big.example", model.Connection, 940)
			m.old += 30
		})},
	},
	"bulk_campaign": {
		raise: stories{
			"ten times the mail, from one sender": mailStory(func(m *server) { m.arrival, m.TopSenderShare = 20, model.Some(0.9) },
				"bulk_campaign", "One sender has 90%"),
			"thirteen times the mail, from changing senders": mailStory(func(m *server) { m.arrival = 26 }, "bulk_campaign", "against a usual 2"),
		},
		nearMiss: stories{
			"five times the mail, from everyone": mailMiss(func(m *server) { m.arrival = 10 }),
			"one sender, as ever":                mailMiss(func(m *server) { m.arrival, m.TopSenderShare = 4, model.Some(1.0) }),
		},
	},
	"bounce_storm": {
		raise: stories{
			"a third of the mail in bounces": mailStory(func(m *server) { m.NullSenderShare = model.Some(0.35) }, "bounce_storm", "35% were bounces", "usual share is 3%", "Freeze"),
			"failures that take a quarter of an hour to show": func(s *stage) {
				m := mailServer(s)
				s.onPoll = func() { m.FailedShare.Value += 0.25 * float64(pollInterval) / float64(15*time.Minute) }
				s.run(15 * minute)
				s.has("bounce_storm", warning, "failed for good")
			},
		},
		nearMiss: stories{
			"auto-replies in the holidays": mailMiss(func(m *server) { m.NullSenderShare = model.Some(0.15) }),
			"five bounces at night":        mailMiss(func(m *server) { m.NullSenderShare, m.Recent = model.Some(0.5), 10 }),
		},
	},
}

func TestABatchOfMailPagesAtOnceOnlyAgainstATargetThatWasSet(t *testing.T) {
	for _, declared := range []bool{false, true} {
		s := newStage(t)
		s.settings.CatchUpTarget, s.settings.TargetDeclared = 2*hour, declared
		q := s.add("mail", 10)
		q.dress = func(sample *model.Sample) { sample.Retry = &model.Retry{} }
		s.run(10 * minute)
		q.arrival = 40
		// The 12,000 messages that pile up would take the server ten minutes.
		if s.run(10 * minute); s.assessment("mail").Paging != declared {
			t.Errorf("with the target declared %v, the queue is %+v", declared, s.assessment("mail"))
		}
	}
}
