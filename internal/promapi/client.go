// Package promapi asks a Prometheus, or a server with the same API, for the
// results of queries. It bounds every reply, pages through long ranges, and puts
// failures in words that an operator can act on.
package promapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	prom "github.com/prometheus/common/model"
)

// DefaultMaxReply holds some 300,000 series.
const DefaultMaxReply = 64e6

// Client asks one server. Its errors hold no password.
type Client struct {
	http     *http.Client
	base     *url.URL
	maxReply int64
	address  string
}

// New returns a client that refuses replies of more than maxReply bytes, counted
// after decompression.
func New(client *http.Client, base *url.URL, maxReply float64) *Client {
	public := url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path}
	return &Client{http: client, base: base, maxReply: int64(maxReply), address: public.String()}
}

// Address returns the server's address, without a login or a query.
func (c *Client) Address() string { return c.address }

// Warnings are what a server says about a result.
type Warnings []string

// Partial returns the first warning that is not about the query itself. Those
// mean that some of the data could not be read.
func (w Warnings) Partial() (string, bool) {
	for _, warning := range w {
		if !strings.HasPrefix(warning, "PromQL ") {
			return brief(warning), true
		}
	}
	return "", false
}

// Vector evaluates a query at one time.
func (c *Client) Vector(ctx context.Context, query string, at time.Time) (prom.Vector, Warnings, error) {
	reply, err := ask[series, result](ctx, c, "query", url.Values{"query": {query}, "time": {stamp(at)}})
	if kind := reply.Data.Type; kind != "vector" && (kind != "" || err == nil) {
		return nil, nil, &QueryError{fmt.Sprintf("the result is a %s, not an instant vector", brief(kind))}
	}
	if err != nil {
		return nil, nil, err
	}
	vector := make(prom.Vector, len(reply.Data.Series))
	for i, s := range reply.Data.Series {
		labels, err := c.labels(s)
		if err != nil {
			return nil, nil, err
		}
		vector[i], reply.Data.Series[i] = &prom.Sample{Metric: labels, Value: s.Value.Value, Timestamp: s.Value.Timestamp}, nil
	}
	return vector, append(reply.Warnings, reply.Infos...), nil
}

// Series returns the labels of the series that match a selector within a span.
func (c *Client) Series(ctx context.Context, selector string, from, to time.Time) ([]prom.LabelSet, error) {
	reply, err := ask[jsontext.Value, []jsontext.Value](ctx, c, "series", url.Values{"match[]": {selector}, "start": {stamp(from)}, "end": {stamp(to)}})
	if err != nil {
		return nil, err
	}
	sets := make([]prom.LabelSet, len(reply.Data))
	for i, raw := range reply.Data {
		labels, err := c.labels(&series{Labels: raw})
		if err != nil {
			return nil, err
		}
		sets[i] = prom.LabelSet(labels)
	}
	return sets, nil
}
