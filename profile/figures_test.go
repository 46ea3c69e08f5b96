//go:build cgo

package profile_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

func againstNumber(want float64) answer[float64] {
	return answer[float64]{want, func(got float64) int {
		if math.Abs(got-want) <= 1e-12*math.Abs(want) {
			return 0
		}
		return cmp.Compare(got, want)
	}}
}

// scanValues profiles a table of one column.
func scanValues(t *testing.T, with engine.Engine, of iceberg.Type, values ...any) *report.Column {
	t.Helper()
	written := icebergtest.Create(t, t.TempDir(), 2, icebergtest.Column("v", of))
	rows := make([]icebergtest.Row, len(values))
	for i, value := range values {
		rows[i] = icebergtest.Row{"v": value}
	}
	written.Append(rows...)
	table, findings := scanLocalTable(t, written.Entry().Location, with, profile.Settings{})
	if len(table.Errors) > 0 || len(findings) > 0 {
		t.Fatalf("errors %v, findings %v", table.Errors, findings)
	}
	return &table.Columns[0]
}

func exactlyEqual[T report.Scalar](t *testing.T, what string, stat *report.Stat[T], want T) {
	t.Helper()
	checkWitnesses(t, what, stat, true, answer[T]{want, func(got T) int { return cmp.Compare(got, want) }})
}

func TestFiguresOfNumbers(t *testing.T) {
	c := scanValues(t, startEmbedded(t), iceberg.PrimitiveTypes.Float64, -2, 0, 0, 4, 8, nil, "NaN", "+Inf")
	exactlyEqual(t, "null share", c.NullShare, 0.125)
	exactlyEqual(t, "distinct", c.Distinct, 4)
	exactlyEqual(t, "min", c.Min, "-2")
	exactlyEqual(t, "max", c.Max, "8")
	exactlyEqual(t, "median", c.Median, "0")
	exactlyEqual(t, "zeros", c.Zeros, 2)
	exactlyEqual(t, "negatives", c.Negatives, 1)
	exactlyEqual(t, "NaNs", c.NaNs, 1)
	exactlyEqual(t, "infinities", c.Infinities, 1)
	checkWitnesses(t, "mean", c.Mean, true, againstNumber(2))
	checkWitnesses(t, "deviation", c.Stddev, true, againstNumber(4))
	if got := fmt.Sprint(c.Quantiles.Values); got != "[{0.05 -2} {0.25 0} {0.5 0} {0.75 4} {0.95 8}]" || c.Quantiles.Kind != catalog.Exact {
		t.Errorf("quantiles %v", c.Quantiles)
	}
}

func TestFiguresOfText(t *testing.T) {
	with := startEmbedded(t)
	c := scanValues(t, with, iceberg.PrimitiveTypes.String, "né", "né", "né", "", " \t", nil)
	exactlyEqual(t, "shortest", c.MinLength, 0)
	exactlyEqual(t, "longest", c.MaxLength, 2)
	exactlyEqual(t, "mean length", c.MeanLength, 1.6)
	exactlyEqual(t, "empty", c.Empty, 1)
	exactlyEqual(t, "blank", c.Blank, 1)
	want := []report.TopValue{{Value: "né", Count: 3, Share: 0.6}, {Count: 1, Share: 0.2}, {Value: " \t", Count: 1, Share: 0.2}}
	if !slices.Equal(c.TopValues.Values, want) || c.TopValues.Kind != catalog.Exact {
		t.Errorf("top values %v, want %v", c.TopValues, want)
	}

	start := strings.Repeat("m", engine.MaxText)
	c = scanValues(t, with, iceberg.PrimitiveTypes.String, start+"ma", start+"mz")
	exactlyEqual(t, "distinct", c.Distinct, 2)
	if low, high := c.Min.From(report.FromEngine), c.Max.From(report.FromEngine); low.Kind != catalog.LowerBound || low.Value != start ||
		high.Kind != catalog.UpperBound || high.Value != start[1:]+"n" || c.TopValues != nil {
		t.Errorf("long texts have the bounds %v and %v, and the top values %v", low, high, c.TopValues)
	}
}

