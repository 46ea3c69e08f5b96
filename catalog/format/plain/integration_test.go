//go:build integration

package plain_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/catalog/format/plain"
	"github.com/lakeprof/lakeprof/catalog/internal/filetest"
	"github.com/lakeprof/lakeprof/catalog/path"
	"github.com/lakeprof/lakeprof/catalog/storage"
)

func TestDiscoversWhatTrinoWroteToS3(t *testing.T) {
	const query = "SELECT orderkey, CAST(totalprice AS decimal(20,2)) price, IF(custkey % 3 > 0, orderdate) day, " +
		"NULLIF(orderstatus, 'P') || '/ %' status FROM tpch.tiny.orders"
	schema := stack.NewSchema(t, stack.GlueHive)
	orders := schema.CreateTable(t, "orders", query, stack.PartitionedBy("status"))
	schema.CreateTable(t, "text", "SELECT 1 a, 'x' b UNION ALL SELECT NULL, 'y'", stack.With("format = 'TEXTFILE'"))
	schema.CreateTable(t, "orc", "SELECT 1 a", stack.With("format = 'ORC'"))

	store := storage.New(storage.Options{})
	defer store.Close()
	lake, err := path.Open(t.Context(), store, schema.Location)
	if err != nil {
		t.Fatal(err)
	}
	figures := func(name string) []string {
		table, err := lake.Table(t.Context(), catalog.Name{Table: name})
		if err != nil {
			t.Fatal(err)
		}
		snapshot, err := plain.Open(t.Context(), store, table, catalog.AsOf{})
		if err != nil {
			t.Fatal(err)
		}
		return filetest.Figures(t, snapshot)
	}

	want := stack.Query(t, `SELECT format('%d files, %d rows', count(DISTINCT "$path"), count(*)) FROM `+orders.SQL)[0]
	for _, column := range [][2]string{{"orderkey", "bigint"}, {"price", "decimal(20,2)"}, {"day", "date"}, {"status", "string"}} {
		row := stack.Query(t, fmt.Sprintf("SELECT count(*) - count(%[1]s), CAST(min(%[1]s) AS varchar), CAST(max(%[1]s) AS varchar) FROM %s", column[0], orders.SQL))[0]
		want = append(want, fmt.Sprintf("%s %s: %s nulls, %s to %s", column[0], column[1], row[0], row[1], row[2]))
	}
	if diff := cmp.Diff(want, figures("orders")); diff != "" {
		t.Errorf("orders (-Trino +footers):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"column1 bigint: ? nulls, ? to ?", "column2 string: ? nulls, ? to ?"}, figures("text")[1:]); diff != "" {
		t.Errorf("text (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"1 files, ? rows"}, figures("orc")); diff != "" {
		t.Errorf("orc (-want +got):\n%s", diff)
	}
}
