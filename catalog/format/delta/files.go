package delta

import (
	"context"
	"fmt"
	"iter"

	"github.com/lakeprof/lakeprof/catalog"
)

// A fileSource turns a state's live add actions into files. It changes nothing that it
// holds, so any number of listings may run at once.
type fileSource struct {
	state  *state
	schema *schema
}

func (s fileSource) files(ctx context.Context, detail catalog.FileDetail) iter.Seq2[catalog.File, error] {
	return func(yield func(catalog.File, error) bool) {
		root := s.state.log.root
		stats := newStatsReader(s.schema)
		err := s.state.eachLive(ctx, adds(s.schema, detail), func(key fileKey, add *fileAction) bool {
			file := catalog.File{
				Location: key.location,
				Size:     add.Size,
				Modified: fromMillis(add.ModificationTime),
				Layout:   catalog.FileLayout{Format: catalog.Parquet},
			}
			file.Rows, file.Stats = stats.read(add, detail)
			if err := s.complete(&file, add); err != nil {
				yield(catalog.File{}, inTable(root, fmt.Errorf("file %s: %w", add.Path, err)))
				return false
			}
			return yield(file, nil)
		})
		if err != nil {
			yield(catalog.File{}, inTable(root, err))
		}
	}
}

// complete gives a file its partition and its deletion vector.
func (s fileSource) complete(file *catalog.File, add *fileAction) (err error) {
	if add.Size < 0 {
		return fmt.Errorf("the log gives it a size of %d", add.Size)
	}
	if file.Partition, file.Constants, err = readPartition(s.schema.partitions, add.PartitionValues); err != nil {
		return err
	}
	if !add.Vector.present() {
		return nil
	}
	if file.Rows.Known && add.Vector.Cardinality > file.Rows.N {
		return fmt.Errorf("its deletion vector removes %d rows, but it has only %d", add.Vector.Cardinality, file.Rows.N)
	}
	deleted, err := add.Vector.asDelete(s.state.log.store, s.state.log.root, file.Location)
	file.Deletes = []catalog.Delete{deleted}
	return err
}
