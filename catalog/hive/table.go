package hive

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/metastore"
)

// allPartitions is the metastore's way to ask for no limit.
const allPartitions = -1

func (c *client) describe(ctx context.Context, name catalog.Name, source *hms.Table) (*catalog.Table, error) {
	changed, _ := strconv.ParseInt(source.Parameters["transient_lastDdlTime"], 10, 64) // zero is unknown
	entry := &metastore.Entry{
		Name: name, Type: source.TableType, Owner: source.Owner,
		Created: unixTime(int64(source.CreateTime)), Updated: unixTime(changed),
		Parameters: source.Parameters, Storage: newDescriptor(source.Sd),
		PartitionKeys: newColumns(source.PartitionKeys), ViewText: source.ViewOriginalText,
	}
	table, err := entry.Table()
	if err != nil {
		return nil, err
	}
	if entry.RegistersPartitions() {
		table.Partitions = func(ctx context.Context) iter.Seq2[catalog.RegisteredPartition, error] {
			return c.partitions(ctx, entry)
		}
	}
	if columns := entry.StatsColumns(); len(columns) > 0 {
		fetch := func() ([]metastore.ColumnStats, error) { return c.columnStats(ctx, source, columns) }
		if err := c.stats.Fetch(ctx, table, fetch); err != nil {
			return nil, err
		}
	}
	return table, nil
}

func unixTime(seconds int64) time.Time {
	const year10000 = 253402300800
	if seconds <= 0 || seconds >= year10000 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

func newDescriptor(storage *hms.StorageDescriptor) metastore.Descriptor {
	if storage == nil {
		return metastore.Descriptor{}
	}
	descriptor := metastore.Descriptor{Columns: newColumns(storage.Cols), Location: storage.Location, InputFormat: storage.InputFormat}
	if serde := storage.SerdeInfo; serde != nil {
		descriptor.Serde, descriptor.SerdeParameters = serde.SerializationLib, serde.Parameters
	}
	return descriptor
}

func newColumns(fields []*hms.FieldSchema) []metastore.Column {
	columns := make([]metastore.Column, len(fields))
	for i, field := range fields {
		columns[i] = metastore.Column{Name: field.Name, Type: field.Type, Comment: field.Comment}
	}
	return columns
}

// partitions fetches the names first, since one reply cannot hold a large table's partitions.
func (c *client) partitions(ctx context.Context, entry *metastore.Entry) iter.Seq2[catalog.RegisteredPartition, error] {
	database, table := entry.Name.Namespace[0], entry.Name.Table
	return func(yield func(catalog.RegisteredPartition, error) bool) {
		fail := func(err error) {
			yield(catalog.RegisteredPartition{}, c.explain(ctx, "partitions of "+entry.Name.String(), err))
		}
		names, err := call(ctx, c.pool, func(ctx context.Context, api api) ([]string, error) {
			return api.GetPartitionNames(ctx, database, table, allPartitions)
		})
		if err != nil {
			fail(err)
			return
		}
		slices.Sort(names)
		for batch := range slices.Chunk(names, batchSize) {
			partitions, err := call(ctx, c.pool, func(ctx context.Context, api api) ([]*hms.Partition, error) {
				return api.GetPartitionsByNames(ctx, database, table, batch)
			})
			if err != nil {
				fail(err)
				return
			}
			slices.SortFunc(partitions, func(a, b *hms.Partition) int { return slices.Compare(a.Values, b.Values) })
			for _, partition := range partitions {
				if !yield(entry.Partition(partition.Values, newDescriptor(partition.Sd))) {
					return
				}
			}
		}
	}
}
