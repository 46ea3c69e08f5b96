// Package hive lists the tables of a Hive Metastore, from version 2.3 to 4.x.
package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/metastore"
	"github.com/lakeprof/lakeprof/catalog/internal/redact"
)

const (
	defaultPort    = "9083"
	defaultTimeout = time.Minute
	probeTimeout   = 8 * time.Second
	// batchSize keeps a reply small for the server, and under SASL's frame limit.
	batchSize = 100
)

// Auth is the way to log in to a metastore.
type Auth string

// The ways to log in. Kerberos is not among them.
const (
	// AuthNone is plain Thrift, which an unsecured metastore speaks. It is the default.
	AuthNone Auth = "none"
	// AuthPassword sends User and Password by SASL PLAIN, for a metastore that checks them in LDAP.
	AuthPassword Auth = "password"
)

// Options say which metastore to read, and as whom.
type Options struct {
	// Address is host:port. The port defaults to 9083.
	Address string
	Auth    Auth
	// User is optional with [AuthNone], where it serves storage-based authorisation.
	User, Password string
	// Timeout is how long one request may take. Zero means a minute.
	Timeout time.Duration
}

type client struct {
	*pool
	stats metastore.StatsGate
	// legacy is set once the server turns out to lack the calls that take a request object.
	legacy atomic.Bool
}

// Open connects to a metastore. It fails with [catalog.ErrUnreachable] if none answers at the address.
func Open(ctx context.Context, options Options) (catalog.Catalog, error) {
	if err := options.normalize(); err != nil {
		return nil, err
	}
	c := &client{pool: newPool(options)}
	// Any reply shows that a metastore is there, and this one is short.
	err := c.try(ctx, min(options.Timeout, probeTimeout), func(ctx context.Context, api api) error {
		_, err := api.GetDatabase(ctx, "default")
		return err
	})
	if err != nil && !answered(err) {
		return nil, c.explain(ctx, "connect", err)
	}
	return c, nil
}

func (o *Options) normalize() error {
	host, port, err := net.SplitHostPort(o.Address)
	if err != nil {
		host, port = strings.Trim(o.Address, "[]"), defaultPort
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.ContainsAny(host, "/,@ ") {
		return fmt.Errorf("%q is not a metastore's address: write host or host:port", redact.URL(o.Address))
	}
	o.Address, o.Timeout = net.JoinHostPort(host, port), cmp.Or(o.Timeout, defaultTimeout)
	switch o.Auth = Auth(strings.ToLower(string(cmp.Or(o.Auth, AuthNone)))); {
	case o.Auth == "kerberos":
		return fmt.Errorf("logging in to a metastore by Kerberos is %w: scan its tables through Trino, as trino:CATALOG", catalog.ErrUnsupported)
	case o.Auth != AuthNone && o.Auth != AuthPassword:
		return fmt.Errorf("unknown metastore auth %q: use %s or %s", o.Auth, AuthNone, AuthPassword)
	case o.Auth == AuthPassword && (o.User == "" || o.Password == ""):
		return errors.New("the metastore's auth is password, which needs a user and a password")
	case o.Auth == AuthNone && o.Password != "":
		return errors.New("the metastore has a password that would not be sent: set its auth to password")
	}
	return nil
}

func (c *client) Namespaces(ctx context.Context) iter.Seq2[catalog.Namespace, error] {
	return func(yield func(catalog.Namespace, error) bool) {
		names, err := call(ctx, c.pool, func(ctx context.Context, api api) ([]string, error) { return api.GetAllDatabases(ctx) })
		if err != nil {
			yield(catalog.Namespace{}, c.explain(ctx, "list databases", err))
			return
		}
		slices.Sort(names)
		for batch := range slices.Chunk(names, maxConnections) {
			namespaces, errs := make([]catalog.Namespace, len(batch)), make([]error, len(batch))
			var group sync.WaitGroup
			for i, name := range batch {
				group.Go(func() { namespaces[i], errs[i] = c.namespace(ctx, name) })
			}
			group.Wait()
			for i, err := range errs {
				if errors.Is(err, catalog.ErrNotFound) {
					continue // dropped since the listing
				}
				if !yield(namespaces[i], err) || err != nil && ctx.Err() != nil {
					return
				}
			}
		}
	}
}

func (c *client) namespace(ctx context.Context, name string) (catalog.Namespace, error) {
	namespace := catalog.Namespace{Path: []string{name}}
	database, err := call(ctx, c.pool, func(ctx context.Context, api api) (*hms.Database, error) { return api.GetDatabase(ctx, name) })
	if err != nil {
		return namespace, c.explain(ctx, "database "+catalog.JoinName(name), err)
	}
	namespace.Owner, namespace.Comment = database.GetOwnerName(), database.Description
	namespace.Location = catalog.CleanLocation(redact.URL(database.LocationUri))
	return namespace, nil
}

func (c *client) Tables(ctx context.Context, namespace []string) iter.Seq2[catalog.Listing, error] {
	return func(yield func(catalog.Listing, error) bool) {
		names, err := c.tableNames(ctx, namespace)
		if err != nil {
			yield(catalog.Listing{}, err)
			return
		}
		for names := range slices.Chunk(names, batchSize) {
			batch := &batch{client: c, database: namespace[0], names: names, turn: make(chan struct{}, 1)}
			for _, table := range names {
				name := catalog.Name{Namespace: namespace, Table: table}
				describe := func(ctx context.Context) (*catalog.Table, error) { return batch.describe(ctx, name) }
				if !yield(catalog.Listing{Name: name, Describe: describe}, nil) {
					return
				}
			}
		}
	}
}

func (c *client) tableNames(ctx context.Context, namespace []string) ([]string, error) {
	database, err := metastore.Database(namespace)
	if err != nil {
		return nil, err
	}
	names, err := call(ctx, c.pool, func(ctx context.Context, api api) ([]string, error) { return api.GetAllTables(ctx, database) })
	if len(names) == 0 && (err == nil || answered(err)) {
		// For a missing database, servers list no tables or report a general failure.
		if _, lookup := c.namespace(ctx, database); errors.Is(lookup, catalog.ErrNotFound) {
			return nil, lookup
		}
	}
	if err != nil {
		return nil, c.explain(ctx, "database "+catalog.JoinName(database), err)
	}
	slices.Sort(names)
	return names, nil
}

func (c *client) Table(ctx context.Context, name catalog.Name) (*catalog.Table, error) {
	database, err := metastore.Database(name.Namespace)
	if err != nil {
		return nil, err
	}
	source, err := c.getTable(ctx, database, name.Table)
	if err != nil {
		return nil, c.explain(ctx, "table "+name.String(), err)
	}
	return c.describe(ctx, name, source)
}
