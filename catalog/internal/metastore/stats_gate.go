package metastore

import (
	"context"
	"errors"
	"sync"

	"github.com/lakeprof/lakeprof/catalog"
)

// maxStatsFailures is how many statistics calls in a row may fail before no more are made.
const maxStatsFailures = 3

// A StatsGate keeps a catalog's failing statistics call from failing or slowing a scan.
// The zero StatsGate is ready for use.
type StatsGate struct {
	mu       sync.Mutex
	failures int
	last     error
}

// Fetch adds the table's column statistics, or a note on why they are missing. The
// error of fetch should be short, and the same for the same cause. Fetch itself fails
// only when the context ends.
func (g *StatsGate) Fetch(ctx context.Context, table *catalog.Table, fetch func() ([]ColumnStats, error)) error {
	err := g.closed()
	if err == nil {
		var stats []ColumnStats
		stats, err = fetch()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		g.record(err)
		AddColumnStats(table, stats)
	}
	if err != nil {
		table.Notes = append(table.Notes, "the catalog's column statistics were not read: "+err.Error())
	}
	return nil
}

func (g *StatsGate) closed() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.failures < maxStatsFailures {
		return nil
	}
	return g.last
}

// A TableFault is a failure that concerns one table, and says nothing of the next.
type TableFault struct{ Reason string }

func (f TableFault) Error() string { return f.Reason }

func (g *StatsGate) record(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil || errors.As(err, new(TableFault)) {
		g.failures = 0
		return
	}
	g.failures++
	g.last = err
}
