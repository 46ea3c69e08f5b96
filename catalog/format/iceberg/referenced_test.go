package iceberg

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"pgregory.net/rapid"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/corpus"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
)

// unreferenced returns the files under a local table's root that Referenced leaves out.
func unreferenced(t tester, entry *catalog.Table) (strays []string, err error) {
	referenced, err := catalogtest.Collect(open(t, entry, latest).Referenced(t.Context()))
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(entry.Location, func(location string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() && !strings.HasPrefix(file.Name(), ".") && !slices.Contains(referenced, location) {
			strays = append(strays, strings.TrimPrefix(location, entry.Location+"/"))
		}
		return err
	})
	return strays, err
}

// Some tables were put together by hand, with metadata files outside their logs or without a snapshot's list.
var (
	refusedInCorpus = map[string]error{
		"iceberg-big-query-error": catalog.ErrUnsupported, "iceberg-equality-delete-extra-column": catalog.ErrUnsupported,
		"iceberg-legacy-bare-deletion-vector": catalog.ErrUnsupported, "iceberg-name-mapping": catalog.ErrUnsupported,
		"iceberg-v1-repro": catalog.ErrUnsupported, "iceberg-equality-deletes": fs.ErrNotExist,
	}
	// This table's snapshot names its manifests itself.
	straysInCorpus = map[string][]string{"iceberg-v1-deprecated": {"metadata/snap-2456114553637229296-1-d65f86b0-b799-467f-b1f4-9c697e4c4fc7.avro"}}
)

func TestReferencedCoversTheCorpus(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		if c.Format != "iceberg" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			strays, err := unreferenced(t, atPath(c.Unpack(t)))
			if cause := refusedInCorpus[c.Name]; cause != nil {
				wantError(t, err, cause, "")
				return
			}
			must(t, err)
			same(t, "strays", strays, straysInCorpus[c.Name])
		})
	}
}

// iceberg-go's own reading of the snapshots says which files they need.
func TestReferencedCoversAnyHistory(t *testing.T) {
	histories := rapid.Custom(func(r *rapid.T) *icebergtest.Table {
		written, _ := icebergtest.RandomHistory(r, t.TempDir())
		return written
	})
	for seed := range 15 {
		written := histories.Example(seed)
		referenced, err := catalogtest.Collect(open(t, written.Entry(), latest).Referenced(t.Context()))
		must(t, err)
		files, err := written.Current().FS(t.Context())
		must(t, err)
		needed := []string{written.Current().MetadataLocation()}
		for _, snapshot := range written.Current().Metadata().Snapshots() {
			manifests, err := snapshot.Manifests(files)
			must(t, err)
			needed = append(needed, snapshot.ManifestList)
			for _, manifest := range manifests {
				needed = append(needed, manifest.FilePath())
				for entry, err := range manifest.Entries(files, true) {
					must(t, err)
					needed = append(needed, entry.DataFile().FilePath())
				}
			}
		}
		for _, location := range needed {
			if !slices.Contains(referenced, catalog.CleanLocation(location)) {
				t.Fatalf("a snapshot needs %s", location)
			}
		}
	}
}

func TestReferencedInACopyWithStatistics(t *testing.T) {
	written := numbered(t, t.TempDir(), 2)
	root, id := written.Entry().Location, written.Current().CurrentSnapshot().SnapshotID
	written.Update(
		table.NewSetStatisticsUpdate(table.StatisticsFile{SnapshotID: id, StatisticsPath: root + "/metadata/a.stats", BlobMetadata: []table.BlobMetadata{}}),
		table.NewSetPartitionStatisticsUpdate(table.PartitionStatisticsFile{SnapshotID: id, StatisticsPath: root + "/metadata/b.parquet"}))
	written.Delete(idIn(1, 2, 3))
	for _, name := range []string{"metadata/a.stats", "metadata/b.parquet", "data/stray.parquet"} {
		must(t, os.WriteFile(filepath.Join(root, name), nil, 0o600))
	}
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(root, moved))
	strays, err := unreferenced(t, atPath(moved))
	must(t, err)
	same(t, "strays", strays, []string{"data/stray.parquet"})
}

func TestReferencedRefusesASharedFolder(t *testing.T) {
	for name, test := range map[string]struct {
		file             string
		otherTable, isOK bool
		age              time.Duration
	}{
		"fell out of the log":         {file: "v1", age: 999 * time.Hour, isOK: true},
		"committed during the scan":   {file: "v5", isOK: true},
		"the entry is behind":         {file: "v5", age: 48 * time.Hour},
		"another catalog's commit":    {file: "00003-a"},
		"another table, older":        {file: "00001-a", otherTable: true},
		"another table, just written": {file: "00009-a", otherTable: true},
		"no number":                   {file: "other"},
	} {
		t.Run(name, func(t *testing.T) {
			written := numbered(t, t.TempDir(), 2)
			written.Update(table.NewSetPropertiesUpdate(ice.Properties{table.MetadataPreviousVersionsMaxKey: "1"}))
			written.Append(row{"id": 4})
			entry := written.Entry()
			entry.MetadataLocation, entry.Discovered = written.Current().MetadataLocation(), false
			content, err := os.ReadFile(entry.MetadataLocation)
			must(t, err)
			if test.otherTable {
				content = bytes.ReplaceAll(content, []byte(written.Current().Metadata().TableUUID().String()), []byte("other"))
			}
			stray := filepath.Join(entry.Location, "metadata", test.file+".metadata.json")
			must(t, os.WriteFile(stray, content, 0o600))
			must(t, os.Chtimes(stray, time.Time{}, time.Now().Add(-test.age)))
			if _, err = unreferenced(t, entry); test.isOK {
				must(t, err)
			} else {
				wantError(t, err, catalog.ErrUnsupported, test.file+".metadata.json is not in the table's log")
			}
		})
	}
}
