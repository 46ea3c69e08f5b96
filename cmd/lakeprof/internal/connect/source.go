package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/cloud"
	"github.com/lakeprof/lakeprof/catalog/glue"
	"github.com/lakeprof/lakeprof/catalog/hive"
	"github.com/lakeprof/lakeprof/catalog/path"
	"github.com/lakeprof/lakeprof/catalog/rest"
	"github.com/lakeprof/lakeprof/catalog/storage"
	"github.com/lakeprof/lakeprof/cmd/lakeprof/internal/config"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/pattern"
)

// A Pool opens what a command needs, and closes it all at the end.
type Pool struct {
	file *config.File
	// engineFlag wins over each source's own engine.
	engineFlag string

	mu      sync.Mutex
	closers []io.Closer
	engines map[string]func() (openEngine, error)
}

// NewPool returns an empty pool. The engine is the value of --engine, if that was given.
func NewPool(file *config.File, engine string) *Pool {
	return &Pool{file: file, engineFlag: engine, engines: map[string]func() (openEngine, error){}}
}

func (p *Pool) closeLater(c io.Closer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closers = append(p.closers, c)
}

// Close closes everything that was opened.
func (p *Pool) Close() error {
	var errs []error
	for _, c := range slices.Backward(p.closers) {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}

// Sources opens the targets. What cannot be reached is recorded in its source; the error is for mistakes in the settings.
func (p *Pool) Sources(ctx context.Context, targets []*Target) ([]profile.Source, error) {
	sources, errs := make([]profile.Source, len(targets)), make([]error, len(targets))
	var opening sync.WaitGroup
	for i, target := range targets {
		opening.Go(func() {
			if sources[i], errs[i] = p.source(ctx, target); errs[i] != nil && target.configured {
				errs[i] = fmt.Errorf("source %s: %w", target.name, errs[i])
			}
		})
	}
	opening.Wait()
	taken := map[string]bool{}
	for _, target := range targets {
		taken[target.name] = taken[target.name] || target.configured
	}
	for i, target := range targets {
		for base, n := sources[i].Name, 2; !target.configured && taken[sources[i].Name]; n++ {
			sources[i].Name = base + "-" + strconv.Itoa(n)
		}
		taken[sources[i].Name] = true
	}
	return sources, cmp.Or(errs...)
}

func (p *Pool) source(ctx context.Context, target *Target) (profile.Source, error) {
	source := profile.Source{
		Name: target.name, Kind: target.kind, Address: target.address, Governed: target.Governed,
		Only: pattern.Selection{Include: target.Include, Exclude: target.Exclude},
	}
	if target.Tables != nil {
		source.Only = pattern.Selection{Include: target.Tables, Exclude: target.Exclude}
	}
	resolver := p.file.Resolver()
	engineName := cmp.Or(p.engineFlag, resolver.Text(target.Engine))
	store := p.storage(resolver, target.Storage, target.AllowLocalFiles || target.isLocal(resolver))
	open := target.opener(resolver, store)
	if err := resolver.Err(); err != nil {
		return source, err
	}
	source.Storage = store
	if target.kind == kindTrino {
		return source, p.openInTrino(ctx, &source, target, engineName)
	}
	if source.Catalog, source.Err = open(ctx); source.Err == nil {
		p.closeLater(source.Catalog)
	}
	if source.Name == "" {
		found, _ := source.Catalog.(*path.Catalog)
		source.Name = pathName(target.address, found != nil && found.IsTable())
	}
	if source.Err != nil {
		return source, nil
	}
	return source, p.attachEngine(ctx, &source, engineName)
}

// Outputs returns the storage for outputs, state and baselines.
func (p *Pool) Outputs() (*storage.Store, error) {
	resolver := p.file.Resolver()
	return p.storage(resolver, p.file.Outputs, true), resolver.Err()
}

func (p *Pool) storage(r *config.Resolver, settings config.Storage, allowLocal bool) *storage.Store {
	store := storage.New(storage.Options{AllowLocal: allowLocal, S3: awsSettings(r, settings.AWS), Timeout: time.Duration(settings.Timeout)})
	p.closeLater(store)
	return store
}

func awsSettings(r *config.Resolver, a config.AWS) cloud.AWS {
	return cloud.AWS{
		Region: r.Text(a.Region), Profile: r.Text(a.Profile), Endpoint: r.Text(a.Endpoint),
		AccessKeyID: r.Text(a.AccessKeyID), SecretAccessKey: r.Text(a.SecretAccessKey), SessionToken: r.Text(a.SessionToken),
	}
}

// opener resolves the target's settings now, and connects later.
func (t *Target) opener(r *config.Resolver, store catalog.Storage) func(context.Context) (catalog.Catalog, error) {
	login, timeout := t.Catalog, time.Duration(t.Catalog.Timeout)
	switch t.kind {
	case kindGlue:
		options := glue.Options{AWS: awsSettings(r, login.AWS), CatalogID: r.Text(login.CatalogID), Timeout: timeout}
		options.AWS.Region = cmp.Or(t.address, options.AWS.Region)
		return func(ctx context.Context) (catalog.Catalog, error) { return glue.Open(ctx, options) }
	case kindHive:
		options := hive.Options{Address: t.address, Auth: hive.AuthNone, User: r.Text(login.User), Password: r.Text(login.Password), Timeout: timeout}
		if options.Password != "" {
			options.Auth = hive.AuthPassword
		}
		return func(ctx context.Context) (catalog.Catalog, error) { return hive.Open(ctx, options) }
	case kindREST:
		options := rest.Options{
			URI: t.address, Warehouse: r.Text(login.Warehouse), Token: r.Text(login.Token), Credential: r.Text(login.Credential),
			Scope: r.Text(login.Scope), Audience: r.Text(login.Audience), OAuthURL: r.Text(login.OAuthURL), Headers: r.Texts(login.Headers), Timeout: timeout,
		}
		return func(ctx context.Context) (catalog.Catalog, error) { return rest.Open(ctx, options) }
	default:
		return func(ctx context.Context) (catalog.Catalog, error) {
			found, err := path.Open(ctx, store, t.address)
			if err != nil {
				return nil, err
			}
			return found, nil
		}
	}
}

// isLocal reports whether the target is on this machine, so that its file: locations mean this machine's files.
func (t *Target) isLocal(r *config.Resolver) bool {
	switch t.kind {
	case kindPath:
		return !schemePrefix.MatchString(t.address)
	case kindHive:
		return isLoopback("thrift://" + t.address)
	case kindGlue:
		return isLoopback(cmp.Or(r.Text(t.Catalog.AWS.Endpoint), os.Getenv("AWS_ENDPOINT_URL_GLUE"), os.Getenv("AWS_ENDPOINT_URL")))
	default:
		return isLoopback(t.address)
	}
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(parsed.Hostname())
	return parsed.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}
