package rest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	dialTimeout = 5 * time.Second
	retries     = 4
	maxReply    = 1 << 30
	// statusTokenExpired is the REST specification's own status.
	statusTokenExpired = 419
)

// A session makes a catalog's requests: signed in, limited in time, and repeated after a passing fault.
type session struct {
	client  *retryablehttp.Client
	network *http.Transport
	auth    *authorizer
	timeout time.Duration
	headers map[string]string
	// hosts are the catalog's own, which alone get the headers.
	hosts []string
}

func newSession(base *url.URL, options Options) (*session, error) {
	s := &session{
		client: retryablehttp.NewClient(), timeout: cmp.Or(max(options.Timeout, 0), defaultTimeout),
		headers: options.Headers, hosts: []string{base.Host},
		network: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
			ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
		},
	}
	s.client.HTTPClient = &http.Client{Transport: s, CheckRedirect: sameServer}
	s.client.Logger, s.client.ErrorHandler, s.client.CheckRetry = nil, lastAttempt, worthRetrying
	s.client.RetryMax, s.client.RetryWaitMin, s.client.RetryWaitMax = retries, 100*time.Millisecond, 5*time.Second
	var err error
	s.auth, err = newAuthorizer(base, options, s.client.StandardClient())
	return s, err
}

func (s *session) close() { s.network.CloseIdleConnections() }

// RoundTrip sends one attempt and reads its whole reply, so that one cut short is retried too.
func (s *session) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "lakeprof")
	if slices.Contains(s.hosts, request.URL.Host) {
		for name, value := range s.headers {
			request.Header.Set(name, value)
		}
	}
	response, err := s.network.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

var errRedirected = errors.New("the server redirects elsewhere, and credentials do not follow: give the final address")

func sameServer(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) > 5 {
		return errRedirected
	}
	return nil
}

// worthRetrying gives up at once on what a second try would only make slower.
func worthRetrying(ctx context.Context, response *http.Response, err error) (bool, error) {
	var lookup *net.DNSError
	var dial *net.OpError
	if errors.Is(err, errRedirected) || errors.As(err, &lookup) && lookup.IsNotFound || errors.As(err, &dial) && dial.Timeout() {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// lastAttempt keeps the final reply, whose body says what went wrong.
func lastAttempt(response *http.Response, err error, _ int) (*http.Response, error) {
	if err != nil {
		return nil, err
	}
	return response, nil
}

// get returns the body of a successful reply.
func (s *session) get(ctx context.Context, address string, timeout time.Duration) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := s.getSignedIn(limited, address)
	if hasStatus(err, http.StatusUnauthorized, statusTokenExpired) && s.auth.forget() {
		body, err = s.getSignedIn(limited, address)
	}
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return body, err
}

func (s *session) getSignedIn(ctx context.Context, address string) ([]byte, error) {
	token, err := s.auth.token(ctx)
	if err != nil {
		return nil, err
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, unreachable("the Iceberg REST catalog", request.URL, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		secrets := slices.AppendSeq([]string{token, s.auth.flow.ClientSecret}, maps.Values(s.headers))
		return nil, newStatusError(request.URL, response.StatusCode, body, secrets...)
	}
	return body, err
}

// listerTransport puts iceberg-go's requests through a session. Only their addresses
// pass, so its header that asks for vended credentials never reaches the server.
type listerTransport struct {
	session *session
	// config answers its first request, which asks for the server's configuration.
	config   []byte
	answered atomic.Bool
}

func (t *listerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	body := t.config
	if t.answered.Swap(true) {
		address := *request.URL
		address.RawPath = escapePlus(address.EscapedPath())
		var err error
		if body, err = t.session.get(request.Context(), address.String(), t.session.timeout); err != nil {
			return nil, err
		}
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body)), Request: request}, nil
}

// escapePlus protects a path from Java servers, which read a plus in it as a space.
func escapePlus(escaped string) string { return strings.ReplaceAll(escaped, "+", "%2B") }
