package enginetest

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"slices"
	"sort"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
)

const (
	// distinctError is three times the largest standard error that a sketch may have.
	distinctError = 3 * 0.02
	// rankError is how far a quantile's rank, or the share below a histogram's edge, may be off.
	rankError = 0.015
	// roundingError is how far arithmetic on doubles may be off, as a part of the largest value.
	roundingError = 1e-9
	// unsquarable is a size from which an engine may leave out the mean and the deviation.
	unsquarable = 1e140
)

// A fieldCheck compares one field's figures with what plain Go makes of its values.
type fieldCheck struct {
	t *testing.T
	column
	got *engine.FieldPartial
	// finite holds the values in order, without NaN and the infinities.
	finite           []catalog.Value
	nans, infinities int64
}

func checkField(t *testing.T, c column, got *engine.FieldPartial, exactDistinct bool) {
	t.Helper()
	if got.Err != nil {
		t.Errorf("%s: %v", c.Name, got.Err)
		return
	}
	f := &fieldCheck{t: t, column: c, got: got}
	f.parse()
	f.equal("rows", got.Rows, int64(len(c.cells)))
	f.equal("values", got.Values, int64(len(f.finite))+f.nans+f.infinities)
	kind := c.Type.Kind
	if kind.IsFloating() {
		f.equal("NaNs", got.NaNs, catalog.CountOf(f.nans))
		f.equal("infinities", got.Infinities, catalog.CountOf(f.infinities))
	}
	if kind != catalog.Binary {
		f.checkBounds()
	}
	if kind == catalog.Boolean {
		f.equal("trues", got.Trues, f.count(func(v catalog.Value) bool { return v == catalog.BoolValue(true) }))
	} else {
		f.checkDistinct(exactDistinct)
	}
	if kind.IsNumeric() {
		f.equal("zeros", got.Zeros, f.count(func(v catalog.Value) bool { return v.Float64() == 0 }))
		f.equal("negatives", got.Negatives, f.count(func(v catalog.Value) bool { return v.Float64() < 0 }))
		f.checkMoments()
	}
	if kind.IsNumeric() || kind.IsTemporal() {
		f.checkDigest()
	}
	if kind == catalog.String || kind == catalog.Binary {
		f.checkLengths()
	}
	if kind == catalog.String {
		f.checkTexts()
	}
}

func (f *fieldCheck) parse() {
	for _, cell := range f.cells {
		if cell == null {
			continue
		}
		value, err := catalog.ParseValue(f.Type, cell)
		if f.Type.Kind == catalog.Binary {
			var raw []byte
			raw, err = base64.StdEncoding.DecodeString(cell)
			value = catalog.BinaryValue(raw)
		}
		switch {
		case err != nil:
			f.t.Fatal(err)
		case value.IsFinite():
			f.finite = append(f.finite, value)
		case math.IsNaN(value.Float64()):
			f.nans++
		default:
			f.infinities++
		}
	}
	slices.SortFunc(f.finite, catalog.Value.Compare)
}

func (f *fieldCheck) wrong(what string, got, want any) {
	f.t.Helper()
	f.t.Errorf("%s: %s = %.300s, want %.300s", f.Name, what, fmt.Sprint(got), fmt.Sprint(want))
}

func (f *fieldCheck) equal(what string, got, want any) {
	f.t.Helper()
	if got != want {
		f.wrong(what, got, want)
	}
}

func (f *fieldCheck) count(holds func(catalog.Value) bool) catalog.Count {
	count := catalog.CountOf(0)
	for _, v := range f.finite {
		if holds(v) {
			count.N++
		}
	}
	return count
}

func (f *fieldCheck) checkBounds() {
	var low, high catalog.Value
	if len(f.finite) > 0 {
		low, high = f.finite[0], f.finite[len(f.finite)-1]
	}
	cut := func(v catalog.Value) catalog.Value {
		if text := []rune(v.String()); v.Kind() == catalog.String && len(text) > engine.MaxText {
			return catalog.StringValue(string(text[:engine.MaxText+1]))
		}
		return v
	}
	f.equal("minimum", f.got.Min, cut(low))
	f.equal("maximum", f.got.Max, cut(high))
}

func (f *fieldCheck) checkDistinct(exact bool) {
	want := int64(len(slices.Compact(slices.Clone(f.finite))))
	switch got := f.got.Distinct; {
	case got == nil:
		f.wrong("distinct", "none", want)
	case exact && !got.Exact && want > 0:
		f.wrong("distinct", "an estimate", "an exact count")
	case got.Exact && got.N != want, math.Abs(float64(got.N-want)) > distinctError*float64(want):
		f.wrong("distinct", got.N, want)
	}
}

