package plain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/filetest"
	"github.com/lakeprof/lakeprof/catalog/internal/ordered"
)

var idAndDay = []catalog.Column{{Name: "id", Type: catalog.Type{Kind: catalog.BigInt}}, {Name: "day", Type: catalog.Type{Kind: catalog.Date}}}

func discovered(t *testing.T, files map[string]string) *catalog.Table {
	t.Helper()
	return &catalog.Table{Location: filetest.Write(t, files), Discovered: true}
}

func open(t *testing.T, table *catalog.Table) *catalog.Snapshot {
	t.Helper()
	snapshot, err := Open(t.Context(), filetest.Local, table, catalog.AsOf{})
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func check(t *testing.T, snapshot *catalog.Snapshot, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, filetest.Figures(t, snapshot)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func checkNote(t *testing.T, snapshot *catalog.Snapshot, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(snapshot.Notes, "\n"), want) {
		t.Errorf("no note has %q: %q", want, snapshot.Notes)
	}
}

func layouts(t *testing.T, snapshot *catalog.Snapshot) []catalog.FileLayout {
	t.Helper()
	var all []catalog.FileLayout
	for file, err := range snapshot.Files(t.Context(), catalog.WithoutStats) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, file.Layout)
	}
	return all
}

func registered(partitions ...catalog.RegisteredPartition) func(context.Context) iter.Seq2[catalog.RegisteredPartition, error] {
	return func(context.Context) iter.Seq2[catalog.RegisteredPartition, error] { return ordered.Values(partitions) }
}

func TestPartitionsFromFolders(t *testing.T) {
	snapshot := open(t, discovered(t, map[string]string{
		"day=2024-01-31/n=9/zip=01/tag=a%2Fb/part-0.parquet":                    filetest.IDs(t, 1, 2),
		"day=__HIVE_DEFAULT_PARTITION__/n=10/zip=20/tag=100%/sub/000000_0":      filetest.IDs(t, 7),
		"day=2024-01-31/n=9/zip=01/tag=a%2Fb/.part-0.parquet.crc":               "x",
		"day=2024-01-31/n=9/zip=01/tag=a%2Fb/part-1.parquet":                    "",
		"day=2024-01-31/n=9/zip=01/tag=a%2Fb/_temporary/attempt/part-2.parquet": "x",
		"_SUCCESS": "x", "README.md": "#", "schema.json": "{}",
	}))
	check(t, snapshot, "2 files, 3 rows", "id bigint: 0 nulls, 1 to 7", "day date: 1 nulls, 2024-01-31 to 2024-01-31",
		"n bigint: 0 nulls, 9 to 10", "zip string: 0 nulls, 01 to 20", "tag string: 0 nulls, 100% to a/b")
	checkNote(t, snapshot, "jsonl are left out: 1")
	if got := strings.Join(snapshot.Partitioning, " "); got != "day n zip tag" || snapshot.Inferred || time.Since(snapshot.Changed) > time.Minute {
		t.Errorf("partitioned by %s, inferred %t, changed %s", got, snapshot.Inferred, snapshot.Changed)
	}
}

func TestSchemasAreMerged(t *testing.T) {
	field, types := filetest.Field, arrow.PrimitiveTypes
	snapshot := open(t, discovered(t, map[string]string{
		"K=1/a.parquet": filetest.Parquet(t, []arrow.Field{field("k", types.Int32), field("n", types.Int32), field("odd", types.Int32)}, `[{"k":1,"n":1,"odd":1}]`),
		"K=2/b.parquet": filetest.Parquet(t, []arrow.Field{field("added", types.Float64), field("N", types.Int64), field("odd", arrow.BinaryTypes.String)},
			`[{"added":0.5,"N":5000000000}]`),
	}))
	check(t, snapshot, "2 files, 2 rows", "k int: 0 nulls, 1 to 2", "n bigint: 0 nulls, 1 to 5000000000",
		"odd int or string: 1 nulls, ? to ?", "added double: 1 nulls, 0.5 to 0.5")
	checkNote(t, snapshot, "int in some files and string in others")
}

