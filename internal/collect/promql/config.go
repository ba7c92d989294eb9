// Package promql reads queues from Prometheus, by queries that the operator
// writes, so that any queue with an exporter gets the whole model.
package promql

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/prometheus/common/config"

	"capmon/internal/collect"
	"capmon/internal/promapi"
	"capmon/internal/secret"
)

// Config is the source's part of the config file.
type Config struct {
	URL  string                  `yaml:"url"`
	HTTP config.HTTPClientConfig `yaml:",inline"`

	// QueueLabel tells the queues apart. Without it there is one, named after the source.
	QueueLabel string `yaml:"queue_label"`
	GroupLabel string `yaml:"group_label"`
	VHostLabel string `yaml:"vhost_label"`
	// SumOver lists the labels that tell the parts of one queue apart. Unlike a sum
	// in PromQL, the total does not fall when one part is reset or goes away.
	SumOver []string `yaml:"sum_over"`

	Backlog        string `yaml:"backlog"`
	Arrivals       string `yaml:"arrivals"`
	ArrivalRate    string `yaml:"arrival_rate"`
	Completions    string `yaml:"completions"`
	CompletionRate string `yaml:"completion_rate"`
	Losses         string `yaml:"losses"`
	InFlight       string `yaml:"in_flight"`
	Consumers      string `yaml:"consumers"`
	OldestAge      string `yaml:"oldest_age"`
	Bytes          string `yaml:"bytes"`

	// Committed says that completions advance only when consumers commit.
	Committed    bool    `yaml:"committed"`
	AllowPartial bool    `yaml:"allow_partial_response"`
	MaxReplySize float64 `yaml:"max_reply_size" unit:"bytes" min:"1KB" max:"2GB"`
}

// maxQueryLength is far above any query that a person writes.
const maxQueryLength = 16 << 10

// SetDirectory makes relative paths start in dir.
func (c *Config) SetDirectory(dir string) { c.HTTP.SetDirectory(dir) }

// Validate implements collect.Config.
func (c *Config) Validate() error {
	if _, err := c.address(); err != nil {
		return err
	}
	queries := c.queries()
	switch {
	case queries[backlog] == "":
		return collect.BadKey("backlog", "give the query for the messages that are accepted and not finished")
	case queries[arrivals] != "" && queries[arrivalRate] != "":
		return collect.BadKey("arrival_rate", "give either this or arrivals, which is the more exact")
	case queries[completions] != "" && queries[completionRate] != "":
		return collect.BadKey("completion_rate", "give either this or completions, which is the more exact")
	}
	for f, query := range queries {
		if len(query) > maxQueryLength {
			return collect.BadKey(figure(f).key(), "a query may have %d bytes at most: move part of it into a recording rule", maxQueryLength)
		}
		if instead, ok := rateOf[figure(f)]; ok && isRate(query) {
			return collect.BadKey(figure(f).key(), "this takes a counter: leave out the function around it, or give a rate per second as %s", instead.key())
		}
	}
	for _, label := range c.idLabels() {
		if label != "" && slices.Contains(c.SumOver, label) {
			return collect.BadKey("sum_over", "%q tells queues apart, so it cannot also be summed over", label)
		}
	}
	return nil
}

func (c *Config) idLabels() [3]string { return [...]string{c.VHostLabel, c.GroupLabel, c.QueueLabel} }

// address never quotes the URL, which may hold a password.
func (c *Config) address() (*url.URL, error) {
	u, err := secret.ParseURL(c.URL, "http", "https")
	if err != nil {
		return nil, collect.BadKey("url", "%v (the address of Prometheus is like http://127.0.0.1:9090)", err)
	}
	if u.User != nil && collect.HasLogin(&c.HTTP) {
		return nil, collect.BadKey("url", "it holds a login, and so does another key: keep one")
	}
	return u, nil
}

// Open implements collect.Config.
func (c *Config) Open(env collect.Env) (collect.Source, error) {
	s, err := c.open(env)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (c *Config) open(env collect.Env) (*source, error) {
	address, err := c.address()
	if err != nil {
		return nil, err
	}
	http := c.HTTP
	if user := address.User; user != nil {
		password, _ := user.Password()
		http.BasicAuth, address.User = &config.BasicAuth{Username: user.Username(), Password: config.Secret(password)}, nil
	}
	httpClient, err := collect.NewHTTPClient(http)
	if err != nil {
		return nil, err
	}
	client := promapi.New(httpClient, address, cmp.Or(c.MaxReplySize, promapi.DefaultMaxReply))
	return newSource(c, env, client, httpClient.CloseIdleConnections), nil
}
