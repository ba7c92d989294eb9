package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/config"

	"capmon/internal/collect"
	"capmon/internal/units"
)

// maxReply is about twice what the plugin sends for 100,000 queues.
const maxReply = 512 << 20

var errTooLarge = fmt.Errorf("the reply is over %s: ignore some vhosts, or share them between shards", units.Bytes(maxReply))

const (
	// maxItems bounds the queues, exchanges or connections of one reply, and so the memory that it can take.
	maxItems = 200_000
	// linksPerQueue is how many times as many bindings or consumers there may be.
	linksPerQueue = 5
)

var errTooMany = errors.New("ignore some vhosts, or share them between shards")

func tooMany(most int) error {
	return fmt.Errorf("the reply lists over %s items: %w", units.Count(float64(most)), errTooMany)
}

type client struct {
	http      *http.Client
	limit     int64
	mostItems int
}

func newClient(settings config.HTTPClientConfig) (*client, error) {
	c, err := collect.NewHTTPClient(settings)
	return &client{http: c, limit: maxReply, mostItems: maxItems}, err
}

// get gives the reply to a request to read. Its errors name the request, without the query.
func (c *client) get(ctx context.Context, at address, path, query string, read func(io.Reader) error) error {
	if err := c.send(ctx, at, at.base+path+"?"+query, read); err != nil {
		return fmt.Errorf("%s%s: %w", at.base, path, plainly(err, at))
	}
	return nil
}

func (c *client) send(ctx context.Context, at address, target string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, http.NoBody)
	if err != nil {
		return err
	}
	if at.login != nil {
		password, _ := at.login.Password()
		request.SetBasicAuth(at.login.Username(), password)
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode != http.StatusOK:
		// Reading a short body to its end lets the connection be used again.
		_, _ = io.CopyN(io.Discard, reply.Body, 4096)
		return newStatusError(at, reply)
	case reply.ContentLength > c.limit:
		return errTooLarge
	}
	return read(http.MaxBytesReader(nil, reply.Body, c.limit))
}

// plainly rewords the errors of package net/http for an operator.
func plainly(err error, at address) error {
	err = collect.PlainHTTPError(err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case strings.Contains(err.Error(), "malformed HTTP"):
		return errors.New("the port does not speak HTTP: " + at.doubt())
	case tooLarge:
		return errTooLarge
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("no reply in time: raise poll_timeout if the broker is only slow")
	}
	return err
}

// statusError is an answer other than 200. It leaves out the body, in which a proxy may echo a login.
type statusError struct {
	code   int
	advice string
}

func newStatusError(at address, reply *http.Response) *statusError {
	e := &statusError{code: reply.StatusCode}
	if target, err := reply.Location(); err == nil {
		e.advice = fmt.Sprintf("it redirects to %s://%s, which is not followed: give the final address", target.Scheme, target.Host)
		return e
	}
	switch e.code {
	case http.StatusUnauthorized, http.StatusForbidden:
		e.advice = "check the user and password, and give the user the tag monitoring"
	case http.StatusNotFound:
		e.advice = at.doubt()
	}
	return e
}

func (e *statusError) Error() string {
	status := fmt.Sprintf("%d %s", e.code, http.StatusText(e.code))
	if e.advice == "" {
		return status
	}
	return status + ": " + e.advice
}

func hasStatus(err error, codes ...int) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains(codes, e.code)
}

// doubt is the advice for an answer that cannot have come from the service.
func (s *service) doubt() string {
	return fmt.Sprintf("check that this is %s, as in %s, and that %s is enabled", s.name, s.example, s.plugin)
}

// share returns a context with one of n equal parts of the time that is left.
func share(ctx context.Context, n int) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/time.Duration(n))
}
