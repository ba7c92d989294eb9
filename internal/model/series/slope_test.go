package series

import (
	"math"
	"testing"
)

func TestLateReadingsNeverLeaveARateToOneInterval(t *testing.T) {
	// A counter gains 250 every five seconds, and each of six readings may be a second late.
	// Over three intervals that is at most one second in 14, and over one it would be one in 4.
	const readings, rate = 6, 50
	for late := range 1 << readings {
		meter := Meter{Kind: Counter}
		for i := range readings {
			meter.Slope.Marks = append(meter.Slope.Marks, Mark{At: float64(5*i + late>>i&1), Value: float64(5 * i * rate)})
		}
		if got := meter.Estimate().Rate; math.Abs(got-rate) > rate/14.0+1e-9 {
			t.Errorf("with the readings %06b late, the rate is %.1f, want about %d", late, got, rate)
		}
	}
}

func TestOneStaleReadingChangesNoRate(t *testing.T) {
	const readings, rate = 6, 50
	for stale := range readings {
		meter := Meter{Kind: Counter}
		for i := range readings {
			meter.Slope.Marks = append(meter.Slope.Marks, Mark{At: float64(15 * i), Value: float64(15 * (i + 1) * rate)})
		}
		meter.Slope.Marks[stale].Value -= Staleness * rate
		if got := meter.Estimate().Rate; got != rate {
			t.Errorf("with reading %d stale, the rate is %.1f, want %d", stale, got, rate)
		}
	}
}
