package collect

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/prometheus/common/config"
	"github.com/prometheus/common/version"
)

// NewHTTPClient returns the client for a source's http_config keys.
func NewHTTPClient(settings config.HTTPClientConfig) (*http.Client, error) {
	client, err := config.NewClientFromConfig(settings, "capmon", config.WithUserAgent("capmon/"+version.Version))
	if err == nil && settings.FollowRedirects {
		client.CheckRedirect = stayOnServer
	}
	return client, err
}

// HasLogin reports whether the keys give a login, which a URL then must not.
func HasLogin(h *config.HTTPClientConfig) bool {
	return h.BasicAuth != nil || h.Authorization != nil || h.OAuth2 != nil || h.BearerToken != "" || h.BearerTokenFile != ""
}

// stayOnServer keeps a login from reaching any server but the one it was given for.
// Prometheus's client would carry it to another port, to a subdomain and out of TLS.
func stayOnServer(next *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// PlainHTTPError rewords the error of a request for an operator, and leaves out the URL, which may hold a token.
func PlainHTTPError(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case strings.Contains(err.Error(), `malformed HTTP response "\x15\x03`): // the start of a TLS alert
		return errors.New("the port wants TLS: start the URL with https://")
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("the port does not speak TLS: start the URL with http://")
	case untrusted:
		return fmt.Errorf("%w: see ca_file and server_name under tls_config", err)
	}
	return err
}
