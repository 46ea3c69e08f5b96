//go:build cgo

package embedded

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
)

// TestDistinctSketchOnConsecutiveValues uses the values on which a weak hash fails first.
func TestDistinctSketchOnConsecutiveValues(t *testing.T) {
	e := start(t, Options{})
	sizes := []int64{1_000, 10_000, 40_000, 100_000, 500_000, 3_000_000}
	for _, x := range []string{
		"range", "CAST(range AS INTEGER) - 500", "range << 32", "'key-' || range", "'a longer key than is kept inline ' || range",
		"DATE '1970-01-01' + CAST(range AS INTEGER)", "make_timestamp(range * 1000000)", "CAST(range AS DOUBLE)", "range / 100",
		"CAST(range AS FLOAT)", "CAST(range AS DECIMAL(12,2))", "CAST(range - 500 AS DECIMAL(38,18))",
		"CAST(CAST(range AS HUGEINT) * 18446744073709551617 AS DECIMAL(38,0))",
	} {
		var squares float64
		var of catalog.Type
		if strings.Contains(x, "DECIMAL(38") {
			of = catalog.Type{Kind: catalog.Decimal, Precision: 38}
		}
		for _, n := range sizes {
			sketch := dialect{}.DistinctSketch("x", of)
			rows, err := e.query(t.Context(), fmt.Sprintf("SELECT %s FROM (SELECT %s AS x FROM range(%d))", sketch.SQL[0], x, n))
			if err != nil {
				t.Fatal(err)
			}
			got, err := sketch.Parse(rows[0])
			if err != nil {
				t.Fatal(err)
			}
			squares += math.Pow(float64(got.N-n)/float64(n), 2)
		}
		standardError := math.Sqrt(squares / float64(len(sizes)))
		if t.Logf("%.2f%% for %s", 100*standardError, x); standardError > 0.02 {
			t.Errorf("the standard error for %s is above 2%%", x)
		}
	}
}

func TestDatesBeforeChrist(t *testing.T) {
	rows, err := start(t, Options{}).query(t.Context(), "SELECT "+dialect{}.Text("DATE '1970-01-01' - 800000", catalog.Type{}))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := (dialect{}).ParseText(catalog.Type{Kind: catalog.Date}, rows[0][0].String); got != catalog.DateValue(-800_000) {
		t.Errorf("%s is read as %v, error %v", rows[0][0].String, got, err)
	}
}
