package catalog_test

import (
	"slices"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
)

func TestNestedTypes(t *testing.T) {
	nest := func(name string, kind catalog.TypeKind, fields ...catalog.Column) catalog.Column {
		return catalog.Column{Name: name, Type: catalog.Type{Kind: kind, Fields: fields}}
	}
	row := nest("", catalog.Struct,
		nest("a", catalog.Struct, nest("b.c", catalog.Struct, nest("x", catalog.Int), nest("y", catalog.Date))),
		nest("list", catalog.Array, nest("element", catalog.Struct, nest("hidden", catalog.Int))),
		catalog.Column{Name: "at", Type: catalog.Type{Kind: catalog.Timestamp, Precision: 9}},
		catalog.Column{Name: "shape", Type: catalog.Type{Raw: "geometry"}})

	const spelling = `struct<a:struct<"b.c":struct<x:int,y:date>>,list:array<struct<hidden:int>>,at:timestamp(9),shape:geometry>`
	if got := row.Type.String(); got != spelling {
		t.Errorf("String = %s, want %s", got, spelling)
	}
	var paths []string
	for _, field := range catalog.Flatten(row.Type.Fields) {
		paths = append(paths, catalog.JoinName(field.Path...))
	}
	if want := []string{"a", `a."b.c"`, `a."b.c".x`, `a."b.c".y`, "list", "at", "shape"}; !slices.Equal(paths, want) {
		t.Errorf("Flatten = %q, want %q", paths, want)
	}
}
