package hudi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/datafile"
	"github.com/lakeprof/lakeprof/catalog/internal/footer"
	"github.com/lakeprof/lakeprof/catalog/internal/widen"
)

const metaPrefix = "_hoodie_"

// metaFields lead every base file, but are left out of the schemas that commits record.
var metaFields = []string{"commit_time", "commit_seqno", "record_key", "partition_path", "file_name"}

// settleColumns finds the version's schema, and the partition columns that only paths hold.
func (r *reader) settleColumns(ctx context.Context, v *version) error {
	columns, err := r.dataColumns(ctx, v)
	if err != nil {
		return err
	}
	if v.schemaWithIDs != "" {
		if err := applyRenames(ctx, r.store, r.root, v.schemaWithIDs, columns); err != nil {
			return err
		}
	}
	if len(columns) == 0 {
		return nil
	}
	if !r.config.is("hoodie.populate.meta.fields", "false") {
		for _, field := range metaFields {
			if name := metaPrefix + field; widen.Index(columns, name) < 0 {
				r.columns = append(r.columns, catalog.Column{Name: name, Type: catalog.Type{Kind: catalog.String}})
			}
		}
	}
	r.columns = append(r.columns, columns...)
	for i := range r.columns {
		r.columns[i].Internal = strings.HasPrefix(r.columns[i].Name, metaPrefix)
	}
	r.addPathColumns()
	return nil
}

// dataColumns prefers the last commit's schema to a base file's, and that to the one from the table's creation.
func (r *reader) dataColumns(ctx context.Context, v *version) ([]catalog.Column, error) {
	if v.schema == "" && len(r.bases) > 0 {
		newest := slices.MaxFunc(r.bases, func(a, b dataFile) int { return strings.Compare(a.instant, b.instant) })
		if newest.format == catalog.Parquet {
			parsed, err := footer.Read(ctx, r.store, newest.Location, newest.Size)
			if err != nil {
				return nil, err
			}
			return parsed.Columns(), nil
		}
	}
	recorded := cmp.Or(v.schema, r.config.get(createSchemaKey))
	if recorded == "" {
		return slices.Clone(r.table.Columns), nil
	}
	columns, err := parseAvroSchema(recorded)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore the timeline, or commit to the table again", r.root, err)
	}
	return columns, nil
}

func (r *reader) addPathColumns() {
	dropped := r.config.is("hoodie.datasource.write.drop.partition.columns", "true")
	created, _ := parseAvroSchema(r.config.get(createSchemaKey)) // not every writer records it
	declared := slices.Concat(created, r.table.Columns)
	r.pathColumns = map[string]catalog.Column{}
	for _, field := range r.config.partitionFields() {
		at := widen.Index(r.columns, field)
		// A name with a dot is a struct's field, which writers never drop.
		if at >= 0 && !dropped || at < 0 && strings.Contains(field, ".") {
			continue
		}
		if at < 0 {
			column := catalog.Column{Name: field, Type: catalog.Type{Kind: catalog.String}}
			if known := widen.Index(declared, field); known >= 0 {
				column.Type = declared[known].Type
			}
			at, r.columns = len(r.columns), append(r.columns, column)
		}
		if r.config.formatsTimes(field) {
			r.columns[at].Type = catalog.Type{Kind: catalog.String}
		}
		r.pathColumns[field] = r.columns[at]
	}
}

// constants reads the values of the pathColumns from a partition's path.
func (r *reader) constants(partition string) ([]catalog.Constant, error) {
	if len(r.pathColumns) == 0 {
		return nil, nil
	}
	fields, levels := r.config.partitionFields(), strings.Split(partition, "/")
	if len(fields) == 1 {
		levels = []string{partition} // a lone value keeps its slashes
	}
	if len(levels) != len(fields) {
		return nil, fmt.Errorf("telling the values of %q from the partition path %q is %w; profile the table through Spark",
			fields, partition, catalog.ErrUnsupported)
	}
	var constants []catalog.Constant
	for i, field := range fields {
		column, fromPath := r.pathColumns[field]
		if !fromPath {
			continue
		}
		text := strings.TrimPrefix(levels[i], field+"=")
		if r.config.is("hoodie.datasource.write.partitionpath.urlencode", "true") {
			text = datafile.Unescape(text)
		}
		value, err := datafile.PartitionValue(column.Type, text)
		if err != nil {
			return nil, fmt.Errorf("partition column %s in %q: %w; profile the table through Spark", field, partition, err)
		}
		constants = append(constants, catalog.Constant{Column: column.Name, Value: value})
	}
	return constants, nil
}
