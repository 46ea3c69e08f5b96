package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lakeprof/lakeprof/catalog"
)

// pathFieldID is the reserved ID of file_path in a position delete file.
const pathFieldID = 2147483546

// A deleteFile is a live delete with the scope in which it applies.
type deleteFile struct {
	catalog.Delete
	sequence int64
	// firstPath and lastPath enclose the data files that a position delete names. Empty means unknown.
	firstPath, lastPath string
	positions           *positionFile
}

// A deleteIndex finds the deletes of a data file. Each list is in order of sequence number.
type deleteIndex struct {
	empty       bool
	byPath      map[string][]*deleteFile
	byPartition map[partitionKey][]*deleteFile
	// global holds the equality deletes written without partitioning, which apply to every partition.
	global []*deleteFile
}

func newDeleteIndex() *deleteIndex {
	return &deleteIndex{empty: true, byPath: map[string][]*deleteFile{}, byPartition: map[partitionKey][]*deleteFile{}}
}

// deleteIndex reads the delete manifests once. A failure is not kept, since it may be the context's.
func (r *reader) deleteIndex(ctx context.Context) (*deleteIndex, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.deletes != nil {
		return r.deletes, nil
	}
	index := newDeleteIndex()
	for e, err := range r.entries(ctx, true, catalog.WithStats) {
		if err != nil {
			return nil, err
		}
		if len(e.File.Key) > 0 {
			return nil, errEncrypted
		}
		d, err := r.newDelete(e)
		if err != nil {
			return nil, damaged("manifest", r.paths.resolve(e.manifest.Path), fmt.Errorf("delete file %s: %w", e.File.Path, err))
		}
		index.add(d, e.partition.partitionKey)
	}
	index.sort()
	r.deletes = index
	return index, nil
}

func (r *reader) newDelete(e *entry) (d *deleteFile, err error) {
	file := &e.File
	if e.Sequence == nil || !countOf(file.Rows).Known {
		return nil, errors.New("it has no sequence number or no record count")
	}
	d = &deleteFile{sequence: *e.Sequence, Delete: catalog.Delete{
		ID: file.Path, Location: r.paths.resolve(file.Path), Format: file.format(), Size: file.Size, Rows: *file.Rows,
	}}
	switch {
	case file.Content == contentEquality:
		d.Kind = catalog.EqualityDelete
		d.Key, err = r.schema.key(file.EqualityIDs)
	case d.Format == "puffin":
		if file.Referenced == "" || !countOf(file.Offset).Known || !countOf(file.Length).Known {
			return nil, errors.New("the deletion vector lacks its data file, offset or size")
		}
		d.Kind, d.ID, d.Size = catalog.DeletionVector, fmt.Sprintf("%s@%d", file.Path, *file.Offset), *file.Length
		d.Positions = vector{r.store, d.Location, *file.Offset, d.Size, d.Rows}.positions
	default:
		d.Kind = catalog.PositionDelete
		d.firstPath, d.lastPath = pathBound(file.Lower), pathBound(file.Upper)
		d.positions = &positionFile{store: r.store, location: d.Location, format: d.Format}
	}
	if file.Referenced != "" && d.Kind != catalog.EqualityDelete {
		d.firstPath, d.lastPath = file.Referenced, file.Referenced
	}
	return d, err
}

func pathBound(bounds []metric[*[]byte]) string {
	for _, bound := range bounds {
		if bound.ID == pathFieldID && bound.Value != nil {
			return string(*bound.Value)
		}
	}
	return ""
}

func (x *deleteIndex) add(d *deleteFile, partition partitionKey) {
	x.empty = false
	switch {
	case d.firstPath != "" && d.firstPath == d.lastPath:
		x.byPath[d.firstPath] = append(x.byPath[d.firstPath], d)
	case d.Kind == catalog.EqualityDelete && partition.label == "":
		x.global = append(x.global, d)
	default:
		x.byPartition[partition] = append(x.byPartition[partition], d)
	}
}

func (x *deleteIndex) sort() {
	bySequence := func(a, b *deleteFile) int { return cmp.Compare(a.sequence, b.sequence) }
	slices.SortStableFunc(x.global, bySequence)
	for _, list := range x.byPath {
		slices.SortStableFunc(list, bySequence)
	}
	for _, list := range x.byPartition {
		slices.SortStableFunc(list, bySequence)
	}
}

// match returns the deletes that apply to a data file. A delete of the file's own
// commit applies if it goes by position, and does not if it goes by value.
func (x *deleteIndex) match(e *entry) ([]catalog.Delete, error) {
	if x.empty {
		return nil, nil
	}
	path := e.File.Path
	if e.Sequence == nil {
		return nil, fmt.Errorf("%s has no sequence number, so its deletes are unknown: rewrite the table's manifests", path)
	}
	var vectors, positions, equalities []catalog.Delete
	for _, list := range [][]*deleteFile{x.byPath[path], x.byPartition[e.partition.partitionKey], x.global} {
		first, _ := slices.BinarySearchFunc(list, *e.Sequence, func(d *deleteFile, n int64) int { return cmp.Compare(d.sequence, n) })
		for _, d := range list[first:] {
			switch {
			case d.Kind == catalog.DeletionVector:
				vectors = append(vectors, d.Delete)
			case d.Kind == catalog.EqualityDelete && d.sequence > *e.Sequence:
				equalities = append(equalities, d.Delete)
			case d.Kind == catalog.PositionDelete && d.firstPath <= path && (d.lastPath == "" || path <= d.lastPath):
				applied := d.Delete
				applied.Positions = func(ctx context.Context) ([]int64, error) { return d.positions.of(ctx, path) }
				positions = append(positions, applied)
			}
		}
	}
	switch rows := countOf(e.File.Rows); {
	case len(vectors) == 0:
		return append(positions, equalities...), nil
	case len(vectors) > 1:
		return nil, fmt.Errorf("%s has %d deletion vectors where Iceberg allows one: scan an earlier snapshot", path, len(vectors))
	case rows.Known && vectors[0].Rows > rows.N:
		return nil, fmt.Errorf("%s has %d rows, but its deletion vector removes %d: scan an earlier snapshot", path, rows.N, vectors[0].Rows)
	default:
		// A vector holds all that earlier position deletes removed.
		return append(vectors, equalities...), nil
	}
}
