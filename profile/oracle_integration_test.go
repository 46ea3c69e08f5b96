//go:build integration

package profile_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/profile/report"
)

// A sqlTruth holds a table's values as a plain SELECT returns them. The figures are worked out here.
type sqlTruth struct {
	rows    int64
	columns map[string]*columnTruth
}

type columnTruth struct {
	typ catalog.Type
	// values holds the finite values in order, and lengths their lengths or sizes.
	values                  []catalog.Value
	lengths                 []int64
	nulls, nans, infinities int64
}

func reportedType(spelt string) catalog.Type {
	name, _, _ := strings.Cut(strings.ReplaceAll(spelt, "<", "("), "(")
	var typ catalog.Type
	for kind := catalog.Unknown; kind <= catalog.Void; kind++ {
		if kind.String() == name {
			typ.Kind = kind
		}
	}
	_, _ = fmt.Sscanf(spelt, "decimal(%d,%d)", &typ.Precision, &typ.Scale) // other types have neither
	return typ
}

// readTruth fetches every value of the columns that a report lists, from a table or subquery.
func readTruth(t *testing.T, table *report.Table, from string) sqlTruth {
	t.Helper()
	truth := sqlTruth{columns: map[string]*columnTruth{}}
	var columns []*columnTruth
	var expressions []string
	for path, column := range table.AllColumns() {
		c, x := &columnTruth{typ: reportedType(column.Type)}, "t."+stack.Quote(path...)
		switch c.typ.Kind {
		case catalog.Array, catalog.Map:
			x = "cardinality(" + x + ")"
		case catalog.Struct:
			x = "CASE WHEN " + x + " IS NOT NULL THEN 0 END"
		case catalog.Binary:
			x = "to_hex(" + x + ")"
		case catalog.Float, catalog.Double:
			x = "CAST(" + x + " AS double)"
		default:
			x = "CAST(" + x + " AS varchar)"
		}
		truth.columns[catalog.JoinName(path...)], columns, expressions = c, append(columns, c), append(expressions, x)
	}
	for _, row := range stack.Query(t, "SELECT "+strings.Join(expressions, ", ")+" FROM "+from+" AS t") {
		truth.rows++
		for i, cell := range row {
			columns[i].add(t, cell)
		}
	}
	for _, c := range columns {
		slices.SortFunc(c.values, catalog.Value.Compare)
	}
	return truth
}

