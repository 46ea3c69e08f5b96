package stack

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
)

// A Table is a table that a test made.
type Table struct {
	// Name is in lower case, as Trino stores it.
	Name catalog.Name
	// SQL is the quoted, fully qualified name in Trino.
	SQL string
	// Location is the table's folder, as a file:// or s3:// URL.
	Location string
}

// An Option is one table property, spelt for the table's format.
type Option func(catalog.Format) string

// With sets a table property, written as in Trino's WITH clause: "format = 'ORC'".
func With(property string) Option { return func(catalog.Format) string { return property } }

// PartitionedBy partitions a table by columns, or by transforms for Iceberg.
// A Hive table's partition columns must be its last ones.
func PartitionedBy(columns ...string) Option {
	literals := make([]string, len(columns))
	for i, column := range columns {
		literals[i] = literal(column)
	}
	return func(format catalog.Format) string {
		property := "partitioned_by"
		if format == catalog.Iceberg {
			property = "partitioning"
		}
		return fmt.Sprintf("%s = ARRAY[%s]", property, strings.Join(literals, ", "))
	}
}

// CreateTable has Trino write a query's rows to a new table, in Parquet unless an option says otherwise.
func (s Schema) CreateTable(t testing.TB, name, query string, options ...Option) Table {
	t.Helper()
	table := s.table(name, s.Location+"/"+folderName(name))
	Exec(t, fmt.Sprintf("CREATE TABLE %s %s AS %s", table.SQL, s.withClause(table, options), query))
	return table
}

// Register enters the folder of an existing Iceberg or Delta table in the catalog.
// Trino cannot register a table in the REST catalog.
func (s Schema) Register(t testing.TB, name, location string) Table {
	t.Helper()
	table := s.table(name, location)
	Exec(t, fmt.Sprintf("CALL %s.system.register_table(%s, %s, %s)",
		s.Catalog, literal(s.Name), literal(table.Name.Table), literal(table.Location)))
	return table
}

// RegisterHive enters a folder of plain files, and the partitions in it, in a Hive
// catalog. The columns are written as in SQL: "id bigint, day date".
func (s Schema) RegisterHive(t testing.TB, name, location, columns string, options ...Option) Table {
	t.Helper()
	table := s.table(name, location)
	with := s.withClause(table, options)
	Exec(t, fmt.Sprintf("CREATE TABLE %s (%s) %s", table.SQL, columns, with))
	if strings.Contains(with, "partitioned_by = ") {
		Exec(t, fmt.Sprintf("CALL %s.system.sync_partition_metadata(%s, %s, 'ADD')",
			s.Catalog, literal(s.Name), literal(table.Name.Table)))
	}
	return table
}

func (s Schema) table(name, location string) Table {
	if strings.HasPrefix(location, "/") {
		location = "file://" + location
	}
	return Table{
		Name:     catalog.Name{Namespace: []string{s.Name}, Table: strings.ToLower(name)},
		SQL:      s.SQL(name),
		Location: location,
	}
}

func (s Schema) withClause(table Table, options []Option) string {
	format := s.Catalog.Format()
	location := "location"
	if format == catalog.Hive {
		location = "external_location"
	}
	properties := []string{location + " = " + literal(table.Location)}
	for _, option := range options {
		properties = append(properties, option(format))
	}
	return "WITH (" + strings.Join(properties, ", ") + ")"
}

var oddCharacters = regexp.MustCompile(`[^a-z0-9_]+`)

// folderName keeps a table's odd name out of its location.
func folderName(table string) string {
	table = strings.ToLower(table)
	if !oddCharacters.MatchString(table) {
		return table
	}
	return "t" + oddCharacters.ReplaceAllString(table, "_") + uniqueSuffix()
}
