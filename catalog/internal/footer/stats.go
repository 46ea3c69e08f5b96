package footer

import (
	"bytes"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/lakeprof/lakeprof/catalog"
)

// Stats returns one entry for each field of catalog.Flatten(columns). Fields are matched
// by their stored names, else by name in any case. One that the file lacks is all null.
func (f *Footer) Stats(columns []catalog.Column) []catalog.FileStats {
	return f.appendStats(nil, columns, f.nodes)
}

func (f *Footer) appendStats(stats []catalog.FileStats, columns []catalog.Column, nodes []node) []catalog.FileStats {
	for i := range columns {
		column := &columns[i]
		stored := find(nodes, column, i)
		switch {
		case stored == nil || stored.Type.Kind == catalog.Void:
			stats = append(stats, catalog.FileStats{Nulls: catalog.CountOf(f.Rows())})
			stored = &node{}
		case (stored.Type.Kind == catalog.Struct) != (column.Type.Kind == catalog.Struct):
			stats = append(stats, make([]catalog.FileStats, len(catalog.Flatten(columns[i:i+1])))...)
			continue
		default:
			stats = append(stats, f.fieldStats(stored, column.Type))
		}
		if column.Type.Kind == catalog.Struct {
			stats = f.appendStats(stats, column.Type.Fields, stored.fields)
		}
	}
	return stats
}

// find looks at the column's own position first, which keeps wide tables linear.
func find(nodes []node, column *catalog.Column, position int) *node {
	names := column.StoredNames
	if len(names) == 0 {
		names = []string{column.Name}
	}
	if position < len(nodes) && nodes[position].Name == names[0] {
		return &nodes[position]
	}
	var folded *node
	for i := range nodes {
		if slices.Contains(names, nodes[i].Name) {
			return &nodes[i]
		}
		if folded == nil && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, nodes[i].Name) }) {
			folded = &nodes[i]
		}
	}
	return folded
}

func (f *Footer) fieldStats(stored *node, want catalog.Type) catalog.FileStats {
	stats := catalog.FileStats{Nulls: catalog.CountOf(0)}
	nans, bounded := catalog.CountOf(0), stored.Type.Kind.IsScalar()
	for group := range f.meta.RowGroups {
		rows := f.meta.RowGroups[group].NumRows
		if rows == 0 {
			continue
		}
		nulls := f.nulls(group, stored)
		stats.Nulls = add(stats.Nulls, nulls)
		if nulls.Is(rows) || !stored.Type.Kind.IsScalar() {
			continue
		}
		chunk := f.chunkStats(group, stored)
		nans = add(nans, chunk.NaNs)
		if bounded = bounded && !chunk.Min.IsNull() && !chunk.Max.IsNull(); bounded {
			enclose(&stats, &chunk)
		}
	}
	if stored.Type.Kind.IsFloating() {
		stats.NaNs = nans
	}
	if !bounded || !convertBounds(&stats, stored.Type, want) {
		stats.Min, stats.Max, stats.Loose = catalog.Value{}, catalog.Value{}, false
	}
	return stats
}

func add(a, b catalog.Count) catalog.Count {
	if !a.Known || !b.Known {
		return catalog.Count{}
	}
	return catalog.CountOf(a.N + b.N)
}

func enclose(stats, chunk *catalog.FileStats) {
	if stats.Min.IsNull() || chunk.Min.Compare(stats.Min) < 0 {
		stats.Min = chunk.Min
	}
	if stats.Max.IsNull() || chunk.Max.Compare(stats.Max) > 0 {
		stats.Max = chunk.Max
	}
	stats.Loose = stats.Loose || chunk.Loose
}

// nulls counts the rows of a row group in which the node is null. Parquet counts nulls only
// for leaves, so a nested node needs a leaf that is never null by itself, or a histogram of
// definition levels. Writers disagree on what counts as null in a repeated leaf.
func (f *Footer) nulls(group int, stored *node) catalog.Count {
	if stored.level == 0 {
		return catalog.CountOf(0)
	}
	rowGroup := f.meta.RowGroups[group]
	for leaf := stored.firstLeaf; leaf < stored.endLeaf; leaf++ {
		chunk, column := rowGroup.Columns[leaf].MetaData, f.meta.Schema.Column(leaf)
		if chunk == nil {
			continue
		}
		deepest := int(column.MaxDefinitionLevel())
		if stats := chunk.Statistics; stats != nil && stats.NullCount != nil && column.MaxRepetitionLevel() == 0 {
			if n := *stats.NullCount; n == 0 || deepest == stored.level && n <= rowGroup.NumRows {
				return catalog.CountOf(n)
			}
		}
		if sizes := chunk.SizeStatistics; sizes != nil {
			if levels := sizes.DefinitionLevelHistogram; len(levels) == deepest+1 && sum(levels) == chunk.NumValues {
				return catalog.CountOf(sum(levels[:stored.level]))
			}
		}
	}
	return catalog.Count{}
}

func sum(counts []int64) int64 {
	var total int64
	for _, n := range counts {
		total += n
	}
	return total
}

// chunkStats returns a scalar's NaN count and bounds in one row group.
func (f *Footer) chunkStats(group int, stored *node) catalog.FileStats {
	var stats catalog.FileStats
	chunk, column := f.meta.RowGroups[group].Columns[stored.firstLeaf].MetaData, f.meta.Schema.Column(stored.firstLeaf)
	if chunk == nil || chunk.Statistics == nil {
		return stats
	}
	raw := chunk.Statistics
	if raw.NanCount != nil {
		stats.NaNs = catalog.CountOf(*raw.NanCount)
	}
	isBytes := column.PhysicalType() == parquet.Types.ByteArray || column.PhysicalType() == parquet.Types.FixedLenByteArray
	// Only for signed numbers do all writers, with or without a declared order, compare alike.
	unambiguous := !isBytes && column.SortOrder() == schema.SortSIGNED || column.PhysicalType() == parquet.Types.Boolean
	low, high := raw.MinValue, raw.MaxValue
	if low == nil && high == nil && unambiguous {
		low, high = raw.Min, raw.Max
	}
	// Trino compares in the order of the type without declaring so.
	inTypeOrder := column.ColumnOrder() == parquet.ColumnOrders.TypeDefinedOrder || f.meta.WriterVersion().App == "parquet-mr-trino"
	if low == nil || high == nil || !unambiguous && !inTypeOrder {
		return stats
	}
	encoded := metadata.EncodedStatistics{HasMin: true, HasMax: true, Min: low, Max: high}
	if !f.meta.WriterVersion().HasCorrectStatistics(column.PhysicalType(), column.LogicalType(), encoded, column.SortOrder()) {
		return stats
	}
	least, greatest := decodeValue(column, stored.Type, low), decodeValue(column, stored.Type, high)
	if least.IsNull() || greatest.IsNull() || least.Compare(greatest) > 0 {
		return stats
	}
	stats.Min, stats.Max = least, greatest

	// A writer that does not say whether its bounds are values may have shortened long ones.
	mayBeCut := stored.Type.Kind == catalog.String || stored.Type.Kind == catalog.Binary
	isExact := func(flag *bool) bool { return flag == nil && !mayBeCut || flag != nil && *flag }
	bothExact := isExact(raw.IsMinValueExact) && isExact(raw.IsMaxValueExact)
	stats.Loose = !bothExact && !bytes.Equal(low, high)
	return stats
}
