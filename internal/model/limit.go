package model

// LimitKind names a limit, as the limit label does.
type LimitKind string

// The limits at which a system drops, expires or refuses messages.
const (
	LimitLength         LimitKind = "max_length"
	LimitBytes          LimitKind = "max_bytes"
	LimitTTL            LimitKind = "ttl"
	LimitRetention      LimitKind = "retention"
	LimitRetentionBytes LimitKind = "retention_bytes"
	LimitBounce         LimitKind = "bounce"
	LimitDisk           LimitKind = "disk"
	LimitInodes         LimitKind = "inodes"
	// LimitOffsets is reached when the broker forgets the commits of a group without members.
	LimitOffsets LimitKind = "offsets_retention"
	// LimitDeliveries is how often a message may be delivered again before it is dead.
	LimitDeliveries LimitKind = "delivery_limit"
	// LimitExpiry is how long a queue may go unused before it is deleted with its messages.
	LimitExpiry LimitKind = "expires"
	// LimitAckTimeout is how long a consumer may hold a message before it is cut off.
	// It loses nothing: the message is delivered again.
	LimitAckTimeout LimitKind = "consumer_timeout"
)

// DropsBacklog reports whether a backlog that lasts loses messages to the limit. The others bound what consumers do.
func (k LimitKind) DropsBacklog() bool { return k != LimitDeliveries && k != LimitAckTimeout }

// Measure is the figure of a queue that a limit bounds.
type Measure uint8

const (
	// ByMessages bounds the backlog.
	ByMessages Measure = iota
	// ByBytes bounds the size of the backlog.
	ByBytes
	// ByAge bounds the oldest age, in seconds.
	ByAge
	// ByDeadline is for a limit whose time the source works out itself: Max is
	// the seconds left, or +Inf.
	ByDeadline
)

// Limit is a point at which a queue starts to lose or refuse messages.
type Limit struct {
	Kind    LimitKind
	Measure Measure
	Max     float64
	// Used is given where the system holds another figure against Max than the
	// sample's own, such as ready messages alone.
	Used Maybe[float64]
	// Setting is the configured value of a limit that goes ByDeadline, in seconds or deliveries.
	Setting float64
}

// Limit returns the sample's limit of a kind, if it has one.
func (s *Sample) Limit(kind LimitKind) (Limit, bool) {
	for _, limit := range s.Limits {
		if limit.Kind == kind {
			return limit, true
		}
	}
	return Limit{}, false
}
