package delta

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/lakeprof/lakeprof/catalog"
)

// A model is a table as plain rows. Columns are longs, and a row lacks its null values.
type model struct {
	// columns maps logical names to physical ones. The partition column is p.
	columns map[string]string
	files   map[string]modelFile
}

type modelFile struct {
	rows      []map[string]int64
	deleted   []int64
	partition any
	// stats is nil for a file written without them.
	stats object
}

// A simulation changes a model and writes each change to a log.
type simulation struct {
	testTable
	model
	versions []model
	// oldest is the first version that has survived the log's clean-up.
	oldest   int
	physical []string
	serial   int
}

func TestRandomHistories(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(parent, "")
		must(t, err)
		s := &simulation{testTable: testTable{t, root}, model: model{map[string]string{}, map[string]modelFile{}}}
		s.addColumn()
		s.record(protocolWith("columnMapping", "deletionVectors", "v2Checkpoint"), s.metadata())
		t.Repeat(map[string]func(*rapid.T){
			"append": s.appendFile, "append more": s.appendFile, "remove": s.removeFile, "delete": s.deleteRow,
			"restore": s.restore, "alter": s.alter, "checkpoint": s.writeCheckpoint,
		})
		s.verify(t, latest, s.model)
		version := rapid.IntRange(s.oldest, len(s.versions)-1).Draw(t, "version")
		s.verify(t, catalog.AsOf{Version: strconv.Itoa(version)}, s.versions[version])
		s.verify(t, catalog.AsOf{Time: day(1 + version)}, s.versions[version])
	})
}

func (s *simulation) next(prefix string) string {
	s.serial++
	return prefix + strconv.Itoa(s.serial)
}

func (s *simulation) record(actions ...object) {
	version := len(s.versions)
	s.commit(version, append(actions, object{"commitInfo": object{"timestamp": day(1 + version).UnixMilli()}})...)
	s.versions = append(s.versions, model{maps.Clone(s.columns), maps.Clone(s.files)})
}

func (s *simulation) addColumn() {
	s.physical = append(s.physical, s.next("col-"))
	s.columns[s.next("c")] = s.physical[len(s.physical)-1]
}

func (s *simulation) metadata() object {
	fields := []object{field("p", "long", physical(1, "col-p"))}
	for _, name := range slices.Sorted(maps.Keys(s.columns)) {
		fields = append(fields, field(name, "long", physical(2+slices.Index(s.physical, s.columns[name]), s.columns[name])))
	}
	return metadataWith(object{"delta.columnMapping.mode": "name"}, []string{"p"}, fields...)
}

func (s *simulation) action(kind, name string, structStats bool) object {
	file := s.files[name]
	body := object{"partitionValues": object{"col-p": file.partition}}
	stats := maps.Clone(file.stats)
	if len(file.deleted) > 0 {
		maps.Copy(body, inlineVectorOf(s.t, file.deleted...))
		if stats != nil {
			stats["tightBounds"] = false
		}
	}
	if stats != nil && structStats {
		body["stats_parsed"] = stats
	} else if stats != nil {
		body["stats"] = toJSON(stats)
	}
	return fileOf(kind, name, body)
}

func pick[V any](t *rapid.T, from map[string]V) string {
	if len(from) == 0 {
		t.Skip("nothing to pick")
	}
	return rapid.SampledFrom(slices.Sorted(maps.Keys(from))).Draw(t, "name")
}

func (s *simulation) appendFile(t *rapid.T) {
	file := modelFile{rows: make([]map[string]int64, rapid.IntRange(1, 4).Draw(t, "rows"))}
	partition := rapid.Int64Range(0, 2).Draw(t, "partition")
	for i := range file.rows {
		if file.rows[i] = (map[string]int64{}); partition > 0 {
			file.rows[i]["col-p"], file.partition = partition, fmt.Sprint(partition)
		}
	}
	lows, highs, nulls := object{}, object{}, object{}
	for _, column := range slices.Sorted(maps.Values(s.columns)) {
		var values []int64
		for _, row := range file.rows {
			if rapid.Bool().Draw(t, "has value") {
				row[column] = rapid.Int64Range(-50, 50).Draw(t, "value")
				values = append(values, row[column])
			}
		}
		if nulls[column] = len(file.rows) - len(values); len(values) > 0 {
			lows[column], highs[column] = slices.Min(values), slices.Max(values)
		}
	}
	if rapid.IntRange(0, 19).Draw(t, "stats") != 13 {
		file.stats = object{"numRecords": len(file.rows), "minValues": lows, "maxValues": highs, "nullCount": nulls}
	}
	name := s.next("f")
	s.files[name] = file
	s.record(s.action("add", name, false))
}

func (s *simulation) removeFile(t *rapid.T) {
	name := pick(t, s.files)
	remove := s.action("remove", name, false)
	delete(s.files, name)
	s.record(remove)
}

func (s *simulation) deleteRow(t *rapid.T) {
	name := pick(t, s.files)
	file := s.files[name]
	row := rapid.Int64Range(0, int64(len(file.rows)-1)).Draw(t, "row")
	if slices.Contains(file.deleted, row) {
		t.Skip("already deleted")
	}
	file.deleted = slices.Sorted(slices.Values(append(slices.Clone(file.deleted), row)))
	remove := s.action("remove", name, false)
	s.files[name] = file
	s.record(rapid.Permutation([]object{remove, s.action("add", name, false)}).Draw(t, "order")...)
}

