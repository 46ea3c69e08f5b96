package audit

import (
	"math"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/report"
)

func provesAtLeast(kind catalog.Kind) bool {
	return kind == catalog.Exact || kind == catalog.LowerBound
}
func provesAtMost(kind catalog.Kind) bool { return kind == catalog.Exact || kind == catalog.UpperBound }

// countRange returns the least and the most that a count can be. Estimates prove
// nothing, and an exact figure wins over a witness that contradicts it.
func countRange(figures ...report.Figure[int64]) (least, most int64) {
	most = math.MaxInt64
	for _, figure := range figures {
		switch figure.Kind {
		case catalog.Exact:
			return figure.Value, figure.Value
		case catalog.LowerBound:
			least = max(least, figure.Value)
		case catalog.UpperBound:
			most = min(most, figure.Value)
		case catalog.Estimate:
		}
	}
	return least, most
}

// valueRange returns the least and the most that a minimum or maximum can be. Null is no limit.
func valueRange(t catalog.Type, figures ...report.Figure[string]) (least, most catalog.Value) {
	for _, figure := range figures {
		value, err := catalog.ParseValue(t, figure.Value)
		if err == nil && least.IsNull() && provesAtLeast(figure.Kind) {
			least = value
		}
		if err == nil && most.IsNull() && provesAtMost(figure.Kind) {
			most = value
		}
	}
	return least, most
}

// less reports whether both values are known and a is the smaller.
func less(a, b catalog.Value) bool { return !a.IsNull() && !b.IsNull() && a.Compare(b) < 0 }

// spell writes a count with what its kind allows to say.
func spell(kind catalog.Kind, count string) string {
	switch kind {
	case catalog.LowerBound:
		return "at least " + count
	case catalog.UpperBound:
		return "at most " + count
	case catalog.Estimate:
		return "about " + count
	default:
		return count
	}
}
