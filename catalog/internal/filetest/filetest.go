// Package filetest writes the files that tests of the metadata view read, and spells what they find.
package filetest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/storage"
)

// Local reads this machine's files.
var Local catalog.Storage = storage.New(storage.Options{AllowLocal: true})

// Write puts contents under their relative paths in a new temporary folder, and returns that folder.
func Write(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		location := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(location), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(location, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// Field returns a column that may be null.
func Field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// Parquet returns a file with one row group for each JSON array of rows.
func Parquet(t testing.TB, fields []arrow.Field, rowGroups ...string) string {
	t.Helper()
	var file bytes.Buffer
	schema := arrow.NewSchema(fields, nil)
	writer, err := pqarrow.NewFileWriter(schema, &file, parquet.NewWriterProperties(), pqarrow.DefaultWriterProps())
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range rowGroups {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		if err != nil {
			t.Fatal(err)
		}
		if err := writer.Write(batch); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// IDs returns a Parquet file with a bigint column named id.
func IDs(t testing.TB, ids ...int) string {
	t.Helper()
	rows := make([]string, len(ids))
	for i, id := range ids {
		rows[i] = fmt.Sprintf(`{"id":%d}`, id)
	}
	return Parquet(t, []arrow.Field{Field("id", arrow.PrimitiveTypes.Int64)}, "["+strings.Join(rows, ",")+"]")
}

// Schema spells columns as "name type, name type".
func Schema(columns []catalog.Column) string {
	spelt := make([]string, len(columns))
	for i, column := range columns {
		spelt[i] = column.Name + " " + column.Type.String()
	}
	return strings.Join(spelt, ", ")
}

// Figures summarises a snapshot as a line for the table and one for each field that is not internal,
// such as "id bigint: 0 nulls, 1 to 9". An unknown figure is ?, and one that is not exact starts with ~.
func Figures(t testing.TB, snapshot *catalog.Snapshot) []string {
	t.Helper()
	summary, err := catalog.Summarize(t.Context(), snapshot)
	if err != nil {
		t.Fatal(err)
	}
	lines := []string{fmt.Sprintf("%d files, %s rows", summary.Files, spell(summary.Rows))}
	for i, field := range catalog.Flatten(snapshot.Columns) {
		if figures := summary.Fields[i]; !field.Internal {
			lines = append(lines, fmt.Sprintf("%s %s: %s nulls, %s to %s",
				strings.Join(field.Path, "."), field.Type, spell(figures.Nulls), spell(figures.Min), spell(figures.Max)))
		}
	}
	return lines
}

func spell[T any](stat catalog.Stat[T]) string {
	switch stat.Kind {
	case "":
		return "?"
	case catalog.Exact:
		return fmt.Sprint(stat.Value)
	default:
		return "~" + fmt.Sprint(stat.Value)
	}
}
