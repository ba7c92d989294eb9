// Package mailhealth grades a mail server, in the same bands for a live queue and for a worksheet.
package mailhealth

import (
	"fmt"
	"time"

	"capmon/internal/model"
	"capmon/internal/units"
)

// Band grades one aspect of a mail server's health.
type Band uint8

// The bands, from best to worst.
const (
	Healthy Band = iota
	Watch
	Risk
)

// String returns the band as labels and JSON spell it.
func (b Band) String() string { return [...]string{"healthy", "watch", "risk"}[b] }

// The edges of the bands.
const (
	WatchAge       = time.Hour
	RiskAge        = 24 * time.Hour
	WatchSpoolFree = 0.5
	RiskSpoolFree  = 0.2
	WatchDeferral  = 0.02
	RiskDeferral   = 0.1
	HealthyDrain   = 2.0

	// nearBounce is the share of its lifetime from which a message is about to bounce.
	nearBounce = 0.8
	// thinDrain is the multiplier under which the margin is worth spelling out.
	thinDrain = 1.2
	// stormMessages, with RiskDeferral, tells a storm of failed connections from the
	// few dead destinations that every server has.
	stormMessages = 20
)

// The aspects of a mail server that have bands.
const (
	OldestMessage        = "oldest_message"
	SpoolFree            = "spool_free"
	DeferredShare        = "deferred_share"
	DrainMultiplier      = "drain_multiplier"
	ConcurrentDeliveries = "concurrent_deliveries"
)

// Grade is the band of one aspect, with the figure behind it in words.
type Grade struct {
	Aspect string
	Band   Band
	Detail string
}

func bandOf(watch, risk bool) Band {
	switch {
	case risk:
		return Risk
	case watch:
		return Watch
	default:
		return Healthy
	}
}

// AgeBand is that of the oldest message, given the age at which mail bounces.
func AgeBand(oldest time.Duration, lifetime model.Maybe[time.Duration]) Band {
	return bandOf(oldest >= WatchAge, oldest > RiskAge || isNearBounce(oldest, lifetime))
}

func isNearBounce(oldest time.Duration, lifetime model.Maybe[time.Duration]) bool {
	return lifetime.Known && oldest > 0 && oldest.Seconds() >= nearBounce*model.Seconds(lifetime.Value)
}

// SpoolBand is that of the share of the spool that is free after the reserve.
func SpoolBand(free float64, refusing bool) Band {
	return bandOf(free <= WatchSpoolFree, free < RiskSpoolFree || refusing)
}

// DeferralBand is that of the share of mail that is deferred at its first attempt.
func DeferralBand(share float64) Band { return bandOf(share >= WatchDeferral, share > RiskDeferral) }

// DrainBand is that of capacity over arrivals.
func DrainBand(multiplier float64) Band { return bandOf(multiplier < HealthyDrain, multiplier <= 1) }

// DeliveryBand grades how destinations take the server's concurrency. Blocks and
// failed connections are a risk once they hold back a real share of the mail.
func DeliveryBand(mail *model.Mail) Band {
	blocked, unreached := deferral(mail, model.Blocked), deferral(mail, model.Connection)
	refused := blocked.Messages - blocked.Residue + unreached.Messages - unreached.Residue
	storm := refused >= stormMessages && mail.DeferredShare.Or(1) > RiskDeferral
	return bandOf(deferral(mail, model.Throttled).Messages+blocked.Messages > 0, storm)
}

func deferral(mail *model.Mail, reason model.Reason) model.Deferral {
	for _, d := range mail.Deferrals {
		if d.Reason == reason {
			return d
		}
	}
	return model.Deferral{}
}

// Of grades a live mail queue, given its source's resources and whether
// the server refuses mail. It leaves out what is unknown, and is nil for other queues.
func Of(a *model.Assessment, resources []model.ResourceAssessment, refusing bool) []Grade {
	mail := a.Sample.Mail
	if mail == nil || a.Sample.Unread != "" {
		return nil
	}
	var grades []Grade
	if a.OldestAge.Known || a.Sample.Backlog == 0 {
		grades = append(grades, OfAge(a.OldestAge.Value, mail.Lifetime))
	}
	for _, r := range resources {
		if r.Kind == model.Spool && r.Usable.Or(0) > 0 {
			grades = append(grades, OfSpool(r.Headroom/r.Usable.Value, refusing || r.Alarm))
			break
		}
	}
	if share, ok := mail.DeferredShare.Get(); ok {
		grades = append(grades, OfDeferrals(share))
	}
	if multiplier, ok := a.DrainMultiplier.Get(); ok {
		grades = append(grades, OfDrain(multiplier))
	}
	if tellsReasons(&a.Sample) {
		grades = append(grades, ofDeliveries(mail))
	}
	return grades
}

// tellsReasons is false when mail is deferred and the server does not say why.
func tellsReasons(s *model.Sample) bool {
	for _, d := range s.Mail.Deferrals {
		if d.Reason != "" {
			return true
		}
	}
	return s.Retry == nil || s.Retry.Residue+s.Retry.Blocked+s.Retry.Scheduled == 0
}

// OfAge grades the oldest message, given the age at which mail bounces.
func OfAge(oldest time.Duration, lifetime model.Maybe[time.Duration]) Grade {
	detail := units.Duration(oldest) + " old"
	if isNearBounce(oldest, lifetime) {
		detail += ", and mail bounces at " + units.Duration(lifetime.Value)
	}
	return Grade{OldestMessage, AgeBand(oldest, lifetime), detail}
}

// OfSpool grades the share of the spool that is free after the reserve.
func OfSpool(free float64, refusing bool) Grade {
	detail := units.Percent(max(0, free)) + " free after the reserve"
	if refusing {
		detail += ", and the server refuses mail"
	}
	return Grade{SpoolFree, SpoolBand(free, refusing), detail}
}

// OfDeferrals grades the share of mail that is deferred.
func OfDeferrals(share float64) Grade {
	return Grade{DeferredShare, DeferralBand(share), units.Percent(share) + " of mail is deferred"}
}

// OfDrain grades a drain multiplier.
func OfDrain(multiplier float64) Grade {
	detail := units.Factor(multiplier) + " the flow"
	switch {
	case multiplier <= 1:
		detail += ": a backlog never drains"
	case multiplier < thinDrain:
		detail += ": " + units.Percent(multiplier-1) + " more mail, and a backlog never drains"
	}
	return Grade{DrainMultiplier, DrainBand(multiplier), detail}
}

func ofDeliveries(mail *model.Mail) Grade {
	band := DeliveryBand(mail)
	if band == Healthy {
		return Grade{ConcurrentDeliveries, band, "no throttling seen"}
	}
	count := func(reason model.Reason) string { return units.Count(deferral(mail, reason).Messages) }
	return Grade{ConcurrentDeliveries, band, fmt.Sprintf("deferred mail: %s throttled, %s blocked, %s without a connection",
		count(model.Throttled), count(model.Blocked), count(model.Connection))}
}
