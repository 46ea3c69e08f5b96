// Package rest lists the tables and views of an Iceberg REST catalog.
package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	icerest "github.com/apache/iceberg-go/catalog/rest"

	"github.com/lakeprof/lakeprof/catalog"
)

const (
	defaultTimeout  = time.Minute
	openTimeout     = 10 * time.Second
	defaultPageSize = 1000
)

// The endpoints that lakeprof calls, as a server advertises them.
const (
	listNamespaces = "GET /v1/{prefix}/namespaces"
	loadNamespace  = listNamespaces + "/{namespace}"
	listTables     = loadNamespace + "/tables"
	loadTable      = listTables + "/{table}"
	listViews      = loadNamespace + "/views"
	loadView       = listViews + "/{view}"
)

// restCatalog lists through iceberg-go. It loads tables and views itself, because that client
// does not escape their names, and gives their metadata only if it would also write it.
type restCatalog struct {
	session *session
	lister  *icerest.Catalog
	// root is the address that namespaces/ follows.
	root string
	// separator joins a namespace's levels in a path. It is escaped.
	separator string
	endpoints []string
	pageSize  int
	notes     []string
}

// config is a server's answer to /v1/config.
type config struct {
	Defaults  map[string]string `json:"defaults"`
	Overrides map[string]string `json:"overrides"`
	Endpoints []string          `json:"endpoints"`
}

func (c config) get(key string) string { return cmp.Or(c.Overrides[key], c.Defaults[key]) }

// Open connects to a catalog and reads its configuration. If nothing answers,
// it fails within seconds with an error that wraps [catalog.ErrUnreachable].
func Open(ctx context.Context, options Options) (catalog.Catalog, error) {
	base, err := parseAddress(options.URI)
	if err != nil {
		return nil, err
	}
	s, err := newSession(base, options)
	if err != nil {
		return nil, err
	}
	c := &restCatalog{session: s, pageSize: cmp.Or(max(options.PageSize, 0), defaultPageSize)}
	if err := c.configure(ctx, base, options); err != nil {
		s.close()
		return nil, err
	}
	return c, nil
}

// parseAddress returns a catalog's address without /v1. Its errors do not repeat the text, which may hold a password.
func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSuffix(strings.TrimRight(text, "/"), "/v1"))
	switch {
	case err != nil, address.Host == "", address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("the address of an Iceberg REST catalog must look like https://host/path")
	case address.User != nil, address.RawQuery != "", address.Fragment != "":
		return nil, fmt.Errorf("the address of the Iceberg REST catalog at %s must end with its path and hold no user name: "+
			"give the warehouse, token or credential as settings of their own", address.Host)
	}
	return address, nil
}

// configure takes only what shapes URLs from the server, which so has no say in TLS or in signing in.
func (c *restCatalog) configure(ctx context.Context, base *url.URL, options Options) error {
	conf, err := c.readConfig(ctx, base, options)
	if err != nil {
		return err
	}
	if text := conf.Overrides["uri"]; text != "" {
		moved, err := parseAddress(text)
		if err != nil || base.Scheme == "https" && moved.Scheme != "https" {
			return fmt.Errorf("the catalog at %s sends its clients to an invalid or unencrypted address: correct the server's uri setting", base)
		}
		if moved.String() != base.String() {
			c.notes = append(c.notes, fmt.Sprintf("the catalog at %s sends its clients to %s", base, moved))
			c.session.hosts, base = append(c.session.hosts, moved.Host), moved
		}
	}
	c.root = base.JoinPath("v1", conf.get("prefix")).String()
	c.separator = cmp.Or(conf.get("namespace-separator"), "%1F")
	c.endpoints = []string{listNamespaces, loadNamespace, listTables, loadTable, listViews, loadView}
	c.endpoints = slices.DeleteFunc(c.endpoints, func(endpoint string) bool {
		if len(conf.Endpoints) > 0 {
			// Some servers spell the parameters in a path their own way.
			return !slices.ContainsFunc(conf.Endpoints, func(offered string) bool { return shape(offered) == shape(endpoint) })
		}
		return strings.HasPrefix(endpoint, listViews) && !strings.EqualFold(conf.get("view-endpoints-supported"), "true")
	})
	if !c.offers(listViews) {
		c.notes = append(c.notes, "views are not listed, because the server does not offer them")
	}
	filtered, err := json.Marshal(config{
		Defaults:  map[string]string{},
		Overrides: map[string]string{"prefix": conf.get("prefix"), "namespace-separator": c.separator},
		Endpoints: c.endpoints,
	})
	if err != nil {
		return err
	}
	c.lister, err = icerest.NewCatalog(ctx, "lakeprof", base.String(),
		icerest.WithCustomTransport(&listerTransport{session: c.session, config: filtered}))
	return err
}

var parameter = regexp.MustCompile(`\{[^}]*\}`)

func shape(endpoint string) string { return parameter.ReplaceAllString(endpoint, "{}") }

func (c *restCatalog) readConfig(ctx context.Context, base *url.URL, options Options) (config, error) {
	address := base.String() + "/v1/config"
	if options.Warehouse != "" {
		address += "?warehouse=" + url.QueryEscape(options.Warehouse)
	}
	var conf config
	body, err := c.session.get(ctx, address, cmp.Or(max(options.Timeout, 0), openTimeout))
	switch {
	case hasStatus(err, http.StatusBadRequest, http.StatusNotFound):
		return conf, fmt.Errorf("%w; check the warehouse, and the path in the address, such as /api/catalog for Polaris or /iceberg for Nessie", err)
	case err != nil:
		return conf, err
	case json.Unmarshal(body, &conf) != nil, conf.Defaults == nil && conf.Overrides == nil && conf.Endpoints == nil:
		return conf, fmt.Errorf("%s does not answer as an Iceberg REST catalog does: check the port and the path", address)
	}
	return conf, nil
}

func (c *restCatalog) offers(endpoint string) bool { return slices.Contains(c.endpoints, endpoint) }

// require keeps a listing that the server does not offer from passing for an empty one.
func (c *restCatalog) require(endpoint string) error {
	if c.offers(endpoint) {
		return nil
	}
	return fmt.Errorf("%s is %w by the catalog at %s: name each table, or scan by path", endpoint, catalog.ErrUnsupported, c.root)
}

// Close implements [catalog.Catalog].
func (c *restCatalog) Close() error {
	c.session.close()
	return c.lister.Close()
}
