package delta

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/lakeprof/lakeprof/catalog"
)

func statsOf(t *testing.T, stats string, fields ...object) []catalog.FileStats {
	t.Helper()
	tt := testTable{t, t.TempDir()}
	tt.commit(0, protocolWith(), metadataWith(nil, nil, fields...), fileOf("add", "f", object{"stats": stats}))
	return tt.liveFiles(tt.open(latest))["f"].Stats
}

func describe(stats catalog.FileStats) string {
	if stats.Loose {
		return fmt.Sprintf("within %s..%s", stats.Min, stats.Max)
	}
	return fmt.Sprintf("%s..%s", stats.Min, stats.Max)
}

func TestBounds(t *testing.T) {
	a31 := strings.Repeat("a", 31)
	for _, test := range []struct{ sparkType, min, max, want string }{
		{"long", "-9223372036854775807", "9007199254740993", "-9223372036854775807..9007199254740993"},
		{"long", "5", "4", ".."},
		{"long", "null", `"many"`, ".."},
		{"boolean", "false", "true", "false..true"},
		{"binary", `"00"`, `"ff"`, ".."},
		{"variant", `"0S&u5"`, `"0S&u5"`, ".."},
		{"float", "0.10000000149011612", "1.0E3", "0.1..1000"},
		{"double", "1.5", `"NaN"`, "1.5.."},
		{"double", "-Infinity", "NaN", "-Inf.."},
		{"date", `"0001-01-01"`, `"+10000-01-01"`, "0001-01-01..10000-01-01"},
		{"string", `"\"a"`, `"b\u00e9"`, `within "a..bé`},
		{"string", `"a"`, `"` + a31 + `a"`, "within a.." + a31 + "b"},
		{"string", `"a"`, `"` + a31 + `a\ufffd"`, "within a.." + a31 + "b"},
		{"string", `"a"`, `"` + a31 + `a\u007f"`, "within a.." + a31 + "a\x7f"},
		{"timestamp", `"2024-01-01T00:00:00.001-08:00"`, `"2024-01-02T00:00:00.001Z"`, "within 2024-01-01T08:00:00.001000Z..2024-01-02T00:00:00.001999Z"},
		{"timestamp", `"1880-01-01T00:00:00.000-07:52"`, "null", "within 1880-01-01T07:51:00.000000Z.."},
		{"timestamp_ntz", `"2024-01-01"`, `"2024-01-01 00:00:00.000001"`, "within 2024-01-01T00:00:00.000000..2024-01-01T00:00:00.000001"},
		{"decimal(10,2)", "-0.30000000000000004", "1.2E+3", "-0.30..1200.00"},
		{"decimal(38,18)", "0E-18", "1.500000000000000000", "0.000000000000000000..1.500000000000000000"},
		{"decimal(20,0)", "1e17", "100000000000000000.0", "within 99999999999999899..100000000000000101"},
	} {
		stats := fmt.Sprintf(`{"numRecords":9,"minValues":{"c":%s},"maxValues":{"c":%s}}`, test.min, test.max)
		equal(t, test.sparkType+" "+stats, describe(statsOf(t, stats, field("c", test.sparkType, nil))[0]), test.want)
	}
}

func TestFloatWidenedToDouble(t *testing.T) {
	widened := field("c", "double", object{"delta.typeChanges": []object{{"fromType": "float", "toType": "double"}}})
	// The float nearest to 0.7 is below it, and the one nearest to 1.1 is above.
	equal(t, "ambiguous", describe(statsOf(t, `{"minValues":{"c":0.7},"maxValues":{"c":1.1}}`, widened)[0]),
		"within 0.699999988079071..1.100000023841858")
	equal(t, "the same at both widths", describe(statsOf(t, `{"minValues":{"c":0.5},"maxValues":{"c":2}}`, widened)[0]), "0.5..2")
}

func TestDecimalsThroughFloatsStayEnclosed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scale := rapid.IntRange(0, 38).Draw(t, "scale")
		unscaled, _ := new(big.Int).SetString(rapid.StringMatching(`-?[0-9]{1,38}`).Draw(t, "unscaled"), 10)
		truth := catalog.DecimalValue(unscaled, scale)
		text := strconv.FormatFloat(truth.Float64(), rapid.SampledFrom([]byte("ef")).Draw(t, "notation"), -1, 64)
		column := statsField{Type: catalog.Type{Kind: catalog.Decimal, Precision: 38, Scale: scale}}
		for side, kind := range map[side]catalog.Kind{lower: catalog.LowerBound, upper: catalog.UpperBound} {
			got, exact := new(schema).bound(column, text, side)
			if exact {
				kind = catalog.Exact
			}
			if !holds(kind, got, truth) {
				t.Errorf("%s, written as %s, has %s %s", truth, text, kind, got)
			}
		}
	})
}

