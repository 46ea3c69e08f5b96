package onepass

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
)

var errFatal = errors.New("the server is gone")

// scripted answers that the field with ID n has n values, unless refuse has an error for the statement's fields.
type scripted struct {
	Dialect
	refuse  func(ids []int) error
	ids     []int
	queries int
}

func (*scripted) Name() string             { return "scripted" }
func (*scripted) Divisible(err error) bool { return !errors.Is(err, errFatal) }

func (s *scripted) Select(fields []catalog.Field) string {
	s.ids = nil
	for _, field := range fields {
		s.ids = append(s.ids, field.ID)
	}
	return ""
}

func (s *scripted) Query(context.Context, string) ([]sql.NullString, engine.Usage, error) {
	s.queries++
	cells := []sql.NullString{{String: "1000", Valid: true}}
	for _, id := range s.ids {
		cells = append(cells, sql.NullString{String: strconv.Itoa(id), Valid: true})
	}
	return cells, engine.Usage{Queries: 1}, s.refuse(s.ids)
}

func TestBatchesSplitDownToTheFieldToBlame(t *testing.T) {
	refused := errors.New("refused")
	anyField := func(ids []int) bool { return len(ids) > 0 }
	for name, c := range map[string]struct {
		fields  int
		refuses func(ids []int) bool
		with    error
		// failed lists the fields with an error, unless the whole measurement fails.
		failed      []int
		whole       bool
		mostQueries int
	}{
		"no field":           {refuses: anyField, with: refused, mostQueries: 1},
		"three batches":      {fields: 250, refuses: anyField, mostQueries: 3},
		"too wide":           {fields: 100, refuses: func(ids []int) bool { return len(ids) > 30 }, with: refused, mostQueries: 8},
		"one bad field":      {fields: 250, refuses: func(ids []int) bool { return slices.Contains(ids, 107) }, with: refused, failed: []int{107}, mostQueries: 17},
		"the only field":     {fields: 1, refuses: anyField, with: refused, failed: []int{0}, mostQueries: 2},
		"every type misfits": {fields: 3, refuses: anyField, with: engine.ErrMisfit, failed: []int{0, 1, 2}, mostQueries: 6},
		"unreadable table":   {fields: 250, refuses: func([]int) bool { return true }, with: refused, whole: true, mostQueries: 2},
		"every field fails":  {fields: 250, refuses: anyField, with: refused, whole: true, mostQueries: 30},
		"not divisible":      {fields: 250, refuses: anyField, with: errFatal, whole: true, mostQueries: 1},
	} {
		t.Run(name, func(t *testing.T) {
			source := &scripted{refuse: func(ids []int) error {
				if c.refuses(ids) {
					return c.with
				}
				return nil
			}}
			probes := make([]engine.Probe, c.fields)
			for i := range probes {
				probes[i].Field.ID = i
			}
			partial, err := Pass{Source: source}.Measure(t.Context(), probes)
			if source.queries > c.mostQueries {
				t.Errorf("%d queries, want at most %d", source.queries, c.mostQueries)
			}
			if c.whole {
				if !errors.Is(err, c.with) {
					t.Errorf("error %v, want %v", err, c.with)
				}
				return
			}
			if err != nil || partial.Rows != 1000 || len(partial.Fields) != c.fields || partial.Usage.Queries != source.queries {
				t.Fatalf("%+v, error %v", partial, err)
			}
			for i, field := range partial.Fields {
				if fails := slices.Contains(c.failed, i); fails != (field.Err != nil) || !fails && field.Values != int64(i) {
					t.Errorf("field %d has %d values and the error %v", i, field.Values, field.Err)
				}
			}
		})
	}
}