func TestRegisteredPartitions(t *testing.T) {
	root := filetest.Write(t, map[string]string{
		"t/day=2024-01-01/f": filetest.IDs(t, 1), "t/day=2024-01-02/unregistered": filetest.IDs(t, 99),
		"elsewhere/f": filetest.IDs(t, 2, 3), "orc/f": "ORC",
	})
	inside := catalog.RegisteredPartition{Values: []string{"2024-01-01"}, Location: root + "/t/day=2024-01-01"}
	outside := catalog.RegisteredPartition{Values: []string{"2025-06-30"}, Location: "file:" + root + "/elsewhere/"}
	table := &catalog.Table{
		Location: root + "/t", Columns: idAndDay, PartitionKeys: []string{"day"},
		Layout: catalog.FileLayout{Format: catalog.Parquet}, Partitions: registered(inside, outside),
	}
	check(t, open(t, table), "2 files, 3 rows", "id bigint: 0 nulls, 1 to 3", "day date: 0 nulls, 2024-01-01 to 2025-06-30")

	table.Partitions = registered(inside, catalog.RegisteredPartition{Values: inside.Values, Location: root + "/orc", Layout: catalog.FileLayout{Format: catalog.ORC}})
	check(t, open(t, table), "2 files, ? rows", "id bigint: ? nulls, ? to ?", "day date: 0 nulls, 2024-01-01 to 2024-01-01")

	table.Partitions = nil
	check(t, open(t, table), "2 files, 2 rows", "id bigint: 0 nulls, 1 to 99", "day date: 0 nulls, 2024-01-01 to 2024-01-02")
}

