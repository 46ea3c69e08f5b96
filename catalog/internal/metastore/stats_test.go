package metastore_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/metastore"
)

func TestStoredRows(t *testing.T) {
	const unknown = -1
	for _, test := range []struct {
		parameters params
		want       int64
	}{
		{nil, unknown},
		{params{"numRows": "12"}, 12},
		{params{"numRows": "-1"}, unknown},
		{params{"numRows": "many"}, unknown},
		{params{"numRows": "0"}, unknown},
		{params{"numRows": "0", "COLUMN_STATS_ACCURATE": `{"BASIC_STATS":"true"}`}, 0},
		{params{"numRows": "0", "spark.sql.statistics.numRows": "7"}, 7},
		{params{"recordCount": "900"}, 900},
		{params{"numRows": "12", "table_type": "ICEBERG", "metadata_location": "s3://b/m.json"}, unknown},
	} {
		if got := describe(t, newEntry(test.parameters)).Stored.Rows; got != catalog.CountOf(test.want) {
			t.Errorf("%v gives %+v, want %d", test.parameters, got, test.want)
		}
	}
}

func TestSparkColumnStats(t *testing.T) {
	const id = "spark.sql.statistics.colStats.id."
	table := describe(t, newEntry(params{id + "min": "-3", id + "max": "8", id + "nullCount": "1", id + "distinctCount": "5"}))
	want := catalog.StoredColumnStats{Nulls: catalog.CountOf(1), Distinct: catalog.CountOf(5), Min: catalog.IntValue(-3), Max: catalog.IntValue(8)}
	if got := table.Stored.Columns["id"]; got != want || table.Properties != nil {
		t.Errorf("statistics %+v and properties %v; want %+v and none", got, table.Properties, want)
	}
}

func TestAddColumnStats(t *testing.T) {
	var null catalog.Value
	zero, nine := catalog.IntValue(0), catalog.IntValue(9)
	for name, test := range map[string]struct {
		columnType      string
		nulls, distinct int64
		low, high       catalog.Value
		want            []any // distinct, min, max
	}{
		"no nulls":              {"int", 0, 4, zero, nine, []any{catalog.CountOf(4), "0", "9"}},
		"null is no value":      {"int", 2, 4, zero, nine, []any{catalog.CountOf(3), "0", "9"}},
		"all null":              {"int", 10, 1, zero, zero, []any{catalog.CountOf(0), "", ""}},
		"null was not counted":  {"int", 2, 1, nine, nine, []any{catalog.CountOf(1), "9", "9"}},
		"bounds were left out":  {"int", 0, 4, zero, zero, []any{catalog.CountOf(4), "", ""}},
		"nothing was counted":   {"string", 0, 0, null, null, []any{catalog.Count{}, "", ""}},
		"timestamp in seconds":  {"timestamp", 0, 4, zero, nine, []any{catalog.CountOf(4), "", ""}},
		"float kept as double":  {"float", 0, 4, catalog.DoubleValue(float64(float32(0.1))), catalog.DoubleValue(math.Inf(1)), []any{catalog.CountOf(4), "0.1", ""}},
		"decimal without zeros": {"decimal(5,2)", 0, 4, metastore.DecimalBound([]byte{0xf1}, 1), metastore.DecimalBound([]byte{1}, 1<<30), []any{catalog.CountOf(4), "-1.50", ""}},
	} {
		table := &catalog.Table{
			Columns: []catalog.Column{{Name: "Net Price", Type: metastore.ParseType(test.columnType)}},
			Stored:  catalog.StoredStats{Rows: catalog.CountOf(10)},
		}
		metastore.AddColumnStats(table, []metastore.ColumnStats{
			{Column: "dropped", Nulls: catalog.CountOf(1)},
			{Column: "net price", Nulls: catalog.CountOf(test.nulls), Distinct: catalog.CountOf(test.distinct), Min: test.low, Max: test.high},
		})
		got := table.Stored.Columns[`"Net Price"`]
		if diff := cmp.Diff(test.want, []any{got.Distinct, got.Min.String(), got.Max.String()}); diff != "" || len(table.Stored.Columns) != 1 {
			t.Errorf("%s: %d columns (-want +got):\n%s", name, len(table.Stored.Columns), diff)
		}
	}
}
