package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
)

var latest catalog.AsOf

const someUUID = "80a083e8-7026-4e79-81be-64bd76c43a11"

func TestCheckpointForms(t *testing.T) {
	// Commits 0 and 1 add "replayed", and the checkpoint holds other files, so the files tell which was read.
	a, b := fileOf("add", "a"), fileOf("add", "b")
	sidecar := object{"sidecar": object{"path": "s3://elsewhere/_delta_log/_sidecars/side%20car.parquet"}}
	fromCheckpoint, fromCommits := []string{"a", "b"}, []string{"replayed"}
	for name, test := range map[string]struct {
		write func(testTable)
		want  []string
		notes int
	}{
		"single": {write: func(tt testTable) { tt.checkpoint(logName(1, "checkpoint.parquet"), create(a, b)...) }, want: fromCheckpoint},
		"multi-part": {write: func(tt testTable) {
			tt.checkpoint(logName(1, "checkpoint.0000000001.0000000002.parquet"), a)
			tt.checkpoint(logName(1, "checkpoint.0000000002.0000000002.parquet"), create(b)...)
		}, want: fromCheckpoint},
		"parts of different sets": {write: func(tt testTable) {
			tt.checkpoint(logName(1, "checkpoint.0000000001.0000000002.parquet"), create(a)...)
			tt.checkpoint(logName(1, "checkpoint.0000000002.0000000003.parquet"), b)
		}, want: fromCommits},
		"V2 JSON with files": {write: func(tt testTable) {
			tt.writeJSON(logName(1, "checkpoint."+someUUID+".json"), create(a, b)...)
		}, want: fromCheckpoint},
		"sidecar under a classic name": {write: func(tt testTable) {
			tt.checkpoint(logName(1, "checkpoint.parquet"), create(sidecar)...)
			tt.checkpoint("_delta_log/_sidecars/side car.parquet", a, b)
		}, want: fromCheckpoint},
		"missing sidecar": {write: func(tt testTable) {
			tt.checkpoint(logName(1, "checkpoint."+someUUID+".parquet"), create(sidecar)...)
		}, want: fromCommits, notes: 1},
		"empty":   {write: func(tt testTable) { tt.write(logName(1, "checkpoint.parquet"), nil) }, want: fromCommits},
		"damaged": {write: func(tt testTable) { tt.write(logName(1, "checkpoint.parquet"), []byte("PAR1 cut off")) }, want: fromCommits, notes: 1},
		"hints and other files": {write: func(tt testTable) {
			tt.write("_delta_log/_last_checkpoint", []byte(`{"version":7`))
			tt.write(logName(2, "crc"), []byte("{}"))
			tt.writeJSON(logName(0, "00000000000000000001.compacted.json"), a)
			tt.writeJSON(logName(2, someUUID+".json"), a)
			tt.writeJSON("_delta_log/_staged_commits/00000000000000000002.json", a)
		}, want: fromCommits},
	} {
		t.Run(name, func(t *testing.T) {
			tt := testTable{t, t.TempDir()}
			tt.commit(0, create()...)
			tt.commit(1, fileOf("add", "replayed"))
			test.write(tt)
			snapshot := tt.open(latest)
			equal(t, "version", snapshot.Version, "1")
			equal(t, "files", slices.Sorted(maps.Keys(tt.liveFiles(snapshot))), test.want)
			equal(t, "notes", len(snapshot.Notes), test.notes)
		})
	}
}

