package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// TypeKind is a column type without its parameters.
type TypeKind uint8

// The kinds of type. Unknown is a type that lakeprof can only count the nulls of.
const (
	Unknown TypeKind = iota
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	String
	Binary
	UUID
	Date
	Time
	// Timestamp has no time zone.
	Timestamp
	// TimestampTZ is an instant.
	TimestampTZ
	Struct
	Array
	Map
	Variant
	// Void holds only nulls and is absent from data files.
	Void
)

var kindNames = [...]string{
	Unknown: "unknown", Boolean: "boolean", TinyInt: "tinyint", SmallInt: "smallint", Int: "int",
	BigInt: "bigint", Float: "float", Double: "double", Decimal: "decimal", String: "string",
	Binary: "binary", UUID: "uuid", Date: "date", Time: "time", Timestamp: "timestamp",
	TimestampTZ: "timestamptz", Struct: "struct", Array: "array", Map: "map", Variant: "variant", Void: "void",
}

// String returns the kind's name in reports.
func (k TypeKind) String() string { return kindNames[k] }

// IsInteger reports whether k is a whole number of any width.
func (k TypeKind) IsInteger() bool { return k >= TinyInt && k <= BigInt }

// IsFloating reports whether k can hold NaN and infinities.
func (k TypeKind) IsFloating() bool { return k == Float || k == Double }

// IsNumeric reports whether k is an integer, a floating-point number or a decimal.
func (k TypeKind) IsNumeric() bool { return k >= TinyInt && k <= Decimal }

// IsTemporal reports whether k is a date, a time of day or a timestamp.
func (k TypeKind) IsTemporal() bool { return k >= Date && k <= TimestampTZ }

// IsScalar reports whether a [Value] can hold k's values.
func (k TypeKind) IsScalar() bool { return k >= Boolean && k <= TimestampTZ }

// A Type is a column's type, the same for every catalog, format and engine.
type Type struct {
	Kind TypeKind
	// Precision is a decimal's digits, or a time's digits after the second (0 means 6).
	Precision int
	Scale     int
	// Fields holds a struct's fields, an array's element, or a map's key and value.
	Fields []Column
	// Raw is the type as its source spells it. It may be empty unless Kind is Unknown.
	Raw string
}

// String spells the type as reports do, for example array<decimal(12,2)>.
func (t Type) String() string {
	switch {
	case t.Kind == Unknown && t.Raw != "":
		return t.Raw
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind.IsTemporal() && t.Precision > 6:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Precision)
	case t.Kind == Struct, t.Kind == Array, t.Kind == Map:
		inner := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			inner[i] = field.Type.String()
			if t.Kind == Struct {
				inner[i] = JoinName(field.Name) + ":" + inner[i]
			}
		}
		return t.Kind.String() + "<" + strings.Join(inner, ",") + ">"
	}
	return t.Kind.String()
}

// A Column is a table's column, or a part of a nested type.
type Column struct {
	Name     string
	Type     Type
	Comment  string
	Required bool
	// Tags are the labels that a catalog or format keeps on the column, each as key=value.
	Tags []string
	// Internal marks a format's bookkeeping column, which is not profiled unless asked for.
	Internal bool
	// ID is the column's field ID. It identifies the column where [Snapshot.MatchByID] is set.
	ID int
	// StoredNames are the names that the column may have in data files, where they
	// can differ from Name: a physical name, or the names of a name mapping.
	StoredNames []string
	// Default is what the column reads as in a file that lacks it.
	Default Value
}

// A Field is a column, or a field of a struct, with the way to it from the top of the row.
type Field struct {
	Column
	Path []string
}

// Flatten lists the columns and, after each struct, its fields at every depth.
// It does not enter arrays and maps.
func Flatten(columns []Column) []Field { return appendFields(nil, nil, columns) }

func appendFields(fields []Field, parent []string, columns []Column) []Field {
	for _, column := range columns {
		path := append(slices.Clip(parent), column.Name)
		fields = append(fields, Field{Column: column, Path: path})
		if column.Type.Kind == Struct {
			fields = appendFields(fields, path, column.Type.Fields)
		}
	}
	return fields
}
