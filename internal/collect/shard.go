package collect

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
)

// Shard is one of Count daemons that share the work. The zero value has it all.
type Shard struct{ Index, Count int }

// Owns reports whether a source's vhost or group is this shard's. With both empty, it asks about the source
// as a whole. A group within a vhost goes with that. The answer is the same in every release.
func (s Shard) Owns(source, vhost, group string) bool {
	if s.Count <= 1 {
		return true
	}
	if vhost != "" {
		group = ""
	}
	sum := sha256.Sum256([]byte(source + "\x00" + vhost + "\x00" + group))
	return int(binary.BigEndian.Uint32(sum[:])>>1)%s.Count == s.Index
}

var shardSpelling = regexp.MustCompile(`^(?:[^/]+-)?(\d+)/(\d+)$`)

// Set reads I/N, where I counts from 0. It may be the name of a StatefulSet's pod,
// which ends in its index: capmon-2/3.
func (s *Shard) Set(text string) error {
	parts := shardSpelling.FindStringSubmatch(text)
	if parts == nil {
		return fmt.Errorf("shard %q is not I/N, such as 0/3, or POD/N, such as capmon-0/3", text)
	}
	index, badIndex := strconv.Atoi(parts[1])
	count, badCount := strconv.Atoi(parts[2])
	if badIndex != nil || badCount != nil || index >= count {
		return fmt.Errorf("shard %q does not exist: I counts from 0 and stays below N, as in 0/3, 1/3 and 2/3", text)
	}
	*s = Shard{Index: index, Count: count}
	return nil
}

func (s *Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, max(s.Count, 1)) }