func TestNullCounts(t *testing.T) {
	list := object{"type": "array", "elementType": "long"}
	fields := []object{
		field("s", structOf(field("a", "long", nil), field("b", "long", nil)), nil), field("list", list, nil), field("v", "variant", nil),
	}
	const unknown = -1
	for stats, want := range map[string][]int64{
		`{"numRecords":5,"nullCount":{"s":{"a":2,"b":0},"list":0,"v":3,"dropped":1}}`:    {0, 2, 0, 0, 3},
		`{"numRecords":5,"nullCount":{"S":{"a":2,"b":6},"list":2,"v":-1}}`:               {unknown, 2, unknown, unknown, unknown},
		`{"nullCount":{"s":{"a":2,"b":5},"v":0},"tightBounds":false,"numRecords":5}`:     {unknown, unknown, 5, unknown, 0},
		`{"numRecords":5,"nullCount":{"s":null,"list":{"element":0},"v":{"value":[0]}}}`: {unknown, unknown, unknown, unknown, unknown},
		`{"numRecords":5,"nullCount":{"v":0}`:                                            nil,
	} {
		var got []int64
		for _, field := range statsOf(t, stats, fields...) {
			if !field.Nulls.Known {
				field.Nulls.N = unknown
			}
			got = append(got, field.Nulls.N)
		}
		equal(t, stats, got, want)
	}
}

func TestWideBoundsAreLoose(t *testing.T) {
	stats := statsOf(t, `{"minValues":{"n":1},"maxValues":{"n":2},"tightBounds":false}`, field("n", "long", nil))
	equal(t, "bounds", describe(stats[0]), "within 1..2")
}

func TestStructStats(t *testing.T) {
	for _, test := range []struct {
		sparkType string
		stored    arrow.DataType
		value     any
		want      string
	}{
		{"short", arrow.PrimitiveTypes.Int16, -7, "-7..-7"},
		{"float", arrow.PrimitiveTypes.Float32, 0.1, "0.1..0.1"},
		{"double", arrow.PrimitiveTypes.Float64, 1e-7, "0.0000001..0.0000001"},
		{"string", arrow.BinaryTypes.String, "é", "within é..é"},
		{"date", arrow.FixedWidthTypes.Date32, "1969-12-31", "1969-12-31..1969-12-31"},
		{"decimal(9,2)", &arrow.Decimal128Type{Precision: 9, Scale: 2}, "-100.00", "-100.00..-100.00"},
		{"decimal(38,18)", &arrow.Decimal128Type{Precision: 38, Scale: 18}, "1.5", "within 1.499999999999998499..1.500000000000001501"},
		{"timestamp", arrow.FixedWidthTypes.Timestamp_ms, "9999-12-31T00:00:00Z", "within 9999-12-31T00:00:00.000000Z..9999-12-31T00:00:00.000999Z"},
		{"timestamp_ntz", &arrow.TimestampType{Unit: arrow.Microsecond}, "2024-01-01T00:00:00", "within 2024-01-01T00:00:00.000000..2024-01-01T00:00:00.000999"},
	} {
		tt := testTable{t, t.TempDir()}
		bound := object{"c": test.value}
		tt.write(logName(0, "checkpoint.parquet"), checkpointBytes(t,
			checkpointSchema(arrowStruct("c", test.stored), arrowStruct("c", arrow.PrimitiveTypes.Int64)), 10,
			protocolWith(), metadataWith(nil, nil, field("c", test.sparkType, nil)),
			fileOf("add", "f", object{"stats_parsed": object{"numRecords": 3, "minValues": bound, "maxValues": bound, "nullCount": object{"c": 2}}})))
		stats := tt.liveFiles(tt.open(latest))["f"].Stats[0]
		equal(t, test.sparkType, describe(stats), test.want)
		equal(t, "nulls", stats.Nulls, catalog.CountOf(2))
	}
}
