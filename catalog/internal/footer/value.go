package footer

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/lakeprof/lakeprof/catalog"
)

// decodeValue reads a plain-encoded bound of a column of type t. It returns null for what is
// no usable bound, which includes NaN: writers that store it have compared wrongly too.
func decodeValue(column *schema.Column, t catalog.Type, b []byte) catalog.Value {
	switch physical := column.PhysicalType(); {
	case physical == parquet.Types.Boolean && len(b) == 1:
		return catalog.BoolValue(b[0]&1 == 1)
	case physical == parquet.Types.Int32 && len(b) == 4:
		bits := binary.LittleEndian.Uint32(b)
		return integerValue(column, t, int64(int32(bits)), uint64(bits))
	case physical == parquet.Types.Int64 && len(b) == 8:
		bits := binary.LittleEndian.Uint64(b)
		return integerValue(column, t, int64(bits), bits)
	case physical == parquet.Types.Float && len(b) == 4:
		return unlessNaN(catalog.FloatValue(math.Float32frombits(binary.LittleEndian.Uint32(b))))
	case physical == parquet.Types.Double && len(b) == 8:
		return unlessNaN(catalog.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(b))))
	case physical == parquet.Types.ByteArray, physical == parquet.Types.FixedLenByteArray && len(b) == column.TypeLength():
		return bytesValue(t, b)
	}
	return catalog.Value{}
}

func unlessNaN(v catalog.Value) catalog.Value {
	if math.IsNaN(v.Float64()) {
		return catalog.Value{}
	}
	return v
}

func integerValue(column *schema.Column, t catalog.Type, signed int64, unsigned uint64) catalog.Value {
	switch logical := column.LogicalType().(type) {
	case schema.IntLogicalType:
		if t.Kind == catalog.Decimal {
			return catalog.DecimalValue(new(big.Int).SetUint64(unsigned), 0)
		}
		if !logical.IsSigned() {
			return catalog.IntValue(int64(unsigned))
		}
	case schema.DecimalLogicalType:
		return catalog.DecimalValue(big.NewInt(signed), t.Scale)
	case schema.DateLogicalType:
		return catalog.DateValue(signed)
	case schema.TimeLogicalType:
		return catalog.TimeValue(afterEpoch(signed, logical.TimeUnit()).Sub(time.Unix(0, 0)))
	case schema.TimestampLogicalType:
		return catalog.TimestampValue(t.Kind, afterEpoch(signed, logical.TimeUnit()))
	}
	return catalog.IntValue(signed)
}

func afterEpoch(n int64, unit schema.TimeUnitType) time.Time {
	switch unit {
	case schema.TimeUnitMillis:
		return time.UnixMilli(n)
	case schema.TimeUnitMicros:
		return time.UnixMicro(n)
	default:
		return time.Unix(0, n)
	}
}

func bytesValue(t catalog.Type, b []byte) catalog.Value {
	switch {
	case t.Kind == catalog.String && utf8.Valid(b):
		return catalog.StringValue(string(b))
	case t.Kind == catalog.Binary:
		return catalog.BinaryValue(b)
	case t.Kind == catalog.Decimal && len(b) > 0:
		return catalog.DecimalFromBytes(b, t.Scale)
	case t.Kind == catalog.UUID && len(b) == 16:
		return catalog.UUIDValue([16]byte(b))
	}
	return catalog.Value{}
}

// convertBounds restates a file's bounds in the table's type, and reports whether that is possible.
func convertBounds(stats *catalog.FileStats, from, to catalog.Type) bool {
	if stats.Min.IsNull() {
		return false
	}
	if to.Kind.IsTemporal() && from.Precision > max(to.Precision, 6) {
		// Some engines round the digits that the table's type drops, and others cut them.
		low, high := stats.Min.Time(), stats.Max.Time()
		if low.Nanosecond()%1000 != 0 || high.Nanosecond()%1000 != 0 {
			if !isTimestamp(from.Kind) {
				return false
			}
			stats.Min = catalog.TimestampValue(from.Kind, low.Truncate(time.Microsecond))
			stats.Max = catalog.TimestampValue(from.Kind, high.Add(time.Microsecond-1).Truncate(time.Microsecond))
			stats.Loose = true
		}
	}
	stats.Min, stats.Max = convert(stats.Min, from, to), convert(stats.Max, from, to)
	return !stats.Min.IsNull() && !stats.Max.IsNull()
}

func isTimestamp(kind catalog.TypeKind) bool {
	return kind == catalog.Timestamp || kind == catalog.TimestampTZ
}

// convert covers the changes of type that keep the order of values. It returns null for the others.
func convert(v catalog.Value, from, to catalog.Type) catalog.Value {
	switch {
	case from.Kind == to.Kind && from.Scale == to.Scale, from.Kind.IsInteger() && to.Kind.IsInteger():
		return v
	case isTimestamp(from.Kind) && isTimestamp(to.Kind):
		return catalog.TimestampValue(to.Kind, v.Time())
	case to.Kind == catalog.Double && (from.Kind == catalog.Float || from.Kind.IsInteger()):
		return catalog.DoubleValue(v.Float64())
	case to.Kind == catalog.Decimal && (from.Kind.IsInteger() || from.Kind == catalog.Decimal && from.Scale < to.Scale):
		rescaled, _ := catalog.ParseValue(to, v.String()) // null on failure
		return rescaled
	case from.Kind == catalog.Binary && to.Kind == catalog.String:
		b, _ := hex.DecodeString(v.String()) // String spells binary in hexadecimal
		return bytesValue(to, b)
	}
	return catalog.Value{}
}