func TestRefusals(t *testing.T) {
	n := field("n", "long", nil)
	first := func(actions ...object) func(testTable) { return func(tt testTable) { tt.commit(0, actions...) } }
	for want, write := range map[string]func(testTable){
		"has no commit or checkpoint":                           func(testTable) {},
		"_delta_log/00000000000000000001.json is missing":       func(tt testTable) { tt.commit(0, create()...); tt.commit(2) },
		"version 3 needs commit 0":                              func(tt testTable) { tt.commit(3, create()...) },
		"version 7 needs commit 6":                              func(tt testTable) { tt.checkpoint(logName(5, "checkpoint.parquet"), create()...); tt.commit(7) },
		"00000000000000000005.checkpoint.parquet cannot be":     func(tt testTable) { tt.write(logName(5, "checkpoint.parquet"), []byte("x")) },
		"action 2 of 00000000000000000000.json cannot be read":  func(tt testTable) { tt.write(logName(0, "json"), []byte("{}\n{\"add\":{\"pa")) },
		"names no file":                                         first(create(object{"remove": object{}})...),
		"no protocol action":                                    first(metadataWith(nil, nil, n)),
		"no metaData action":                                    first(protocolWith()),
		"reader protocol version 4":                             first(object{"protocol": object{"minReaderVersion": 4}}),
		"features that are not supported: hologram, teleport":   first(protocolWith("teleport", "timestampNtz", "hologram")),
		`format "orc"`:                                          first(protocolWith(), object{"metaData": object{"format": object{"provider": "orc"}}}),
		`partition column "day" is not in its schema`:           first(protocolWith(), metadataWith(nil, []string{"day"}, n)),
		`column mapping mode "hash"`:                            first(protocolWith("columnMapping"), metadataWith(object{"delta.columnMapping.mode": "hash"}, nil, n)),
		`column "n" has no physical name`:                       first(protocolWith("columnMapping"), metadataWith(object{"delta.columnMapping.mode": "name"}, nil, n)),
		`file a: partition column n: "x" is not a valid bigint`: first(protocolWith(), metadataWith(nil, []string{"n"}, n), fileOf("add", "a", object{"partitionValues": object{"n": "x"}})),
		`storage type "q"`:                                      first(create(fileOf("add", "a", object{"deletionVector": object{"storageType": "q"}}))...),
		"removes 2 rows, but it has only 1":                     first(create(fileOf("add", "a", inlineVectorOf(t, 0, 1), object{"stats": `{"numRecords":1}`}))...),
	} {
		tt := testTable{t, t.TempDir()}
		write(tt)
		wantError(t, tt.failure(), want)
	}
}

func TestUnknownFeatureIsUnsupportedOnlyFromItsVersion(t *testing.T) {
	tt := testTable{t, t.TempDir()}
	tt.commit(0, create()...)
	tt.commit(1, protocolWith("teleport"))
	equal(t, "unsupported", errors.Is(tt.failure(), catalog.ErrUnsupported), true)
	equal(t, "version", tt.open(catalog.AsOf{Version: "0"}).Version, "0")
}

func day(n int) time.Time { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC) }

func TestTimeTravel(t *testing.T) {
	tt := testTable{t, t.TempDir()}
	tt.checkpoint(logName(3, "checkpoint.parquet"), create()...)
	tt.commit(3, object{"commitInfo": object{"timestamp": day(3).UnixMilli(), "operation": "WRITE", "engineInfo": "Spark"}})
	tt.commit(4, fileOf("add", "a"), object{"commitInfo": object{"timestamp": day(4).UnixMilli(), "clientVersion": "delta-rs"}})
	tt.commit(5, object{"commitInfo": "free-form"})
	must(t, os.Chtimes(filepath.Join(tt.root, logName(5, "json")), day(5), day(5)))
	tt.commit(6, object{"commitInfo": object{"timestamp": day(1).UnixMilli(), "inCommitTimestamp": day(6).UnixMilli()}})

	for at, want := range map[time.Time]string{day(3): "3", day(4).Add(-time.Millisecond): "3", day(4): "4", day(5): "5", day(30): "6"} {
		equal(t, "version at "+at.String(), tt.open(catalog.AsOf{Time: at}).Version, want)
	}
	equal(t, "history", tt.open(latest).History, []catalog.Commit{
		{Version: "6", Time: day(6)}, {Version: "5", Time: day(5)}, {Version: "4", Time: day(4), Writer: "delta-rs"},
		{Version: "3", Time: day(3), Operation: "WRITE", Writer: "Spark"},
	})
	equal(t, "changed", tt.open(catalog.AsOf{Version: "4"}).Changed, day(4))
	for at, want := range map[catalog.AsOf]string{
		{Time: day(2)}:               "its first is 3, committed at 2024-01-03T00:00:00Z",
		{Version: "2"}:               "the earliest that can be read is 3",
		{Version: "7"}:               "the latest is 6",
		{Version: "main"}:            `no version "main"`,
		{Version: "4", Time: day(4)}: "give one of them",
	} {
		_, err := openAt(t, tt.root, at)
		wantError(t, err, want)
	}
}

