package kafka

import (
	"strings"
	"time"

	"capmon/internal/model"
)

// unwanted returns what shows that nobody means to read the queue again, if anything does.
func (q *queue) unwanted(now time.Time) model.Unwanted {
	q.followSubscriptions(now)
	switch {
	case q.Left:
		return model.TopicLeft
	case q.unattendedSteps == 0 && q.group.onlyLooked(q.committed):
		return model.ReaderGone
	}
	return ""
}

// followSubscriptions tells a group that has moved on from one whose name several services share.
// When one of those dies, the members that are left read other topics too.
func (q *queue) followSubscriptions(now time.Time) {
	g, consumers := q.group, q.consumers.Or(0)
	if consumers > 0 || q.unattendedSteps > 0 {
		q.Left = false
	}
	if !g.settled || g.state != model.GroupStable {
		return
	}
	switch consumers {
	case g.members.Value:
		q.Apart, q.wantedAt = false, now
	case 0:
		q.Left = !q.Apart && q.unattendedSteps == 0
	default:
		q.Apart = q.Apart || now.Sub(q.wantedAt) > briefStay
	}
}

// onlyLooked reports whether the group is that of somebody who had a look at a topic, and keeps no place in it or has gone.
func (g *group) onlyLooked(committed bool) bool {
	console := g.Console && !g.Others || strings.HasPrefix(g.name, consoleClient+"-")
	if g.members.Or(1) > 0 {
		return console && !committed
	}
	return console || g.Fresh && !g.manual && g.Polls <= briefPolls && g.briefStays <= 1
}
