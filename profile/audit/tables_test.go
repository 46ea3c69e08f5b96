//go:build cgo

package audit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/iceberg-go"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
)

type object = map[string]any

// rows makes n rows, numbered from zero.
func rows(n int, row func(i int) object) []object {
	made := make([]object, n)
	for i := range made {
		made[i] = row(i)
	}
	return made
}

func ids(n int) []object { return rows(n, func(i int) object { return object{"id": i} }) }

var arrowTypes = map[string]arrow.DataType{
	"long": arrow.PrimitiveTypes.Int64, "double": arrow.PrimitiveTypes.Float64, "string": arrow.BinaryTypes.String,
	"date": arrow.PrimitiveTypes.Date32, "decimal(9,2)": &arrow.Decimal128Type{Precision: 9, Scale: 2},
}

// A deltaTable is written commit by commit.
type deltaTable struct {
	*lake
	name           string
	entry          *catalog.Table
	fields         []arrow.Field
	metadata       object
	version, files int
	committed      time.Time
}

// delta registers a new table in place of any of that name. Each column is
// "name type", and may end in its metadata as JSON.
func (l *lake) delta(name string, columns ...string) *deltaTable {
	l.remove(name)
	d := &deltaTable{lake: l, name: name, entry: l.register(name, catalog.Delta, name), committed: time.Now()}
	var fields []object
	for _, column := range columns {
		parts := append(strings.SplitN(column, " ", 3), "{}")
		fields = append(fields, object{"name": parts[0], "type": parts[1], "nullable": true, "metadata": json.RawMessage(parts[2])})
		d.fields = append(d.fields, arrow.Field{Name: parts[0], Type: arrowTypes[parts[1]], Nullable: true})
	}
	d.metadata = object{"id": name, "schemaString": l.toJSON(object{"type": "struct", "fields": fields})}
	return d.commit(object{"protocol": object{"minReaderVersion": 1, "minWriterVersion": 2}}, object{"metaData": d.metadata})
}

// values registers a table t with one column, v.
func (l *lake) values(of string, n int, value func(i int) any) *deltaTable {
	return l.delta("t", "v "+of).add(rows(n, func(i int) object { return object{"v": value(i)} }))
}

func (l *lake) toJSON(value any) string {
	text, err := json.Marshal(value)
	must(l.T, err)
	return string(text)
}

func (d *deltaTable) commit(actions ...object) *deltaTable {
	text := d.toJSON(object{"commitInfo": object{"timestamp": d.committed.UnixMilli()}})
	for _, action := range actions {
		text += "\n" + d.toJSON(action)
	}
	d.write(fmt.Sprintf("%s/_delta_log/%020d.json", d.name, d.version), text)
	d.version++
	return d
}

func (d *deltaTable) alter(key string, value any) *deltaTable {
	d.metadata[key] = value
	return d.commit(object{"metaData": d.metadata})
}

func (d *deltaTable) set(property, value string) *deltaTable {
	return d.alter("configuration", object{property: value})
}

func (d *deltaTable) needs(readerFeature string) *deltaTable {
	features := []string{readerFeature}
	return d.commit(object{"protocol": object{"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features, "writerFeatures": features}})
}

// add writes one file. Its statistics are the row count, and whatever else is claimed.
func (d *deltaTable) add(data []object, claims ...object) *deltaTable {
	schema := arrow.NewSchema(d.fields, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(d.toJSON(data)))
	must(d.T, err)
	var file bytes.Buffer
	must(d.T, pqarrow.WriteTable(array.NewTableFromRecords(schema, []arrow.RecordBatch{batch}), &file, 1<<20, nil, pqarrow.DefaultWriterProps()))
	stats, partition, name := object{"numRecords": len(data)}, object{}, fmt.Sprintf("part-%d.parquet", d.files)
	for _, claim := range claims {
		maps.Copy(stats, claim)
	}
	keys, _ := d.metadata["partitionColumns"].([]string)
	for _, key := range keys {
		partition[key], name = data[0][key], fmt.Sprintf("%s=%s/%s", key, data[0][key], name)
	}
	d.write(d.name+"/"+name, file.String())
	return d.claim(object{"path": (&url.URL{Path: name}).EscapedPath(), "size": file.Len(), "stats": d.toJSON(stats), "partitionValues": partition})
}

// claim commits add actions, whose files need not exist for the metadata view.
func (d *deltaTable) claim(adds ...object) *deltaTable {
	actions := make([]object, len(adds))
	for i, add := range adds {
		if d.files++; add["path"] == nil {
			add["path"] = fmt.Sprintf("part-%d.parquet", d.files)
		}
		actions[i] = object{"add": add}
	}
	return d.commit(actions...)
}

// iceberg registers a table with one column, id, once write has filled it.
func (l *lake) iceberg(name string, write func(*icebergtest.Table)) *catalog.Table {
	table := icebergtest.Create(l.T, l.dir+"/"+name, 2, icebergtest.Column("id", iceberg.PrimitiveTypes.Int64))
	write(table)
	entry := l.register(name, catalog.Iceberg, name+"/db/t")
	entry.MetadataLocation = table.Current().MetadataLocation()
	return entry
}
