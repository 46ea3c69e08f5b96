package rest

import "time"

// Options say where a catalog is and how to sign in to it.
type Options struct {
	// URI is the catalog's address without /v1, such as https://host/api/catalog.
	URI string
	// Warehouse picks one of the server's warehouses.
	Warehouse string
	// Token is a bearer token. It wins over Credential and is never renewed.
	Token string
	// Credential is client_id:client_secret, for OAuth2's client credentials flow.
	Credential string
	// Scope is the OAuth2 scope. The default is catalog; Polaris wants PRINCIPAL_ROLE:ALL.
	Scope string
	// Audience is sent with the token request, where the identity provider wants one.
	Audience string
	// OAuthURL is the token endpoint. The default is URI/v1/oauth/tokens.
	OAuthURL string
	// Headers go with every request to the catalog's server.
	Headers map[string]string
	// Timeout limits one request with its retries. The default is a minute,
	// and ten seconds for the first contact.
	Timeout time.Duration
	// PageSize is the most names that one request asks for. The default is 1,000.
	PageSize int
}
