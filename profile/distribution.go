package profile

import (
	"math"
	"strconv"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile/report"
)

const (
	histogramBins = 20
	secondsPerDay = 24 * 60 * 60
)

var quantileRanks = []float64{0.05, 0.25, 0.5, 0.75, 0.95}

// addDistribution derives the median, the quantiles and the histogram from a field's digest.
func (m *measurement) addDistribution(column *report.Column, t catalog.Type, measured *engine.FieldPartial, rounded bool) {
	digest := measured.Digest
	if digest == nil || len(digest.Knots) == 0 || measured.Min.IsNull() {
		return
	}
	exact := !rounded && (digest.Exact && !losesDigits(t, measured) || measured.Min == measured.Max)
	line := axis{t, measured.Min, measured.Max}
	quantiles := &report.Series[report.Quantile]{Kind: m.seriesKind(exact), Origin: report.FromEngine}
	for _, rank := range quantileRanks {
		place := digest.Quantile(rank)
		if !exact {
			place = line.tidy(place)
		}
		value := line.valueAt(place).String()
		quantiles.Values = append(quantiles.Values, report.Quantile{Rank: rank, Value: value})
		if rank == 0.5 {
			column.Median = column.Median.With(value, quantiles.Kind, report.FromEngine)
		}
	}
	if m.settings.Level == Full {
		column.Quantiles = quantiles
		column.Histogram = &report.Series[report.Bin]{
			Values: line.histogram(digest, float64(digest.Count)*m.scale()), Kind: catalog.Estimate, Origin: report.FromEngine,
		}
	}
}

// An axis maps a digest's numbers back to the values of a field, which lie from low to high.
type axis struct {
	typ       catalog.Type
	low, high catalog.Value
}

// step is the distance between neighbouring values, or zero where that is too fine to matter.
func (a axis) step() float64 {
	switch {
	case a.typ.Kind.IsInteger():
		return 1
	case a.typ.Kind == catalog.Decimal:
		return math.Pow10(-a.typ.Scale)
	case a.typ.Kind == catalog.Date:
		return secondsPerDay
	default:
		return 0
	}
}

// halfSpan is half the distance from low to high, which is finite even where the whole is not.
func (a axis) halfSpan() float64 { return a.high.Float64()/2 - a.low.Float64()/2 }

// tidy drops the digits of an estimate that are far below both its own size and the field's range.
func (a axis) tidy(place float64) float64 {
	size := min(a.halfSpan(), math.Abs(place))
	if size == 0 || a.step() > 0 {
		return place
	}
	return roundTo(place, int(math.Floor(math.Log10(size)))-5)
}

// roundTo rounds to a multiple of a power of ten.
func roundTo(x float64, exponent int) float64 {
	if exponent >= 0 {
		return math.Round(x/math.Pow10(exponent)) * math.Pow10(exponent)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', -exponent, 64), 64) // the text is a number
	return rounded
}

func (a axis) valueAt(place float64) catalog.Value {
	switch kind := a.typ.Kind; {
	case place <= a.low.Float64():
		return a.low
	case place >= a.high.Float64():
		return a.high
	case kind.IsInteger():
		return catalog.IntValue(int64(math.Round(place)))
	case kind == catalog.Float:
		return catalog.FloatValue(float32(place))
	case kind == catalog.Decimal:
		value, _ := catalog.ParseValue(a.typ, strconv.FormatFloat(place, 'f', -1, 64)) // the text is a number
		return value
	case kind == catalog.Date:
		return catalog.DateValue(int64(math.Round(place / secondsPerDay)))
	case kind == catalog.Time:
		return catalog.TimeValue(time.Duration(math.Round(place*1e6)) * time.Microsecond)
	case kind.IsTemporal():
		seconds := math.Floor(place)
		return catalog.TimestampValue(kind, time.Unix(int64(seconds), int64(math.Round((place-seconds)*1e6))*1000))
	default:
		return catalog.DoubleValue(place)
	}
}

// histogram cuts the axis into bins of equal width, which for whole values is a whole number of steps.
func (a axis) histogram(digest *engine.Digest, total float64) []report.Bin {
	step, low := a.step(), a.low.Float64()
	width := a.halfSpan() / (histogramBins / 2)
	if step > 0 {
		width = math.Ceil((width+step/histogramBins)/step-1e-9) * step
	}
	var bins []report.Bin
	from, counted := a.low, int64(0)
	for i := 1.0; i < histogramBins; i++ {
		edge := a.tidy(low + width*i/2 + width*i/2)
		to := a.valueAt(edge)
		if edge > a.high.Float64()+step/2 || to.Compare(from) <= 0 || step == 0 && to == a.high {
			continue
		}
		// The edge that counts is the one shown, which is rounded to the field's type.
		below := int64(math.Round(total * digest.ShareBelow(to.Float64()-step/2)))
		bins = append(bins, report.Bin{From: from.String(), To: to.String(), Count: below - counted})
		from, counted = to, below
	}
	return append(bins, report.Bin{From: from.String(), To: a.high.String(), Count: int64(math.Round(total)) - counted})
}