func (c *columnTruth) parse(t *testing.T, text string) catalog.Value {
	t.Helper()
	value, err := catalog.ParseValue(c.typ, text)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func (c *columnTruth) add(t *testing.T, cell string) {
	switch {
	case cell == stack.Null:
		c.nulls++
	case c.typ.Kind == catalog.Struct:
	case !c.typ.Kind.IsScalar():
		size, _ := strconv.ParseInt(cell, 10, 64) // cardinality is a number
		c.lengths = append(c.lengths, size)
	case c.typ.Kind.IsFloating() && cell == "NaN":
		c.nans++
	case c.typ.Kind.IsFloating() && strings.HasSuffix(cell, "Inf"):
		c.infinities++
	default:
		c.values = append(c.values, c.parse(t, cell))
		switch c.typ.Kind {
		case catalog.String:
			c.lengths = append(c.lengths, int64(len([]rune(cell))))
		case catalog.Binary:
			c.lengths = append(c.lengths, int64(len(cell)/2))
		}
	}
}

func countMatching[T any](all []T, matches func(T) bool) (n int64) {
	for _, one := range all {
		if matches(one) {
			n++
		}
	}
	return n
}

// A truthCheck compares a report's figures with the truth.
type truthCheck struct {
	*testing.T
	subject string
	// sampled excuses estimates, and engine figures that are only bounds.
	sampled bool
}

// checkTruth checks that the engine gave a figure, and that no witness but the catalog's
// stored statistics is wrong. Order compares a figure with the truth. Near is nil where
// the engine has to be exact, and otherwise says whether an estimate will do.
func checkTruth[T report.Scalar](c truthCheck, what string, stat *report.Stat[T], truth any, order func(T) int, near func(T) bool) {
	c.Helper()
	if measured := stat.From(report.FromEngine); !c.sampled && measured.Kind != catalog.Exact && (near == nil || measured.Kind != catalog.Estimate) {
		c.Errorf("%s %s: the engine gave %+v, want %v", c.subject, what, measured, truth)
	}
	for _, figure := range stat.Figures() {
		right := true
		switch figure.Kind {
		case catalog.Exact:
			right = order(figure.Value) == 0
		case catalog.LowerBound:
			right = order(figure.Value) <= 0
		case catalog.UpperBound:
			right = order(figure.Value) >= 0
		case catalog.Estimate:
			right = c.sampled || figure.Origin != report.FromEngine || near != nil && near(figure.Value)
		}
		if !right {
			c.Errorf("%s %s: got %+v, want %v", c.subject, what, figure, truth)
		}
	}
}

func (c truthCheck) count(what string, stat *report.Stat[int64], want int64) {
	c.Helper()
	checkTruth(c, what, stat, want, func(got int64) int { return cmp.Compare(got, want) }, nil)
}

// number allows rounding errors relative to the size of the inputs.
func (c truthCheck) number(what string, stat *report.Stat[float64], want, size float64) {
	c.Helper()
	near := func(got float64) bool { return math.Abs(got-want) <= 1e-9*size }
	checkTruth(c, what, stat, want, func(got float64) int {
		if near(got) {
			return 0
		}
		return cmp.Compare(got, want)
	}, near)
}

// check compares every figure of a table that was profiled at the full level.
func (truth sqlTruth) check(t *testing.T, table *report.Table) {
	t.Helper()
	if table.Profile == nil {
		t.Fatalf("%s was not profiled: %q, %+v", table.ID, table.Notes, table.Errors)
	}
	c := truthCheck{T: t, subject: table.ID + " by " + table.Profile.Engine, sampled: table.Profile.Sample != nil}
	c.count("rows", table.Rows, truth.rows)
	for path, column := range table.AllColumns() {
		name := catalog.JoinName(path...)
		each, want := c, truth.columns[name]
		each.subject += ", " + name
		each.count("nulls", column.Nulls, want.nulls)
		each.lengths(column, want)
		if want.typ.Kind.IsFloating() {
			each.count("NaNs", column.NaNs, want.nans)
			each.count("infinities", column.Infinities, want.infinities)
		}
		if want.typ.Kind.IsScalar() {
			each.scalar(column, want)
		}
	}
}

func (c truthCheck) lengths(column *report.Column, want *columnTruth) {
	if len(want.lengths) == 0 {
		return
	}
	var sum float64
	for _, length := range want.lengths {
		sum += float64(length)
	}
	c.count("least length", column.MinLength, slices.Min(want.lengths))
	c.count("greatest length", column.MaxLength, slices.Max(want.lengths))
	c.number("mean length", column.MeanLength, sum/float64(len(want.lengths)), 1)
	c.count("empty", column.Empty, countMatching(want.lengths, func(n int64) bool { return n == 0 }))
}

func (c truthCheck) scalar(column *report.Column, want *columnTruth) {
	distinct := int64(len(slices.CompactFunc(slices.Clone(want.values), func(a, b catalog.Value) bool { return a.Compare(b) == 0 })))
	checkTruth(c, "distinct", column.Distinct, distinct, func(got int64) int { return cmp.Compare(got, distinct) },
		func(got int64) bool { return math.Abs(float64(got-distinct)) <= 0.05*float64(distinct) })
	kind := want.typ.Kind
	if len(want.values) == 0 || kind == catalog.Binary {
		if shown, _ := json.Marshal(column.Values); string(shown) != "{}" {
			c.Errorf("%s has no values to show, but the report has %s", c.subject, shown)
		}
		return
	}
	bound := func(what string, stat *report.Stat[string], value catalog.Value) {
		order := func(got string) int { return want.parse(c.T, got).Compare(value) }
		var near func(string) bool
		if kind == catalog.Timestamp || kind == catalog.TimestampTZ { // an estimate where Trino rounds to the millisecond
			near = func(got string) bool { return order(got) == 0 }
		}
		checkTruth(c, what, stat, value, order, near)
	}
	bound("min", column.Min, want.values[0])
	bound("max", column.Max, want.values[len(want.values)-1])
	switch {
	case kind == catalog.Boolean:
		trues := countMatching(want.values, catalog.BoolValue(true).Equal)
		c.number("true share", column.TrueShare, float64(trues)/float64(len(want.values)), 1)
	case kind == catalog.String:
		c.text(column, want)
	case kind.IsNumeric():
		c.moments(column, want)
		fallthrough
	case kind.IsTemporal():
		if !c.sampled {
			c.distribution(column, want)
		}
	}
}

func (c truthCheck) moments(column *report.Column, want *columnTruth) {
	c.count("zeros", column.Zeros, countMatching(want.values, func(v catalog.Value) bool { return v.Float64() == 0 }))
	c.count("negatives", column.Negatives, countMatching(want.values, func(v catalog.Value) bool { return v.Float64() < 0 }))
	var mean, squares, size float64
	n := float64(len(want.values))
	for _, value := range want.values {
		mean, size = mean+value.Float64()/n, max(size, math.Abs(value.Float64()))
	}
	for _, value := range want.values {
		squares += (value.Float64() - mean) * (value.Float64() - mean)
	}
	c.number("mean", column.Mean, mean, size)
	if n > 1 {
		c.number("deviation", column.Stddev, math.Sqrt(squares/(n-1)), size)
	} else if column.Stddev != nil {
		c.Errorf("%s has one value, but a deviation of %v", c.subject, column.Stddev.Value)
	}
}

// distribution allows a sketch to be off by 1% of the ranks, and a rounding at one value.
func (c truthCheck) distribution(column *report.Column, want *columnTruth) {
	if column.Quantiles == nil || len(column.Quantiles.Values) != 5 || column.Histogram == nil {
		c.Errorf("%s has the quantiles %+v and the histogram %+v", c.subject, column.Quantiles, column.Histogram)
		return
	}
	n := float64(len(want.values))
	slack := 0.01*n + 1
	if column.Quantiles.Kind == catalog.Exact {
		slack = 0
	}
	at := func(place float64) catalog.Value { return want.values[int(min(max(math.Ceil(place-1e-9), 1), n))-1] }
	for _, q := range column.Quantiles.Values {
		if got := want.parse(c.T, q.Value); got.Compare(at(q.Rank*n-slack)) < 0 || got.Compare(at(q.Rank*n+slack)) > 0 {
			c.Errorf("%s quantile %v: got %s (%s), want %s", c.subject, q.Rank, q.Value, column.Quantiles.Kind, at(q.Rank*n))
		}
	}
	var counted int64
	for _, bin := range column.Histogram.Values {
		from := want.parse(c.T, bin.From)
		if below := countMatching(want.values, func(v catalog.Value) bool { return v.Compare(from) < 0 }); math.Abs(float64(counted-below)) > 0.01*n+1 {
			c.Errorf("%s histogram: %d values below %s, want %d", c.subject, counted, bin.From, below)
		}
		counted += bin.Count
	}
	if counted != int64(n) {
		c.Errorf("%s histogram: %d values, want %v", c.subject, counted, n)
	}
}

func (c truthCheck) text(column *report.Column, want *columnTruth) {
	c.count("blank", column.Blank, countMatching(want.values, func(v catalog.Value) bool { return v.String() != "" && strings.TrimSpace(v.String()) == "" }))
	counts, most := map[string]int64{}, int64(0)
	for _, value := range want.values {
		counts[value.String()]++
		most = max(most, counts[value.String()])
	}
	top, n := column.TopValues, float64(len(want.values))
	switch {
	case c.sampled:
		return
	case top == nil:
		if most > 1 && float64(most) > 0.01*n {
			c.Errorf("%s has no top values, but one text occurs %d times", c.subject, most)
		}
		return
	}
	slack := 0.002 * n
	if top.Kind == catalog.Exact {
		slack = 0
	}
	if most == 1 || math.Abs(float64(top.Values[0].Count-most)) > slack {
		c.Errorf("%s: the top value is %+v, but the most frequent text occurs %d times", c.subject, top.Values[0], most)
	}
	for _, value := range top.Values {
		if math.Abs(float64(value.Count-counts[value.Value])) > slack {
			c.Errorf("%s top value: got %+v (%s), want %d", c.subject, value, top.Kind, counts[value.Value])
		}
	}
}
