package iceberg

import (
	"fmt"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/corpus"
)

func TestCorpus(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		if c.Format != "iceberg" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			v := open(t, atPath(c.Unpack(t)), latest)
			agrees(t, "rows", v.summary.Rows, fmt.Sprint(c.Rows), true)
			if _, byValue := v.summary.Deletes[catalog.EqualityDelete]; !byValue {
				same(t, "kind of row count", v.summary.Rows.Kind, catalog.Exact)
			}
			same(t, "rows in the files", int64(len(v.liveValues(t, v.Columns[0].Name))), c.Rows)
			same(t, "columns", len(v.Columns), len(c.Columns))
			for name, want := range c.Columns {
				got := v.field(t, name)
				t.Log(name, v.figures(t, name))
				agrees(t, name+" nulls", got.Nulls, fmt.Sprint(*want.Nulls), true)
				if want.Distinct != nil {
					agrees(t, name+" distinct", got.Distinct, fmt.Sprint(*want.Distinct), true)
				}
				if want.Min != nil {
					agrees(t, name+" min", got.Min, *want.Min, got.Min.Value.Kind().IsNumeric())
					agrees(t, name+" max", got.Max, *want.Max, got.Max.Value.Kind().IsNumeric())
				}
			}
		})
	}
}
