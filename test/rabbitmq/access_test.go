package rabbitmq_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/config"

	source "capmon/internal/collect/rabbitmq"
	"capmon/internal/collect/rabbitmq/canary"
	"capmon/internal/model"
	"capmon/test/testbed"
	"capmon/test/testbed/rabbitmq"
)

func missingPermissionsAreNamed(t *testing.T, node *rabbitmq.Node) {
	for _, vhost := range []string{"open", "closed"} {
		node.VHost(t, vhost).Declare("orders", nil)
	}
	as := func(password, vhosts string) *probe {
		return openWith(t, &source.Config{URL: strings.Replace(node.ManagementURL, "://", "://newcomer:"+password+"@", 1)}, vhosts)
	}
	fails := func(p *probe, advice string) {
		t.Helper()
		if _, err := p.poll(); err == nil || !strings.Contains(err.Error(), advice) || strings.Contains(err.Error(), "pw-") {
			t.Errorf("the error is %v, and should say %q", err, advice)
		}
	}
	node.Put(t, "users/newcomer", rabbitmq.Object{"password": "pw-right", "tags": "monitoring"})
	fails(as("pw-wrong", ".*"), "401 Unauthorized: check the user and password")
	fails(as("pw-right", ".*"), "give it a permission entry")
	fails(as("pw-right", "closed"), `the vhost "closed": give it a permission entry`)
	fails(openWith(t, &source.Config{URL: node.MetricsURL}, ".*"), "check that this is the management API")
	fails(openWith(t, &source.Config{URL: "http://" + node.AMQPAddress}, ".*"), "does not speak HTTP")
	fails(openWith(t, &source.Config{MetricsURLs: []string{node.ManagementURL}}, ".*"), "check that this is the Prometheus plugin")

	node.Permit(t, "newcomer", "open", "^$")
	partly := as("pw-right", "open|closed")
	if partly.await("orders", holding(0)); !strings.Contains(partly.last.Incomplete, `the vhost "closed"`) || len(partly.last.Queues) != 1 {
		t.Errorf("with one vhost of two: %+v", partly.last)
	}

	node.Put(t, "users/newcomer", rabbitmq.Object{"password": "pw-right", "tags": "management"})
	untagged := as("pw-right", "open")
	untagged.await("orders", holding(0))
	if problems := untagged.problems(); len(problems) != 1 || !strings.Contains(problems[0], "give the user the tag monitoring") {
		t.Errorf("without the monitoring tag, the check found %q", problems)
	}
}

func everyInterfaceWorksOverTLS(t *testing.T, node *rabbitmq.Node) {
	v := node.VHost(t, "secured")
	v.Declare("orders", nil)
	login := strings.Replace(node.TLS.ManagementURL, "://", "://"+rabbitmq.User+":"+rabbitmq.Password+"@", 1)
	probes := strings.NewReplacer("amqp:", "amqps:", node.AMQPAddress, node.TLS.AMQPAddress).Replace(canaryOf(t, node, v))
	trust := config.TLSConfig{CAFile: node.TLS.CertFile}
	for _, metrics := range [][]string{nil, {node.TLS.MetricsURL}} {
		p := openWith(t, &source.Config{
			URL: login, MetricsURLs: metrics, HTTP: config.HTTPClientConfig{TLSConfig: trust},
			Canary: &canary.Config{URL: probes, TLS: trust, Interval: 200 * time.Millisecond},
		}, v.Name)
		p.await("orders", holding(0))
		p.until("a probe", func(r *model.Reading) bool { return r.Broker.Canary != nil && r.Broker.Canary.RoundTrip.Count > 0 })
	}

	for url, advice := range map[string]string{
		login: "tls_config",
		strings.Replace(login, "https:", "http:", 1):      "wants TLS",
		strings.Replace(node.URL(), "http:", "https:", 1): "does not speak TLS",
	} {
		var err error
		testbed.Eventually(t, 2*time.Minute, "the broker to answer a handshake", func() bool {
			_, err = openWith(t, &source.Config{URL: url}, v.Name).poll()
			return err == nil || !strings.Contains(err.Error(), "handshake timeout")
		})
		if err == nil || !strings.Contains(err.Error(), advice) || strings.Contains(err.Error(), rabbitmq.Password) {
			t.Errorf("the error is %v, and should say %q", err, advice)
		}
	}
}

func theCanaryProbesAndTidiesUp(t *testing.T, node *rabbitmq.Node) {
	v := node.VHost(t, "mine")
	canaryOf(t, node, v)
	secret := testbed.WriteFile(t, filepath.Join(t.TempDir(), "secret"), "\ufeff"+rabbitmq.Password+"\r\n")
	probing := func(user, queueType string) *probe {
		return openWith(t, &source.Config{URL: node.URL(), Canary: &canary.Config{
			URL: "amqp://" + node.AMQPAddress + "/" + v.Name, Username: user, PasswordFile: secret,
			QueueType: queueType, Interval: 200 * time.Millisecond,
		}}, v.Name)
	}
	leftovers := func() bool {
		listed := string(node.Request(t, http.MethodGet, "queues/mine", nil)) + string(node.Request(t, http.MethodGet, "exchanges/mine", nil))
		return strings.Contains(listed, canary.Prefix)
	}
	for _, queueType := range []string{"classic", "quorum"} {
		p := probing("canary-mine", queueType)
		p.until("five probes", func(r *model.Reading) bool { return r.Broker.Canary != nil && r.Broker.Canary.RoundTrip.Count >= 5 })
		if c := p.last.Broker.Canary; c.Failure != "" || c.Confirm.Count < 5 || c.ConfirmP95.Value <= 0 || len(p.last.Queues) > 0 || !leftovers() {
			t.Errorf("%s: the canary is %+v, and the queues are %+v", queueType, c, p.last.Queues)
		}
		p.hasNoProblems()
		must(t, p.source.Close())
		testbed.Eventually(t, patience, "the canary's queue and exchange to go", func() bool { return !leftovers() })
	}

	refused := probing(rabbitmq.User, "classic")
	refused.until("the canary to be refused", func(r *model.Reading) bool {
		return r.Broker.Canary != nil && strings.Contains(r.Broker.Canary.Failure, `configure, write and read ^capmon\.`)
	})
	if problems := refused.problems(); len(problems) != 1 || strings.Contains(problems[0], rabbitmq.Password) {
		t.Errorf("the check found %q", problems)
	}
}