// TestLostDigitsAreNeverExact covers numbers whose differences or squares a double cannot hold.
func TestLostDigitsAreNeverExact(t *testing.T) {
	with := startEmbedded(t)
	for _, c := range []struct {
		of              iceberg.Type
		values          []any
		median          string
		mean, deviation float64
	}{
		{iceberg.PrimitiveTypes.Int64, []any{math.MaxInt64, math.MaxInt64}, "9223372036854775807", math.MaxInt64, 0},
		{iceberg.PrimitiveTypes.Int64, []any{1<<62 + 1, 1<<62 + 2, 1<<62 + 3}, "4611686018427387906", 1 << 62, 1},
		{iceberg.PrimitiveTypes.Int64, []any{1<<62 + 3, 0, -1 << 62}, "0", 1, 1 << 62},
		{iceberg.DecimalTypeOf(38, 20), []any{"1.00000000000000000001", "1.00000000000000000002", "1.00000000000000000003"}, "1.00000000000000000002", 1, 1e-20},
		{iceberg.PrimitiveTypes.Float64, []any{1.7e308, 1.6e308, 1.5e308}, "1.6e308", 1.6e308, 1e307},
		{iceberg.PrimitiveTypes.Float64, []any{-1.7e308, 0, 1.7e308}, "0", 0, 1.7e308},
		{iceberg.PrimitiveTypes.Float64, []any{1e-200, 2e-200, 3e-200}, "2e-200", 2e-200, 1e-200},
	} {
		column, name := scanValues(t, with, c.of, c.values...), fmt.Sprint(c.values)
		checkWitnesses(t, name+" median", column.Median, false, againstText(t, "decimal", c.median))
		checkWitnesses(t, name+" mean", column.Mean, false, againstNumber(c.mean))
		checkWitnesses(t, name+" deviation", column.Stddev, false, againstNumber(c.deviation))
		var counted int64
		for _, bin := range column.Histogram.Values {
			counted += bin.Count
		}
		if column.Median == nil || counted != int64(len(c.values)) {
			t.Errorf("%s: median %v, histogram %v", name, column.Median, column.Histogram)
		}
	}
}

func TestHistogramCountsWhatItsBinsSay(t *testing.T) {
	with := startEmbedded(t)
	for name, c := range map[string]struct {
		of    iceberg.Type
		kind  string
		bins  int
		value func(row int) any
	}{
		"zero or one": {iceberg.PrimitiveTypes.Int32, "integer", 2, func(row int) any { return min(row%10/7, 1) }},
		"constant":    {iceberg.PrimitiveTypes.Int32, "integer", 1, func(int) any { return 5 }},
		"hundred":     {iceberg.PrimitiveTypes.Int32, "integer", 20, func(row int) any { return row%100 - 50 }},
		"outlier":     {iceberg.PrimitiveTypes.Float64, "float", 20, func(row int) any { return 1e6 / float64(row+1) }},
		"halves":      {iceberg.PrimitiveTypes.Float64, "float", 20, func(row int) any { return float64(row%11) / 2 }},
		"tenths":      {iceberg.PrimitiveTypes.Float32, "float", 20, func(row int) any { return float64(row%11) / 10 }},
		"cents":       {iceberg.DecimalTypeOf(5, 2), "decimal", 10, func(row int) any { return fmt.Sprintf("0.%02d", row%10) }},
		"days":        {iceberg.PrimitiveTypes.Date, "date", 16, func(row int) any { return fmt.Sprintf("2024-01-%02d", 1+row%31) }},
		"hours":       {iceberg.PrimitiveTypes.Timestamp, "timestamp", 20, func(row int) any { return fmt.Sprintf("2024-01-01T%02d:00:00.000000", row%21) }},
	} {
		t.Run(name, func(t *testing.T) {
			values := make([]any, 2000)
			for row := range values {
				values[row] = c.value(row)
			}
			bins := scanValues(t, with, c.of, values...).Histogram.Values
			if len(bins) != c.bins {
				t.Errorf("%d bins, want %d: %v", len(bins), c.bins, bins)
			}
			for i, bin := range bins {
				from, to, want := againstText(t, c.kind, bin.From), againstText(t, c.kind, bin.To), int64(0)
				for _, value := range values {
					if text := fmt.Sprint(value); from.compare(text) >= 0 && (i == len(bins)-1 || to.compare(text) < 0) {
						want++
					}
				}
				// Each edge may be off by the half percent between two knots, but an empty bin stays empty.
				if allowed := min(int64(len(values)/100), 3*want+3); max(bin.Count-want, want-bin.Count) > allowed {
					t.Errorf("bin %v holds %d values", bin, want)
				}
			}
		})
	}
}
