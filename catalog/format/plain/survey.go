package plain

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/sniff"
)

const (
	// maxKept is the longest listing that is held in memory instead of being repeated.
	maxKept = 20_000
	// maxSampled is the most files that are opened to find a schema.
	maxSampled = 1024
)

// A survey is what one pass over the listing finds.
type survey struct {
	files  int
	newest entry
	// sample holds every stride-th file.
	sample []entry
	stride int
	// formats counts the files by their format, which is empty where nothing tells it.
	formats map[catalog.FileFormat]catalog.Tally
	// bare is the first file of an unknown format.
	bare *entry
	// partitions is filled where only the folder names tell the partition columns.
	partitions partitionSurvey
}

// survey lists the table. Where nothing declares the format it also settles that, by the
// content of files without an ending and then by what most bytes are in.
func (r *reader) survey(ctx context.Context) (*survey, error) {
	if !r.registered() {
		root, err := r.store.Stat(ctx, r.root)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err == nil && !root.IsDir && root.Size > 0 {
			r.single = &root
		}
	}
	found, err := r.pass(ctx)
	if err == nil && found.bare != nil && r.table.Columns == nil {
		var first sniff.Result
		if first, err = sniff.File(ctx, r.store, found.bare.Entry, "", smallSample); err == nil {
			r.bare = first.Layout.Format
			found, err = r.pass(ctx)
		}
	}
	if err == nil && len(found.formats) > 1 && r.table.Discovered {
		r.keepMainFormat(found.formats)
		found, err = r.pass(ctx)
	}
	if err != nil {
		return nil, err
	}
	return found, found.partitions.conflict
}

func (r *reader) keepMainFormat(tallies map[catalog.FileFormat]catalog.Tally) {
	formats := slices.Sorted(maps.Keys(tallies))
	for _, format := range formats {
		if tallies[format].Bytes > tallies[r.format].Bytes {
			r.format = format
		}
	}
	for _, format := range formats {
		if format != r.format {
			r.note("the table is read as %s; files of format %s are left out: %d", r.format, format, tallies[format].Files)
		}
	}
}

func (r *reader) pass(ctx context.Context) (*survey, error) {
	found := &survey{stride: 1, formats: map[catalog.FileFormat]catalog.Tally{}}
	r.kept, r.relist = nil, false
	for e, err := range r.entries(ctx) {
		if err != nil {
			return nil, err
		}
		found.add(e)
		if r.table.Columns == nil {
			found.partitions.add(e)
		}
		if r.relist = found.files > maxKept; r.relist {
			r.kept = nil
		} else {
			r.kept = append(r.kept, e)
		}
	}
	return found, nil
}

func (s *survey) add(e entry) {
	if s.files%s.stride == 0 {
		s.sample = append(s.sample, e)
	}
	if len(s.sample) > maxSampled {
		thinned := s.sample[:0]
		for i := 0; i < len(s.sample); i += 2 {
			thinned = append(thinned, s.sample[i])
		}
		s.sample, s.stride = thinned, 2*s.stride
	}
	if s.files++; s.files == 1 || e.Modified.After(s.newest.Modified) {
		s.newest = e
	}
	tally := s.formats[e.layout.Format]
	s.formats[e.layout.Format] = catalog.Tally{Files: tally.Files + 1, Bytes: tally.Bytes + e.Size}
	if e.layout.Format == "" && s.bare == nil {
		s.bare = &e
	}
}

// witnesses returns the files whose schemas are merged. The newest has the columns added last.
func (s *survey) witnesses() []entry {
	if s.files == 0 || slices.ContainsFunc(s.sample, func(e entry) bool { return e.Location == s.newest.Location }) {
		return s.sample
	}
	return append(s.sample, s.newest)
}
