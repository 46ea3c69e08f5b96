//go:build integration

package stack_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
)

func TestEveryCatalogKeepsTables(t *testing.T) {
	const rows = "SELECT * FROM (VALUES (1, 'a'), (2, 'b'), (NULL, 'b')) AS t (id, part)"
	want := [][]string{{"1", "a"}, {"2", "b"}, {stack.Null, "b"}}
	check := func(t *testing.T, table stack.Table) {
		t.Helper()
		if diff := cmp.Diff(want, stack.Query(t, "SELECT id, part FROM "+table.SQL+" ORDER BY id")); diff != "" {
			t.Errorf("rows of %s (-want +got):\n%s", table.SQL, diff)
		}
	}
	for _, in := range []stack.Catalog{
		stack.HMSHive, stack.HMSIceberg, stack.HMSDelta,
		stack.GlueHive, stack.GlueIceberg, stack.GlueDelta, stack.RESTIceberg,
	} {
		t.Run(string(in), func(t *testing.T) {
			t.Parallel()
			schema := stack.NewSchema(t, in)
			byPart := stack.PartitionedBy("part")
			written := schema.CreateTable(t, "written", rows, byPart)
			check(t, written)
			switch {
			case in.Format() == catalog.Hive:
				check(t, schema.RegisterHive(t, "registered", written.Location, "id integer, part varchar", byPart))
			case in != stack.RESTIceberg:
				check(t, schema.Register(t, "registered", written.Location))
			}
		})
	}
}
