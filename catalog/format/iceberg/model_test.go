package iceberg

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
)

func TestRandomHistories(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(t, seed.Set("1"))
	}
	rapid.Check(t, func(rt *rapid.T) {
		table, states := icebergtest.RandomHistory(rt, t.TempDir())
		for _, state := range states {
			checkState(rt, open(rt, table.Entry(), catalog.AsOf{Version: state.Version}), state)
		}
	})
}

func checkState(t *rapid.T, v view, state icebergtest.State) {
	serials := []string{}
	for _, r := range state.Rows {
		serials = append(serials, fmt.Sprint(r["serial"]))
	}
	slices.Sort(serials)
	same(t, "live rows", v.liveValues(t, "serial"), serials)
	agrees(t, "rows", v.summary.Rows, fmt.Sprint(len(state.Rows)), true)
	if v.summary.Deletes[catalog.PositionDelete].Files+v.summary.Deletes[catalog.EqualityDelete].Files == 0 {
		same(t, "kind of row count", v.summary.Rows.Kind, catalog.Exact)
	}

	same(t, "columns", len(v.Columns), len(state.Columns))
	for _, name := range state.Columns {
		var values []int64
		for _, r := range state.Rows {
			if value, has := r[name]; has {
				values = append(values, value)
			}
		}
		slices.Sort(values)
		got := v.field(t, name)
		agrees(t, name+" nulls", got.Nulls, fmt.Sprint(len(state.Rows)-len(values)), true)
		agrees(t, name+" distinct", got.Distinct, fmt.Sprint(len(slices.Compact(slices.Clone(values)))), true)
		if len(values) > 0 {
			agrees(t, name+" min", got.Min, fmt.Sprint(values[0]), true)
			agrees(t, name+" max", got.Max, fmt.Sprint(values[len(values)-1]), true)
		} else if got.Min.Kind == catalog.Exact || got.Max.Kind == catalog.Exact {
			t.Fatalf("%s has no values, but its figures are %s", name, v.figures(t, name))
		}
		if name == "serial" && v.summary.FilesWithDeletes == 0 && len(values) > 0 {
			same(t, "serial", v.figures(t, name), fmt.Sprint(0, values[0], values[len(values)-1]))
		}
	}
}
