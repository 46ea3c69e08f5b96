// Package format opens a table of any format that lakeprof reads natively.
package format

import (
	"context"
	"fmt"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/format/delta"
	"github.com/lakeprof/lakeprof/catalog/format/hudi"
	"github.com/lakeprof/lakeprof/catalog/format/iceberg"
	"github.com/lakeprof/lakeprof/catalog/format/plain"
)

var readers = map[catalog.Format]catalog.FormatReader{
	catalog.Delta:   delta.Open,
	catalog.Iceberg: iceberg.Open,
	catalog.Hudi:    hudi.Open,
	catalog.Hive:    plain.Open,
}

// Open is the [catalog.FormatReader] that picks a reader by the table's format.
// A view, or a table of another format, gives [catalog.ErrUnsupported].
func Open(ctx context.Context, store catalog.Storage, table *catalog.Table, at catalog.AsOf) (*catalog.Snapshot, error) {
	read, ok := readers[table.Format]
	if !ok {
		return nil, fmt.Errorf("%s: reading the files of format %q is %w; profile it through a server engine such as Trino",
			table.Name, table.Format, catalog.ErrUnsupported)
	}
	return read(ctx, store, table, at)
}
