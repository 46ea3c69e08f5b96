package rest

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/redact"
)

// A statusError is a reply other than 200.
type statusError struct {
	status  int
	message string
	cause   error
}

func (e *statusError) Error() string { return e.message }
func (e *statusError) Unwrap() error { return e.cause }

func hasStatus(err error, statuses ...int) bool {
	var failure *statusError
	return errors.As(err, &failure) && slices.Contains(statuses, failure.status)
}

func newStatusError(address *url.URL, status int, body []byte, secrets ...string) error {
	e := &statusError{status: status, message: strings.TrimSpace(fmt.Sprintf("%s answered %d %s", displayed(address), status, http.StatusText(status)))}
	var reply struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if json.Unmarshal(body, &reply) == nil && reply.Error.Message != "" {
		e.message += ": " + scrub(reply.Error.Message, secrets...)
	}
	switch status {
	case http.StatusUnauthorized, statusTokenExpired:
		e.cause, e.message = catalog.ErrDenied, e.message+"; give the source a valid token or credential"
	case http.StatusForbidden:
		e.cause, e.message = catalog.ErrDenied, e.message+"; grant the principal the right to list and to read metadata"
	case http.StatusNotFound:
		e.cause = catalog.ErrNotFound
	case http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented:
		e.cause = catalog.ErrUnsupported
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		e.cause, e.message = catalog.ErrUnreachable, e.message+"; check that the catalog behind this address is running"
	case http.StatusTooManyRequests:
		e.message += "; scan fewer tables at a time, or try again later"
	}
	return e
}

// scrub makes a server's words safe to repeat. Values too short to be secrets are left, or they would garble the text.
func scrub(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret = strings.TrimPrefix(secret, "Bearer "); len(secret) > 4 {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return fmt.Sprintf("%.500s", redact.URL(text))
}

// displayed spells an address without the parts that may hold secrets.
func displayed(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}

func unreachable(what string, address *url.URL, err error) error {
	err = withoutRequest(err)
	fix := "check the host and port, http against https, and any VPN, proxy or firewall"
	var certificate *tls.CertificateVerificationError
	switch {
	case errors.Is(err, errRedirected):
		return fmt.Errorf("%s: %w", displayed(address), err)
	case errors.As(err, &certificate):
		fix = "name the server as its certificate does, and point SSL_CERT_FILE at its authority's certificate"
	case errors.Is(err, context.DeadlineExceeded):
		// The caller's own context is still alive, and must not seem to have ended.
		err, fix = errors.New("no answer in time"), fix+", or raise the time-out"
	}
	return fmt.Errorf("%s at %s://%s is %w: %w; %s", what, address.Scheme, address.Host, catalog.ErrUnreachable, err, fix)
}

// withoutRequest removes the method and URL that net/http puts before an error.
func withoutRequest(err error) error {
	for wrapper := (*url.Error)(nil); errors.As(err, &wrapper); {
		err = wrapper.Err
	}
	return err
}
