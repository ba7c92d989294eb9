package model

// Broker is what a routing broker tells about its publishers and exchanges.
type Broker struct {
	// Unroutable is the total of messages dropped or returned for matching no queue.
	Unroutable Maybe[float64]
	// Unrouted splits that by exchange, as far as can be told.
	Unrouted []Unrouted
	// Blocked and InFlowControl count the connections that the broker holds back.
	Blocked, InFlowControl Maybe[int]
	Exchanges              []Exchange
	Canary                 *Canary
	Nodes                  []Node
	Links                  []Link
}

// Unrouted is the total of messages that one exchange had no queue for.
type Unrouted struct {
	VHost, Exchange string
	Messages        float64
}

// Node is one running server of a broker.
type Node struct {
	Name string
	// OpenFiles counts the file descriptors in use, sockets included, of MaxFiles.
	OpenFiles, MaxFiles Maybe[float64]
	// CutOff says that it runs apart from other nodes of its cluster.
	CutOff Maybe[bool]
}

// LinkKind names a kind of link, as the kind label does.
type LinkKind string

// The ways in which a broker moves messages to or from another.
const (
	Shovel     LinkKind = "shovel"
	Federation LinkKind = "federation"
)

// Link moves messages between brokers.
type Link struct {
	Kind        LinkKind
	VHost, Name string
	// Stopped is the broker's word for the state of a link that does not run.
	Stopped string
}

// Exchange holds the totals of messages into an exchange and of copies out of it.
type Exchange struct {
	VHost, Name string
	In, Out     float64
}
