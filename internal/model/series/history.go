package series

import (
	"math"
	"slices"
	"sort"
)

// History is a queue's past in a bounded number of points, which lie further
// apart the older they are, except where the traffic turned.
type History struct{ Points []Point }

// Point holds the backlog and the totals at a time on the queue's clock.
type Point struct{ At, Backlog, Arrived, Served float64 }

const (
	// mostPoints keeps points about a tenth of their age apart for a week, which dates a backlog that well.
	// A queue that has none to date, as most have most of the time, does with calmPoints.
	mostPoints, calmPoints = 96, 32
	// calmPolls is how many of the last points may hold the arrival of a calm queue's oldest message.
	calmPolls = 3
	// Span is how long points are kept that no waiting message needs.
	Span = 8 * 24 * 60 * 60
)

// First returns the oldest point.
func (h *History) First() Point { return h.Points[0] }

// Last returns the newest point.
func (h *History) Last() Point { return h.Points[len(h.Points)-1] }

func (p Point) sameAs(q Point) bool {
	return p.Backlog == q.Backlog && p.Arrived == q.Arrived && p.Served == q.Served
}

// Add takes the newest point, and drops another if there is no room.
func (h *History) Add(p Point) {
	n := len(h.Points)
	if n >= 2 && p.sameAs(h.Points[n-1]) && p.sameAs(h.Points[n-2]) {
		h.Points[n-1] = p
		return
	}
	most := mostPoints
	if n == 0 || p.Backlog <= p.Arrived-h.Points[max(0, n-calmPolls)].Arrived && (n <= calmPoints || !h.showsBacklog()) {
		most = calmPoints
	}
	for len(h.Points) >= most {
		spare := h.mostDispensable(p)
		h.Points = slices.Delete(h.Points, spare, spare+1)
	}
	if len(h.Points) == cap(h.Points) || cap(h.Points) > most {
		h.Points = append(make([]Point, 0, min(max(2*len(h.Points), 2), most)), h.Points...)
	}
	h.Points = append(h.Points, p)
}

// showsBacklog reports whether messages waited from one point to the next, which they cease to as the points grow apart.
func (h *History) showsBacklog() bool {
	for i, p := range h.Points[1:] {
		if p.Backlog > p.Arrived-h.Points[i].Arrived {
			return true
		}
	}
	return false
}

// mostDispensable returns the point whose loss does least harm, as seen from the newest.
func (h *History) mostDispensable(newest Point) int {
	if second := h.Points[1]; newest.At-second.At > Span && second.Arrived <= newest.Arrived-newest.Backlog {
		return 0
	}
	spare, least := 1, math.Inf(1)
	for i := 1; i < len(h.Points)-1; i++ {
		a, b, c := &h.Points[i-1], &h.Points[i], &h.Points[i+1]
		// A point on a straight line still costs a little, or charts would lose their calm stretches.
		const straight = 0.15
		if (c.At-a.At)*straight > least*(newest.At-b.At) {
			continue
		}
		along := (b.At - a.At) / (c.At - a.At)
		bend := offLine(a.Arrived, b.Arrived, c.Arrived, along) + offLine(a.Served, b.Served, c.Served, along)
		if harm := (c.At - a.At) * (straight + bend) / (newest.At - b.At); harm < least {
			spare, least = i, harm
		}
	}
	return spare
}

// offLine returns how far b is from where a straight line from a to c would put it, as a share of their distance.
func offLine(a, b, c, along float64) float64 {
	if c <= a {
		return 0
	}
	return math.Abs((b-a)/(c-a) - along)
}

// ArrivalOf returns when the message after the first count arrived. If that was
// before the history began, it returns the beginning and false.
func (h *History) ArrivalOf(count float64) (at float64, seen bool) {
	// Half a message on, so that the answer falls in the span that brought the message.
	count += 0.5
	i := sort.Search(len(h.Points), func(i int) bool { return h.Points[i].Arrived >= count })
	switch i {
	case 0:
		return h.First().At, false
	case len(h.Points):
		return h.Last().At, true
	}
	a, b := h.Points[i-1], h.Points[i]
	return a.At + (b.At-a.At)*(count-a.Arrived)/(b.Arrived-a.Arrived), true
}

// arrivedBy returns the total of arrivals at a time within the history.
func (h *History) arrivedBy(at float64) float64 {
	i := sort.Search(len(h.Points)-1, func(i int) bool { return h.Points[i].At >= at })
	if i == 0 {
		return h.First().Arrived
	}
	a, b := h.Points[i-1], h.Points[i]
	return a.Arrived + (b.Arrived-a.Arrived)*(at-a.At)/(b.At-a.At)
}

// MeanArrival returns the rate of arrivals from a time until the last point.
func (h *History) MeanArrival(since float64) float64 {
	since = max(since, h.First().At)
	if h.Last().At <= since {
		return 0
	}
	return (h.Last().Arrived - h.arrivedBy(since)) / (h.Last().At - since)
}
