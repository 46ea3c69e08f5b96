// Package laketest makes folders of Parquet tables from SQL, for tests that need the embedded engine.
package laketest

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog/format"
	"github.com/lakeprof/lakeprof/catalog/path"
	"github.com/lakeprof/lakeprof/catalog/storage"
	"github.com/lakeprof/lakeprof/engine/embedded"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

// Must ends the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Engine starts an embedded engine.
func Engine(tb testing.TB) *embedded.Engine {
	tb.Helper()
	duck, err := embedded.Open(tb.Context(), embedded.Options{})
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, duck.Close()) })
	return duck
}

// Source runs a script in a DuckDB of its own, which it returns too, and saves each table as a folder.
func Source(tb testing.TB, name string, duck *embedded.Engine, script string) (profile.Source, *sql.DB) {
	tb.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, db.Close()) })
	_, err = db.ExecContext(tb.Context(), script)
	Must(tb, err)
	var tables string
	Must(tb, db.QueryRowContext(tb.Context(), "SELECT string_agg(table_name, '/') FROM duckdb_tables()").Scan(&tables))
	dir := tb.TempDir()
	for table := range strings.SplitSeq(tables, "/") {
		Must(tb, os.Mkdir(filepath.Join(dir, table), 0o750))
		_, err = db.ExecContext(tb.Context(), fmt.Sprintf(`COPY "%s" TO '%s'`, table, filepath.Join(dir, table, "part-0.parquet")))
		Must(tb, err)
	}
	store := storage.New(storage.Options{AllowLocal: true})
	folder, err := path.Open(tb.Context(), store, dir)
	Must(tb, err)
	return profile.Source{Name: name, Kind: "path", Catalog: folder, Storage: store, Engine: duck}, db
}

// Scan fails the test if a table fails.
func Scan(ctx context.Context, tb testing.TB, options profile.Options, sources ...profile.Source) *report.Report {
	tb.Helper()
	options.Reader = format.Open
	r, err := profile.Scan(ctx, sources, options)
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, r.Close()) })
	if r.Totals.Failed > 0 {
		tb.Fatalf("%d tables failed", r.Totals.Failed)
	}
	return r
}
