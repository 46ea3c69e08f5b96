package delta

import (
	"context"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/storage"
)

// tester is what tests, fuzz targets and rapid's properties have in common.
type tester interface {
	Helper()
	Context() context.Context
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

var testStore = storage.New(storage.Options{AllowLocal: true})

func openAt(t tester, root string, at catalog.AsOf) (*catalog.Snapshot, error) {
	return Open(t.Context(), testStore, &catalog.Table{Location: root}, at)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t tester, err error, part string) {
	t.Helper()
	if err == nil || part == "" || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// holds reports whether a figure of this kind is true of the real value.
func holds(kind catalog.Kind, figure, truth catalog.Value) bool {
	order := figure.Compare(truth)
	return order == 0 || kind == catalog.LowerBound && order < 0 || kind == catalog.UpperBound && order > 0
}

// A checker compares figures with their answers, as each figure's kind demands.
type checker struct {
	t             tester
	exact, bounds int
}

func (c *checker) count(name string, got catalog.Stat[int64], want *int64) {
	if got.Known() && want != nil {
		c.compare(name, got.Kind, catalog.IntValue(got.Value), catalog.IntValue(*want))
	}
}

func (c *checker) value(name string, t catalog.Type, got catalog.Stat[catalog.Value], text *string) {
	if got.Known() && text != nil {
		c.compare(name, got.Kind, got.Value, answer(c.t, t, *text))
	}
}

func (c *checker) compare(name string, kind catalog.Kind, got, want catalog.Value) {
	if !holds(kind, got, want) {
		c.t.Errorf("%s is %s %q, but the answer is %q", name, kind, got, want)
	}
	if kind == catalog.Exact {
		c.exact++
	} else {
		c.bounds++
	}
}

func answer(t tester, of catalog.Type, text string) catalog.Value {
	value, err := catalog.ParseValue(of, text)
	must(t, err)
	return value
}
