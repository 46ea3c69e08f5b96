package widen

import (
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
)

func TestType(t *testing.T) {
	of := func(kind catalog.TypeKind, fields ...catalog.Column) catalog.Type {
		return catalog.Type{Kind: kind, Fields: fields}
	}
	decimal := func(precision, scale int) catalog.Type {
		return catalog.Type{Kind: catalog.Decimal, Precision: precision, Scale: scale}
	}
	x := func(kind catalog.TypeKind) catalog.Column { return catalog.Column{Name: "x", Type: of(kind)} }
	conflict := func(_, _ catalog.Type) catalog.Type { return catalog.Type{Raw: "conflict"} }
	for _, c := range []struct {
		a, b catalog.Type
		want string
	}{
		{of(catalog.Void), of(catalog.Date), "date"},
		{of(catalog.SmallInt), of(catalog.BigInt), "bigint"},
		{of(catalog.Int), of(catalog.Float), "double"},
		{of(catalog.Int), decimal(4, 2), "decimal(12,2)"},
		{decimal(10, 0), decimal(5, 4), "decimal(14,4)"},
		{decimal(38, 0), decimal(5, 4), "conflict"},
		{of(catalog.Date), of(catalog.Timestamp), "timestamp"},
		{of(catalog.Timestamp), of(catalog.TimestampTZ), "conflict"},
		{of(catalog.Int), of(catalog.String), "conflict"},
		{of(catalog.Struct, x(catalog.Int)), of(catalog.Struct, x(catalog.Double)), "struct<x:double>"},
		{of(catalog.Struct, x(catalog.Int)), of(catalog.Array, x(catalog.Int)), "conflict"},
	} {
		if forth, back := Type(c.a, c.b, conflict), Type(c.b, c.a, conflict); forth.String() != c.want || back.String() != c.want {
			t.Errorf("%s with %s: got %s and %s, want %s", c.a, c.b, forth, back, c.want)
		}
	}
}
