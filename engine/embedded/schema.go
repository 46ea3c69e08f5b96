package embedded

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

// A stored is a column, or a struct's field, as a file holds it.
type stored struct {
	name string
	// id is the field ID, where hasID is set.
	id    int
	hasID bool
	// duckType is the type that DuckDB reads a scalar as. It is empty for nested types.
	duckType string
	// fields is set for a struct.
	fields []stored
}

// find returns the position, from 1, of the stored column that holds a table's column, or 0.
func find(among []stored, column catalog.Column, byID bool) int {
	if byID && slices.ContainsFunc(among, func(s stored) bool { return s.hasID }) {
		return 1 + slices.IndexFunc(among, func(s stored) bool { return s.hasID && s.id == column.ID })
	}
	names := column.StoredNames
	if names == nil {
		names = []string{column.Name}
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, name := range names {
			if i := slices.IndexFunc(among, func(s stored) bool { return same(s.name, name) }); i >= 0 {
				return i + 1
			}
		}
	}
	return 0
}

const schemaColumns = "name, num_children, field_id, duckdb_type, repetition_type, converted_type"

// parquetSchemas returns each file's columns. Files with the same schema share one pointer.
func (e *Engine) parquetSchemas(ctx context.Context, paths []string) (map[string]*[]stored, error) {
	schemas := map[string]*[]stored{}
	if len(paths) == 0 {
		return schemas, nil
	}
	signatures, err := e.query(ctx, fmt.Sprintf(
		"SELECT file_name, md5(CAST(list_sort(list((column_id, %s))) AS varchar)) FROM parquet_schema(%s) WHERE column_id > 0 GROUP BY 1",
		schemaColumns, pathList(slices.Compact(slices.Sorted(slices.Values(paths)))...)))
	if err != nil {
		return nil, err
	}
	bySignature := map[string]*[]stored{}
	for _, row := range signatures {
		path, signature := row[0].String, row[1].String
		if bySignature[signature] == nil {
			elements, err := e.query(ctx, fmt.Sprintf("SELECT %s FROM parquet_schema(%s) ORDER BY column_id", schemaColumns, pathList(path)))
			if err != nil {
				return nil, err
			}
			root, _, err := readElement(elements)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			bySignature[signature] = &root.fields
		}
		schemas[path] = bySignature[signature]
	}
	for _, path := range paths {
		if schemas[path] == nil {
			return nil, fmt.Errorf("%s has no columns", path)
		}
	}
	return schemas, nil
}

// readElement reads one node of a schema that is listed depth first, and returns the elements after it.
func readElement(elements [][]sql.NullString) (stored, [][]sql.NullString, error) {
	if len(elements) == 0 {
		return stored{}, nil, errors.New("the Parquet schema is cut short")
	}
	element, rest := elements[0], elements[1:]
	node := stored{name: element[0].String, hasID: element[2].Valid}
	children, _ := strconv.Atoi(element[1].String)
	node.id, _ = strconv.Atoi(element[2].String)
	if children == 0 && element[4].String != "REPEATED" {
		node.duckType = element[3].String
	}
	for range children {
		child, after, err := readElement(rest)
		if err != nil {
			return stored{}, nil, err
		}
		node.fields, rest = append(node.fields, child), after
	}
	return node, rest, nil
}
