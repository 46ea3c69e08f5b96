package delta

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/corpus"
)

func TestReferencedCoversTheCorpus(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		if c.Format != "delta" || c.Error != "" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			root := c.Unpack(t)
			snapshot, err := openAt(t, root, catalog.AsOf{})
			must(t, err)
			referenced, err := catalogtest.Collect(snapshot.Referenced(t.Context()))
			must(t, err)
			for _, needed := range filesOfEveryVersion(t, root, snapshot) {
				if !slices.Contains(referenced, needed) {
					t.Errorf("a version needs %s", needed)
				}
			}
			log := logText(t, root)
			must(t, filepath.WalkDir(root, func(location string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() || strings.Contains(location, logFolder) || slices.Contains(referenced, location) {
					return err
				}
				if strings.Contains(log, entry.Name()) {
					t.Errorf("the log's text names %s", location)
				}
				return nil
			}))
		})
	}
}

func filesOfEveryVersion(t *testing.T, root string, latest *catalog.Snapshot) (locations []string) {
	for version := range parseCount(latest.Version).N + 1 {
		snapshot, err := openAt(t, root, catalog.AsOf{Version: strconv.FormatInt(version, 10)})
		if err != nil {
			continue // cleaned out of the log
		}
		for file, err := range snapshot.Files(t.Context(), catalog.WithoutStats) {
			must(t, err)
			locations = append(locations, file.Location)
			for _, d := range file.Deletes {
				locations = append(locations, d.Location)
			}
		}
	}
	return slices.DeleteFunc(locations, func(location string) bool { return location == "" })
}

func logText(t *testing.T, root string) string {
	commits, err := filepath.Glob(filepath.Join(root, logFolder, "*.json"))
	must(t, err)
	var text []byte
	for _, commit := range commits {
		content, err := os.ReadFile(commit)
		must(t, err)
		text = append(text, content...)
	}
	return string(text)
}

func TestReferenced(t *testing.T) {
	table := testTable{t, t.TempDir()}
	metadata := object{"metaData": object{"schemaString": `{"type":"struct","fields":[{"name":"id","type":"long"}]}`}}
	table.commit(0, metadata, object{"protocol": object{"minReaderVersion": 1}}, object{"add": object{"path": "a%20b/live.parquet"}})
	// The vector and its file's name are the example in Delta's protocol.
	table.commit(1, object{"cdc": object{"path": "_change_data/c.parquet"}}, object{"remove": object{
		"path": "gone.parquet", "deletionVector": object{"storageType": "u", "pathOrInlineDv": "ab^-aqEH.-t@S}K{vb[*k^"},
	}})
	got, err := catalogtest.Collect(table.open(catalog.AsOf{Version: "0"}).Referenced(t.Context()))
	must(t, err)
	for i := range got {
		got[i] = strings.TrimPrefix(got[i], table.root+"/")
	}
	slices.Sort(got)
	equal(t, "files", got, []string{
		"_change_data/c.parquet", logName(0, "json"), logName(1, "json"), "a b/live.parquet",
		"ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin", "gone.parquet",
	})

	table.write(logName(1, "checkpoint.parquet"), []byte("damaged"))
	_, err = catalogtest.Collect(table.open(catalog.AsOf{}).Referenced(t.Context()))
	wantError(t, err, "cannot be read")

	table.commit(2, object{"protocol": object{"minReaderVersion": 3, "readerFeatures": []string{"catalogManaged"}}})
	_, err = catalogtest.Collect(table.open(catalog.AsOf{}).Referenced(t.Context()))
	wantError(t, err, "commits that are not in the log")
}
