// Package iceberg reads Apache Iceberg tables of format versions 1 to 3.
package iceberg

import (
	"context"

	"github.com/lakeprof/lakeprof/catalog"
)

// Open reads a table's metadata at one version. It is a [catalog.FormatReader].
func Open(context.Context, catalog.Storage, *catalog.Table, catalog.AsOf) (*catalog.Snapshot, error) {
	return nil, catalog.ErrUnsupported
}
