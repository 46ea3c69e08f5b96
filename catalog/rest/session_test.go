package rest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
)

func TestOpenFailures(t *testing.T) {
	serve := func(handler http.HandlerFunc) string {
		s := httptest.NewServer(handler)
		t.Cleanup(s.Close)
		return s.URL
	}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	hangsUp := serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	silent := serve(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for name, c := range map[string]struct {
		options Options
		kind    error
		texts   []string
	}{
		"hangs up":  {Options{URI: hangsUp}, catalog.ErrUnreachable, []string{hangsUp, "check the host and port"}},
		"silent":    {Options{URI: silent, Timeout: 200 * time.Millisecond}, catalog.ErrUnreachable, []string{silent, "raise the time-out"}},
		"untrusted": {Options{URI: untrusted.URL}, catalog.ErrUnreachable, []string{"SSL_CERT_FILE"}},
		"token endpoint": {Options{URI: silent, Credential: "id:hunter2", OAuthURL: hangsUp}, catalog.ErrUnreachable,
			[]string{"the token endpoint at " + hangsUp}},
		"wrong path": {Options{URI: serve(http.NotFound)}, nil, []string{"/v1/config", "/api/catalog"}},
		"web page": {Options{URI: serve(func(w http.ResponseWriter, _ *http.Request) { reply(w, 200, "<html>") })}, nil,
			[]string{"does not answer as an Iceberg REST catalog"}},
		"bad token": {Options{Token: "hunter2", URI: serve(func(w http.ResponseWriter, _ *http.Request) { refuse(w, 401, "hunter2 has expired") })},
			catalog.ErrDenied, []string{"has expired", "valid token"}},
		"password in address": {Options{URI: strings.Replace(silent, "//", "//me:hunter2@", 1)}, nil, []string{"no user name"}},
		"no scheme":           {Options{URI: "catalog:8181"}, nil, []string{"https://host/path"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start := time.Now()
			_, err := Open(t.Context(), c.options)
			wantError(t, err, c.kind, c.texts...)
			if errors.Is(err, context.DeadlineExceeded) || time.Since(start) > openTimeout {
				t.Errorf("%v after %v", err, time.Since(start))
			}
		})
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	s := newServer(t)
	var attempts atomic.Int32
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/tables") {
			return false
		}
		switch attempts.Add(1) {
		case 1:
			return refuse(w, 503, "starting")
		case 2:
			w.Header().Set("Retry-After", "0")
			return refuse(w, 429, "slow down")
		case 3:
			w.Header().Set("Content-Length", "1000")
			return reply(w, 200, "cut short")
		}
		return false
	}
	listings, err := catalogtest.Collect(s.open(t, Options{}).Tables(t.Context(), db))
	must(t, err)
	same(t, "listings and attempts", []int{len(listings), int(attempts.Load())}, []int{2, 4})
}

func TestLastingFaultKeepsTheServersWords(t *testing.T) {
	s := newServer(t)
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/t") && refuse(w, 500, "metadata file is gone")
	}
	_, err := s.open(t, Options{}).Table(t.Context(), inDB("t"))
	wantError(t, err, nil, "db.t", "500", "metadata file is gone")
}

func TestOAuth(t *testing.T) {
	s := newServer(t)
	s.config.Overrides["oauth2-server-uri"] = s.URL + "/not-the-users-choice"
	var issued, revoked atomic.Int32
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.URL.Path != "/v1/oauth/tokens":
			valid := r.Header.Get("Authorization") == fmt.Sprint("Bearer token", issued.Load()) && issued.Load() > revoked.Load()
			return !valid && refuse(w, 419, "expired")
		case r.PostFormValue("client_id") != "id" || r.PostFormValue("client_secret") != "s:1" || r.PostFormValue("scope") != "ALL":
			return reply(w, 401, map[string]string{"error": "invalid_client", "error_description": "not " + r.PostFormValue("client_secret")})
		default:
			return reply(w, 200, map[string]any{"access_token": fmt.Sprint("token", issued.Add(1)), "token_type": "bearer", "expires_in": 3600})
		}
	}
	c := s.open(t, Options{Credential: "id:s:1", Scope: "ALL"})
	for want := range int32(2) {
		revoked.Store(want)
		_, err := c.Table(t.Context(), inDB("t"))
		must(t, err)
		same(t, "tokens issued", issued.Load(), want+1)
	}
	_, err := Open(t.Context(), Options{URI: s.URL, Credential: "id:hunter2"})
	wantError(t, err, catalog.ErrDenied, "invalid_client", "client_id:client_secret")
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	s, other := newServer(t), newServer(t)
	s.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
		return true
	}
	for _, options := range []Options{{URI: s.URL, Token: "hunter2"}, {URI: s.URL, Credential: "id:hunter2"}} {
		_, err := Open(t.Context(), options)
		wantError(t, err, nil, "redirects elsewhere")
	}
	same(t, "requests to the other server", len(other.seen()), 0)
}
