package exchange

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"capmon/internal/collect"
)

// maxSnapshot is room for some 20,000 queues, in UTF-16 and with the indents of Windows PowerShell.
const maxSnapshot = 32 << 20

var errTooLarge = fmt.Errorf("is over %d MiB, which is the most that capmon reads: check that this is the snapshot", maxSnapshot>>20)

// origin is where a snapshot is. Its errors leave out the name, which String gives without secrets.
type origin interface {
	read(ctx context.Context) ([]byte, error)
	String() string
	close()
}

type file string

func (f file) String() string { return string(f) }
func (file) close()           {}

func (f file) read(context.Context) ([]byte, error) {
	info, err := os.Stat(string(f))
	if err != nil {
		return nil, fmt.Errorf("%w: check that the scheduled task writes here, and that capmon may read it", errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("is not a file: give the -Path that the script writes")
	}
	content, err := os.Open(string(f))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer content.Close()
	return readBounded(content, info.Size())
}

type address struct {
	url    *url.URL
	client *http.Client
}

// String leaves out a password and the query, which may hold a token.
func (a *address) String() string { return a.url.Scheme + "://" + a.url.Host + a.url.EscapedPath() }

func (a *address) close() { a.client.CloseIdleConnections() }

func (a *address) read(ctx context.Context) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.url.String(), nil)
	if err != nil {
		return nil, errors.New("is not a valid URL")
	}
	request.Header.Set("Cache-Control", "no-cache")
	reply, err := a.client.Do(request)
	if err != nil {
		return nil, collect.PlainHTTPError(err)
	}
	defer reply.Body.Close()
	switch code := reply.StatusCode; code {
	case http.StatusOK:
		return readBounded(reply.Body, reply.ContentLength)
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("answered %d %s: check basic_auth or authorization", code, http.StatusText(code))
	default:
		return nil, fmt.Errorf("answered %d %s: check that the web server serves the script's file here", code, http.StatusText(code))
	}
}

func readBounded(r io.Reader, announced int64) ([]byte, error) {
	if announced > maxSnapshot {
		return nil, errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r, maxSnapshot+1))
	if len(data) > maxSnapshot {
		return nil, errTooLarge
	}
	return data, err
}