func TestEachTextFileHasItsOwnLayout(t *testing.T) {
	snapshot := open(t, discovered(t, map[string]string{
		"y=1/a.csv": "id,price,note\n1,2,\n", "y=2/b.csv": "Prices\r\nPRICE;id\r\n2,5;2\r\n", "y=2/c.csv": "\n",
	}))
	if got := filetest.Schema(snapshot.Columns); got != "id bigint, price double, note string, y bigint" || !snapshot.Inferred {
		t.Errorf("columns %s, inferred %t", got, snapshot.Inferred)
	}
	if diff := cmp.Diff([]catalog.FileLayout{
		{Format: catalog.CSV, Separator: ",", Quote: `"`, Escape: `"`, SkipLines: 1, Header: []string{"id", "price", "note"}},
		{Format: catalog.CSV, Separator: ";", Quote: `"`, Escape: `"`, SkipLines: 2, Header: []string{"price", "id"}, DecimalComma: true},
		{Format: catalog.CSV, Separator: ",", Quote: `"`, Escape: `"`},
	}, layouts(t, snapshot)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheCatalogsTextLayoutIsKept(t *testing.T) {
	declared := catalog.FileLayout{Format: catalog.CSV, Separator: "|", NullText: `\N`}
	compressed := declared
	compressed.Gzip = true
	snapshot := open(t, &catalog.Table{Location: filetest.Write(t, map[string]string{"a": "x", "b.gz": "x", "c.bz2": "x"}), Columns: idAndDay, Layout: declared})
	if diff := cmp.Diff([]catalog.FileLayout{declared, compressed, {}}, layouts(t, snapshot)); diff != "" || snapshot.Inferred {
		t.Errorf("inferred %t; (-want +got):\n%s", snapshot.Inferred, diff)
	}
	checkNote(t, snapshot, "only a server engine reads: 1")
}

func TestSingleFiles(t *testing.T) {
	root := filetest.Write(t, map[string]string{"k=1/_a.parquet": filetest.IDs(t, 4), "export.txt": "id\tname\n1\ta\n", "a.avro": "Obj\x01"})
	one := func(name string) *catalog.Snapshot {
		return open(t, &catalog.Table{Location: root + "/" + name, Discovered: true})
	}
	check(t, one("k=1/_a.parquet"), "1 files, 1 rows", "id bigint: 0 nulls, 4 to 4")
	check(t, one("export.txt"), "1 files, ? rows", "id bigint: ? nulls, ? to ?", "name string: ? nulls, ? to ?")
	check(t, one("a.avro"), "1 files, ? rows")
}

// manyFiles is a store with more files in a folder than are kept, all of them one Parquet file.
type manyFiles struct {
	catalog.Storage
	file string
}

func (m manyFiles) Open(ctx context.Context, _ string, size int64) (catalog.Object, error) {
	return m.Storage.Open(ctx, m.file, size)
}

func (manyFiles) Walk(_ context.Context, folder string) iter.Seq2[catalog.Entry, error] {
	return func(yield func(catalog.Entry, error) bool) {
		for i := 0; i <= maxKept && yield(catalog.Entry{Location: fmt.Sprintf("%s/n=%d/f.parquet", folder, i), Size: 1}, nil); i++ {
			continue
		}
	}
}

func TestLongListingsAreSampledAndRepeated(t *testing.T) {
	table := discovered(t, map[string]string{"f": filetest.IDs(t, 1, 2)})
	snapshot, err := Open(t.Context(), manyFiles{filetest.Local, table.Location + "/f"}, table, catalog.AsOf{})
	if err != nil {
		t.Fatal(err)
	}
	check(t, snapshot, "20001 files, 40002 rows", "id bigint: 0 nulls, 1 to 2", "n bigint: 0 nulls, 0 to 20000")
	checkNote(t, snapshot, "of the 20001 files")
}

// emptyBucket is an object store with nothing in it.
type emptyBucket struct{ catalog.Storage }

func (emptyBucket) Stat(context.Context, string) (catalog.Entry, error) {
	return catalog.Entry{}, fs.ErrNotExist
}

func (emptyBucket) Walk(context.Context, string) iter.Seq2[catalog.Entry, error] {
	return ordered.Values[catalog.Entry](nil)
}

func TestEmptyOrGone(t *testing.T) {
	check(t, open(t, &catalog.Table{Location: t.TempDir(), Columns: idAndDay[:1]}), "0 files, 0 rows", "id bigint: 0 nulls, ? to ?")
	for name, c := range map[string]struct {
		table catalog.Table
		want  error
	}{
		"local":         {catalog.Table{Location: "/lake/t"}, fs.ErrNotExist},
		"no statistics": {catalog.Table{Location: "s3://b/t"}, nil},
		"no rows":       {catalog.Table{Location: "s3://b/t", Stored: catalog.StoredStats{Rows: catalog.CountOf(0)}}, nil},
		"stored rows":   {catalog.Table{Location: "s3://b/t", Stored: catalog.StoredStats{Rows: catalog.CountOf(5)}}, fs.ErrNotExist},
		"stored files":  {catalog.Table{Location: "s3://b/t", Properties: map[string]string{"numFiles": "2"}}, fs.ErrNotExist},
	} {
		if _, err := Open(t.Context(), emptyBucket{}, &c.table, catalog.AsOf{}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	ids := filetest.IDs(t, 1)
	declared := func(files map[string]string, partitions ...catalog.RegisteredPartition) *catalog.Table {
		table := &catalog.Table{Location: filetest.Write(t, files), Columns: idAndDay, PartitionKeys: []string{"day"}}
		if partitions != nil {
			table.Partitions = registered(partitions...)
		}
		return table
	}
	for want, table := range map[string]*catalog.Table{
		"not supported: it is transactional": {Location: t.TempDir(), Opaque: "it is transactional"},
		"no location":                        {},
		`partitioned by ["k"] but`:           discovered(t, map[string]string{"k=1/a.parquet": ids, "stray.parquet": ids}),
		"b.parquet: it does not end":         discovered(t, map[string]string{"a.parquet": ids, "b.parquet": ids[:20]}),
		"give every file the same header":    discovered(t, map[string]string{"part-0.csv": "a,b\nc,d\n", "part-1.csv": "e,f\ng,h\n"}),
		`"soon" is not a valid date`:         declared(map[string]string{"day=soon/a.parquet": ids}),
		"in no folder named day=":            declared(map[string]string{"a.parquet": ids}),
		"drop it from the catalog":           declared(nil, catalog.RegisteredPartition{Values: []string{"2024-01-01"}, Location: t.TempDir() + "/gone"}),
	} {
		snapshot, err := Open(t.Context(), filetest.Local, table, catalog.AsOf{})
		if err == nil {
			_, err = catalog.Summarize(t.Context(), snapshot)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := Open(t.Context(), filetest.Local, discovered(t, nil), catalog.AsOf{Version: "1"}); !errors.Is(err, catalog.ErrUnsupported) {
		t.Errorf("an earlier version gives %v", err)
	}
}
