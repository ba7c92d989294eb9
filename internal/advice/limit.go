package advice

import "capmon/internal/model"

// LimitName is a limit's title in a table, and its words in a sentence such as "The queue reaches the length limit".
type LimitName struct{ Title, Words string }

// Limits names each kind of limit.
var Limits = map[model.LimitKind]LimitName{
	model.LimitLength:         {"length limit", "the length limit"},
	model.LimitBytes:          {"size limit", "the size limit"},
	model.LimitTTL:            {"message TTL", "the message TTL"},
	model.LimitRetention:      {"retention", "the retention time"},
	model.LimitRetentionBytes: {"retention size", "the retention size"},
	model.LimitOffsets:        {"offset expiry", "the expiry of its offsets"},
	model.LimitBounce:         {"bounce lifetime", "the bounce lifetime"},
	model.LimitDisk:           {"full disk", "the end of the disk"},
	model.LimitInodes:         {"inode limit", "the last inode"},
	model.LimitDeliveries:     {"delivery limit", "the delivery limit"},
	model.LimitExpiry:         {"queue expiry", "its expiry"},
	model.LimitAckTimeout:     {"consumer timeout", "the consumer timeout"},
}
