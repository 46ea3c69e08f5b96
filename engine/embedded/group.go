package embedded

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine/internal/onepass"
)

// A group is files that one call of a reader function can read, and the way from the
// table's columns to theirs. In SQL the files' columns are t.p1, t.p2 and so on.
type group struct {
	snapshot *catalog.Snapshot
	layout   catalog.FileLayout
	// columns is nil for JSON Lines, where p1 holds the whole object.
	columns []stored
	paths   []string
	files   []catalog.File
	// joins drop the deleted rows.
	joins string
}

func (g *group) from() string {
	paths := pathList(g.paths...)
	aliases := make([]string, max(1, len(g.columns)))
	for i := range aliases {
		aliases[i] = "p" + strconv.Itoa(i+1)
	}
	compression := "uncompressed"
	if g.layout.Gzip {
		compression = "gzip"
	}
	var reader string
	switch g.layout.Format {
	case catalog.CSV:
		reader = fmt.Sprintf("read_csv(%s, hive_partitioning = false, compression = '%s', %s)", paths, compression, g.csvOptions(aliases))
	case catalog.JSONLines:
		reader = fmt.Sprintf("read_ndjson_objects(%s, hive_partitioning = false, compression = '%s')", paths, compression)
	default:
		reader = "read_parquet(" + paths + ", hive_partitioning = false, can_have_nan = true)"
	}
	return reader + " t(" + strings.Join(aliases, ", ") + ")" + g.joins
}

func (g *group) csvOptions(aliases []string) string {
	layout := g.layout
	options := fmt.Sprintf("auto_detect = false, header = false, null_padding = true, strict_mode = false, "+
		"delim = %s, quote = %s, escape = %s, nullstr = %s, skip = %d, columns = {%s: 'VARCHAR'}",
		textLiteral(layout.Separator), textLiteral(layout.Quote), textLiteral(layout.Escape), textLiteral(layout.NullText),
		layout.SkipLines, strings.Join(aliases, ": 'VARCHAR', "))
	if layout.Encoding != "" {
		options += ", encoding = " + onepass.Literal(layout.Encoding)
	}
	return options
}

// A place is where a field's values are in a group's files.
type place struct {
	// sql is empty where the files lack the field.
	sql string
	at  stored
	// parent is the enclosing struct, if the field is in one.
	parent *place
}

// locate follows a path of columns, each a field of the one before, into the files.
func (g *group) locate(path []catalog.Column) place {
	column := path[len(path)-1]
	var here place
	among, outer := g.columns, "t.p1"
	if len(path) > 1 {
		parent := g.locate(path[:len(path)-1])
		if here.parent = &parent; parent.sql == "" {
			return here
		}
		among, outer = parent.at.fields, parent.sql
	}
	if g.layout.Format == catalog.JSONLines {
		pointer := "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(column.Name)
		here.sql = "nullif(json_extract(" + outer + ", " + textLiteral(pointer) + "), 'null')"
		return here
	}
	switch position := find(among, column, g.snapshot.MatchByID); {
	case position == 0, column.Type.Kind == catalog.Void:
	case here.parent == nil:
		here.sql, here.at = "t.p"+strconv.Itoa(position), among[position-1]
	default:
		here.sql, here.at = fmt.Sprintf("struct_extract_at(%s, %d)", outer, position), among[position-1]
	}
	return here
}

// scalar returns a scalar field in the table's type.
func (g *group) scalar(path []catalog.Column) string {
	column := path[len(path)-1]
	if len(path) > 1 {
		return g.storedScalar(path)
	}
	values, constant := make([]string, len(g.files)), make([]string, len(g.files))
	for i, file := range g.files {
		at := slices.IndexFunc(file.Constants, func(c catalog.Constant) bool { return c.Column == column.Name })
		values[i], constant[i] = literal(catalog.Value{}, column.Type), strconv.FormatBool(at >= 0)
		if at >= 0 {
			values[i] = literal(file.Constants[at].Value, column.Type)
		}
	}
	switch {
	case !slices.Contains(constant, "true"):
		return g.storedScalar(path)
	case !slices.Contains(constant, "false"):
		return perFile(values)
	default:
		return "CASE WHEN " + perFile(constant) + " THEN " + perFile(values) + " ELSE " + g.storedScalar(path) + " END"
	}
}

// perFile picks the value that belongs to a row's file.
func perFile(values []string) string {
	if !slices.ContainsFunc(values, func(v string) bool { return v != values[0] }) {
		return values[0]
	}
	return "[" + strings.Join(values, ", ") + "][CAST(t.file_index AS BIGINT) + 1]"
}

func (g *group) storedScalar(path []catalog.Column) string {
	column, here := path[len(path)-1], g.locate(path)
	switch {
	case here.sql == "" && here.parent == nil:
		return literal(column.Default, column.Type)
	case here.sql == "" && here.parent.sql == "":
		return literal(catalog.Value{}, column.Type)
	case here.sql == "":
		return "CASE WHEN " + here.parent.sql + " IS NOT NULL THEN " + literal(column.Default, column.Type) + " END"
	case g.layout.Format == catalog.JSONLines:
		return parseText("json_extract_string("+here.sql+", '$')", column.Type, g.layout, g.snapshot.Inferred)
	case g.layout.Format == catalog.CSV:
		return parseText(here.sql, column.Type, g.layout, g.snapshot.Inferred)
	default:
		return convert(here.sql, here.at.duckType, column.Type)
	}
}

// operand returns a field as [onepass.Source] wants it.
func (g *group) operand(path []catalog.Column) string {
	kind := path[len(path)-1].Type.Kind
	if kind.IsScalar() {
		return g.scalar(path)
	}
	x, sized := g.locate(path).sql, kind == catalog.Array || kind == catalog.Map
	switch {
	case x == "":
		return cast("NULL", "BIGINT")
	case g.layout.Format == catalog.CSV && (sized || kind == catalog.Struct):
		return "CAST(error('the embedded engine does not read nested types in delimited text: use Trino') AS BIGINT)"
	case !sized:
		return "CASE WHEN " + x + " IS NOT NULL THEN 1 END"
	case g.layout.Format == catalog.JSONLines && kind == catalog.Array:
		return cast("json_array_length("+x+")", "BIGINT")
	case g.layout.Format == catalog.JSONLines:
		return "len(json_keys(" + x + "))"
	case kind == catalog.Array:
		return "len(" + x + ")"
	default:
		return cast("cardinality("+x+")", "BIGINT")
	}
}

// named returns a column the way that a user's filter expects it.
func (g *group) named(path []catalog.Column) string {
	t := path[len(path)-1].Type
	if t.Kind.IsScalar() {
		return g.scalar(path)
	}
	x := g.locate(path).sql
	if t.Kind != catalog.Struct || len(t.Fields) == 0 {
		if x == "" {
			return "NULL"
		}
		return x
	}
	fields := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = textLiteral(field.Name) + ": " + g.named(append(slices.Clip(path), field))
	}
	present := "false"
	if x != "" {
		present = x + " IS NOT NULL"
	}
	return "CASE WHEN " + present + " THEN {" + strings.Join(fields, ", ") + "} END"
}
