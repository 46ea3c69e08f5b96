package plain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/datafile"
	"github.com/lakeprof/lakeprof/catalog/internal/ordered"
	"github.com/lakeprof/lakeprof/catalog/internal/sniff"
)

// An entry is a listed file with what its place in the table says about it.
type entry struct {
	catalog.Entry
	layout catalog.FileLayout
	// keys and values spell the file's partition, unescaped.
	keys, values []string
}

// entries yields the table's data files.
func (r *reader) entries(ctx context.Context) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		for e, err := range r.candidates(ctx) {
			if (err != nil || r.format == "" || e.layout.Format == r.format) && !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// candidates yields the files that engines would read, before any are dropped for their format.
func (r *reader) candidates(ctx context.Context) iter.Seq2[entry, error] {
	switch {
	case r.single != nil:
		return ordered.Values([]entry{{Entry: *r.single, layout: r.layoutOf(*r.single, r.table.Layout)}})
	case !r.registered():
		return r.walk(ctx, r.root, r.table.Layout)
	}
	return func(yield func(entry, error) bool) {
		for entries, err := range ordered.Map(ctx, r.table.Partitions(ctx), r.listPartition) {
			if err != nil {
				yield(entry{}, err)
				return
			}
			for _, e := range entries {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
}

// registered reports whether the catalog, not the folder names, tells the partitions.
func (r *reader) registered() bool {
	return r.table.Partitions != nil && len(r.table.PartitionKeys) > 0
}

func (r *reader) listPartition(ctx context.Context, partition catalog.RegisteredPartition) ([]entry, error) {
	location := catalog.CleanLocation(partition.Location)
	if len(partition.Values) != len(r.table.PartitionKeys) || location == "" {
		return nil, fmt.Errorf("the catalog's partition %q lacks a location or a value for one of the keys %q; register it again",
			partition.Values, r.table.PartitionKeys)
	}
	layout := partition.Layout
	if layout.Format == "" {
		layout = r.table.Layout
	}
	entries, err := ordered.Collect(r.walk(ctx, location, layout))
	if err == nil && len(entries) == 0 && isLocal(location) {
		if _, err = r.store.Stat(ctx, location); errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("partition %s: %s: %w; restore its files or drop it from the catalog",
				partitionName(r.table.PartitionKeys, partition.Values), location, fs.ErrNotExist)
		}
	}
	for i := range entries {
		entries[i].keys, entries[i].values = r.table.PartitionKeys, partition.Values
	}
	return entries, err
}

// walk yields the files at any depth under a folder, without the hidden and the empty ones.
func (r *reader) walk(ctx context.Context, folder string, declared catalog.FileLayout) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		for file, err := range r.store.Walk(ctx, folder) {
			if err != nil {
				yield(entry{}, err)
				return
			}
			relative, _ := catalog.RelativeLocation(folder, file.Location)
			names := strings.Split(relative, "/")
			if file.Size == 0 || slices.ContainsFunc(names, datafile.Hidden) ||
				r.table.Discovered && !datafile.ParseName(file.Name()).IsData() {
				continue
			}
			e := entry{Entry: file, layout: r.layoutOf(file, declared)}
			for _, name := range names[:len(names)-1] {
				if key, value, ok := datafile.CutPartition(name); ok {
					e.keys, e.values = append(e.keys, key), append(e.values, value)
				}
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

// layoutOf completes the catalog's layout with what a file's name says.
func (r *reader) layoutOf(file catalog.Entry, layout catalog.FileLayout) catalog.FileLayout {
	name := datafile.ParseName(file.Name())
	switch {
	case r.table.Columns == nil:
		layout.Format = cmp.Or(layout.Format, name.Format, r.bare)
	case layout.Format == "" && !sniff.IsText(name.Format):
		// Text behind a serde that the catalog did not recognise is not guessed at.
		layout.Format = name.Format
	}
	if sniff.IsText(layout.Format) {
		layout.Gzip = name.Compression == datafile.Gzip
		if name.Compression != "" && !layout.Gzip && r.table.Columns != nil {
			return catalog.FileLayout{}
		}
	}
	return layout
}
