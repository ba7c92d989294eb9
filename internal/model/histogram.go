package model

// Histogram counts latencies in seconds. Counts[i] is how many were at most Bounds[i].
type Histogram struct {
	Bounds []float64
	Counts []uint64
	Count  uint64
	Sum    float64
}

// NewHistogram returns one that has counted nothing.
func NewHistogram(bounds []float64) Histogram {
	return Histogram{Bounds: bounds, Counts: make([]uint64, len(bounds))}
}

// Observe counts one latency.
func (h *Histogram) Observe(seconds float64) {
	h.Count, h.Sum = h.Count+1, h.Sum+seconds
	for i, bound := range h.Bounds {
		if seconds <= bound {
			h.Counts[i]++
		}
	}
}
