package iceberg

import (
	"context"
	"fmt"
	"io"

	"github.com/apache/iceberg-go/puffin"

	"github.com/lakeprof/lakeprof/catalog"
)

const thetaSketch = "apache-datasketches-theta-v1"

// A statisticsFile is a Puffin file of sketches. The table's metadata repeats its footer.
type statisticsFile struct {
	Snapshot snapshotID `json:"snapshot-id"`
	Path     string     `json:"statistics-path"`
	Size     int64      `json:"file-size-in-bytes"`
	Blobs    []blob     `json:"blob-metadata"`
}

type blob struct {
	Type       string  `json:"type"`
	Sequence   int64   `json:"sequence-number"`
	Fields     []int32 `json:"fields"`
	Properties textMap `json:"properties"`
}

// statisticsFor returns the statistics of a snapshot or of its nearest ancestor.
func (m *metadata) statisticsFor(chosen *snapshot) *statisticsFile {
	bySnapshot := map[snapshotID]*statisticsFile{}
	for i := range m.Statistics {
		bySnapshot[m.Statistics[i].Snapshot] = &m.Statistics[i]
	}
	for s := range m.ancestry(chosen) {
		if file := bySnapshot[s.ID]; file != nil {
			return file
		}
	}
	// Statistics can outlive their snapshot. Those of a later one say nothing about this one.
	var newest *statisticsFile
	for i, file := range m.Statistics {
		if chosen == nil || m.byID[file.Snapshot] != nil || len(file.Blobs) == 0 || file.Blobs[0].Sequence > chosen.Sequence {
			continue
		}
		if newest == nil || file.Blobs[0].Sequence >= newest.Blobs[0].Sequence {
			newest = &m.Statistics[i]
		}
	}
	return newest
}

// addStatistics adds the distinct counts. They are a bonus, so a failure is only a note.
func (r *reader) addStatistics(ctx context.Context, chosen *snapshot, result *catalog.Snapshot) {
	file := r.meta.statisticsFor(chosen)
	if file == nil {
		return
	}
	counts, complete := distinctCounts(file.Blobs)
	if !complete {
		if blobs, err := r.readBlobs(ctx, file); err != nil {
			result.Notes = append(result.Notes, fmt.Sprintf("the statistics file %s cannot be read: %v", file.Path, err))
		} else {
			counts, _ = distinctCounts(blobs)
		}
	}
	columns := map[string]catalog.StoredColumnStats{}
	for _, field := range r.schema.fields {
		if count := counts[field.ID]; count.Known {
			columns[catalog.JoinName(field.Path...)] = catalog.StoredColumnStats{Distinct: count}
		}
	}
	if len(columns) == 0 {
		return
	}
	result.Stored.Columns = columns
	if analyzed := r.meta.byID[file.Snapshot]; analyzed != nil {
		result.Stored.Analyzed = analyzed.Time.time()
	}
	result.Iceberg.Statistics = &catalog.IcebergStatistics{Snapshot: string(file.Snapshot), Stale: file.Snapshot != chosen.ID}
}

// distinctCounts returns the counts by field ID, and whether every sketch came with one.
func distinctCounts(blobs []blob) (counts map[int]catalog.Count, complete bool) {
	counts, complete = map[int]catalog.Count{}, true
	for _, b := range blobs {
		if b.Type == thetaSketch && len(b.Fields) == 1 {
			count := parseCount(b.Properties["ndv"])
			counts[int(b.Fields[0])] = count
			complete = complete && count.Known
		}
	}
	return counts, complete
}

func (r *reader) readBlobs(ctx context.Context, file *statisticsFile) ([]blob, error) {
	object, err := r.store.Open(ctx, r.paths.resolve(file.Path), file.Size)
	if err != nil {
		return nil, err
	}
	defer object.Close()
	footer, err := puffin.NewReader(io.NewSectionReader(object, 0, object.Size()))
	if err != nil {
		return nil, err
	}
	var blobs []blob
	for _, b := range footer.Blobs() {
		blobs = append(blobs, blob{Type: string(b.Type), Fields: b.Fields, Properties: b.Properties})
	}
	return blobs, nil
}
