//go:build integration

package iceberg

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
)

const ordersQuery = `SELECT orderkey, orderstatus, CAST(totalprice AS decimal(12,2)) AS total, orderdate, nullif(shippriority, orderkey % 2) AS flag,
	comment, CAST(orderdate AS timestamp(6)) + INTERVAL '0.123' SECOND AS ts FROM tpch.tiny.orders WHERE orderkey < 600`

// agreesWithTrino compares the metadata view with what SQL finds in the table.
func agreesWithTrino(t *testing.T, v view, table stack.Table) {
	t.Helper()
	selected := []string{"count(*)"}
	for _, c := range v.Columns {
		selected = append(selected, fmt.Sprintf("count_if(%[1]s IS NULL), CAST(min(%[1]s) AS varchar), CAST(max(%[1]s) AS varchar)", c.Name))
	}
	truth := stack.Query(t, "SELECT "+strings.Join(selected, ", ")+" FROM "+table.SQL)[0]
	agrees(t, "rows", v.summary.Rows, truth[0], true)
	for i, c := range v.Columns {
		got, want := v.field(t, c.Name), truth[1+3*i:]
		if c.Type.Kind == catalog.Timestamp {
			want[1], want[2] = strings.Replace(want[1], " ", "T", 1), strings.Replace(want[2], " ", "T", 1)
		}
		agrees(t, c.Name+" nulls", got.Nulls, want[0], true)
		agrees(t, c.Name+" min", got.Min, want[1], c.Type.Kind.IsNumeric())
		agrees(t, c.Name+" max", got.Max, want[2], c.Type.Kind.IsNumeric())
	}
}

func TestTablesThatTrinoWrote(t *testing.T) {
	schema := stack.NewSchema(t, stack.GlueIceberg)
	for _, format := range []catalog.FileFormat{catalog.Parquet, catalog.Avro, catalog.ORC} {
		t.Run(string(format), func(t *testing.T) {
			orders := schema.CreateTable(t, string(format), ordersQuery,
				stack.PartitionedBy("orderstatus", "bucket(orderkey, 2)"), stack.With(fmt.Sprintf("format = '%s'", format)))
			v := open(t, atPath(orders.Location), latest)
			agreesWithTrino(t, v, orders)
			same(t, "rows and statuses", []string{spell(v.summary.Rows), spell(v.field(t, "orderstatus").Distinct)}, []string{"151", "3"})
			same(t, "formats", v.summary.Formats, []catalog.FileFormat{format})
			same(t, "partitioning", v.Partitioning, []string{"orderstatus", "bucket(orderkey, 2)"})
			same(t, "writer", v.History[0].Writer, "trino")
			same(t, "stored distinct count", v.Stored.Columns["orderkey"].Distinct, catalog.CountOf(151))
			if format == catalog.ORC {
				return
			}

			stack.Exec(t, "DELETE FROM "+orders.SQL+" WHERE orderkey % 3 = 1",
				"ALTER TABLE "+orders.SQL+" SET PROPERTIES partitioning = ARRAY['year(orderdate)']",
				"UPDATE "+orders.SQL+" SET orderkey = -orderkey WHERE orderkey % 10 = 3")
			v = open(t, atPath(orders.Location), latest)
			agreesWithTrino(t, v, orders)
			same(t, "kind of row count", v.summary.Rows.Kind, catalog.UpperBound)
			same(t, "statistics are stale", v.Iceberg.Statistics.Stale, true)
			same(t, "live rows of each file", liveRowsByFile(t, v),
				stack.Query(t, `SELECT "$path", count(*) FROM `+orders.SQL+" GROUP BY 1 ORDER BY 1"))
			if format == catalog.Parquet {
				keys := stack.Query(t, "SELECT CAST(orderkey AS varchar) FROM "+orders.SQL+" ORDER BY 1")
				same(t, "live keys", v.liveValues(t, "orderkey"), slices.Concat(keys...))
			}
		})
	}
}

// Avro allows no space in a field's name, so the manifest spells the partition field differently.
func TestOddPartitionName(t *testing.T) {
	odd := stack.NewSchema(t, stack.HMSIceberg).CreateTable(t, "odd", `SELECT 'a/b' AS "odd name"`, stack.PartitionedBy(`"odd name"`))
	file := open(t, atPath(odd.Location), latest).files[0]
	same(t, "constants", file.Constants, []catalog.Constant{{Column: "odd name", Value: catalog.StringValue("a/b")}})
	same(t, "label", file.Partition, `odd name="a/b"`)
}

func liveRowsByFile(t *testing.T, v view) (rows [][]string) {
	for _, file := range v.files {
		deleted := map[int64]bool{}
		for _, d := range file.Deletes {
			positions, err := d.Positions(t.Context())
			must(t, err)
			for _, position := range positions {
				deleted[position] = true
			}
		}
		if live := file.Rows.N - int64(len(deleted)); live > 0 {
			rows = append(rows, []string{file.Recorded, fmt.Sprint(live)})
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return rows
}
