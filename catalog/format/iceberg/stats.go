package iceberg

import (
	"math"
	"strconv"

	"github.com/lakeprof/lakeprof/catalog"
)

// A statsReader turns one entry's metrics after another into statistics, in a slice that it reuses.
type statsReader struct {
	*reader
	stats []catalog.FileStats
	// values has the count of each field's values, nulls included.
	values []catalog.Count
}

func newStatsReader(r *reader) *statsReader {
	n := len(r.schema.fields)
	return &statsReader{reader: r, stats: make([]catalog.FileStats, n), values: make([]catalog.Count, n)}
}

func (s *statsReader) read(e *entry, file *catalog.File) []catalog.FileStats {
	clear(s.stats)
	clear(s.values)
	fields := s.schema.fields
	measured := max(
		spread(s.schema, e.File.Values, func(i int, n *int64) { s.values[i] = countOf(n) }),
		spread(s.schema, e.File.Nulls, func(i int, n *int64) { s.stats[i].Nulls = countOf(n) }),
		spread(s.schema, e.File.NaNs, func(i int, n *int64) { s.stats[i].NaNs = countOf(n) }),
		spread(s.schema, e.File.Lower, func(i int, b *[]byte) { s.stats[i].Min = boundValue(fields[i].Type, *b) }),
		spread(s.schema, e.File.Upper, func(i int, b *[]byte) { s.stats[i].Max = boundValue(fields[i].Type, *b) }))

	for i, field := range fields {
		stats := &s.stats[i]
		if field.ID > measured && s.addedAfter(e, field.ID, measured) {
			s.fillAbsent(i, file.Rows)
			continue
		}
		// Some writers leave the rows of a null struct out of its fields' counts.
		counted := s.values[i] == file.Rows || !s.values[i].Known && len(field.Path) == 1
		if !counted || len(field.Type.Fields) > 0 || file.Rows.Known && stats.Nulls.N > file.Rows.N {
			stats.Nulls = catalog.Count{}
		}
		if !stats.Nulls.Known && s.schema.neverNull[i] {
			stats.Nulls = catalog.CountOf(0)
		}
		judgeBounds(stats, field.Type, file.Layout.Format)
	}
	// A struct is never null if one of its fields is not.
	for i := len(fields) - 1; i >= 0; i-- {
		if parent := s.schema.parent[i]; parent >= 0 && s.stats[i].Nulls.Is(0) {
			s.stats[parent].Nulls = catalog.CountOf(0)
		}
	}
	return s.stats
}

// spread hands each metric of a field in the schema to set, and returns the highest field ID among them all.
func spread[T any](s *schema, metrics []metric[*T], set func(place int, value *T)) (last int) {
	for _, m := range metrics {
		if m.ID < firstReservedID {
			last = max(last, m.ID)
		}
		if i, read := s.position[m.ID]; read && m.Value != nil {
			set(i, m.Value)
		}
	}
	return last
}

// firstReservedID starts the IDs of metadata columns, such as the row lineage that data files may hold.
const firstReservedID = math.MaxInt32 - 200

// addedAfter reports whether a field is newer than the entry's file. Missing metrics do not
// show that, since they are optional; the schema at the file's commit does, as IDs only grow.
// That schema is not believed if the file has metrics beyond it.
func (s *statsReader) addedAfter(e *entry, id, measured int) bool {
	if s.schema.mapped {
		return false
	}
	last := 0
	if e.Snapshot != nil {
		if commit := s.meta.byID[snapshotID(strconv.FormatInt(*e.Snapshot, 10))]; commit != nil && commit.SchemaID != nil {
			last = s.schema.lastID[*commit.SchemaID]
		}
	}
	if last == 0 {
		last = e.manifest.lastID()
	}
	return last > 0 && measured <= last && id > last
}

// fillAbsent describes a field that the file lacks, and which so reads as its default.
func (s *statsReader) fillAbsent(i int, rows catalog.Count) {
	stats, value := &s.stats[i], s.schema.fields[i].Default
	switch parent := s.schema.parent[i]; {
	case value.IsNull(), parent >= 0 && rows.Known && s.stats[parent].Nulls == rows:
		stats.Nulls = rows
	case value.IsFinite():
		// Inside a struct the default shows only in the rows where the struct is not null.
		stats.Min, stats.Max, stats.Loose, stats.NaNs = value, value, parent >= 0, catalog.CountOf(0)
		if parent < 0 {
			stats.Nulls = catalog.CountOf(0)
		}
	}
}

// judgeBounds drops the bounds that cannot be trusted and marks those that may not be values.
func judgeBounds(stats *catalog.FileStats, t catalog.Type, format catalog.FileFormat) {
	both := !stats.Min.IsNull() && !stats.Max.IsNull()
	switch {
	case t.Kind.IsFloating() && (isNaN(stats.Min) || isNaN(stats.Max)), // early writers let NaN spoil both
		both && stats.Min.Compare(stats.Max) > 0,
		t.Kind == catalog.UUID && stats.Min != stats.Max: // Java orders UUIDs as signed numbers, the others as bytes
		stats.Min, stats.Max = catalog.Value{}, catalog.Value{}
	case format == catalog.ORC && isTimestamp(t): // ORC's statistics stop at milliseconds
		stats.Loose = true
	case t.Kind == catalog.String, t.Kind == catalog.Binary:
		// The writer may have cut them at any length, and would have raised a cut maximum.
		stats.Loose = stats.Min != stats.Max
	}
}

func isNaN(v catalog.Value) bool { return !v.IsNull() && math.IsNaN(v.Float64()) }
