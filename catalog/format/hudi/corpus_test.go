package hudi

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/corpus"
)

func TestCorpus(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		if c.Format != "hudi" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			root := c.Unpack(t)
			snapshot := mustOpen(t, root, catalog.AsOf{})
			summary, err := catalog.Summarize(t.Context(), snapshot)
			if err != nil {
				t.Fatal(err)
			}
			if summary.Rows != (catalog.Stat[int64]{Value: c.Rows, Kind: catalog.Exact}) {
				t.Errorf("rows = %v, want %d", summary.Rows, c.Rows)
			}
			if logs := snapshot.Hudi.LogFiles.Files; c.LogFiles != nil && logs != *c.LogFiles || snapshot.ReadOptimized != (logs > 0) {
				t.Errorf("%d log files, read-optimised %t", logs, snapshot.ReadOptimized)
			}
			checkColumns(t, c, snapshot, summary)
			for _, commit := range snapshot.History {
				if earlier := mustOpen(t, root, catalog.AsOf{Version: commit.Version}); earlier.Version != commit.Version {
					t.Errorf("asked for %s, got %s", commit.Version, earlier.Version)
				}
			}
		})
	}
}

func checkColumns(t *testing.T, c corpus.Case, snapshot *catalog.Snapshot, summary *catalog.Summary) {
	t.Helper()
	seen := 0
	for i, field := range catalog.Flatten(snapshot.Columns) {
		if field.Internal || len(field.Path) > 1 {
			continue
		}
		want, ok := c.Columns[field.Name]
		if seen++; !ok {
			t.Errorf("column %s is not among the answers", field.Name)
			continue
		}
		got := summary.Fields[i]
		if (got.Nulls.Known() || field.Type.Kind.IsScalar()) && got.Nulls != (catalog.Stat[int64]{Value: *want.Nulls, Kind: catalog.Exact}) {
			t.Errorf("%s: nulls = %v, want %d", field.Name, got.Nulls, *want.Nulls)
		}
		checkBound(t, field, got.Min, want.Min)
		checkBound(t, field, got.Max, want.Max)
	}
	if seen != len(c.Columns) {
		t.Errorf("%d columns, want %d", seen, len(c.Columns))
	}
}

func checkBound(t *testing.T, field catalog.Field, got catalog.Stat[catalog.Value], answer *string) {
	t.Helper()
	if answer == nil {
		return
	}
	want, err := catalog.ParseValue(field.Type, *answer)
	if err != nil {
		t.Fatal(err)
	}
	order := got.Value.Compare(want)
	if !(got.Kind == catalog.Exact && order == 0 || got.Kind == catalog.LowerBound && order <= 0 || got.Kind == catalog.UpperBound && order >= 0) {
		t.Errorf("%s: got %v, want %s", field.Name, got, want)
	}
}

// The expected values are read off the table's hoodie.properties and its folder listing.
func TestDetailsOfACompactedTable(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		if c.Name != "hudi-mor-v8-trips-8i3u1d" {
			continue
		}
		snapshot := mustOpen(t, c.Unpack(t), catalog.AsOf{})
		if diff := cmp.Diff(&catalog.HudiDetails{
			Name: "v8_trips_8i3u1d", TableType: "merge_on_read", TableVersion: 8, RecordKey: []string{"uuid"}, OrderingFields: []string{"ts"},
			LocalTime: true, LogFiles: catalog.Tally{Files: 1, Bytes: 1145},
			Retained:  catalog.Tally{Files: 7, Bytes: 1141 + 976 + 436201 + 1153 + 436421 + 978 + 436221},
			Completed: map[string]int{"deltacommit": 6, "commit": 1, "indexing": 1}, Pending: map[string]int{},
		}, snapshot.Hudi); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		last := snapshot.History[0]
		if last.Version != "20251220210130911" || last.Time.Format("2006-01-02 15:04:05.000") != "2025-12-20 21:01:31.755" || snapshot.History[1].Operation != "compact" {
			t.Errorf("history = %v", snapshot.History)
		}
		return
	}
	t.Error("the corpus lacks the table")
}
