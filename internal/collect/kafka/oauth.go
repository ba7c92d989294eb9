package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/common/config"
	"github.com/segmentio/kafka-go/sasl"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"capmon/internal/collect"
	"capmon/internal/secret"
)

// OAuth2 says where to get tokens by the client credentials grant. Its keys are Prometheus's.
type OAuth2 struct {
	TokenURL         string            `yaml:"token_url"`
	ClientID         string            `yaml:"client_id"`
	ClientSecret     config.Secret     `yaml:"client_secret"`
	ClientSecretFile string            `yaml:"client_secret_file"`
	Scopes           []string          `yaml:"scopes"`
	EndpointParams   map[string]string `yaml:"endpoint_params"`
	TLSConfig        config.TLSConfig  `yaml:"tls_config"`
}

// extension is the form that RFC 7628 gives a pair of name and value.
var extension = regexp.MustCompile(`^[A-Za-z]+=[ -~]+$`)

func (s *SASL) validateBearer() error {
	for name, value := range s.Extensions {
		if name == "auth" || strings.Contains(name, "=") || !extension.MatchString(name+"="+value) {
			return collect.BadKey("sasl.extensions", `%q: a name is letters alone and not "auth", and a value is ASCII text`, name)
		}
	}
	o := s.OAuth2
	if o == nil {
		return nil
	}
	if _, err := secret.ParseURL(o.TokenURL, "https", "http"); err != nil {
		return collect.BadKey("sasl.oauth2.token_url", "%v", err)
	}
	if o.ClientID == "" || (o.ClientSecret == "") == (o.ClientSecretFile == "") {
		return collect.BadKey("sasl.oauth2", "takes client_id, and one of client_secret and client_secret_file")
	}
	return nil
}

// bearer returns the function that prepares each OAUTHBEARER login. A fetched
// token serves all brokers until it expires.
func (s *SASL) bearer() func(context.Context) (sasl.Mechanism, error) {
	if s.OAuth2 == nil {
		return func(context.Context) (sasl.Mechanism, error) {
			token, err := secret.Read(s.TokenFile)
			return bearerLogin{token, s.Extensions}, err
		}
	}
	var (
		mu    sync.Mutex
		token *oauth2.Token
	)
	return func(ctx context.Context) (_ sasl.Mechanism, err error) {
		mu.Lock()
		defer mu.Unlock()
		if !token.Valid() || token.Expiry.IsZero() {
			if token, err = s.OAuth2.fetch(ctx); err != nil {
				return nil, fmt.Errorf("getting a token: %w", err)
			}
		}
		return bearerLogin{token.AccessToken, s.Extensions}, nil
	}
}

func (o *OAuth2) fetch(ctx context.Context) (*oauth2.Token, error) {
	clientSecret, err := inlineOrFile(o.ClientSecret, o.ClientSecretFile)
	if err != nil {
		return nil, err
	}
	client, err := config.NewClientFromConfig(config.HTTPClientConfig{
		TLSConfig: o.TLSConfig, ProxyConfig: config.ProxyConfig{ProxyFromEnvironment: true},
	}, "oauth2", config.WithKeepAlivesDisabled())
	if err != nil {
		return nil, err
	}
	grant := clientcredentials.Config{
		TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: clientSecret, Scopes: o.Scopes, EndpointParams: url.Values{},
	}
	for name, value := range o.EndpointParams {
		grant.EndpointParams.Set(name, value)
	}
	token, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	// These errors quote the reply and the URL, either of which may hold a secret.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, fmt.Errorf("token_url answered %d: check client_id, the secret and the scopes", refusal.Response.StatusCode)
	}
	if err != nil {
		return nil, collect.PlainHTTPError(err)
	}
	return token, nil
}

// bearerLogin is the OAUTHBEARER mechanism of RFC 7628, which kafka-go lacks.
type bearerLogin struct {
	token      string
	extensions map[string]string
}

func (bearerLogin) Name() string { return oauthBearer }

func (b bearerLogin) Start(context.Context) (sasl.StateMachine, []byte, error) {
	message := []byte("n,,\x01auth=Bearer " + b.token + "\x01")
	for _, name := range slices.Sorted(maps.Keys(b.extensions)) {
		message = fmt.Appendf(message, "%s=%s\x01", name, b.extensions[name])
	}
	return b, append(message, 1), nil
}

func (bearerLogin) Next(_ context.Context, challenge []byte) (bool, []byte, error) {
	if len(challenge) > 0 {
		return false, nil, errors.New("the broker refused the token: see whether it has expired, and its audience")
	}
	return true, nil, nil
}
