// Package icebergtype turns Iceberg schemas into catalog columns.
package icebergtype

import (
	"fmt"
	"math"
	"strconv"

	"github.com/apache/iceberg-go"

	"github.com/lakeprof/lakeprof/catalog"
)

// nanoDigits is the precision of the nanosecond timestamps.
const nanoDigits = 9

var primitives = map[string]catalog.Type{
	"boolean":        {Kind: catalog.Boolean},
	"int":            {Kind: catalog.Int},
	"long":           {Kind: catalog.BigInt},
	"float":          {Kind: catalog.Float},
	"double":         {Kind: catalog.Double},
	"date":           {Kind: catalog.Date},
	"time":           {Kind: catalog.Time},
	"timestamp":      {Kind: catalog.Timestamp},
	"timestamptz":    {Kind: catalog.TimestampTZ},
	"timestamp_ns":   {Kind: catalog.Timestamp, Precision: nanoDigits},
	"timestamptz_ns": {Kind: catalog.TimestampTZ, Precision: nanoDigits},
	"string":         {Kind: catalog.String},
	"uuid":           {Kind: catalog.UUID},
	"binary":         {Kind: catalog.Binary},
	"variant":        {Kind: catalog.Variant},
	"unknown":        {Kind: catalog.Void},
}

// Columns returns a schema's columns with their IDs, comments and initial defaults.
// A default that no [catalog.Value] can hold exactly is left null.
func Columns(schema *iceberg.Schema) []catalog.Column {
	if schema == nil {
		return nil
	}
	return columns(schema.Fields())
}

func columns(fields []iceberg.NestedField) []catalog.Column {
	converted := make([]catalog.Column, len(fields))
	for i, field := range fields {
		t := convert(field.Type)
		converted[i] = catalog.Column{
			Name: field.Name, Type: t, Comment: field.Doc, Required: field.Required,
			ID: field.ID, Default: defaultValue(t, field.InitialDefault),
		}
	}
	return converted
}

func convert(source iceberg.Type) catalog.Type {
	switch t := source.(type) {
	case *iceberg.StructType:
		return catalog.Type{Kind: catalog.Struct, Fields: columns(t.Fields())}
	case *iceberg.ListType:
		return catalog.Type{Kind: catalog.Array, Fields: columns(t.Fields())}
	case *iceberg.MapType:
		return catalog.Type{Kind: catalog.Map, Fields: columns(t.Fields())}
	case iceberg.DecimalType:
		return catalog.Type{Kind: catalog.Decimal, Precision: t.Precision(), Scale: t.Scale(), Raw: t.String()}
	case iceberg.FixedType:
		return catalog.Type{Kind: catalog.Binary, Raw: t.String()}
	default:
		converted := primitives[t.Type()]
		converted.Raw = t.String()
		return converted
	}
}

// defaultValue reads a default in Iceberg's JSON form for single values.
func defaultValue(t catalog.Type, value any) catalog.Value {
	var text string
	switch v := value.(type) {
	case nil:
		return catalog.Value{}
	case []byte:
		return catalog.BinaryValue(v)
	case float64:
		if t.Kind.IsInteger() && math.Abs(v) >= 1<<53 {
			return catalog.Value{} // JSON decoding may have rounded it
		}
		text = strconv.FormatFloat(v, 'f', -1, 64)
	default:
		text = fmt.Sprint(v)
	}
	parsed, err := catalog.ParseValue(t, text)
	if err != nil {
		return catalog.Value{}
	}
	return parsed
}
