// Package secret reads the files and URLs that hold passwords, and hides what they held from all output.
package secret

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"capmon/internal/text/decode"
)

// MaxSize is that of the largest file that Read takes, far above any token.
const MaxSize = 64 << 10

// Read returns the password or token in a file, however an editor saved it.
func Read(path string) (string, error) {
	text, err := decode.ReadFile(path, MaxSize)
	value := strings.TrimSpace(string(text))
	if err == nil && value == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return value, err
}

// ParseURL reads a server's address, which has a password in its User or nowhere.
// Its error is a predicate, to follow the name of the key or flag.
func ParseURL(text string, schemes ...string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if scheme, _, _ := strings.Cut(text, "://"); !slices.Contains(schemes, strings.ToLower(scheme)) {
		return nil, fmt.Errorf("must start with %s://", strings.Join(schemes, ":// or "))
	}
	u, err := url.Parse(text)
	switch {
	// A password with a bare /, ? or # in it would pass for a port and a path.
	case err != nil || strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@"):
		return nil, errors.New("is not a valid URL: check the port, and percent-encode any / ? # % or space in the password, and any @ after the host")
	case u.Hostname() == "":
		return nil, errors.New("has no host")
	}
	return u, nil
}
