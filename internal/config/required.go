package config

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"capmon/internal/alerts"
	"capmon/internal/collect"
)

// checkRequired refuses a must_exist that does not say what must exist, or where.
func (d *decoder) checkRequired(node *yaml.Node, e *entry, sources int) {
	switch m := &e.Match; {
	case !e.settings.MustExist:
	case m.Queue == nil && m.Group == nil:
		d.fail(node, "must_exist", "needs a match with the queue or the group that must exist")
	case m.Source == nil && m.System == nil && sources > 1:
		d.fail(node, "must_exist", "would page for each source that lacks the queue: add the source or the system to its match")
	}
}

// requirements returns what the entries say that one shard of a source must have.
func (s *Source) requirements(shard collect.Shard) (all []*alerts.Requirement, of map[*entry]*alerts.Requirement) {
	of = map[*entry]*alerts.Requirement{}
	for _, e := range s.required {
		m := &e.Match
		r := &alerts.Requirement{VHost: nameOf(m.VHost), Group: nameOf(m.Group), Queue: nameOf(m.Queue)}
		owns := shard.Owns(s.Name, r.VHost, r.Group)
		if part := s.kind.partOf(r); shard.Count > 1 && (part == "" || strings.ContainsAny(part, `*+?|([{`)) {
			r.Elsewhere, owns = true, shard.Owns(s.Name, "", "")
		}
		if owns {
			all, of[e] = append(all, r), r
		}
	}
	return all, of
}

// partOf returns what decides the shard of a required queue.
func (k *kind) partOf(r *alerts.Requirement) string {
	if k.vhosts {
		return r.VHost
	}
	return r.Group
}

// nameOf returns an expression as the name that it stands for, if it stands for one.
func nameOf(re *regexp.Regexp) string {
	if re == nil {
		return ""
	}
	if name, whole := re.LiteralPrefix(); whole {
		return name
	}
	return unanchored(re)
}