func TestLargeCheckpointStreams(t *testing.T) {
	const files = 3*1024 + 7 // several batches and pages in each row group
	actions := []object{protocolWith(), metadataWith(nil, []string{"a", "b", "c"},
		field("a", "long", nil), field("b", "long", nil), field("c", "long", nil), field("n", "long", nil))}
	for i := range files {
		actions = append(actions, fileOf("add", fmt.Sprint(i), object{
			"partitionValues": object{"a": fmt.Sprint(i), "b": nil, "c": fmt.Sprint(-i)},
			"stats_parsed":    object{"numRecords": i},
		}))
	}
	tt := testTable{t, t.TempDir()}
	tt.write(logName(0, "checkpoint.parquet"), checkpointBytes(t, longColumns("n"), 2500, actions...))
	snapshot := tt.open(latest)
	got := tt.liveFiles(snapshot)
	equal(t, "files", len(got), files)
	for i := range files {
		file := got[fmt.Sprint(i)]
		if want := fmt.Sprintf("a=%d/b=__HIVE_DEFAULT_PARTITION__/c=%d", i, -i); file.Partition != want || !file.Rows.Is(int64(i)) {
			t.Fatalf("file %d has partition %s and rows %v", i, file.Partition, file.Rows)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen int
	var last error
	for _, last = range snapshot.Files(ctx, catalog.WithoutStats) {
		seen++
		cancel()
	}
	if !errors.Is(last, context.Canceled) || seen >= files {
		t.Errorf("a cancelled listing gave %d files and ended with %v", seen, last)
	}
}

func TestLocate(t *testing.T) {
	for _, test := range []struct{ root, uri, want string }{
		{"/t", "x=a%2520b/f+1%23.parquet", "/t/x=a%20b/f+1#.parquet"},
		{"/t", "at=10:00/100%.parquet", "/t/at=10:00/100%.parquet"},
		{"/50%25", "./f", "/50%25/f"},
		{"t", "f", "t/f"},
		{"/t", "file:/other/a%20b", "/other/a b"},
		{"/t", "file:///t/f", "/t/f"},
		{"/t", "/t/f", "/t/f"},
		{"s3://b/t", "s3a://c/f", "s3://c/f"},
		{"s3://b/t", "/u/f", "s3://b/u/f"},
		{"s3://b/t", "../u/f", "s3://b/u/f"},
		{"s3://b//t", "f", "s3://b//t/f"},
		{"s3://b", "f", "s3://b/f"},
	} {
		equal(t, test.uri, locate(test.root, test.uri), test.want)
	}
}

func TestRemoveMatchesAnySpelling(t *testing.T) {
	tt := testTable{t, t.TempDir()}
	tt.commit(0, create(fileOf("add", "a%40b"), fileOf("add", "c"), fileOf("add", "d"))...)
	tt.commit(1, fileOf("remove", "a@b"), fileOf("remove", "file://"+tt.root+"/c"))
	equal(t, "files", slices.Collect(maps.Keys(tt.liveFiles(tt.open(latest)))), []string{"d"})
}
