//go:build cgo

package compare_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/corpus"
	"github.com/lakeprof/lakeprof/catalog/format"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/compare"
)

func TestNamespaces(t *testing.T) {
	b := newBench(t)
	for name, query := range map[string]string{
		"a/same": "SELECT 1 AS id", "b/SAME": "SELECT 1 AS id", "a/changed": "SELECT 1 AS id, 2 AS x", "b/changed": "SELECT 1 AS id, 3 AS x",
		"a/keyless": "SELECT 1 AS y", "b/keyless": "SELECT 1 AS y", "a/gone": "SELECT 1 AS id", "b/deep/added": "SELECT 1 AS id",
		"a/broken": "SELECT 1 AS id", "b/broken": "SELECT 1 AS id",
	} {
		b.write(name+"/part-0.parquet", query)
	}
	if err := os.Truncate(filepath.Join(b.dir, "b/broken/part-0.parquet"), 20); err != nil {
		t.Fatal(err)
	}
	report, err := b.run(t.Context(), filepath.Join(b.dir, "a"), filepath.Join(b.dir, "b"), keyed("id"))
	if err != nil {
		t.Fatal(err)
	}
	const want = "Different: 1 table different, 1 table only in A, 1 table only in B, 1 table not compared in full, 2 tables the same"
	if report.Summary() != want || report.Err() == nil || !slices.Equal(report.OnlyInA, []string{"test:gone"}) || !slices.Equal(report.OnlyInB, []string{"test:deep.added"}) {
		t.Errorf("got %q, %v, %q and %q", report.Summary(), report.Err(), report.OnlyInA, report.OnlyInB)
	}
}

func TestBudget(t *testing.T) {
	b := newBench(t)
	first, second := b.write("a.parquet", "SELECT 1 AS x"), b.write("b.parquet", "SELECT 2 AS x")
	file, err := os.Stat(first)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		options compare.Options
		verdict compare.Verdict
		flag    string
	}{
		{compare.Options{TableBytes: file.Size() - 1}, compare.Incomplete, "--max-table-bytes"},
		{compare.Options{RunBytes: file.Size()}, compare.Incomplete, "--max-run-bytes"},
		{compare.Options{RunBytes: 3 * file.Size()}, compare.Different, "--max-run-bytes"},
	} {
		if result := b.locations(first, second, c.options); result.Verdict != c.verdict || len(result.Errors) != 1 || !strings.Contains(result.Errors[0], c.flag) {
			t.Errorf("%+v: got %s with %q", c.options, result.Verdict, result.Errors)
		}
	}
}

// meddler acts before each statement, and is told how many came before.
type meddler struct {
	engine.Querier
	before func(done int)
	done   int
}

func (m *meddler) Query(ctx context.Context, query engine.Query, sink engine.Sink) (engine.Usage, error) {
	m.before(m.done)
	m.done++
	return m.Querier.Query(ctx, query, sink)
}

func TestAnInterruptionKeepsWhatWasFound(t *testing.T) {
	b := newBench(t)
	querier := b.querier
	for after, want := range []string{"Incomplete: interrupted", "Different: the rows' checksums differ"} {
		ctx, stop := context.WithCancelCause(t.Context())
		b.querier = &meddler{Querier: querier, before: func(done int) {
			if done == after {
				stop(errors.New("interrupted"))
			}
		}}
		report, err := b.run(ctx, b.write("a.parquet", "SELECT 1 AS x"), b.write("b.parquet", "SELECT 2 AS x"), compare.Options{})
		if stop(nil); err != nil || report.Summary() != want || report.Err() == nil {
			t.Errorf("got %+v, %v, want %q", report, err, want)
		}
	}
}

func TestATableThatChangesMeanwhile(t *testing.T) {
	b := newBench(t)
	b.querier = &meddler{Querier: b.querier, before: func(done int) {
		if done == 1 {
			b.write("b.parquet", "SELECT 1 AS x")
		}
	}}
	if result := b.queries("SELECT 1 AS x", "SELECT 2 AS x", compare.Options{}); result.Rows != nil || !strings.Contains(strings.Join(result.Errors, ""), "changed while") {
		t.Errorf("got %+v with %q", result.Rows, result.Errors)
	}
}

func TestAPartialViewIsNeverEqual(t *testing.T) {
	b := newBench(t)
	source := b.operand(b.write("t.parquet", "SELECT 1 AS x")).Source
	for want, narrow := range map[compare.Verdict]func(*profile.Bound){
		compare.EqualInPart: func(table *profile.Bound) { table.Governed = true },
		compare.Incomplete:  func(table *profile.Bound) { table.Snapshot.ReadOptimized = true },
	} {
		table, err := (&profile.Options{Reader: format.Open}).Bind(t.Context(), b.querier, source, catalog.Name{Table: "t"}, catalog.AsOf{})
		if err != nil {
			t.Fatal(err)
		}
		narrow(table)
		result, err := compare.Tables(t.Context(), b.querier, table, table, compare.Options{})
		if err = errors.Join(err, table.Release()); err != nil || result.Verdict != want || strings.Contains(strings.ToLower(result.Summary()), "equal") {
			t.Errorf("got %+v, %v, want %s", result, err, want)
		}
	}
}

func TestTablesWithHiddenColumnsAreNotPlainlyEqual(t *testing.T) {
	b := newBench(t)
	source := b.operand(b.write("t.parquet", "SELECT 1 AS x")).Source
	table, err := (&profile.Options{Reader: format.Open}).Bind(t.Context(), b.querier, source, catalog.Name{Table: "t"}, catalog.AsOf{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = table.Release() }()
	for hides, want := range map[bool]compare.Verdict{false: compare.Equal, true: compare.EqualInPart} {
		table.MayHideColumns = hides
		result, err := compare.Tables(t.Context(), b.querier, table, table, compare.Options{})
		if err != nil || result.Verdict != want {
			t.Errorf("got %+v, %v, want %s", result, err, want)
		}
	}
}

func TestATimeOutWhileOpeningNamesTheFlag(t *testing.T) {
	b := newBench(t)
	table := b.operand(b.write("t.parquet", "SELECT 1 AS x"))
	scan := &profile.Options{Reader: format.Open, Timeout: time.Nanosecond}
	report, err := compare.Run(t.Context(), scan, b.querier, table, table, compare.Options{})
	if err == nil {
		err = report.Err()
	}
	if err == nil || !strings.Contains(err.Error(), "raise --timeout") {
		t.Errorf("got %v", err)
	}
}

// TestTheCorpus reads every type and kind of delete that other writers produce.
func TestTheCorpus(t *testing.T) {
	b := newBench(t)
	for _, c := range corpus.Cases(t) {
		if c.Error != "" {
			continue
		}
		location := c.Unpack(t)
		report, err := b.run(t.Context(), location, location, compare.Options{})
		if err != nil {
			t.Errorf("%s: %v", c.Name, err)
			continue
		}
		partial := c.LogFiles != nil && *c.LogFiles > 0 || strings.Contains(c.Name, "variant")
		if result := report.Tables[0]; result.A.Rows == nil || *result.A.Rows != c.Rows || (result.Verdict == compare.Equal) == partial {
			t.Errorf("%s: got %q, want %d rows", c.Name, result.Summary(), c.Rows)
		}
	}
}
