package iceberg

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/puffin"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeprof/lakeprof/catalog"
)

func TestBranchesTagsAndSchemas(t *testing.T) {
	w := numbered(t, t.TempDir(), 2)
	first, firstID := w.Version(), w.Current().CurrentSnapshot().SnapshotID
	w.Append(row{"id": 4})
	w.Update(table.NewSetSnapshotRefUpdate("audited", firstID, table.TagRef, -1, -1, -1),
		table.NewSetSnapshotRefUpdate("work", firstID, table.BranchRef, -1, -1, -1))
	w.AlterSchema(func(u *table.UpdateSchema) { u.RenameColumn([]string{"id"}, "key") })

	type reading struct {
		Version, Column, Rows string
		SchemaChanged         bool
	}
	for version, want := range map[string]reading{
		"":        {w.Version(), "key", "4", true},
		"main":    {w.Version(), "key", "4", true},
		"work":    {first, "key", "3", true},
		"audited": {first, "id", "3", false},
		first:     {first, "id", "3", false},
	} {
		v := open(t, w.Entry(), catalog.AsOf{Version: version})
		same(t, version, reading{v.Version, v.Columns[0].Name, spell(v.summary.Rows), v.SchemaChanged}, want)
	}
	v := open(t, w.Entry(), latest)
	same(t, "branches", v.Iceberg.Branches, []catalog.IcebergRef{{Name: "main", Snapshot: w.Version()}, {Name: "work", Snapshot: first}})
	same(t, "tags", v.Iceberg.Tags, []catalog.IcebergRef{{Name: "audited", Snapshot: first}})
	same(t, "history", []string{v.History[0].Version, v.History[1].Version, v.History[1].Operation}, []string{w.Version(), first, "append"})
	same(t, "table ID", v.TableID, w.Current().Metadata().TableUUID().String())
	_, err := tryView(t, w.Entry(), catalog.AsOf{Version: "typo"})
	wantError(t, err, catalog.ErrNotFound, `"audited" "main" "work"`)
}

func TestTimeTravelFollowsRollbacks(t *testing.T) {
	meta, err := parseMetadata([]byte(`{"format-version":2,"current-snapshot-id":2,
		"refs":{"work":{"snapshot-id":4,"type":"branch"}},
		"snapshots":[{"snapshot-id":2,"parent-snapshot-id":1,"timestamp-ms":20},
			{"snapshot-id":3,"parent-snapshot-id":2,"timestamp-ms":30},{"snapshot-id":4,"parent-snapshot-id":2,"timestamp-ms":35}],
		"snapshot-log":[{"snapshot-id":1,"timestamp-ms":10},{"snapshot-id":2,"timestamp-ms":20},
			{"snapshot-id":3,"timestamp-ms":30},{"snapshot-id":2,"timestamp-ms":40}]}`))
	must(t, err)
	for _, c := range []struct {
		branch string
		time   int64
		want   snapshotID
	}{{"", 20, "2"}, {"", 29, "2"}, {"", 39, "3"}, {"", 40, "2"}, {"work", 34, "2"}, {"work", 35, "4"}} {
		chosen, _, err := meta.pick(catalog.AsOf{Version: c.branch, Time: time.UnixMilli(c.time)})
		must(t, err)
		same(t, "snapshot", chosen.ID, c.want)
	}
	_, _, err = meta.pick(catalog.AsOf{Time: time.UnixMilli(15)})
	wantError(t, err, catalog.ErrNotFound, "snapshot 1, which was current at 1970-01-01T00:00:00.015Z, has expired")
	_, _, err = meta.pick(catalog.AsOf{Time: time.UnixMilli(5)})
	wantError(t, err, catalog.ErrNotFound, "starts at 1970-01-01T00:00:00.01Z")
}

func TestDetails(t *testing.T) {
	w := numbered(t, t.TempDir(), 1)
	replaced, err := os.Stat(open(t, w.Entry(), latest).files[0].Location)
	must(t, err)
	w.Delete(idIn(2))
	order, err := table.NewSortOrder(1, []table.SortField{
		{SourceIDs: []int{1}, Transform: ice.TruncateTransform{Width: 10}, Direction: table.SortDESC, NullOrder: table.NullsLast},
	})
	must(t, err)
	w.Update(table.NewAddSortOrderUpdate(&order), table.NewSetDefaultSortOrderUpdate(-1),
		table.NewSetPropertiesUpdate(ice.Properties{"comment": "numbers", "s3.secret-access-key": "hunter2"}))

	v := open(t, w.Entry(), latest)
	same(t, "sort order", v.Iceberg.SortOrder, []string{"truncate(id, 10) desc nulls last"})
	same(t, "retained", v.Iceberg.Retained, &catalog.Tally{Files: 1, Bytes: replaced.Size()})
	same(t, "version and snapshots", []int{v.Iceberg.FormatVersion, v.Iceberg.Snapshots}, []int{1, 2})
	same(t, "comment and secret", []string{v.Comment, v.Properties["s3.secret-access-key"]}, []string{"numbers", "[redacted]"})
	same(t, "changed", v.Changed.UnixMilli(), w.Current().CurrentSnapshot().TimestampMs)
	if v.Created.IsZero() || v.Created.After(v.Iceberg.OldestSnapshot) {
		t.Errorf("created %v, first snapshot %v", v.Created, v.Iceberg.OldestSnapshot)
	}
}

func TestDistinctCountsFromPuffinFooter(t *testing.T) {
	w := numbered(t, t.TempDir(), 2)
	analyzed, id := w.Version(), w.Current().CurrentSnapshot().SnapshotID
	var content bytes.Buffer
	writer, err := puffin.NewWriter(&content)
	must(t, err)
	_, err = writer.AddBlob(puffin.BlobMetadataInput{
		Type: thetaSketch, SnapshotID: id, SequenceNumber: 1, Fields: []int32{1}, Properties: map[string]string{"ndv": "3"},
	}, []byte("sketch"))
	must(t, err)
	must(t, writer.Finish())
	path := filepath.Join(w.Entry().Location, "metadata", "a.stats")
	must(t, os.WriteFile(path, content.Bytes(), 0o600))
	w.Update(table.NewSetStatisticsUpdate(table.StatisticsFile{
		SnapshotID: id, StatisticsPath: path, FileSizeInBytes: int64(content.Len()),
		BlobMetadata: []table.BlobMetadata{{Type: thetaSketch, SnapshotID: id, SequenceNumber: 1, Fields: []int32{1}}},
	}))
	w.Append(row{"id": 4})

	for version, stale := range map[string]bool{"": true, analyzed: false} {
		v := open(t, w.Entry(), catalog.AsOf{Version: version})
		same(t, "distinct", v.Stored.Columns["id"].Distinct, catalog.CountOf(3))
		same(t, "statistics", v.Iceberg.Statistics, &catalog.IcebergStatistics{Snapshot: analyzed, Stale: stale})
	}
	must(t, os.Remove(path))
	v := open(t, w.Entry(), latest)
	if v.Stored.Columns != nil || len(v.Notes) != 2 {
		t.Errorf("without the file: stored %v, notes %q", v.Stored, v.Notes)
	}
}