// restore brings back the files of an earlier version, with the vectors that they had then.
func (s *simulation) restore(t *rapid.T) {
	target := s.versions[rapid.IntRange(0, len(s.versions)-1).Draw(t, "target")].files
	var actions []object
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if old, kept := target[name]; !kept || !slices.Equal(old.deleted, s.files[name].deleted) {
			actions = append(actions, s.action("remove", name, false))
		}
	}
	s.files = maps.Clone(target)
	for _, name := range slices.Sorted(maps.Keys(target)) {
		actions = append(actions, s.action("add", name, false))
	}
	s.record(actions...)
}

func (s *simulation) alter(t *rapid.T) {
	switch change := rapid.SampledFrom([]string{"add", "rename", "drop", "replace"}).Draw(t, "change"); change {
	case "add":
		s.addColumn()
	case "replace": // the name stays, but the old values must not show through
		name := pick(t, s.columns)
		s.physical = append(s.physical, s.next("col-"))
		s.columns[name] = s.physical[len(s.physical)-1]
	default:
		name := pick(t, s.columns)
		if change == "rename" {
			s.columns[s.next("c")] = s.columns[name]
		}
		delete(s.columns, name)
	}
	s.record(s.metadata())
}

func (s *simulation) writeCheckpoint(t *rapid.T) {
	version := len(s.versions) - 1
	form := rapid.SampledFrom([]string{"single", "parts", "half", "sidecar", "json"}).Draw(t, "form")
	structStats := form != "json" && rapid.Bool().Draw(t, "struct stats")
	head := []object{protocolWith("columnMapping", "deletionVectors", "v2Checkpoint"), s.metadata()}
	var files []object
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		files = append(files, s.action("add", name, structStats))
	}
	write := func(name string, actions ...object) {
		s.write(name, checkpointBytes(t, longColumns(s.physical...), 4, actions...))
	}
	switch form {
	case "single":
		write(logName(version, "checkpoint.parquet"), append(files, head...)...)
	case "parts":
		write(logName(version, "checkpoint.0000000001.0000000002.parquet"), append(head[:1:1], files[:len(files)/2]...)...)
		write(logName(version, "checkpoint.0000000002.0000000002.parquet"), append(head[1:], files[len(files)/2:]...)...)
	case "half":
		write(logName(version, "checkpoint.0000000001.0000000003.parquet"), head...)
		return
	case "sidecar":
		name := s.next("s") + ".parquet"
		write("_delta_log/_sidecars/"+name, files...)
		s.writeJSON(logName(version, "checkpoint."+someUUID+".json"), append(head, object{"sidecar": object{"path": name}})...)
	case "json":
		s.writeJSON(logName(version, "checkpoint."+someUUID+".json"), append(head, files...)...)
	}
	if rapid.Bool().Draw(t, "clean up") {
		for ; s.oldest < version; s.oldest++ {
			must(t, os.Remove(filepath.Join(s.root, logName(s.oldest, "json"))))
		}
	}
}

func (s *simulation) verify(t *rapid.T, at catalog.AsOf, want model) {
	snapshot := s.open(at)
	equal(t, "notes", snapshot.Notes, nil)
	equal(t, "history", int64(len(snapshot.History)), min(snapshot.Delta.LogVersions, catalog.MaxHistory))
	equal(t, "newest commit", snapshot.History[0].Version, snapshot.Version)
	files := s.liveFiles(snapshot)
	equal(t, "files", slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(want.files)))
	var rows []map[string]int64
	allCounted := true
	for name, file := range want.files {
		var deleted []int64
		for _, d := range files[name].Deletes {
			positions, err := d.Positions(t.Context())
			must(t, err)
			deleted = append(deleted, positions...)
		}
		equal(t, "deleted rows of "+name, deleted, file.deleted)
		allCounted = allCounted && file.stats != nil
		for i, row := range file.rows {
			if !slices.Contains(file.deleted, int64(i)) {
				rows = append(rows, row)
			}
		}
	}
	summary, err := catalog.Summarize(t.Context(), snapshot)
	must(t, err)
	equal(t, "rows are exact", summary.Rows.Kind == catalog.Exact, allCounted)
	check := checker{t: t}
	check.count("rows", summary.Rows, new(int64(len(rows))))
	equal(t, "columns", len(snapshot.Columns), len(want.columns)+1)
	for i, column := range snapshot.Columns {
		stored := want.columns[column.Name]
		if column.Name == "p" {
			stored = "col-p"
		}
		equal(t, "stored name", column.StoredNames, []string{stored})
		check.longs(column.Name, summary.Fields[i], rows, stored)
	}
}

func (c *checker) longs(name string, got catalog.FieldSummary, rows []map[string]int64, column string) {
	var values []int64
	for _, row := range rows {
		if value, ok := row[column]; ok {
			values = append(values, value)
		}
	}
	c.count(name+" nulls", got.Nulls, new(int64(len(rows)-len(values))))
	slices.Sort(values)
	values = slices.Compact(values)
	c.count(name+" distinct", got.Distinct, new(int64(len(values))))
	if len(values) > 0 {
		long := catalog.Type{Kind: catalog.BigInt}
		c.value(name+" min", long, got.Min, new(fmt.Sprint(values[0])))
		c.value(name+" max", long, got.Max, new(fmt.Sprint(values[len(values)-1])))
	} else if got.Min.Kind == catalog.Exact || got.Max.Kind == catalog.Exact {
		c.t.Errorf("%s has no values, but an exact minimum or maximum", name)
	}
}
