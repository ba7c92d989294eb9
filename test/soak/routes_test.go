package soak_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// BenchmarkDeadLetterRoutes sets 5,000 retry loops that share two exchanges against 500. Each poll reads all routes anew.
func BenchmarkDeadLetterRoutes(b *testing.B) {
	const config = "poll_interval: 1500ms\npoll_timeout: 2m\nsources: [{name: orders, rabbitmq: {url: %q, metadata_interval: 1s}}]"
	for _, kind := range []string{"direct", "topic", "headers"} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				reportGrowth(b, costOf(b, retryLoops(kind, 500), config, `role="delay"`, 500), costOf(b, retryLoops(kind, 5000), config, `role="delay"`, 5000))
			}
		})
	}
}

// retryLoops stands in for a broker on which each work queue has a delay queue.
func retryLoops(kind string, pairs int) http.Handler {
	const queue = `{"name":%q,"vhost":"/","messages_ready":0,"messages_unacknowledged":0,"consumers":%d,` +
		`"arguments":{%s"x-dead-letter-exchange":%q,"x-dead-letter-routing-key":%q}}`
	const binding = `{"vhost":"/","source":%q,"destination":%q,"destination_type":"queue","routing_key":%q}`
	var queues, bindings []string
	for i := range pairs {
		work := fmt.Sprint("orders-", i)
		delay, key := work+".retry", work+map[string]string{"topic": ".#"}[kind]
		queues = append(queues, fmt.Sprintf(queue, work, 1, "", "retry", work), fmt.Sprintf(queue, delay, 0, `"x-message-ttl":30000,`, "main", work))
		bindings = append(bindings, fmt.Sprintf(binding, "retry", delay, key), fmt.Sprintf(binding, "main", work, key))
	}
	replies := map[string]string{
		"/api/overview":  `{"rabbitmq_version":"4.2.5"}`,
		"/api/vhosts":    `[{"name":"/"}]`,
		"/api/exchanges": fmt.Sprintf(`[{"name":"","vhost":"/"},{"name":"retry","vhost":"/","type":%q},{"name":"main","vhost":"/","type":%[1]q}]`, kind),
		"/api/queues":    "[" + strings.Join(queues, ",") + "]",
		"/api/bindings":  "[" + strings.Join(bindings, ",") + "]",
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, cmp.Or(replies[r.URL.Path], "[]"))
	})
}
