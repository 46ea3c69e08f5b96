// Package rest lists the tables and views of an Iceberg REST catalog.
package rest

import (
	"context"

	"github.com/lakeprof/lakeprof/catalog"
)

// Open connects to a catalog and reads its configuration.
func Open(context.Context, Options) (catalog.Catalog, error) {
	return nil, catalog.ErrUnsupported
}
