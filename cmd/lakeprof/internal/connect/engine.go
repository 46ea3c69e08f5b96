package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/cmd/lakeprof/internal/config"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/engine/embedded"
	"github.com/lakeprof/lakeprof/engine/trino"
	"github.com/lakeprof/lakeprof/profile"
)

// An openEngine is an engine, or why it could not be reached.
type openEngine struct {
	engine      engine.Engine
	unreachable error
}

// attachEngine gives a source the engine of that name, or its default one.
func (p *Pool) attachEngine(ctx context.Context, source *profile.Source, name string) error {
	switch {
	case name == config.EngineNone:
		return nil
	case name == "" && source.Kind != kindPath:
		source.Notes = append(source.Notes, "This is the metadata view alone. To profile columns, add --engine with a Trino URL, or --engine embedded.")
		return nil
	case name == "":
		opened, err := p.engine(ctx, config.EngineEmbedded)
		if source.Engine = opened.engine; errors.Is(err, catalog.ErrUnsupported) {
			source.Notes = append(source.Notes, "This is the metadata view alone: "+err.Error()+".")
			return nil
		}
		return err
	}
	opened, err := p.engine(ctx, name)
	source.Engine, source.EngineErr = opened.engine, opened.unreachable
	return err
}

// engine opens each engine once, however many sources use it.
func (p *Pool) engine(ctx context.Context, name string) (openEngine, error) {
	p.mu.Lock()
	if p.engines[name] == nil {
		p.engines[name] = sync.OnceValues(func() (openEngine, error) { return p.open(ctx, name) })
	}
	open := p.engines[name]
	p.mu.Unlock()
	return open()
}

func (p *Pool) open(ctx context.Context, name string) (openEngine, error) {
	if name == config.EngineEmbedded {
		opened, err := embedded.Open(ctx, embedded.Options{MemoryLimit: int64(p.file.Embedded.MemoryLimit), SpoolLimit: int64(p.file.Embedded.SpoolLimit)})
		if err != nil {
			return openEngine{}, err
		}
		p.closeLater(opened)
		return openEngine{engine: opened}, nil
	}
	options, err := p.trinoOptions(name)
	if err != nil {
		return openEngine{}, err
	}
	opened, err := trino.Open(ctx, options)
	switch {
	case errors.Is(err, catalog.ErrUnreachable), errors.Is(err, catalog.ErrDenied), err != nil && ctx.Err() != nil:
		return openEngine{unreachable: err}, nil
	case err != nil:
		return openEngine{}, err
	}
	p.closeLater(opened)
	return openEngine{engine: opened}, nil
}

func (p *Pool) trinoOptions(name string) (trino.Options, error) {
	settings, configured := p.file.Engines[name]
	switch {
	case configured:
	case strings.Contains(name, "://"):
		settings.URL = config.Literal(name)
	default:
		if _, host, hasLogin := strings.Cut(name, "@"); hasLogin {
			name = host
		}
		known := append(slices.Collect(maps.Keys(p.file.Engines)), config.EngineEmbedded, config.EngineNone)
		return trino.Options{}, fmt.Errorf("there is no engine %q: use embedded, none, a Trino URL such as http://host:8080, or a name under engines: in %s%s",
			name, config.DefaultPath, config.Suggest(name, known))
	}
	r := p.file.Resolver()
	return trino.Options{
		URL: r.Text(settings.URL), User: r.Text(settings.User), Password: r.Text(settings.Password), Token: r.Text(settings.Token),
		Catalogs: settings.Catalogs, Session: r.Texts(settings.Session),
	}, r.Err()
}

// openInTrino opens a catalog that only Trino knows.
func (p *Pool) openInTrino(ctx context.Context, source *profile.Source, name string) error {
	_, _ = ctx, name
	return fmt.Errorf("trino:%s is %w", source.Address, catalog.ErrUnsupported)
}
