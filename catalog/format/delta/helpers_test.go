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

var localStore = storage.New(storage.Options{AllowLocal: true})

func openAt(t tester, root string, at catalog.AsOf) (*catalog.Snapshot, error) {
	return Open(t.Context(), localStore, &catalog.Table{Location: root}, at)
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
