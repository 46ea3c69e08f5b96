//go:build cgo

package compare_test

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog/format"
	"github.com/lakeprof/lakeprof/catalog/path"
	"github.com/lakeprof/lakeprof/catalog/storage"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/engine/embedded"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/compare"
	"github.com/lakeprof/lakeprof/profile/pattern"
)

// A bench writes tables with a DuckDB of its own, and compares them with the embedded engine.
type bench struct {
	*testing.T
	writer  *sql.DB
	querier engine.Querier
	dir     string
}

func newBench(t *testing.T) *bench {
	t.Helper()
	querier, err := embedded.Open(t.Context(), embedded.Options{TempDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	writer, err := sql.Open("duckdb", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = querier.Close(), writer.Close() })
	return &bench{T: t, writer: writer, querier: querier, dir: t.TempDir()}
}

// write returns the path of a new table. Its ending picks the format, unless the options do.
func (b *bench) write(name, query string, options ...string) string {
	b.Helper()
	location := filepath.Join(b.dir, name)
	statement := "COPY (" + query + ") TO '" + location + "'"
	if len(options) > 0 {
		statement += " (" + strings.Join(options, ", ") + ")"
	}
	if err := os.MkdirAll(filepath.Dir(location), 0o755); err != nil {
		b.Fatal(err)
	}
	if _, err := b.writer.Exec(statement); err != nil {
		b.Fatal(err)
	}
	return location
}

func (b *bench) operand(location string) compare.Operand {
	b.Helper()
	store := storage.New(storage.Options{AllowLocal: true})
	tables, err := path.Open(b.Context(), store, location)
	if err != nil {
		b.Fatal(err)
	}
	return compare.Operand{Label: filepath.Base(location), Source: &profile.Source{Name: "test", Catalog: tables, Storage: store}}
}

func (b *bench) run(ctx context.Context, first, second string, options compare.Options) (*compare.Report, error) {
	return compare.Run(ctx, &profile.Options{Reader: format.Open}, b.querier, b.operand(first), b.operand(second), options)
}

func (b *bench) locations(first, second string, options compare.Options) *compare.Result {
	b.Helper()
	report, err := b.run(b.Context(), first, second, options)
	if err != nil {
		b.Fatal(err)
	}
	return report.Tables[0]
}

func (b *bench) queries(first, second string, options compare.Options) *compare.Result {
	b.Helper()
	return b.locations(b.write("a.parquet", first), b.write("b.parquet", second), options)
}

func onEmbedded(t *testing.T, a, b string, options compare.Options) *compare.Result {
	t.Helper()
	return newBench(t).queries(a, b, options)
}

func values(columns, rows string) string { return "FROM (VALUES " + rows + ") AS v(" + columns + ")" }

func keyed(columns ...string) compare.Options { return compare.Options{Key: columns} }

func globs(t *testing.T, text string) []pattern.Glob {
	t.Helper()
	glob, err := pattern.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return []pattern.Glob{glob}
}
