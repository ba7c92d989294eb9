package config

import (
	"errors"
	"reflect"

	"go.yaml.in/yaml/v4"

	"capmon/internal/collect"
	"capmon/internal/collect/promql"
)

// history is a `history` key, which the top of the file sets for all sources, and each may set for itself.
type history struct {
	*promql.History
	revision string
}

func (d *decoder) historyField(into *history) field {
	return field{key: "history", decode: func(node *yaml.Node) {
		h := new(promql.History)
		if !d.soundly(func() { d.value(node, "history", reflect.ValueOf(h).Elem(), "") }) {
			return
		}
		h.SetDirectory(d.dir)
		if bad, ok := errors.AsType[*collect.KeyError](h.Validate()); ok {
			d.fail(d.find(node, bad.Key), bad.Key, "%s", bad.Problem)
		}
		*into = history{h, d.revision(node)}
	}}
}

// archives returns what knows the past of a source's queues, best first.
func (s *Source) archives() (archives []collect.Archive) {
	if s.history.History != nil {
		archives = append(archives, s.history.History)
	}
	if own, ok := s.Config.(collect.Archive); ok {
		archives = append(archives, own)
	}
	return archives
}
