package catalog

import (
	"cmp"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// A Value is one scalar, held without loss. The zero Value is null. Values are comparable with ==.
type Value struct {
	text  string // a string's or binary's bytes, a UUID's or decimal's text
	whole int64  // an integer, a boolean, a float's bits, or seconds since the epoch or midnight
	nanos int32
	kind  TypeKind
}

// BoolValue returns a boolean.
func BoolValue(b bool) Value {
	if b {
		return Value{kind: Boolean, whole: 1}
	}
	return Value{kind: Boolean}
}

// IntValue returns an integer of any width.
func IntValue(n int64) Value { return Value{kind: BigInt, whole: n} }

// FloatValue returns a 32-bit floating-point number.
func FloatValue(f float32) Value {
	v := DoubleValue(float64(f))
	v.kind = Float
	return v
}

// DoubleValue returns a 64-bit floating-point number. Negative zero becomes zero, which it equals.
func DoubleValue(f float64) Value {
	if f == 0 {
		f = 0
	}
	return Value{kind: Double, whole: int64(math.Float64bits(f))}
}

// DecimalValue returns unscaled divided by ten to the power of scale.
func DecimalValue(unscaled *big.Int, scale int) Value {
	digits := new(big.Int).Abs(unscaled).String()
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	} else if unscaled.Sign() != 0 {
		digits += strings.Repeat("0", -scale)
	}
	if unscaled.Sign() < 0 {
		digits = "-" + digits
	}
	return Value{kind: Decimal, text: digits}
}

// DecimalFromBytes returns the decimal whose unscaled value is the big-endian two's complement b.
func DecimalFromBytes(b []byte, scale int) Value {
	unscaled := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(len(b))*8))
	}
	return DecimalValue(unscaled, scale)
}

// StringValue returns a text.
func StringValue(s string) Value { return Value{kind: String, text: s} }

// BinaryValue returns a copy of b.
func BinaryValue(b []byte) Value { return Value{kind: Binary, text: string(b)} }

// UUIDValue returns a UUID.
func UUIDValue(b [16]byte) Value {
	h := hex.EncodeToString(b[:])
	return Value{kind: UUID, text: h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]}
}

// DateValue returns the date so many days after 1970-01-01.
func DateValue(days int64) Value { return Value{kind: Date, whole: days * secondsPerDay} }

// TimeValue returns a time of day.
func TimeValue(sinceMidnight time.Duration) Value {
	return Value{kind: Time, whole: int64(sinceMidnight / time.Second), nanos: int32(sinceMidnight % time.Second)}
}

// TimestampValue returns t as a [Timestamp] or a [TimestampTZ]. The former keeps t's clock reading in UTC.
func TimestampValue(kind TypeKind, t time.Time) Value {
	return Value{kind: kind, whole: t.Unix(), nanos: int32(t.Nanosecond())}
}

// IsNull reports whether v holds nothing.
func (v Value) IsNull() bool { return v.kind == Unknown }

// Kind returns the kind of value held. Every integer is a [BigInt].
func (v Value) Kind() TypeKind { return v.kind }

// IsFinite reports whether v holds a value other than NaN and the infinities.
func (v Value) IsFinite() bool {
	if v.kind.IsFloating() {
		f := v.Float64()
		return !math.IsNaN(f) && !math.IsInf(f, 0)
	}
	return !v.IsNull()
}

// Float64 returns the nearest float to a number, and a date's or time's seconds since
// the epoch or midnight.
func (v Value) Float64() float64 {
	switch v.kind {
	case Float, Double:
		return math.Float64frombits(uint64(v.whole))
	case Decimal:
		f, _ := strconv.ParseFloat(v.text, 64) // the text is always a plain decimal
		return f
	default:
		return float64(v.whole) + float64(v.nanos)/1e9
	}
}

// Time returns a date or timestamp in UTC, and a time of day on 1970-01-01.
func (v Value) Time() time.Time { return time.Unix(v.whole, int64(v.nanos)).UTC() }

// String spells v as reports do: plain decimals, true or false, ISO dates and times,
// and hexadecimal for binary. Null is the empty string.
func (v Value) String() string {
	switch v.kind {
	case Boolean:
		return strconv.FormatBool(v.whole == 1)
	case BigInt:
		return strconv.FormatInt(v.whole, 10)
	case Float:
		return strconv.FormatFloat(v.Float64(), 'f', -1, 32)
	case Double:
		return strconv.FormatFloat(v.Float64(), 'f', -1, 64)
	case Binary:
		return hex.EncodeToString([]byte(v.text))
	case Date:
		return v.Time().Format(time.DateOnly)
	case Time:
		return v.clock()
	case Timestamp:
		return v.Time().Format(time.DateOnly) + "T" + v.clock()
	case TimestampTZ:
		return v.Time().Format(time.DateOnly) + "T" + v.clock() + "Z"
	default:
		return v.text
	}
}

func (v Value) clock() string {
	if v.nanos%1000 != 0 {
		return v.Time().Format("15:04:05.000000000")
	}
	return v.Time().Format("15:04:05.000000")
}

// Compare orders two values of one column: -1, 0 or +1. Text and binary order by their bytes.
func (v Value) Compare(w Value) int {
	switch {
	case v.kind == Decimal && w.kind == Decimal:
		return compareDecimals(v.text, w.text)
	case v.kind.IsFloating(), v.kind != w.kind && v.kind.IsNumeric():
		return cmp.Compare(v.Float64(), w.Float64())
	case v.whole != w.whole:
		return cmp.Compare(v.whole, w.whole)
	case v.nanos != w.nanos:
		return cmp.Compare(v.nanos, w.nanos)
	default:
		return strings.Compare(v.text, w.text)
	}
}

// Equal reports whether v and w are the same value of the same kind.
func (v Value) Equal(w Value) bool { return v == w }

func compareDecimals(a, b string) int {
	a, aNegative := strings.CutPrefix(a, "-")
	b, bNegative := strings.CutPrefix(b, "-")
	switch {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	aWhole, aFraction, _ := strings.Cut(a, ".")
	bWhole, bFraction, _ := strings.Cut(b, ".")
	return cmp.Or(
		cmp.Compare(len(aWhole), len(bWhole)),
		strings.Compare(aWhole, bWhole),
		strings.Compare(strings.TrimRight(aFraction, "0"), strings.TrimRight(bFraction, "0")))
}
