package config

import (
	"capmon/internal/collect"
	"capmon/internal/collect/exchange"
	"capmon/internal/collect/exim"
	"capmon/internal/collect/haraka"
	"capmon/internal/collect/kafka"
	"capmon/internal/collect/opensmtpd"
	"capmon/internal/collect/postfix"
	"capmon/internal/collect/promql"
	"capmon/internal/collect/rabbitmq"
	"capmon/internal/collect/sendmail"
)

// kind is a system that capmon can watch.
type kind struct {
	// system is the key of a source's block, and its system label.
	system string
	config func() collect.Config
	// identity lists the keys that say which server this is. A source keeps its
	// history through a change to any other.
	identity []string
	// splits says that shards share a source by vhost or group. Otherwise one has it whole.
	splits bool
	// vhosts says that they do so by vhost, and not by group.
	vhosts bool
}

var spool = []string{"spool_directory"}

var kinds = []kind{
	{system: "rabbitmq", config: blank[rabbitmq.Config], identity: []string{"url", "urls", "metrics_urls"}, splits: true, vhosts: true},
	{system: "kafka", config: blank[kafka.Config], identity: []string{"brokers"}, splits: true},
	{system: "postfix", config: blank[postfix.Config], identity: []string{"config_directory", "queue_directory"}},
	{system: "exim", config: blank[exim.Config], identity: spool},
	{system: "opensmtpd", config: blank[opensmtpd.Config], identity: spool},
	{system: "sendmail", config: blank[sendmail.Config], identity: spool},
	{system: "haraka", config: blank[haraka.Config], identity: spool},
	{system: "exchange", config: blank[exchange.Config], identity: []string{"url", "file"}},
	{system: "promql", config: blank[promql.Config], identity: []string{"url", "backlog", "arrivals", "completions"}},
}

func blank[T any, P interface {
	*T
	collect.Config
}]() collect.Config {
	return P(new(T))
}

func systems() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.system
	}
	return names
}
