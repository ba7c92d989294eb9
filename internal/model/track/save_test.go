package track_test

import (
	"testing"

	"capmon/internal/model"
	"capmon/internal/model/stored"
	"capmon/internal/model/track"
	"capmon/internal/monitor/state"
)

func throughBytes(t *testing.T, q stored.Queue) *stored.Queue {
	t.Helper()
	data, err := state.Marshal(q)
	if err != nil {
		t.Fatal(err)
	}
	var read stored.Queue
	if err := stored.Unmarshal(data, &read); err != nil {
		t.Fatal(err)
	}
	return &read
}

// upgradedAt tells a story in which, at a second, a release with other estimators takes over.
func upgradedAt(t *testing.T, w *world, second int) *story {
	t.Helper()
	s := &story{readings: w.readings(1), settings: model.DefaultSettings()}
	for i, r := range s.readings {
		s.assessments = append(s.assessments, s.tracker.Observe(at(r.second), &s.readings[i].sample, &s.settings))
		if r.second == second {
			saved := throughBytes(t, s.tracker.Save(&s.assessments[i], new(stored.Queue)))
			saved.Measured.Estimators.Layout++
			if _, err := s.tracker.Restore(saved); err != nil {
				t.Fatal(err)
			}
		}
	}
	return s
}

func TestEstimatorsThatDoNotFitAreRebuiltFromTheHistory(t *testing.T) {
	for name, view := range map[string]func(*world){
		"counted":         func(*world) {},
		"noisy":           func(w *world) { w.noise = 0.3 },
		"stepped commits": func(w *world) { w.commit = 30 },
		"depth alone":     func(w *world) { w.depthOnly = true },
	} {
		t.Run(name, func(t *testing.T) {
			for _, second := range []int{300, 900, 1390, 2000} {
				w := outage()
				view(w)
				s := upgradedAt(t, w, second)
				s.pagesOnce(t, 750, 820)
				s.is(t, model.KeepingUp, 120, 600)
				s.is(t, model.KeepingUp, 1900, 2400)
				near(t, "catch-up in the drain", seconds(s.at(1400).CatchUp), 400, 0.1)
				if !w.depthOnly {
					near(t, "the oldest age", seconds(s.at(1100).OldestAge), 500, 0.07)
					near(t, "the multiplier afterwards", s.at(2300).DrainMultiplier, 2, 0.1)
				}
			}
		})
	}
}

func FuzzRestore(f *testing.F) {
	s := outage().tell()
	seed, _ := state.Marshal(s.tracker.Save(s.at(2400), new(stored.Queue)))
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		var saved stored.Queue
		var tracker track.Tracker
		if stored.Unmarshal(data, &saved) != nil {
			return
		}
		if _, err := tracker.Restore(&saved); err != nil {
			return
		}
		if a := tracker.Observe(at(2410), &model.Sample{Backlog: 7}, &s.settings); a.At != at(2410) {
			t.Errorf("what was restored assesses a sample as of %v", a.At)
		}
	})
}
