//go:build integration

package profile_test

import (
	"context"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/catalog/format"
	"github.com/lakeprof/lakeprof/catalog/glue"
	"github.com/lakeprof/lakeprof/catalog/hive"
	"github.com/lakeprof/lakeprof/catalog/rest"
	"github.com/lakeprof/lakeprof/catalog/storage"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/engine/trino"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

// connectTrino opens the stack's Trino, unless the options name another address.
func connectTrino(t *testing.T, options trino.Options) engine.Engine {
	t.Helper()
	if options.URL == "" {
		options.URL = stack.TrinoURL(t)
	}
	opened, err := trino.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

// stackSource is the metastore behind a schema, narrowed to that schema and measured by Trino.
func stackSource(t *testing.T, schema stack.Schema) profile.Source {
	t.Helper()
	store := storage.New(storage.Options{AllowLocal: true})
	source := profile.Source{Name: "lake", Storage: store, Engine: connectTrino(t, trino.Options{})}
	source.Only.Include = mustGlobs(t, schema.Name+".*")
	var err error
	switch metastore, _, _ := strings.Cut(string(schema.Catalog), "_"); metastore {
	case "glue":
		stack.GlueURL(t)
		source.Catalog, err = glue.Open(t.Context(), glue.Options{})
	case "hms":
		source.Catalog, err = hive.Open(t.Context(), hive.Options{Address: strings.TrimPrefix(stack.MetastoreURL(t), "thrift://")})
	default:
		source.Catalog, err = rest.Open(t.Context(), rest.Options{URI: stack.RESTURL(t)})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = source.Catalog.Close()
		_ = store.Close()
	})
	return source
}

// scanLake scans a source's tables, or only the named ones.
func scanLake(ctx context.Context, t *testing.T, source profile.Source, options profile.Options, only ...stack.Table) *report.Report {
	t.Helper()
	if options.Reader == nil {
		options.Reader = format.Open
	}
	for _, table := range only {
		options.Selection.Include = append(options.Selection.Include, mustGlobs(t, table.Name.String())...)
	}
	return mustScan(ctx, t, options, source)
}

// scanStackTable scans one table, which has to go without an error or a warning.
func scanStackTable(t *testing.T, source profile.Source, table stack.Table, options profile.Options) *report.Table {
	t.Helper()
	result := scanLake(t.Context(), t, source, options, table)
	wantHealthy(t, result)
	return stackEntry(t, result, table)
}

func stackEntry(t *testing.T, result *report.Report, table stack.Table) *report.Table {
	t.Helper()
	return reportEntry(t, result, report.TableID("lake", table.Name))
}

// wantHealthy fails on any error, and on any finding above info.
func wantHealthy(t *testing.T, result *report.Report) {
	t.Helper()
	for _, source := range result.Sources {
		if errs := source.ListingErrors(); len(errs) > 0 {
			t.Errorf("source %s: %+v", source.Name, errs)
		}
	}
	for _, id := range result.Tables.IDs() {
		if errs := reportEntry(t, result, id).Errors; len(errs) > 0 {
			t.Errorf("%s: %+v", id, errs)
		}
	}
	for _, finding := range result.Findings {
		if finding.Severity != report.SeverityInfo {
			t.Errorf("%s: %s: %s", finding.Subject(), finding.Rule, finding.Message)
		}
	}
}

// beforeMeasure is an engine that lets a test act between the metadata view and the measurement.
type beforeMeasure struct {
	engine.Engine
	act func()
}

func (b beforeMeasure) Open(ctx context.Context, target engine.Target) (engine.Session, error) {
	b.act()
	return b.Engine.Open(ctx, target)
}

func wantEngineRows(t *testing.T, table *report.Table, rows int64) {
	t.Helper()
	if got := table.Rows.From(report.FromEngine); got.Value != rows || got.Kind != catalog.Exact {
		t.Errorf("%s: the engine counted %+v, want exactly %d; notes %q, errors %+v", table.ID, got, rows, table.Notes, table.Errors)
	}
}
