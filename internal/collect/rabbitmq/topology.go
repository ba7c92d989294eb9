package rabbitmq

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"capmon/internal/collect/rabbitmq/jsonscan"
	"capmon/internal/model"
)

// exchange is an exchange's part in routing.
type exchange struct {
	// kind is the type by which it routes.
	kind        string
	superStream bool
	// alternate takes what it cannot route, and hasPolicy says that a policy may name another.
	alternate string
	hasPolicy bool
	// bindings are by routing key, and patterns are those of a topic exchange.
	bindings map[string][]destination
	patterns patterns
	// chains says that another exchange is bound to it.
	chains bool
}

type destination struct {
	name       string
	isExchange bool
}

// topology is the exchanges of the watched vhosts.
type topology map[name]*exchange

// exchanges is the list of exchanges, and what it shows of the user's permissions.
type exchanges struct {
	// topology has no bindings yet.
	topology topology
	totals   []model.Exchange
	// visible and hidden split the wanted vhosts by whether the user has a permission entry there.
	visible scope
	hidden  []string
}

func (m *management) readExchanges(ctx context.Context, in scope) (*exchanges, error) {
	const query = "columns=name,vhost,type,policy,arguments.x-super-stream,arguments.x-delayed-type,arguments.alternate-exchange," +
		"message_stats.publish_in,message_stats.publish_out"
	all := &exchanges{topology: topology{}}
	read := func(s *jsonscan.Scanner) {
		if e, total := scanExchange(s); in.has(total.VHost) {
			all.topology[name{total.VHost, total.Name}] = e
			if total.In > 0 {
				all.totals = append(all.totals, total)
			}
		}
	}
	for _, path := range in.paths("exchanges") {
		if err := m.list(ctx, path, query, read); err != nil && !hasStatus(err, http.StatusUnauthorized) {
			return nil, err
		}
	}
	// Without an entry the API lists nothing, not even the default exchange that every vhost has.
	all.visible = in.without(func(vhost string) bool { return all.topology[name{vhost, ""}] == nil })
	all.hidden = in.without(all.visible.has).vhosts
	return all, nil
}

func (e *exchanges) hides(vhost string) bool {
	_, found := slices.BinarySearch(e.hidden, vhost)
	return found
}

func scanExchange(s *jsonscan.Scanner) (e *exchange, total model.Exchange) {
	e = &exchange{}
	for key := range s.Fields() {
		switch string(key) {
		case "name":
			total.Name = text(s)
		case "vhost":
			total.VHost = text(s)
		case "type":
			e.kind = cmp.Or(e.kind, text(s))
		case "policy":
			e.hasPolicy = text(s) != ""
		case "arguments", "message_stats":
			for key := range s.Fields() {
				switch string(key) {
				case "x-super-stream":
					e.superStream, _ = s.Bool()
				case "x-delayed-type":
					e.kind = text(s)
				case "alternate-exchange":
					e.alternate = text(s)
				case "publish_in":
					total.In = number(s).Value
				case "publish_out":
					total.Out = number(s).Value
				}
			}
		}
	}
	return e, total
}

// readBindings adds the bindings to the exchanges.
func (m *management) readBindings(ctx context.Context, in scope, t topology) error {
	const query = "columns=vhost,source,destination,destination_type,routing_key"
	return m.listIn(ctx, in, "bindings", query, func(s *jsonscan.Scanner) {
		var from name
		var to destination
		var routingKey string
		for key := range s.Fields() {
			switch string(key) {
			case "vhost":
				from.vhost = text(s)
			case "source":
				from.name = text(s)
			case "destination":
				to.name = text(s)
			case "destination_type":
				to.isExchange = text(s) == "exchange"
			case "routing_key":
				routingKey = text(s)
			}
		}
		if e := t[from]; e != nil && from.name != "" {
			e.bind(routingKey, to)
		}
	})
}

func (e *exchange) bind(key string, to destination) {
	if e.bindings == nil {
		e.bindings = map[string][]destination{}
	}
	if e.kind == "topic" {
		e.patterns.add(key, to)
	}
	e.chains = e.chains || to.isExchange
	e.bindings[key] = append(e.bindings[key], to)
}

// route is where messages are sent. Without a key, each keeps the one it has.
type route struct {
	exchange name
	key      model.Maybe[string]
}

// simplify drops a key that makes no difference, so that the queues which share an exchange share their route.
func (t topology) simplify(r route) route {
	if e := t[r.exchange]; e != nil && r.exchange.name != "" && !e.readsKeys() && !e.chains && e.alternate == "" {
		r.key = model.Maybe[string]{}
	}
	return r
}

func (e *exchange) readsKeys() bool { return e.kind == "direct" || e.kind == "topic" }

// follow gives the queues that messages on a route can come to, some perhaps twice, and adds the exchanges
// on it to passed. If it is uncertain, there may be other queues.
func (t topology) follow(r route, passed map[*exchange]bool, reach func(queue name)) (uncertain bool) {
	if r.exchange.name == "" {
		if r.key.Known {
			reach(name{r.exchange.vhost, r.key.Value})
		}
		return !r.key.Known
	}
	visited := map[string]bool{r.exchange.name: true}
	for pending := []string{r.exchange.name}; len(pending) > 0; pending = pending[1:] {
		e := t[name{r.exchange.vhost, pending[0]}]
		if e == nil {
			continue
		}
		passed[e], uncertain = true, uncertain || e.hasPolicy
		for _, to := range e.destinations(r.key) {
			if !to.isExchange {
				reach(name{r.exchange.vhost, to.name})
			} else if !visited[to.name] {
				visited[to.name], pending = true, append(pending, to.name)
			}
		}
	}
	return uncertain
}

func (e *exchange) destinations(key model.Maybe[string]) (all []destination) {
	switch {
	case !key.Known || !e.readsKeys():
		for _, some := range e.bindings {
			all = append(all, some...)
		}
	case e.kind == "topic":
		all = e.patterns.match(key.Value)
	default:
		all = e.bindings[key.Value]
	}
	if len(all) == 0 && e.alternate != "" {
		return []destination{{name: e.alternate, isExchange: true}}
	}
	return all
}

// boundOutside gives the queues that are bound to other exchanges than the given ones.
func (t topology) boundOutside(passed map[*exchange]bool, found func(queue name)) {
	for at, e := range t {
		if passed[e] {
			continue
		}
		for _, to := range e.destinations(model.Maybe[string]{}) {
			if !to.isExchange {
				found(name{at.vhost, to.name})
			}
		}
	}
}

// superStreams maps each partition to its super stream.
func (t topology) superStreams() map[name]string {
	whole := map[name]string{}
	for n, e := range t {
		if e.superStream {
			for _, partition := range e.destinations(model.Maybe[string]{}) {
				whole[name{n.vhost, partition.name}] = n.name
			}
		}
	}
	return whole
}
