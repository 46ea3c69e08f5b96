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
		x = orInfinity("make_timestamp(epoch_us("+x+"))", x, "TIMESTAMP")
	case from == "TIMESTAMPTZ_NS":
		x = orInfinity("make_timestamp_ns(epoch_ns("+x+"))", x, "TIMESTAMP_NS")
	}
	return cast(x, target)
}

// orInfinity keeps the infinities of x, which are values, but turn into null on the way through a number.
func orInfinity(converted, x, to string) string {
	return fmt.Sprintf("coalesce(%s, CASE %s WHEN 'infinity' THEN %[3]s 'infinity' WHEN '-infinity' THEN %[3]s '-infinity' END)", converted, x, to)
}

// The spellings that fit a guessed type are those that it is guessed from. DuckDB would also
// round 1.5 to an integer, cut a timestamp to a date, and drop a leading zero or an offset.
const (
	wholePattern = `-?(0|[1-9]\d*)`
	datePattern  = `\d{4}-\d\d-\d\d`
	zonePattern  = `(Z| UTC|[-+]\d\d(:?\d\d)?)`
)

// guessedPattern returns the spellings of a guessed type.
func guessedPattern(t catalog.Type, decimalComma bool) string {
	number := `-?((0|[1-9]\d*)(\.\d+)?|\.\d+)`
	if decimalComma {
		number = `-?((0|[1-9]\d*)(,\d+)?|[1-9]\d{0,2}(\.\d{3})+,\d+)`
	}
	seconds := fmt.Sprintf(`:\d\d(\.\d{1,%d})?`, max(t.Precision, 6))
	switch {
	case t.Kind.IsFloating():
		return number + `([eE][-+]?\d{1,3})?|(?i:nan|-?inf(inity)?)`
	case t.Kind.IsNumeric():
		return wholePattern
	case t.Kind == catalog.Date:
		return datePattern
	case t.Kind == catalog.Timestamp:
		return datePattern + `([T ]\d\d:\d\d(` + seconds + `)?)?`
	case t.Kind == catalog.TimestampTZ:
		return datePattern + `[T ]\d\d:\d\d` + seconds + zonePattern
	default:
		return ".*"
	}
}

// parseText turns a text file's cell into a column's type.
func parseText(x string, column catalog.Column, layout catalog.FileLayout, guessed bool) string {
	to := column.Type
	if to.Kind == catalog.String {
		return x
	}
	x = "nullif(trim(" + x + "), '')"
	fits := "true"
	switch {
	case to.Kind == catalog.Boolean:
		fits = "lower(" + x + ") IN ('true', 'false')"
	case guessed:
		fits = "regexp_full_match(" + x + ", '" + guessedPattern(to, layout.DecimalComma) + "')"
	case to.Kind.IsInteger():
		fits = "regexp_full_match(" + x + `, '[+-]?\d+')`
	}
	spelt := x
	if layout.DecimalComma && to.Kind.IsNumeric() {
		spelt = "replace(replace(" + x + ", '.', ''), ',', '.')"
	}
	parsed := "TRY_CAST(" + spelt + " AS " + duckType(to) + ")"
	if to.Kind == catalog.TimestampTZ {
		from := "TIMESTAMP WITH TIME ZONE"
		if to.Precision > 6 {
			from = "TIMESTAMPTZ_NS"
		}
		parsed = convert("TRY_CAST("+x+" AS "+from+")", from, to)
	}
	return orMisfit(x, fits, parsed, column, guessed)
}

// misfitMark starts the message of an error that is an [engine.ErrMisfit].
const misfitMark = "lakeprof misfit: "

// orMisfit returns what was parsed from x, if x fits. Where the column's type is a guess, any other
// x fails the column, so that a wider guess can be tried. Where a catalog declares it, x is null, as in Hive.
func orMisfit(x, fits, parsed string, column catalog.Column, guessed bool) string {
	fitting := "CASE WHEN " + fits + " THEN " + parsed + " END"
	if !guessed {
		return fitting
	}
	message := fmt.Sprintf("%s%s is not always %s", misfitMark, catalog.JoinName(column.Name), column.Type)
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN coalesce(%s, error(%s)) END", x, fitting, textLiteral(message))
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
