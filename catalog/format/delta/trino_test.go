//go:build integration

package delta

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
)

// TestTableWrittenByTrino reads, from S3, a writer that the corpus lacks. Trino's queries give the answers.
func TestTableWrittenByTrino(t *testing.T) {
	const rows = `SELECT n, CAST(n AS double) / 7 AS ratio, CAST(n AS decimal(30,10)) / 3 AS amount,
		IF(n %% 5 > 0, rpad('é', 40, 'x') || CAST(n AS varchar)) AS label, DATE '2024-01-01' + n * INTERVAL '1' DAY AS day,
		TIMESTAMP '2024-01-01 00:00:00.123456' + n * INTERVAL '1' HOUR AS seen, IF(n %% 3 > 0, 'a/b %%' || CAST(n %% 3 AS varchar)) AS part
		FROM UNNEST(sequence(%d, %d)) AS numbers(n)`
	table := stack.NewSchema(t, stack.GlueDelta).CreateTable(t, "events", fmt.Sprintf(rows, 1, 30), stack.PartitionedBy("part"),
		stack.With("checkpoint_interval = 2"))
	answers := map[int][]string{}
	for i, statement := range []string{
		"INSERT INTO " + table.SQL + " " + fmt.Sprintf(rows, 31, 60),
		"DELETE FROM " + table.SQL + " WHERE n IN (1, 2, 60)",
		"DELETE FROM " + table.SQL + " WHERE n IN (4, 59)",
	} {
		stack.Exec(t, statement)
		answers[i+1] = askTrino(t, table, "n", "ratio", "amount", "label", "day", "seen", "part")
	}

	// Each DELETE rewrites the files that it touches: three, then two.
	for version, wantRemoved := range map[int]int64{1: 0, 2: 3, 3: 5} {
		snapshot, err := openAt(t, table.Location, catalog.AsOf{Version: strconv.Itoa(version)})
		must(t, err)
		summary, err := catalog.Summarize(t.Context(), snapshot)
		must(t, err)
		equal(t, "notes", snapshot.Notes, nil)
		equal(t, "starts from a checkpoint", snapshot.Delta.CheckpointVersion != nil, version >= 2)
		equal(t, "removed files", snapshot.Delta.Removed.Files, wantRemoved)
		for file, err := range snapshot.Files(t.Context(), catalog.WithoutStats) {
			must(t, err)
			entry, err := testStore.Stat(t.Context(), file.Location)
			must(t, err)
			equal(t, "size", file.Size, entry.Size)
		}
		compareWithTrino(t, snapshot.Columns, summary, answers[version])
	}
}

// askTrino returns the rows, and then each column's nulls, minimum and maximum.
func askTrino(t *testing.T, table stack.Table, columns ...string) []string {
	query := "SELECT count(*)"
	for _, column := range columns {
		query += fmt.Sprintf(", count_if(%[1]s IS NULL), CAST(min(%[1]s) AS varchar), CAST(max(%[1]s) AS varchar)", stack.Quote(column))
	}
	return stack.Query(t, query+" FROM "+table.SQL)[0]
}

func compareWithTrino(t *testing.T, columns []catalog.Column, summary *catalog.Summary, answers []string) {
	equal(t, "rows", summary.Rows, catalog.Stat[int64]{Value: parseCount(answers[0]).N, Kind: catalog.Exact})
	check := checker{t: t}
	for i, column := range columns {
		got, want := summary.Fields[i], answers[1+3*i:]
		check.count(column.Name+" nulls", got.Nulls, new(parseCount(want[0]).N))
		check.value(column.Name+" min", column.Type, got.Min, &want[1])
		check.value(column.Name+" max", column.Type, got.Max, &want[2])
	}
	t.Logf("%d exact figures, %d bounds", check.exact, check.bounds)
}
