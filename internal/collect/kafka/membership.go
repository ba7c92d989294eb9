package kafka

import (
	"slices"
	"strings"
	"time"

	"capmon/internal/model"
)

// membership follows who comes and goes in a group.
type membership struct {
	groupPast
	state model.GroupState
	epoch int32
	// present are the members when they were last described, by name.
	present []model.Member
	// joinedAt holds the times of the members that were seen to join.
	joinedAt map[string]time.Time
	// restartedAt is when it last had members, and none of those of the poll before.
	restartedAt            time.Time
	rebalances, briefStays int
	// described is handed out until something changes.
	described *model.Group
}

// groupPast is what a group's past has shown. It is kept over restarts.
type groupPast struct {
	// Fresh says that the group was made while capmon watched.
	Fresh bool `cbor:"1,keyasint,omitempty"`
	// Polls counts those at which it had members, up to one more than briefPolls.
	Polls int `cbor:"2,keyasint,omitempty"`
	// Console says that it has had console consumers, and Others that it has or may have had other members.
	Console bool `cbor:"3,keyasint,omitempty"`
	Others  bool `cbor:"4,keyasint,omitempty"`
	// AttendedAt is when it last had members.
	AttendedAt time.Time `cbor:"5,keyasint,omitzero"`
}

const (
	// briefStay is three times the default max.poll.interval.ms, after which a member that does not poll must leave.
	briefStay = 15 * time.Minute
	// briefPolls is the most polls that find members in the group of somebody who only had a look.
	briefPolls = 3
	// consoleClient is the client ID of Kafka's console consumer, and begins the name of a group that it makes up.
	consoleClient = "console-consumer"
)

// observe takes the members as this poll found them.
func (m *membership) observe(r description, now time.Time) {
	slices.SortFunc(r.members, func(a, b member) int { return strings.Compare(a.Name, b.Name) })
	state, first := stateOf(r), m.state == ""
	same := slices.EqualFunc(m.present, r.members, func(a model.Member, b member) bool { return a == b.Member })
	// A rebalance counts as it begins, or when it has come and gone between two polls.
	changed := !same || r.epoch != m.epoch || state == model.GroupRebalancing
	if changed && !first && m.state != model.GroupRebalancing {
		m.rebalances++
	}
	if !same {
		m.replaceMembers(r.members, first && !m.Fresh, now)
	}
	if changed || state != m.state {
		m.described = nil
	}
	m.state, m.epoch = state, r.epoch
	if len(r.members) > 0 {
		m.Polls, m.AttendedAt = min(m.Polls+1, briefPolls+1), now
	} else if first && !m.Fresh && !m.Console {
		m.Others = true
	}
}

func stateOf(r description) model.GroupState {
	switch {
	case len(r.members) == 0:
		return model.GroupEmpty
	case r.state == "Stable":
		return model.GroupStable
	}
	return model.GroupRebalancing
}

// replaceMembers notes who has joined and left. Those who were found there joined at an unknown time.
func (m *membership) replaceMembers(members []member, found bool, now time.Time) {
	present, joinedAt, stayed := make([]model.Member, len(members)), map[string]time.Time{}, false
	for i, member := range members {
		present[i] = member.Member
		_, known := slices.BinarySearchFunc(m.present, member.Name, func(a model.Member, name string) int { return strings.Compare(a.Name, name) })
		if at, ok := m.joinedAt[member.Name]; ok {
			joinedAt[member.Name] = at
		} else if !known && !found {
			joinedAt[member.Name] = now
		}
		stayed = stayed || known
		m.Console, m.Others = m.Console || member.ClientID == consoleClient, m.Others || member.ClientID != consoleClient
	}
	for name, at := range m.joinedAt {
		if _, still := joinedAt[name]; !still && now.Sub(at) < briefStay {
			m.briefStays++
			break
		}
	}
	if len(members) > 0 && !stayed && !found {
		m.restartedAt = now
	}
	m.present, m.joinedAt = present, joinedAt
}

// describe returns nil if the members are not known.
func (g *group) describe() *model.Group {
	if !g.members.Known {
		return nil
	}
	if g.described == nil {
		g.described = &model.Group{State: g.state, Members: g.present, Rebalances: g.rebalances, BriefStays: g.briefStays}
	}
	return g.described
}
