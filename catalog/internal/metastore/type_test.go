package metastore_test

import (
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/metastore"
)

var knownTypes = map[string]string{
	" INT ":                            "int",
	"double precision":                 "double",
	"varchar(65535)":                   "string",
	"decimal":                          "decimal(10,0)",
	"decimal(7)":                       "decimal(7,0)",
	"DECIMAL ( 38 , 18 )":              "decimal(38,18)",
	"timestamp":                        "timestamp",
	"timestamp with local time zone":   "timestamptz",
	"array <string>":                   "array<string>",
	"map<string, array<decimal(5,2)>>": "map<string,array<decimal(5,2)>>",
	"STRUCT<Id:BIGINT, at : struct<x:float>>":   "struct<Id:bigint,at:struct<x:float>>",
	"struct<`a,b>``c`:int,geo:lat:array<int>>":  "struct<\"a,b>`c\":int,\"geo:lat\":array<int>>",
	"struct<price (net):decimal(5,2)>":          `struct<"price (net)":decimal(5,2)>`,
	"struct<>":                                  "struct<>",
	"struct<u:uniontype<int,string>,n:tinyint>": "struct<u:uniontype<int,string>,n:tinyint>",
	// Trino's spellings, as in its views.
	"timestamp(9) with time zone":                           "timestamptz(9)",
	"map(varchar(3), array(real))":                          "map<string,array<float>>",
	`row("a ""b" varbinary, c timestamp(3) with time zone)`: `struct<"a ""b":binary,c:timestamptz>`,
}

var unknownTypes = []string{
	"", "geometry", "interval_day_time", "time with time zone", "uniontype<int,string>", "decimal(39,0)", "decimal(2,5)",
	"array<>", "array<int", "array<int>>", "array<int,int>", "array<int>,array<int>", "map<int>", "struct<a>", "struct<a:>",
	"struct<a:int,>", "struct<`a:int>", "row(integer)", "row(decimal(5, 2))",
}

func TestParseType(t *testing.T) {
	for text, want := range knownTypes {
		if got := metastore.ParseType(text); got.Kind == catalog.Unknown || got.String() != want {
			t.Errorf("ParseType(%q) = %s of kind %s, want %s", text, got, got.Kind, want)
		}
	}
	for _, text := range unknownTypes {
		if got := metastore.ParseType(text); got.Kind != catalog.Unknown || got.Raw != text {
			t.Errorf("ParseType(%q) = %s of kind %s, want it unknown and unchanged", text, got, got.Kind)
		}
	}
}

func TestDeepTypeEndsInUnknown(t *testing.T) {
	parsed := metastore.ParseType(strings.Repeat("array<", 300) + "int" + strings.Repeat(">", 300))
	for parsed.Kind == catalog.Array {
		parsed = parsed.Fields[0].Type
	}
	if parsed.Kind != catalog.Unknown {
		t.Errorf("the innermost type is %s, want unknown", parsed.Kind)
	}
}

func FuzzParseType(f *testing.F) {
	for text := range knownTypes {
		f.Add(text)
	}
	for _, text := range unknownTypes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed := metastore.ParseType(text)
		if !wellFormed(t, parsed) {
			return
		}
		if again := metastore.ParseType(parsed.String()); again.String() != parsed.String() || again.Kind != parsed.Kind {
			t.Errorf("%q is read as %s, and that as %s", text, parsed, again)
		}
	})
}

// wellFormed checks what other packages rely on, and reports whether every part is known.
func wellFormed(t *testing.T, parsed catalog.Type) bool {
	t.Helper()
	if parsed.Kind == catalog.Array && len(parsed.Fields) != 1 || parsed.Kind == catalog.Map && len(parsed.Fields) != 2 ||
		parsed.Kind == catalog.Decimal && (parsed.Precision < max(1, parsed.Scale) || parsed.Precision > 38) {
		t.Errorf("malformed type %+v", parsed)
	}
	known := parsed.Kind != catalog.Unknown
	for _, field := range parsed.Fields {
		known = wellFormed(t, field.Type) && known
	}
	return known
}
