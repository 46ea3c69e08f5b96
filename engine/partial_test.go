package engine

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
)

func TestMomentsMergeFarFromZero(t *testing.T) {
	// 4, 7 and 13, 16, each a billion higher, where a sum of squares would lose the deviation.
	merged := (&Moments{}).merged(&Moments{N: 2, Mean: 1e9 + 5.5, M2: 4.5}).merged(&Moments{N: 2, Mean: 1e9 + 14.5, M2: 4.5}).merged(&Moments{})
	if merged.N != 4 || merged.Mean != 1e9+10 || !near(merged.Deviation(), math.Sqrt(30)) {
		t.Errorf("%+v", merged)
	}
	if one := (&Moments{N: 1, Mean: 3}).Deviation(); !math.IsNaN(one) {
		t.Errorf("one number has the deviation %v", one)
	}
}

func TestMergeKeepsOnlyWhatBothSidesKnow(t *testing.T) {
	failure := errors.New("failed")
	total := &Partial{Rows: 2, Notes: []string{"a"}, Fields: []FieldPartial{{
		Values: 2, Min: catalog.IntValue(3), Max: catalog.IntValue(4), Zeros: catalog.CountOf(0), Negatives: catalog.CountOf(1),
		Distinct: &DistinctCount{N: 2, Exact: true}, Moments: &Moments{N: 2}, Violations: []int64{1},
	}, {}}}
	err := total.Merge(&Partial{Rows: 3, Notes: []string{"a", "b"}, Fields: []FieldPartial{{
		Values: 1, Min: catalog.IntValue(1), Max: catalog.IntValue(1), Negatives: catalog.CountOf(2),
		Distinct: &DistinctCount{N: 1, Exact: true}, Violations: []int64{2},
	}, {Err: failure}}})
	got := total.Fields[0]
	if err != nil || total.Rows != 5 || got.Values != 3 || got.Min != catalog.IntValue(1) || got.Max != catalog.IntValue(4) ||
		got.Negatives != catalog.CountOf(3) || got.Violations[0] != 3 || !slices.Equal(total.Notes, []string{"a", "b"}) {
		t.Errorf("%+v, error %v", total, err)
	}
	if got.Zeros.Known || got.Distinct != nil || got.Moments != nil || !errors.Is(total.Fields[1].Err, failure) {
		t.Errorf("figures that do not merge were kept: %+v", total.Fields)
	}
}

func TestUnlikePartialsDoNotMerge(t *testing.T) {
	total := &Partial{Rows: 1, Fields: []FieldPartial{{Tag: Tag{"trino", "id", "bigint"}}}}
	for _, fields := range [][]FieldPartial{nil, {{Tag: Tag{"trino", "id", "double"}}}, {{Tag: Tag{"embedded", "id", "bigint"}}}} {
		if err := total.Merge(&Partial{Rows: 1, Fields: fields}); err == nil || total.Rows != 1 {
			t.Errorf("merged with %v: %d rows, error %v", fields, total.Rows, err)
		}
	}
}
