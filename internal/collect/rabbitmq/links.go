package rabbitmq

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"capmon/internal/collect/rabbitmq/jsonscan"
	"capmon/internal/model"
)

// linkList is where the API lists one kind of link, if its management plugin is enabled.
type linkList struct {
	kind       model.LinkKind
	path, what string
}

var linkLists = []linkList{
	{model.Shovel, "shovels", "shovels"},
	{model.Federation, "federation-links", "federation links"},
}

// readLinks leaves out why a link has stopped, since the broker's reason may quote a URI with its password.
func (m *management) readLinks(ctx context.Context, of linkList) (links []model.Link, err error) {
	err = m.list(ctx, of.path, "columns=vhost,name,upstream,exchange,queue,state,status", func(s *jsonscan.Scanner) {
		link := model.Link{Kind: of.kind}
		var upstream string
		for key := range s.Fields() {
			switch string(key) {
			case "vhost":
				link.VHost = text(s)
			case "name", "exchange", "queue":
				link.Name = cmp.Or(text(s), link.Name)
			case "upstream":
				upstream = text(s)
			case "state", "status":
				// A shovel in flow control is running, and slowed by its destination.
				if state := strings.ToLower(text(s)); state != "running" && state != "flow" {
					link.Stopped = state
				}
			}
		}
		if upstream != "" {
			link.Name += " from " + upstream
		}
		links = append(links, link)
	})
	return links, err
}

// readLinks returns the links of the wanted vhosts. A plugin that is missing is looked for again with the catalog.
func (s *source) readLinks(ctx context.Context, renewing bool) (all []model.Link) {
	for _, list := range linkLists {
		if s.lacks[list.kind] && !renewing {
			continue
		}
		links, err := s.management.readLinks(ctx, list)
		s.lacks[list.kind] = hasStatus(err, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable)
		if s.lacks[list.kind] {
			err = nil
		}
		if s.failedToRead(list.what, err) {
			links = slices.DeleteFunc(slices.Clone(s.links), func(l model.Link) bool { return l.Kind != list.kind })
		}
		all = append(all, links...)
	}
	all = slices.DeleteFunc(all, func(l model.Link) bool { return !s.interest.wantsLink(l.VHost) })
	// Each node runs its own copy of a static shovel, and the one that has stopped is the one to keep.
	slices.SortFunc(all, func(a, b model.Link) int { return cmp.Or(compareLinks(a, b), strings.Compare(b.Stopped, a.Stopped)) })
	return slices.CompactFunc(all, func(a, b model.Link) bool { return compareLinks(a, b) == 0 })
}

func compareLinks(a, b model.Link) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.VHost, b.VHost), strings.Compare(a.Name, b.Name))
}
