// Package credentials signs requests to a Prometheus or an Alertmanager.
package credentials

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/prometheus/client_golang/api"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxTokenBytes = 16 << 10

// ErrTokenFile marks a failure that lies in [Transport.TokenFile].
var ErrTokenFile = errors.New("cannot use the token file")

var tokenShape = regexp.MustCompile(`^[[:graph:]]+$`)

// Transport adds the token and the tenant to requests for the server at URL, and to none that a redirect sends elsewhere.
type Transport struct {
	URL string
	// TokenFile holds a bearer token. It is read for each request, so the token may rotate.
	TokenFile string
	// Tenant is sent as X-Scope-OrgID, which Mimir, Cortex and their like expect.
	Tenant string
}

// RoundTrip implements [http.RoundTripper].
func (c Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	server, err := url.Parse(c.URL)
	if err != nil || request.URL.Scheme != server.Scheme || request.URL.Host != server.Host {
		return api.DefaultRoundTripper.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	if c.Tenant != "" {
		request.Header.Set("X-Scope-OrgID", c.Tenant)
	}
	if c.TokenFile != "" {
		token, err := readToken(c.TokenFile)
		if err != nil {
			if request.Body != nil {
				_ = request.Body.Close() // it is a buffer
			}
			return nil, fmt.Errorf("%w: %w", ErrTokenFile, err)
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return api.DefaultRoundTripper.RoundTrip(request)
}

// readToken reads a file however an editor or a shell saved it. Its errors quote neither the content nor the path, which
// may be a token that was set in the path's place.
func readToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxTokenBytes+1), unicode.BOMOverride(transform.Nop)))
	token := strings.TrimPrefix(strings.TrimSpace(string(data)), "Bearer ")
	switch {
	case err != nil:
		return "", err
	case len(data) > maxTokenBytes || !tokenShape.MatchString(token):
		return "", errors.New("it must hold one token and nothing else")
	}
	return token, nil
}
