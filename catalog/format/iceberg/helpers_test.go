package iceberg

import (
	"errors"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
	"github.com/lakeprof/lakeprof/catalog/storage"
)

type (
	tester = icebergtest.T
	row    = icebergtest.Row
)

var (
	store  = storage.New(storage.Options{AllowLocal: true})
	types  = ice.PrimitiveTypes
	latest = catalog.AsOf{}
)

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func same[T any](t tester, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || kind != nil && !errors.Is(err, kind) {
		t.Errorf("error = %v, want %v with %q", err, kind, text)
	}
}

func atPath(root string) *catalog.Table { return &catalog.Table{Location: root, Discovered: true} }

// A view is a snapshot with all that its metadata adds up to.
type view struct {
	*catalog.Snapshot
	summary *catalog.Summary
	files   []catalog.File
}

func tryView(t tester, table *catalog.Table, at catalog.AsOf) (v view, err error) {
	if v.Snapshot, err = Open(t.Context(), store, table, at); err != nil {
		return v, err
	}
	if v.summary, err = catalog.Summarize(t.Context(), v.Snapshot); err != nil {
		return v, err
	}
	v.files, err = catalogtest.Collect(v.Files(t.Context(), catalog.WithoutStats))
	return v, err
}

func open(t tester, table *catalog.Table, at catalog.AsOf) view {
	t.Helper()
	v, err := tryView(t, table, at)
	must(t, err)
	return v
}

func (v view) field(t tester, path string) catalog.FieldSummary {
	t.Helper()
	i := slices.IndexFunc(catalog.Flatten(v.Columns), func(f catalog.Field) bool { return strings.Join(f.Path, ".") == path })
	if i < 0 {
		t.Fatalf("no field %s", path)
	}
	return v.summary.Fields[i]
}

// figures spells a field's nulls, minimum and maximum, such as "0 >=a ?".
func (v view) figures(t tester, path string) string {
	t.Helper()
	f := v.field(t, path)
	return spell(f.Nulls) + " " + spell(f.Min) + " " + spell(f.Max)
}

func spell[T any](s catalog.Stat[T]) string {
	if !s.Known() {
		return "?"
	}
	return map[catalog.Kind]string{catalog.LowerBound: ">=", catalog.UpperBound: "<="}[s.Kind] + fmt.Sprint(s.Value)
}

// agrees fails unless a figure is unknown, is the truth, or bounds it. Numbers compare by value.
func agrees[T any](t tester, what string, got catalog.Stat[T], truth string, numeric bool) {
	t.Helper()
	text := fmt.Sprint(got.Value)
	order := strings.Compare(text, truth)
	if a, ok := new(big.Rat).SetString(text); numeric && ok {
		b, _ := new(big.Rat).SetString(truth)
		order = a.Cmp(b)
	}
	if got.Kind == catalog.Exact && order != 0 || got.Kind == catalog.LowerBound && order > 0 || got.Kind == catalog.UpperBound && order < 0 {
		t.Fatalf("%s = %s, but the truth is %s", what, spell(got), truth)
	}
}

// rewrite replaces a file's content.
func rewrite(t tester, path string, change func([]byte) []byte) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(content), 0o600))
}

// numbered returns a table whose column id holds 1, 2 and 3 in one file.
func numbered(t tester, dir string, version int) *icebergtest.Table {
	t.Helper()
	table := icebergtest.Create(t, dir, version, icebergtest.Column("id", types.Int64))
	table.Append(row{"id": 1}, row{"id": 2}, row{"id": 3})
	return table
}

func idIn(ids ...int64) ice.BooleanExpression { return ice.IsIn(ice.Reference("id"), ids...) }