func (f *fieldCheck) checkMoments() {
	got, n := f.got.Moments, len(f.finite)
	if got == nil || got.N != int64(n) {
		f.wrong("moments", got, n)
		return
	}
	if n == 0 {
		return
	}
	wide := func(x float64) *big.Float { return new(big.Float).SetPrec(256).SetFloat64(x) }
	mean, squares := wide(0), wide(0)
	for _, v := range f.finite {
		mean.Add(mean, wide(v.Float64()))
	}
	mean.Quo(mean, wide(float64(n)))
	for _, v := range f.finite {
		gap := wide(v.Float64())
		squares.Add(squares, gap.Mul(gap.Sub(gap, mean), gap))
	}
	size := max(-f.finite[0].Float64(), f.finite[n-1].Float64())
	near := func(what string, got float64, exact *big.Float) {
		want, _ := exact.Float64()
		leftOut := size >= unsquarable && (math.IsNaN(got) || math.IsInf(got, 0))
		if near := math.Abs(got-want) <= max(roundingError*size, 1/unsquarable); !near && !leftOut {
			f.wrong(what, got, want)
		}
	}
	near("mean", got.Mean, mean)
	if n > 1 {
		near("deviation", got.Deviation(), squares.Sqrt(squares.Quo(squares, wide(float64(n-1)))))
	}
}

func (f *fieldCheck) checkDigest() {
	digest, n := f.got.Digest, len(f.finite)
	if digest == nil || digest.Count != int64(n) || (len(digest.Knots) == 0) != (n == 0) {
		f.wrong("digest", digest, n)
		return
	}
	if n == 0 {
		return
	}
	at := func(rank float64) float64 {
		return f.finite[min(max(int(math.Ceil(rank*float64(n)-1e-9))-1, 0), n-1)].Float64()
	}
	low, high := at(0), at(1)
	if !digest.Exact && max(-low, high) >= unsquarable {
		return
	}
	// Between two values an estimate may lie anywhere, and a time may be cut to the millisecond.
	ranks, slack := rankError+1/float64(n), 1e-12*max(-low, high)
	if f.Type.Kind.IsTemporal() {
		slack += 1e-3
	}
	if digest.Exact {
		ranks = 0
	}
	for _, rank := range []float64{0.05, 0.25, 0.5, 0.75, 0.95} {
		if got := digest.Quantile(rank); !(got >= at(rank-ranks)-slack && got <= at(rank+ranks)+slack) {
			f.t.Errorf("%s: quantile %v = %v, want %v", f.Name, rank, got, at(rank))
		}
	}
	for part := 0.025; part < 1 && high/2-low/2 > 1000*slack; part += 0.05 {
		edge := low*(1-part) + high*part
		want := float64(sort.Search(n, func(i int) bool { return f.finite[i].Float64() >= edge })) / float64(n)
		if got := digest.ShareBelow(edge); !(math.Abs(got-want) <= rankError+1/float64(n)) {
			f.t.Errorf("%s: share below %v = %v, want %v", f.Name, edge, got, want)
		}
	}
}

func (f *fieldCheck) checkLengths() {
	var want engine.LengthStats
	for i, v := range f.finite {
		length := int64(utf8.RuneCountInString(v.String()))
		if f.Type.Kind == catalog.Binary {
			length /= 2 // it is spelt in hexadecimal
		}
		if i == 0 || length < want.Min {
			want.Min = length
		}
		if length == 0 {
			want.Empty++
		}
		want.N, want.Max, want.Sum = want.N+1, max(want.Max, length), want.Sum+length
	}
	if got := f.got.Lengths; got == nil || *got != want {
		f.wrong("lengths", got, want)
	}
}

func (f *fieldCheck) checkTexts() {
	f.equal("blanks", f.got.Blanks, f.count(func(v catalog.Value) bool { return v.String() != "" && strings.Trim(v.String(), " \t\r\n") == "" }))
	counts := map[string]int64{}
	for _, v := range f.finite {
		counts[v.String()]++
	}
	if len(f.got.Examples) == 0 && int64(len(f.finite)) > counts[""] {
		f.wrong("examples", "none", "some")
	}
	for _, example := range f.got.Examples {
		i, _ := slices.BinarySearchFunc(f.finite, catalog.StringValue(example), catalog.Value.Compare)
		if example == "" || i == len(f.finite) || !strings.HasPrefix(f.finite[i].String(), example) {
			f.wrong("an example", example, "the start of a value")
		}
	}
	if f.got.Top == nil {
		f.wrong("top values", "none", "a list")
		return
	}
	shown := map[string]bool{}
	for _, top := range f.got.Top.Top(10) {
		want, allowed := counts[top.Value], 0.0
		if share := f.got.Top.Share; !f.got.Top.Exact() {
			allowed = min(f.got.Top.Noise+5*math.Sqrt(float64(want)*(1-share)/share), float64(want))
		}
		if shown[top.Value] = true; math.Abs(float64(top.Count-want)) > allowed {
			f.wrong("count of "+top.Value, top.Count, want)
		}
	}
	for text, count := range counts {
		if count > 2 && count > int64(len(f.finite)/10) && utf8.RuneCountInString(text) <= engine.MaxText && !shown[text] {
			f.wrong("top values", f.got.Top.Top(10), text+" among them")
		}
	}
}
