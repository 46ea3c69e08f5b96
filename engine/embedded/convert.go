package embedded

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine/internal/onepass"
)

var duckTypes = map[catalog.TypeKind]string{
	catalog.Boolean: "BOOLEAN", catalog.TinyInt: "TINYINT", catalog.SmallInt: "SMALLINT", catalog.Int: "INTEGER",
	catalog.BigInt: "BIGINT", catalog.Float: "FLOAT", catalog.Double: "DOUBLE", catalog.String: "VARCHAR",
	catalog.Binary: "BLOB", catalog.UUID: "UUID", catalog.Date: "DATE", catalog.Time: "TIME",
	// An instant is kept as its clock reading in UTC, which spares a calendar look-up for each row.
	catalog.Timestamp: "TIMESTAMP", catalog.TimestampTZ: "TIMESTAMP",
}

// duckType names a scalar type. It is empty for any other.
func duckType(t catalog.Type) string {
	switch {
	case t.Kind == catalog.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case t.Kind.IsTemporal() && t.Kind != catalog.Date && t.Precision > 6:
		return duckTypes[t.Kind] + "_NS"
	default:
		return duckTypes[t.Kind]
	}
}

func cast(x, to string) string { return "CAST(" + x + " AS " + to + ")" }

// convert turns a Parquet value into the table's type, which may be wider or only annotated differently.
func convert(x, from string, to catalog.Type) string {
	target := duckType(to)
	isTimestamp := to.Kind == catalog.Timestamp || to.Kind == catalog.TimestampTZ
	switch {
	case from == target:
		return x
	case from == "BLOB" && to.Kind == catalog.String:
		return "decode(" + x + ")"
	case from == "VARCHAR" && to.Kind == catalog.Binary:
		return "encode(" + x + ")"
	case from == "INTEGER" && to.Kind == catalog.Date:
		return "(DATE '1970-01-01' + " + x + ")"
	case from == "BIGINT" && isTimestamp:
		x = "make_timestamp(" + x + ")"
	case from == "TIMESTAMP WITH TIME ZONE":
		x = "make_timestamp(epoch_us(" + x + "))"
	case from == "TIMESTAMPTZ_NS":
		x = "make_timestamp_ns(epoch_ns(" + x + "))"
	}
	return cast(x, target)
}

// parseText turns a text file's cell into a type. Where the type is a guess, a cell that
// does not fit fails the column, so that a wider guess can be tried. Where a catalog
// declares the type, the cell is null, as it is in Hive.
func parseText(x string, to catalog.Type, layout catalog.FileLayout, guessed bool) string {
	if to.Kind == catalog.String {
		return x
	}
	x = "nullif(trim(" + x + "), '')"
	if layout.DecimalComma && to.Kind.IsNumeric() {
		x = "replace(replace(" + x + ", '.', ''), ',', '.')"
	}
	parsed := "TRY_CAST(" + x + " AS " + duckType(to) + ")"
	if to.Kind == catalog.TimestampTZ {
		parsed = cast("TRY_CAST("+x+" AS TIMESTAMPTZ)", duckType(to))
	}
	// DuckDB would round 1.5 to an integer, and cut a timestamp to a date.
	fits := "true"
	switch {
	case to.Kind.IsInteger() && guessed:
		fits = "regexp_full_match(" + x + `, '[+-]?(0|[1-9][0-9]*)')`
	case to.Kind.IsInteger():
		fits = "regexp_full_match(" + x + `, '[+-]?[0-9]+')`
	case to.Kind == catalog.Decimal && guessed:
		fits = fmt.Sprintf(`regexp_full_match(%s, '[+-]?(0|[1-9][0-9]*)?(\.[0-9]{0,%d}0*)?')`, x, to.Scale)
	case to.Kind.IsFloating() && guessed:
		fits = "NOT regexp_matches(" + x + `, '^[+-]?0[0-9]|_')`
	case to.Kind == catalog.Date && guessed:
		fits = "length(" + x + ") = 10"
	case to.Kind == catalog.Boolean:
		fits = "lower(" + x + ") IN ('true', 'false')"
	}
	if !guessed {
		return "CASE WHEN " + fits + " THEN " + parsed + " END"
	}
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN coalesce(CASE WHEN %s THEN %s END, error(%s)) END",
		x, fits, parsed, onepass.Literal("a value is no "+to.String()))
}

// literal spells a value of a scalar type.
func literal(v catalog.Value, t catalog.Type) string {
	text := v.String()
	switch {
	case v.IsNull():
		return cast("NULL", duckType(t))
	case v.Kind() == catalog.Binary:
		return "unhex('" + text + "')"
	case v.Kind() == catalog.String:
		return textLiteral(text)
	default:
		return cast(onepass.Literal(strings.TrimSuffix(text, "Z")), duckType(t))
	}
}

// textLiteral also spells texts that a statement cannot hold as they are.
func textLiteral(text string) string {
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		return "decode(unhex('" + hex.EncodeToString([]byte(strings.ToValidUTF8(text, "\uFFFD"))) + "'))"
	}
	return onepass.Literal(text)
}
