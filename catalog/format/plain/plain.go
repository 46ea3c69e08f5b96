// Package plain reads tables that have no log of their own: files of Parquet, CSV, JSON Lines,
// ORC or Avro, with or without Hive-style partitions.
package plain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/footer"
	"github.com/lakeprof/lakeprof/catalog/internal/ordered"
	"github.com/lakeprof/lakeprof/catalog/internal/sniff"
)

// Open lists a plain table and settles its schema. It is a [catalog.FormatReader].
func Open(ctx context.Context, store catalog.Storage, table *catalog.Table, at catalog.AsOf) (*catalog.Snapshot, error) {
	switch {
	case table.Opaque != "":
		return nil, fmt.Errorf("adding up this table's files is %w: %s; profile it through a server engine such as Trino",
			catalog.ErrUnsupported, table.Opaque)
	case !at.IsLatest():
		return nil, fmt.Errorf("an earlier version is %w: a plain table keeps no history; scan it as it is now", catalog.ErrUnsupported)
	case table.Location == "" && table.Partitions == nil:
		return nil, errors.New("the catalog gives the table no location; set one, or profile it through a server engine")
	}
	r := &reader{store: store, table: table, root: catalog.CleanLocation(table.Location), keys: table.PartitionKeys}
	found, err := r.survey(ctx)
	if err == nil && found.files == 0 {
		err = r.checkEmpty(ctx)
	}
	if err == nil {
		err = r.settleColumns(ctx, found)
	}
	if err != nil {
		return nil, err
	}
	return &catalog.Snapshot{
		Format: catalog.Hive, Location: r.root, Changed: found.newest.Modified,
		Columns: r.columns, Inferred: r.inferred, Partitioning: slices.Clone(r.keys),
		Notes: r.notes, Files: r.files, Opener: store,
	}, nil
}

// A reader is one opened table. Nothing changes it once Open has returned.
type reader struct {
	store catalog.Storage
	table *catalog.Table
	root  string
	// single is set where the root is a file.
	single *catalog.Entry
	// format is that of the table's files, where the catalog does not give it.
	format catalog.FileFormat
	// bare is the format of the files whose names have no ending.
	bare catalog.FileFormat
	// kept holds the listing, unless it is too long to hold.
	kept   []entry
	relist bool

	keys     []string
	columns  []catalog.Column
	inferred bool
	// layouts holds what the sampled text files turned out to be, by location.
	layouts map[string]catalog.FileLayout
	notes   []string
}

func (r *reader) note(format string, args ...any) {
	const maxNotes = 10
	if text := fmt.Sprintf(format, args...); len(r.notes) < maxNotes && !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// checkEmpty tells a table without rows from one whose files are gone.
func (r *reader) checkEmpty(ctx context.Context) error {
	if r.root == "" {
		return nil
	}
	_, err := r.store.Stat(ctx, r.root)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	const fix = "restore the files, or correct the table's location"
	if isLocal(r.root) || r.table.Discovered {
		return fmt.Errorf("%s: %w; %s", r.root, fs.ErrNotExist, fix)
	}
	// On an object store an empty folder does not exist either.
	files, _ := strconv.ParseInt(r.table.Properties["numFiles"], 10, 64) // absent is as good as zero
	if rows := r.table.Stored.Rows; rows.N > 0 || files > 0 && !rows.Known {
		return fmt.Errorf("%s: %w, although the catalog's statistics say that the table has data; %s", r.root, fs.ErrNotExist, fix)
	}
	r.note("nothing is stored under %s: the table is empty, or its files are gone", r.root)
	return nil
}

func isLocal(location string) bool { return !strings.Contains(location, "://") }

func (r *reader) files(ctx context.Context, detail catalog.FileDetail) iter.Seq2[catalog.File, error] {
	entries := ordered.Values(r.kept)
	if r.relist {
		entries = r.entries(ctx)
	}
	files := ordered.Map(ctx, entries, r.describe)
	if detail == catalog.WithStats {
		return footer.Fill(ctx, r.store, r.columns, files)
	}
	return files
}

func (r *reader) describe(ctx context.Context, e entry) (catalog.File, error) {
	file := catalog.File{Location: e.Location, Size: e.Size, Modified: e.Modified, Layout: e.layout}
	var err error
	if file.Partition, file.Constants, err = r.partition(e); err != nil {
		return catalog.File{}, err
	}
	if r.needsSniffing(e.layout) {
		file.Layout, err = r.textLayout(ctx, e)
	}
	return file, err
}

// needsSniffing reports whether the catalog leaves open how a text file is laid out.
func (r *reader) needsSniffing(layout catalog.FileLayout) bool {
	return sniff.IsText(layout.Format) && (r.table.Columns == nil || layout.Format == catalog.CSV && layout.Separator == "")
}
