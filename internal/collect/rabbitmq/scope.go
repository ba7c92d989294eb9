package rabbitmq

import (
	"net/url"
	"slices"

	"capmon/internal/collect"
)

// interest says which vhosts and queues a source asks about.
type interest struct{ env *collect.Env }

func (i *interest) wantsVHost(vhost string) bool {
	return i.env.Filter.WantsPart(i.env.ID(vhost, "", ""))
}

// wantsLink reports whether a vhost's links are this shard's to report. A static shovel has no vhost.
func (i *interest) wantsLink(vhost string) bool {
	return vhost == "" && i.wantsCluster() || vhost != "" && i.wantsVHost(vhost)
}

func (i *interest) wantsCluster() bool { return i.env.Filter.WantsCluster(i.env.Name) }

// scope is the vhosts to ask about, in order.
type scope struct {
	vhosts []string
	// existing counts the vhosts that a request for everything would cover.
	existing int
}

func (i *interest) scope(existing []string) scope {
	all := scope{vhosts: slices.Sorted(slices.Values(existing)), existing: len(existing)}
	return all.without(func(vhost string) bool { return !i.wantsVHost(vhost) })
}

func (s scope) without(drop func(vhost string) bool) scope {
	return scope{vhosts: slices.DeleteFunc(slices.Clone(s.vhosts), drop), existing: s.existing}
}

func (s scope) whole() bool { return len(s.vhosts) == s.existing }

// paths returns the paths of the management API that list a kind of thing in the scope.
func (s scope) paths(kind string) []string {
	// The broker resolves dots in a path, however they are escaped.
	if s.whole() || s.has(".") || s.has("..") {
		return []string{kind}
	}
	paths := make([]string, len(s.vhosts))
	for i, vhost := range s.vhosts {
		paths[i] = kind + "/" + url.PathEscape(vhost)
	}
	return paths
}

func (s scope) has(vhost string) bool {
	_, found := slices.BinarySearch(s.vhosts, vhost)
	return found
}
