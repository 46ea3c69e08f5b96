// Package delta reads a Delta Lake table's transaction log.
package delta

import (
	"context"
	"fmt"

	"github.com/lakeprof/lakeprof/catalog"
)

var _ catalog.FormatReader = Open

// Open reads the table at table.Location as of one version.
func Open(_ context.Context, _ catalog.Storage, table *catalog.Table, _ catalog.AsOf) (*catalog.Snapshot, error) {
	return nil, fmt.Errorf("%s: reading a Delta log is %w", table.Location, catalog.ErrUnsupported)
}
