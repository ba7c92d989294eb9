package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Role is what a queue is for, and so what being behind means for it. Recordings hold its number.
type Role uint8

const (
	// Work is a queue that consumers are meant to keep short.
	Work Role = iota
	// DeadLetter receives what other queues gave up on.
	DeadLetter
	// Delay holds each message for a while on purpose.
	Delay
	// Mailbox holds messages for a reader that comes and goes.
	Mailbox
	// Abandoned is wanted by nobody.
	Abandoned
)

var roleNames = []string{"work", "dead_letter", "delay", "mailbox", "abandoned"}

// String returns the role as the config and the role label spell it.
func (r Role) String() string { return roleNames[min(int(r), len(roleNames)-1)] }

// ParseRole is the inverse of String.
func ParseRole(name string) (Role, bool) {
	i := slices.Index(roleNames, name)
	return Role(max(i, 0)), i >= 0
}

// RoleName is a role as an operator writes it.
type RoleName struct{ Role }

// UnmarshalText refuses any other name.
func (n *RoleName) UnmarshalText(text []byte) error {
	role, ok := ParseRole(strings.ReplaceAll(strings.ToLower(string(text)), "-", "_"))
	if !ok {
		return fmt.Errorf("there is no role %.50q: write one of %s", text, strings.Join(roleNames, ", "))
	}
	n.Role = role
	return nil
}

// Purpose is a queue's role, with what it rests on.
type Purpose struct {
	Role Role
	// From is empty for a queue that is taken for work because nothing says otherwise.
	From RoleOrigin
	// Convention is the one that the queue's name follows, if any, whether or not the role came from it.
	Convention *Convention
	// Delay is how long a delay queue's messages are meant to wait, and DelayFrom how that is known.
	Delay     Maybe[time.Duration]
	DelayFrom RoleOrigin
}

// RoleOrigin says where a role came from.
type RoleOrigin string

// Where a role can come from. Each overrules those after it.
const (
	FromConfig     RoleOrigin = "config"
	FromTopology   RoleOrigin = "topology"
	FromConvention RoleOrigin = "convention"
	FromBehaviour  RoleOrigin = "behaviour"
)

// Convention is what a queue's name says by the habits of some framework.
type Convention struct {
	Role Role
	// Name lets an operator recognise it, as in "MassTransit's error queue".
	Name string
	// Feeder is the name of the queue whose failures come here, where that can be told.
	Feeder string
	// Delay is the one that the name spells out, if it does.
	Delay Maybe[time.Duration]
	// Timed says that the broker passes the messages on, so that the queue needs no consumers.
	Timed bool
}
