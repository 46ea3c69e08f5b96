package metastore

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/sparktype"
)

const sparkSchemaKey = "spark.sql.sources.schema"

// readSchema fills in the table's columns and partition keys.
func (e *Entry) readSchema(table *catalog.Table) error {
	spark, err := e.sparkSchema()
	placeholder := e.hasPlaceholderSchema()
	switch {
	case err != nil && placeholder && table.Format == catalog.Hive:
		return fmt.Errorf("%w; create the table again in Spark", err)
	case err != nil:
		table.Notes = append(table.Notes, err.Error())
	}
	if !placeholder {
		table.Columns = convert(e.Storage.Columns, spark)
	} else if len(spark) > 0 {
		table.Columns = spark
	}
	for _, key := range e.partitionKeys(spark) {
		if at := indexOf(table.Columns, key.Name); at >= 0 {
			key.Name = table.Columns[at].Name
		} else if table.Columns != nil {
			table.Columns = append(table.Columns, key)
		}
		table.PartitionKeys = append(table.PartitionKeys, key.Name)
	}
	return nil
}

// hasPlaceholderSchema reports whether the entry has no columns, or the one that Spark
// registers for a table that Hive cannot read.
func (e *Entry) hasPlaceholderSchema() bool {
	columns := e.Storage.Columns
	return len(columns) == 0 || len(columns) == 1 && columns[0].Name == "col" &&
		ParseType(columns[0].Type).String() == "array<string>" && (e.provider() != "" || e.is("table_type", "delta"))
}

func (e *Entry) partitionKeys(spark []catalog.Column) []catalog.Column {
	if len(e.PartitionKeys) > 0 {
		return convert(e.PartitionKeys, spark)
	}
	var keys []catalog.Column
	for i := 0; ; i++ {
		at := indexOf(spark, e.Parameters[sparkSchemaKey+".partCol."+strconv.Itoa(i)])
		if at < 0 {
			return keys
		}
		keys = append(keys, spark[at])
	}
}

// convert takes the spelling of names from Spark's schema, since the metastore lowers their case.
func convert(columns []Column, spark []catalog.Column) []catalog.Column {
	converted := make([]catalog.Column, len(columns))
	for i, column := range columns {
		converted[i] = catalog.Column{Name: column.Name, Type: ParseType(column.Type)}
		if column.Comment != "from deserializer" {
			converted[i].Comment = column.Comment
		}
		if at := indexOf(spark, column.Name); at >= 0 {
			converted[i].Name, converted[i].Tags = spark[at].Name, slices.Clone(spark[at].Tags)
		}
		for _, key := range slices.Sorted(maps.Keys(column.Parameters)) {
			if !strings.HasPrefix(key, "iceberg.field.") {
				converted[i].Tags = append(converted[i].Tags, key+"="+column.Parameters[key])
			}
		}
	}
	return converted
}

func indexOf(columns []catalog.Column, name string) int {
	return slices.IndexFunc(columns, func(c catalog.Column) bool { return name != "" && strings.EqualFold(c.Name, name) })
}

// sparkSchema returns the schema that Spark keeps in the parameters, whole or in numbered parts.
func (e *Entry) sparkSchema() ([]catalog.Column, error) {
	var text strings.Builder
	text.WriteString(e.Parameters[sparkSchemaKey])
	if count, cut := e.Parameters[sparkSchemaKey+".numParts"]; cut && text.Len() == 0 {
		parts, err := strconv.Atoi(count)
		if err != nil {
			return nil, fmt.Errorf("the property %s.numParts is %q, not a number", sparkSchemaKey, count)
		}
		for i := range parts {
			key := sparkSchemaKey + ".part." + strconv.Itoa(i)
			part, found := e.Parameters[key]
			if !found {
				return nil, fmt.Errorf("the property %s is missing", key)
			}
			text.WriteString(part)
		}
	}
	if text.Len() == 0 {
		return nil, nil
	}
	columns, err := sparktype.Parse(text.String())
	if err != nil {
		return nil, fmt.Errorf("the property %s: %w", sparkSchemaKey, err)
	}
	return columns, nil
}
