package promapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	prom "github.com/prometheus/common/model"

	"capmon/internal/collect"
	"capmon/internal/secret"
	"capmon/internal/text"
	"capmon/internal/text/jsonstream"
)

// seriesSize is the least that a series takes in a reply. It bounds their number.
const seriesSize = 64

// ErrTooLarge is the cause of an error about a reply over the limit.
var ErrTooLarge = jsonstream.ErrTooLarge

// QueryError says that the server was reached, and could not evaluate a query.
type QueryError struct{ Problem string }

func (e *QueryError) Error() string { return e.Problem }

// BusyError says that the server limits the rate of requests.
type BusyError struct {
	// RetryAfter is 0 if the server does not say.
	RetryAfter time.Duration
	address    string
}

func (e *BusyError) Error() string {
	return e.address + " asks for fewer requests (429): poll less often, or raise its limit"
}

type envelope[Data any] struct {
	Status    string   `json:"status"`
	ErrorType string   `json:"errorType"`
	Error     string   `json:"error"`
	Warnings  Warnings `json:"warnings"`
	Infos     Warnings `json:"infos"`
	// Partial is VictoriaMetrics's, in place of a warning.
	Partial bool `json:"isPartial"`
	Data    Data `json:"data"`
}

type result struct {
	Type   string    `json:"resultType"`
	Series []*series `json:"result"`
}

type series struct {
	// Labels stay as text until the reply has proved whole, since their map is several times larger.
	Labels jsontext.Value `json:"metric"`
	Value  point          `json:"value"`
	Values []point        `json:"values"`
}

// point is written as [1773489630.5, "7"].
type point prom.SamplePair

func (p *point) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	for _, want := range []jsontext.Kind{'[', '0', '"', ']'} {
		token, err := in.ReadToken()
		switch {
		case err != nil:
			return err
		case token.Kind() != want:
			return errors.New("a point is not a time and a value")
		case want == '0':
			p.Timestamp = prom.Time(token.Float()*1000 + 0.5)
		case want == '"':
			value, err := strconv.ParseFloat(token.String(), 64)
			if err != nil {
				return err
			}
			p.Value = prom.SampleValue(value)
		}
	}
	return nil
}

func (c *Client) labels(s *series) (labels prom.Metric, err error) {
	if s == nil || len(s.Labels) > 0 && json.Unmarshal(s.Labels, &labels, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil, c.notPrometheus("")
	}
	return labels, nil
}

// ask sends a form, and decodes the reply as it arrives. With an error, the reply has what was understood.
func ask[Item, Data any](ctx context.Context, c *Client, route string, form url.Values) (*envelope[Data], error) {
	reply := &envelope[Data]{}
	response, err := c.send(ctx, route, form)
	if err != nil {
		return reply, fmt.Errorf("no answer from %s: %w", c.address, secret.HideError(collect.PlainHTTPError(err)))
	}
	defer response.Body.Close()
	err = jsonstream.Decode[Item](response.Body, reply, jsonstream.Limits{Bytes: c.maxReply, Items: int(c.maxReply / seriesSize), Noun: "series"})
	_, broken := errors.AsType[*jsonstream.BrokenError](err)
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		err = fmt.Errorf("%s refuses the login (%d): check the user and password, or the token", c.address, code)
	case code == http.StatusTooManyRequests:
		wait, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // A date counts as none.
		err = &BusyError{address: c.address, RetryAfter: time.Duration(wait) * time.Second}
	case code/100 == 3:
		err = fmt.Errorf("%s redirects to another address: give that one if you trust it", c.address)
	case reply.ErrorType == "bad_data" || reply.ErrorType == "execution":
		err = &QueryError{brief(reply.Error)}
	case reply.Status == "error":
		err = fmt.Errorf("%s cannot answer now: %s", c.address, brief(reply.Error))
	case code/100 == 5:
		err = fmt.Errorf("%s cannot answer now: %d %s", c.address, code, http.StatusText(code))
	case code/100 != 2:
		err = c.notPrometheus(fmt.Sprintf(" (%d)", code))
	case errors.Is(err, ErrTooLarge):
		err = fmt.Errorf("%s: %w", c.address, err)
	case broken:
		err = fmt.Errorf("the answer from %s broke off: %w", c.address, err)
	case err != nil || reply.Status != "success":
		err = c.notPrometheus("")
	case reply.Partial:
		reply.Warnings = append(reply.Warnings, "the server marks the result as partial")
	}
	return reply, err
}

// send posts a form, which may be too long for a URL, and asks again with GET where a proxy allows only that.
func (c *Client) send(ctx context.Context, route string, form url.Values) (*http.Response, error) {
	target := c.base.JoinPath("api", "v1", route)
	do := func(method string, body io.Reader) (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, method, target.String(), body)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header["Idempotency-Key"] = nil // It may be sent again if an idle connection has closed.
		return c.http.Do(request)
	}
	response, err := do(http.MethodPost, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		response.Body.Close()
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+form.Encode(), "&")
		return do(http.MethodGet, nil)
	default:
		return response, nil
	}
}

func (c *Client) notPrometheus(detail string) error {
	return fmt.Errorf("%s does not answer as Prometheus does%s: check the address, and any path prefix", c.address, detail)
}

func stamp(at time.Time) string { return prom.TimeFromUnixNano(at.UnixNano()).String() }

// brief makes a server's message fit for a log line. Secrets go first, as half of one would not be recognized.
func brief(message string) string {
	const searched, shown = 16 << 10, 300
	return text.Clip(text.Safe(secret.Hide(message[:min(len(message), searched)])), shown)
}
