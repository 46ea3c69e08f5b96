package enginetest

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/format/plain"
	"github.com/lakeprof/lakeprof/catalog/storage"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/engine/internal/onepass"
)

// A Table is a local folder of Parquet files, or of none for a table without rows.
type Table struct {
	// Name is a plain word that no other table of the run has.
	Name    string
	Folder  string
	Columns []catalog.Column
}

// Plain returns the folder as a plain table.
func (table Table) Plain(t *testing.T) engine.Target {
	t.Helper()
	entry := &catalog.Table{
		Name: catalog.Name{Table: table.Name}, Format: catalog.Hive, Location: table.Folder,
		Columns: table.Columns, Layout: catalog.FileLayout{Format: catalog.Parquet},
	}
	snapshot, err := plain.Open(t.Context(), storage.New(storage.Options{AllowLocal: true}), entry, catalog.AsOf{})
	if err != nil {
		t.Fatal(err)
	}
	return engine.Target{Table: entry, Snapshot: snapshot}
}

// ColumnsSQL spells the columns for Trino's CREATE TABLE: "id" bigint, "day" date.
func (table Table) ColumnsSQL() string { return columnsSQL(table.Columns) }

func columnsSQL(columns []catalog.Column) string {
	spelt := make([]string, len(columns))
	for i, c := range columns {
		spelt[i] = onepass.Identifier(c.Name) + " " + typeSQL(c.Type)
	}
	return strings.Join(spelt, ", ")
}

func typeSQL(t catalog.Type) string {
	switch t.Kind {
	case catalog.Struct:
		return "row(" + columnsSQL(t.Fields) + ")"
	case catalog.Array:
		return "array(" + typeSQL(t.Fields[0].Type) + ")"
	case catalog.Map:
		return "map(" + typeSQL(t.Fields[0].Type) + ", " + typeSQL(t.Fields[1].Type) + ")"
	case catalog.Float:
		return "real"
	case catalog.String:
		return "varchar"
	case catalog.Binary:
		return "varbinary"
	case catalog.TimestampTZ:
		return "timestamp with time zone"
	default:
		return t.String()
	}
}

// null is a cell without a value.
const null = array.NullValueStr

// A column has its values as text: base64 for binary, and JSON for nested types.
type column struct {
	catalog.Column
	cells []string
}

func of(kind catalog.TypeKind, fields ...catalog.Column) catalog.Type {
	return catalog.Type{Kind: kind, Fields: fields}
}

func decimal(precision, scale int) catalog.Type {
	return catalog.Type{Kind: catalog.Decimal, Precision: precision, Scale: scale}
}

func listed(name string, t catalog.Type, cells ...string) column {
	return column{catalog.Column{Name: name, Type: t}, cells}
}

func generated(name string, t catalog.Type, rows int, cell func(row int) any) column {
	cells := make([]string, rows)
	for i := range cells {
		cells[i] = fmt.Sprint(cell(i))
	}
	return listed(name, t, cells...)
}

var arrowTypes = map[catalog.TypeKind]arrow.DataType{
	catalog.Boolean: arrow.FixedWidthTypes.Boolean, catalog.TinyInt: arrow.PrimitiveTypes.Int8, catalog.SmallInt: arrow.PrimitiveTypes.Int16,
	catalog.Int: arrow.PrimitiveTypes.Int32, catalog.BigInt: arrow.PrimitiveTypes.Int64,
	catalog.Float: arrow.PrimitiveTypes.Float32, catalog.Double: arrow.PrimitiveTypes.Float64,
	catalog.String: arrow.BinaryTypes.String, catalog.Binary: arrow.BinaryTypes.Binary, catalog.UUID: extensions.NewUUIDType(),
	catalog.Date: arrow.FixedWidthTypes.Date32, catalog.Time: arrow.FixedWidthTypes.Time64us,
	catalog.Timestamp: &arrow.TimestampType{Unit: arrow.Microsecond}, catalog.TimestampTZ: arrow.FixedWidthTypes.Timestamp_us,
}

func arrowFields(columns []catalog.Column) []arrow.Field {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: arrowTypes[c.Type.Kind], Nullable: true}
		switch inner := arrowFields(c.Type.Fields); c.Type.Kind {
		case catalog.Decimal:
			fields[i].Type = &arrow.Decimal128Type{Precision: int32(c.Type.Precision), Scale: int32(c.Type.Scale)}
		case catalog.Struct:
			fields[i].Type = arrow.StructOf(inner...)
		case catalog.Array:
			fields[i].Type = arrow.ListOf(inner[0].Type)
		case catalog.Map:
			fields[i].Type = arrow.MapOf(inner[0].Type, inner[1].Type)
		}
	}
	return fields
}

func writeTable(t *testing.T, folder string, files int, columns []column) Table {
	t.Helper()
	table := Table{Name: path.Base(t.Name()), Folder: folder}
	for _, c := range columns {
		table.Columns = append(table.Columns, c.Column)
	}
	schema, rows := arrow.NewSchema(arrowFields(table.Columns), nil), len(columns[0].cells)
	for i := range files {
		content, err := encode(schema, columns, rows*i/files, rows*(i+1)/files)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, fmt.Sprintf("part-%d.parquet", i)), content, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return table
}

func encode(schema *arrow.Schema, columns []column, from, to int) ([]byte, error) {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	for i, c := range columns {
		for _, cell := range c.cells[from:to] {
			if err := builder.Field(i).AppendValueFromString(cell); err != nil {
				return nil, fmt.Errorf("column %s: %w", c.Name, err)
			}
		}
	}
	batch := builder.NewRecordBatch()
	defer batch.Release()
	var file bytes.Buffer
	writer, err := pqarrow.NewFileWriter(schema, &file, parquet.NewWriterProperties(), pqarrow.DefaultWriterProps())
	if err == nil {
		err = writer.Write(batch)
	}
	if err == nil {
		err = writer.Close()
	}
	return file.Bytes(), err
}
