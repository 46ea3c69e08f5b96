package iceberg

import (
	"encoding/binary"
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/lakeprof/lakeprof/catalog"
)

// boundValue decodes a bound. A file written before a type promotion has the narrower
// type's length. The result is null where the bytes are no value of the type.
func boundValue(t catalog.Type, b []byte) catalog.Value {
	switch {
	case t.Kind == catalog.String && utf8.Valid(b):
		return catalog.StringValue(string(b))
	case t.Kind == catalog.Binary:
		return catalog.BinaryValue(b)
	case t.Kind == catalog.UUID && len(b) == 16:
		return catalog.UUIDValue([16]byte(b))
	case t.Kind == catalog.Decimal && len(b) > 0 && len(b) <= 16:
		return catalog.DecimalFromBytes(b, t.Scale)
	case t.Kind == catalog.Boolean && len(b) == 1:
		return catalog.BoolValue(b[0] != 0)
	case t.Kind.IsFloating() && len(b) == 4:
		return floatValue(t, math.Float32frombits(binary.LittleEndian.Uint32(b)))
	case t.Kind == catalog.Double && len(b) == 8:
		return catalog.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(b)))
	case len(b) == 4:
		return intValue(t, int32(binary.LittleEndian.Uint32(b)))
	case len(b) == 8:
		return longValue(t, int64(binary.LittleEndian.Uint64(b)))
	default:
		return catalog.Value{}
	}
}

func floatValue(t catalog.Type, f float32) catalog.Value {
	if t.Kind == catalog.Double {
		return catalog.DoubleValue(float64(f))
	}
	return catalog.FloatValue(f)
}

func isTimestamp(t catalog.Type) bool {
	return t.Kind == catalog.Timestamp || t.Kind == catalog.TimestampTZ
}

func intValue(t catalog.Type, n int32) catalog.Value {
	switch {
	case t.Kind == catalog.Timestamp: // promoted from a date
		return catalog.TimestampValue(t.Kind, catalog.DateValue(int64(n)).Time())
	case t.Kind == catalog.Date, t.Kind.IsInteger():
		return longValue(t, int64(n))
	default:
		return catalog.Value{}
	}
}

func longValue(t catalog.Type, n int64) catalog.Value {
	switch {
	case t.Kind.IsInteger():
		return catalog.IntValue(n)
	case t.Kind == catalog.Date && n == int64(int32(n)):
		return catalog.DateValue(n)
	case t.Kind == catalog.Time && n >= 0 && n < (24*time.Hour).Microseconds():
		return catalog.TimeValue(time.Duration(n) * time.Microsecond)
	case isTimestamp(t) && t.Precision > 6:
		return catalog.TimestampValue(t.Kind, time.Unix(0, n))
	case isTimestamp(t):
		return catalog.TimestampValue(t.Kind, time.UnixMicro(n))
	default:
		return catalog.Value{}
	}
}

// avroValue converts a decoded partition value, with or without Avro's logical type.
func avroValue(t catalog.Type, raw any) (value catalog.Value, ok bool) {
	switch v := raw.(type) {
	case nil:
		return catalog.Value{}, true
	case bool:
		if t.Kind == catalog.Boolean {
			value = catalog.BoolValue(v)
		}
	case int32:
		value = intValue(t, v)
	case int64:
		value = longValue(t, v)
	case float32:
		if t.Kind.IsFloating() {
			value = floatValue(t, v)
		}
	case float64:
		if t.Kind == catalog.Double {
			value = catalog.DoubleValue(v)
		} else if t.Kind == catalog.Float {
			value = catalog.FloatValue(float32(v))
		}
	case time.Duration:
		value = longValue(t, v.Microseconds())
	case time.Time:
		if t.Kind == catalog.Date {
			value = catalog.DateValue(v.Truncate(24*time.Hour).Unix() / (24 * 60 * 60))
		} else if isTimestamp(t) {
			value = catalog.TimestampValue(t.Kind, v)
		}
	case *big.Rat:
		value, _ = catalog.ParseValue(t, v.FloatString(t.Scale)) // null on failure
	case string:
		value, _ = catalog.ParseValue(t, v)
	case []byte:
		value = boundValue(t, v)
	case [16]byte:
		value = boundValue(t, v[:])
	}
	return value, !value.IsNull()
}
