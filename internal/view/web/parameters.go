package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"capmon/internal/model"
	"capmon/internal/model/project"
	"capmon/internal/text/spelling"
	"capmon/internal/units"
	"capmon/internal/view/api"
)

// The limits of a request, far above any real one.
const (
	maxQueryLength   = 8 << 10
	maxMoreConsumers = 1_000_000
	maxTraffic       = 1000
	maxOutage        = units.Year
)

// parameters reads a query string. It keeps the first mistake for finish to return.
type parameters struct {
	values url.Values
	known  []string
	err    error
}

func newParameters(r *http.Request) *parameters {
	if len(r.URL.RawQuery) > maxQueryLength {
		return &parameters{err: fmt.Errorf("the query string is longer than %d bytes", maxQueryLength)}
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	return &parameters{values: values, err: err}
}

// finish also refuses what was not asked for: a mistyped filter would match everything.
func (p *parameters) finish() error {
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		if !slices.Contains(p.known, name) {
			return fmt.Errorf("unknown parameter %.40q: %s", name, spelling.Hint(name, p.known))
		}
	}
	return p.err
}

func (p *parameters) fail(name string, err error) {
	if err != nil {
		p.err = cmp.Or(p.err, fmt.Errorf("%s: %w", name, err))
	}
}

func (p *parameters) text(name string) string {
	p.known = append(p.known, name)
	if len(p.values[name]) > 1 {
		p.fail(name, errors.New("give it only once"))
	}
	return p.values.Get(name)
}

func (p *parameters) texts(name string) []string {
	p.known = append(p.known, name)
	return p.values[name]
}

func (p *parameters) list(name string) []string {
	return strings.FieldsFunc(strings.Join(p.texts(name), ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// parsed returns a parameter that is within its bounds, or zero if it is not given.
func parsed[T cmp.Ordered](p *parameters, name string, parse func(string) (T, error), least, most T, bounds string) (value T) {
	text := strings.TrimSpace(p.text(name))
	if text == "" {
		return value
	}
	value, err := parse(text)
	if err != nil || value < least || value > most {
		p.fail(name, fmt.Errorf("%.40q is not %s", text, bounds))
	}
	return value
}

func (p *parameters) integer(name string, least, most int) int {
	return parsed(p, name, strconv.Atoi, least, most, fmt.Sprintf("a whole number from %d to %d", least, most))
}

func (p *parameters) flag(name string) bool {
	on, err := strconv.ParseBool(cmp.Or(p.text(name), "false"))
	if err != nil {
		p.fail(name, errors.New("use true or false"))
	}
	return on
}

func (p *parameters) labels() api.ID {
	return api.ID{Source: p.text("source"), System: p.text("system"), VHost: p.text("vhost"), Group: p.text("group"), Queue: p.text("queue")}
}

func (p *parameters) queueID() model.QueueID {
	id := model.QueueID(p.labels())
	if id.Source == "" || !p.values.Has("queue") {
		p.err = cmp.Or(p.err, errors.New("give source and queue, and the vhost or group if the queue has one"))
	}
	return id
}

func (p *parameters) change() project.Change {
	return project.Change{
		MoreConsumers: p.integer("more_consumers", -maxMoreConsumers, maxMoreConsumers),
		Traffic: parsed(p, "traffic", units.ParseFactor, math.SmallestNonzeroFloat64, maxTraffic,
			fmt.Sprintf("a factor above 0 and up to %d, such as 1.5", maxTraffic)),
		Outage: parsed(p, "outage", units.ParseDuration, 0, maxOutage, "a duration of up to a year, such as 30m"),
	}
}

func parseQuery(r *http.Request) (api.Query, error) {
	p := newParameters(r)
	query := api.Query{
		Labels: p.labels(), Owners: p.texts("label"), Search: p.text("search"), States: p.list("state"), Severities: p.list("severity"),
		Sort: p.text("sort"), Offset: p.integer("offset", 0, math.MaxInt32), Limit: p.integer("limit", 1, api.MaxLimit),
		Sparklines: p.flag("sparklines"),
	}
	return query, p.finish()
}
