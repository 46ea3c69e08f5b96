package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A sample is what was fetched of one key or, without a key, of one repeated row.
type sample struct {
	rows pair[int64]
	// surplus holds, for each side, the cells of a row that it has more often than the other.
	surplus pair[[]*string]
	// any holds the cells of any of the rows.
	any []*string
}

// fetchExamples reads the picked rows. However often a key repeats, at most three of its rows come back.
func (c *comparison) fetchExamples(ctx context.Context, picked picks) error {
	var hashes []string
	wanted := func(kind ExampleKind) []string { return picked[kind][:min(len(picked[kind]), c.options.examples())] }
	for _, kind := range exampleKinds {
		hashes = append(hashes, wanted(kind)...)
	}
	if len(hashes) == 0 {
		return nil
	}
	id := c.identity()
	if c.key == nil {
		id = c.dialect.hashOf("spelt")
	}
	rows, err := c.query(ctx, statement{purpose: "fetch examples", hashes: hashes, sql: fmt.Sprintf(
		"SELECT id, a - b, rows_a, rows_b, spelt FROM (\n"+
			"SELECT *, sum(a) OVER (PARTITION BY id) AS rows_a, sum(b) OVER (PARTITION BY id) AS rows_b,\n"+
			"  row_number() OVER (PARTITION BY id, sign(a - b) ORDER BY spelt) AS place\n"+
			"FROM (SELECT %s AS id, spelt, %s AS a, %s AS b FROM %s\nWHERE %[1]s IN (%[5]s) GROUP BY 1, 2) AS e) AS n WHERE place = 1",
		id, countIf(inA), countIf(inB), c.rows(projection{text: true, key: true}), pickedRows)})
	if err != nil {
		return err
	}
	samples := map[string]sample{}
	for _, row := range rows {
		r := &reader{row: row}
		id, lead := r.number().String(), r.count()
		s := samples[id]
		s.rows, s.any = pair[int64]{r.count(), r.count()}, splitRow(spelling(r.text()))
		switch {
		case r.err != nil:
			return r.err
		case len(s.any) < len(c.columns):
			return errShortRow
		case lead > 0:
			s.surplus[0] = s.any
		case lead < 0:
			s.surplus[1] = s.any
		}
		samples[id] = s
	}
	for _, kind := range exampleKinds {
		for _, id := range wanted(kind) {
			c.addExample(kind, samples[id])
		}
	}
	return nil
}

func (c *comparison) addExample(kind ExampleKind, s sample) {
	shown := map[ExampleKind]pair[bool]{Missing: {true, false}, Extra: {false, true}, Changed: {true, true}}[kind]
	if s.any == nil || shown[0] && s.surplus[0] == nil || shown[1] && s.surplus[1] == nil {
		return // the table has changed since the row was picked
	}
	var key, others []int
	for _, part := range c.key {
		key = append(key, slices.Index(c.columns, part))
	}
	for i := range c.columns {
		if !slices.Contains(key, i) && (kind != Changed || spelling(s.surplus[0][i]) != spelling(s.surplus[1][i])) {
			others = append(others, i)
		}
	}
	example := Example{Kind: kind, RowsA: s.rows[0], RowsB: s.rows[1], Key: c.cells(key, s.any, nil)}
	if shown[0] {
		example.A = c.cells(others, s.surplus[0], s.surplus[1])
	}
	if shown[1] {
		example.B = c.cells(others, s.surplus[1], s.surplus[0])
	}
	c.Examples = append(c.Examples, example)
}

func spelling(value *string) string { return *cmp.Or(value, new("null")) }

// cells returns cells without values, which [comparison.mask] fills in. The other side's row may be nil.
func (c *comparison) cells(positions []int, row, other []*string) []Cell {
	cells := make([]Cell, len(positions))
	for i, at := range positions {
		cells[i].Column = c.columns[at].Name
		shown := shownCell{Cell: &cells[i], column: c.columns[at], value: row[at]}
		if other != nil {
			shown.other = other[at]
		}
		c.shown = append(c.shown, shown)
	}
	return cells
}
