package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/lakeprof/lakeprof/catalog"
)

// An authorizer supplies the bearer token: a fixed one, one that it renews, or none.
type authorizer struct {
	fixed    string
	flow     clientcredentials.Config
	endpoint *url.URL
	client   *http.Client

	mu      sync.Mutex
	current *oauth2.Token
}

func newAuthorizer(base *url.URL, options Options, client *http.Client) (*authorizer, error) {
	a := &authorizer{fixed: strings.TrimSpace(options.Token), client: client}
	if a.fixed != "" || options.Credential == "" {
		return a, nil
	}
	var err error
	if a.endpoint, err = url.Parse(cmp.Or(options.OAuthURL, base.String()+"/v1/oauth/tokens")); err != nil || a.endpoint.Host == "" {
		return nil, errors.New("the OAuth URL must look like https://host/path")
	}
	id, secret, found := strings.Cut(options.Credential, ":")
	if !found {
		id, secret = "", id
	}
	a.flow = clientcredentials.Config{
		ClientID: id, ClientSecret: secret, TokenURL: a.endpoint.String(),
		Scopes: []string{cmp.Or(options.Scope, "catalog")}, AuthStyle: oauth2.AuthStyleInParams,
	}
	if options.Audience != "" {
		a.flow.EndpointParams = url.Values{"audience": {options.Audience}}
	}
	return a, nil
}

func (a *authorizer) token(ctx context.Context) (string, error) {
	if a.endpoint == nil {
		return a.fixed, nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.current.Valid() {
		fresh, err := a.flow.Token(context.WithValue(ctx, oauth2.HTTPClient, a.client))
		if err != nil {
			return "", a.explain(err)
		}
		a.current = fresh
	}
	return a.current.AccessToken, nil
}

// forget drops a token that the server refused, and reports whether another can be had.
func (a *authorizer) forget() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.current = nil
	return a.endpoint != nil
}

func (a *authorizer) explain(err error) error {
	const fix = "check the credential (client_id:client_secret), the scope and the OAuth URL"
	var refusal *oauth2.RetrieveError
	var network *url.Error
	switch {
	case errors.As(err, &refusal):
		said := scrub(strings.TrimSpace(refusal.Response.Status+" "+refusal.ErrorCode+" "+refusal.ErrorDescription), a.flow.ClientSecret)
		if refusal.Response.StatusCode >= http.StatusInternalServerError {
			return fmt.Errorf("the token endpoint %s answered %s; try again later", displayed(a.endpoint), said)
		}
		return fmt.Errorf("%w: the token endpoint %s answered %s; %s", catalog.ErrDenied, displayed(a.endpoint), said, fix)
	case errors.As(err, &network):
		return unreachable("the token endpoint", a.endpoint, err)
	default:
		return fmt.Errorf("the token endpoint %s gave no token; %s", displayed(a.endpoint), fix)
	}
}
