package delta

import (
	"math"
	"math/big"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/lakeprof/lakeprof/catalog"
)

// A side is the direction in which a bound may move and still hold.
type side int64

const (
	lower side = -1
	upper side = +1
)

const (
	// floatSafeDigits is how many decimal digits always survive a 64-bit float.
	floatSafeDigits = 15
	// floatPrintedDigits is the most digits that a writer prints for a 64-bit float.
	floatPrintedDigits = 17
)

// bound reads a minimum or maximum and widens it until it surely encloses the field's values.
// It is null where the text tells nothing, and exact where it is one of the values.
func (s *schema) bound(field statsField, text string, side side) (value catalog.Value, exact bool) {
	if field.Kind == catalog.Binary || !field.Kind.IsScalar() || !utf8.ValidString(text) {
		return catalog.Value{}, false // writers do not agree on how to spell these
	}
	value, err := catalog.ParseValue(field.Type, text)
	if err != nil {
		return catalog.Value{}, false
	}
	switch field.Kind {
	case catalog.String:
		// A session setting can cut strings at any length and leaves no trace in the log.
		if side == upper {
			value = stringMax(text, s.prefixLength)
		}
		return value, false
	case catalog.Timestamp, catalog.TimestampTZ:
		return timestampBound(value, text, side), false
	case catalog.Decimal:
		return decimalBound(value, text, field.Scale, side)
	case catalog.Float, catalog.Double:
		return floatBound(value, text, field.wasFloat, side)
	default:
		return value, true
	}
}

// stringMax returns a string that is not below any value that text may have been cut from.
// The protocol allows a bare prefix. Older Spark appends U+FFFD, which sorts below emoji.
func stringMax(text string, prefixLength int) catalog.Value {
	prefix := strings.TrimRight(text, "\uFFFD")
	runes := []rune(prefix)
	if prefix == text && len(runes) != prefixLength && len(utf16.Encode(runes)) != prefixLength {
		return catalog.StringValue(text)
	}
	for i := len(runes) - 1; i >= 0; i-- {
		if utf8.ValidRune(runes[i] + 1) {
			return catalog.StringValue(string(runes[:i]) + string(runes[i]+1))
		}
	}
	return catalog.Value{}
}

// timestampBound allows for the microseconds that writers drop.
func timestampBound(value catalog.Value, text string, side side) catalog.Value {
	t := value.Time()
	if side == upper && t.Nanosecond()%int(time.Millisecond) == 0 {
		t = t.Add(time.Millisecond - time.Microsecond)
	}
	// Until 1972 some zones were off by odd seconds, which Spark leaves out of the offset.
	const offset = len("+00:00")
	if t.Year() <= 1972 && len(text) > offset && text[len(text)-3] == ':' && strings.ContainsRune("+-", rune(text[len(text)-offset])) {
		t = t.Add(time.Duration(side) * time.Minute)
	}
	return catalog.TimestampValue(value.Kind(), t)
}

// decimalBound allows for delta-rs, which passes decimals through a 64-bit float.
func decimalBound(value catalog.Value, text string, scale int, side side) (catalog.Value, bool) {
	if len(digits(value.String())) <= floatSafeDigits || !mayBeFloat(text) {
		return value, true
	}
	unscaled, _ := new(big.Int).SetString(strings.Replace(value.String(), ".", "", 1), 10) // always a plain decimal
	margin := new(big.Int).Abs(unscaled)
	margin.Quo(margin, big.NewInt(1e15)).Add(margin, big.NewInt(1)).Mul(margin, big.NewInt(int64(side)))
	return catalog.DecimalValue(unscaled.Add(unscaled, margin), scale), false
}

// mayBeFloat reports whether a number has no more digits than a float is printed with.
// Zeros that end a whole number only give its size, with or without ".0" after them.
func mayBeFloat(text string) bool {
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	if mantissa = strings.TrimSuffix(mantissa, ".0"); !strings.Contains(mantissa, ".") {
		mantissa = strings.TrimRight(mantissa, "0")
	}
	return len(digits(mantissa)) <= floatPrintedDigits
}

// digits returns a plain number's digits from the first that is not zero.
func digits(number string) string {
	return strings.TrimLeft(strings.Replace(number, ".", "", 1), "+-0")
}

// floatBound leaves out NaN, which Spark records as the maximum. In a column widened from
// float, 0.1 may stand for the nearest float or the nearest double, so it takes the outer one.
func floatBound(value catalog.Value, text string, wasFloat bool, side side) (catalog.Value, bool) {
	if math.IsNaN(value.Float64()) {
		return catalog.Value{}, false
	}
	if !wasFloat {
		return value, true
	}
	narrow, err := catalog.ParseValue(catalog.Type{Kind: catalog.Float}, text)
	if err != nil {
		return value, true // too large for a float
	}
	order := narrow.Compare(value)
	if order == int(side) {
		value = catalog.DoubleValue(narrow.Float64())
	}
	return value, order == 0
}
