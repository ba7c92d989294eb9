package mailhealth_test

import (
	"slices"
	"testing"
	"time"

	"capmon/internal/mailhealth"
	"capmon/internal/model"
)

func TestEdgesOfTheBands(t *testing.T) {
	var noLifetime model.Maybe[time.Duration]
	deferrals := func(share float64, d model.Deferral) mailhealth.Band {
		return mailhealth.DeliveryBand(&model.Mail{DeferredShare: model.Some(share), Deferrals: []model.Deferral{d}})
	}
	for want, bands := range map[mailhealth.Band][]mailhealth.Band{
		mailhealth.Healthy: {
			mailhealth.AgeBand(59*time.Minute, noLifetime), mailhealth.SpoolBand(0.51, false), mailhealth.DeferralBand(0.019), mailhealth.DrainBand(2),
			deferrals(0.5, model.Deferral{Reason: model.Greylisted, Messages: 500}),
			deferrals(0.01, model.Deferral{Reason: model.Connection, Messages: 500}),
			deferrals(0.5, model.Deferral{Reason: model.Connection, Messages: 500, Residue: 490}),
		},
		mailhealth.Watch: {
			mailhealth.AgeBand(time.Hour, noLifetime), mailhealth.AgeBand(24*time.Hour, model.Some(120*time.Hour)),
			mailhealth.SpoolBand(0.5, false), mailhealth.SpoolBand(0.2, false), mailhealth.DeferralBand(0.02), mailhealth.DeferralBand(0.1),
			mailhealth.DrainBand(1.99), mailhealth.DrainBand(1.01), deferrals(0.01, model.Deferral{Reason: model.Throttled, Messages: 1}),
		},
		mailhealth.Risk: {
			mailhealth.AgeBand(24*time.Hour+time.Second, noLifetime), mailhealth.AgeBand(50*time.Minute, model.Some(time.Hour)),
			mailhealth.SpoolBand(0.19, false), mailhealth.SpoolBand(0.9, true), mailhealth.DeferralBand(0.101), mailhealth.DrainBand(1),
			deferrals(0.5, model.Deferral{Reason: model.Connection, Messages: 500}),
		},
	} {
		for i, got := range bands {
			if got != want {
				t.Errorf("case %d of %s is %s", i, want, got)
			}
		}
	}
}

func TestLiveHealthLeavesOutWhatIsUnknown(t *testing.T) {
	a := model.Assessment{Sample: model.Sample{Backlog: 30, Retry: &model.Retry{Scheduled: 30}, Mail: &model.Mail{}}}
	if health := mailhealth.Of(&a, nil, false); len(health) > 0 {
		t.Errorf("with nothing known: %v", health)
	}

	a.OldestAge, a.DrainMultiplier = model.Some(2*time.Hour), model.Some(1.1)
	spool := model.Resource{Kind: model.Spool, Headroom: 1e9, Usable: model.Some(10e9)}
	want := []mailhealth.Grade{
		{Aspect: mailhealth.OldestMessage, Band: mailhealth.Watch, Detail: "2h old"},
		{Aspect: mailhealth.SpoolFree, Band: mailhealth.Risk, Detail: "10% free after the reserve"},
		{Aspect: mailhealth.DrainMultiplier, Band: mailhealth.Watch, Detail: "1.1× the flow: 10% more mail, and a backlog never drains"},
	}
	if got := mailhealth.Of(&a, []model.ResourceAssessment{{Resource: spool}}, false); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}
