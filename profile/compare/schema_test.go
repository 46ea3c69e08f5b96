//go:build cgo

package compare_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/profile/compare"
)

func TestTypes(t *testing.T) {
	checkTypes(t, onEmbedded, slices.Concat(portableCases, portableCases), compare.Options{})
}

func TestCoarseTimes(t *testing.T) { checkCoarseTimes(t, onEmbedded) }
func TestWideTable(t *testing.T)   { checkWideTable(t, onEmbedded) }

func TestTheSameRowsInOtherFormats(t *testing.T) {
	b := newBench(t)
	const flat = `SELECT i::INTEGER AS id, (i / 4)::DECIMAL(8,2) AS price, DATE '2024-01-01' + i::INTEGER AS day, i % 2 = 0 AS even,
		TIMESTAMP '2024-01-01 10:00:00.25' + INTERVAL (i) HOUR AS seen, nullif('a "b", ' || i, 'a "b", 3') AS note FROM range(50) AS r(i)`
	parquet := b.write("t.parquet", flat)
	for _, other := range []string{b.write("t.csv", flat), b.write("t.jsonl", flat, "FORMAT json"), b.write("parts", flat, "FORMAT parquet", "PARTITION_BY (day)")} {
		wantSummary(t, b.locations(parquet, other, keyed("id")), "Equal: 50 rows, 6 columns")
	}
	const nested = `SELECT i AS id, {'x': i, 'tags': ['a', NULL], 'inner': {'y': 'z'}} AS s, [{'n': i, 'w': 'v'}] AS l FROM range(3) AS r(i)`
	wantSummary(t, b.locations(b.write("n.parquet", nested), b.write("n.jsonl", nested, "FORMAT json"), compare.Options{}),
		"No difference in the part compared: only the fields that s has in the first rows of B; only the fields that l has in the first rows of B")
}

func TestTextFilesWhoseFirstRowsMislead(t *testing.T) {
	b := newBench(t)
	// The last of 5,000 long lines lies beyond those from which types are guessed.
	const table = "SELECT i AS id, CASE WHEN i < 4999 THEN i::VARCHAR ELSE '%s' END AS code, repeat('x', 1000) AS filler FROM range(5000) AS r(i) ORDER BY i"
	result := b.locations(b.write("a.csv", fmt.Sprintf(table, "n/a")), b.write("b.csv", fmt.Sprintf(table, "none")), keyed("id"))
	wantExamples(t, result, `changed id=4999 1:1 code="n/a" code="none"`)

	const lines = `SELECT CASE WHEN i < 4999 THEN '{"id":' || i || repeat(' ', 1000) || '}' ELSE '{"id":-1,"late":%d}' END FROM range(5000) AS r(i) ORDER BY i`
	raw := []string{"FORMAT csv", "HEADER false", "QUOTE ''"}
	result = b.locations(b.write("a.jsonl", fmt.Sprintf(lines, 1), raw...), b.write("b.jsonl", fmt.Sprintf(lines, 2), raw...), keyed("id"))
	wantExamples(t, result, `changed id=-1 1:1 late="1" late="2"`)
}

func TestSchemaDifferences(t *testing.T) {
	result := onEmbedded(t,
		`SELECT 1 AS id, 2 AS gone, 3 AS code, 4 AS odd, {'x': 1, 'y': 2} AS s, 5 AS "MiXed"`,
		`SELECT 5 AS mixed, 1 AS id, '3' AS code, [4] AS odd, {'x': 1, 'z': 2} AS s, 6 AS added`, compare.Options{})
	wantSummary(t, result, "Different: 5 schema differences")
	for i, want := range []struct {
		difference string
		compared   bool
	}{{"", true}, {"only in A", false}, {"int against string", true}, {"int against array<int>", false}, {"field y only in A, field z only in B", true}, {"", true}, {"only in B", false}} {
		if got := result.Columns[i]; got.Difference != want.difference || got.Compared != want.compared {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestOptions(t *testing.T) {
	b := newBench(t)
	const two = "SELECT 1 AS x, 2 AS y"
	for _, c := range []struct {
		a, b    string
		options compare.Options
		want    string
	}{
		{two, "SELECT 1::BIGINT AS x, 2 AS y", compare.Options{}, "Equal: 1 row, 2 columns"},
		{two, "SELECT 1::BIGINT AS x, 2 AS y", compare.Options{StrictTypes: true}, "Different: 1 schema difference"},
		{two, two, compare.Options{StrictTypes: true}, "Equal: 1 row, 2 columns"},
		{two, "SELECT 3 AS z", compare.Options{}, "Different: 3 schema differences"},
		{two, `SELECT 1 AS "a""b", 2 AS y`, compare.Options{Key: []string{"X"}, Rename: map[string]string{"x": `A"b`}}, "Equal: 1 row, 2 columns"},
		{two, "SELECT 2 AS x, 1 AS y", compare.Options{Rename: map[string]string{"x": "y", "y": "x"}}, "Equal: 1 row, 2 columns"},
		{two, "SELECT 9 AS x, 2 AS y, 1 AS z", compare.Options{Rename: map[string]string{"x": "z"}}, "Different: 1 schema difference"},
		{two, "SELECT 1 AS x, 3 AS y, 4 AS y2", compare.Options{Ignore: globs(t, "y*")}, "No difference in the part compared: ignoring y, y2"},
		{
			values("x", "(1), (2)"), values("z", "(1), (3)"), compare.Options{Where: "x < 2", Rename: map[string]string{"x": "z"}},
			"No difference in the part compared: only rows where x < 2",
		},
		{
			"SELECT 9007199254740993 AS n", "SELECT 9007199254740992::DOUBLE AS n", compare.Options{},
			"No difference in the part compared: n only to about 15 digits, as double",
		},
	} {
		wantSummary(t, b.queries(c.a, c.b, c.options), c.want)
	}
}

func TestOptionsThatDoNotFit(t *testing.T) {
	b := newBench(t)
	table := b.write("t.parquet", "SELECT 1 AS x, 2 AS y")
	for want, options := range map[string]compare.Options{
		"the key z is not among the columns that are compared (x, y)": keyed("z"),
		"the key x is not among":    {Key: []string{"x"}, Ignore: globs(t, "x")},
		"no column z in A":          {Rename: map[string]string{"z": "x"}},
		"no column z in B":          {Rename: map[string]string{"x": "z"}},
		"stands for two":            {Rename: map[string]string{"x": "y", "y": "y"}},
		"needs a date or timestamp": {By: []string{"day(x)"}},
		"remove the semicolon":      {Where: "true; SELECT 1"},
		"nowhere":                   {Where: "nowhere = 1"},
		"either rounded or cut":     {RoundTimes: new(1), CutTimes: new(1)},
		"0 to 6 digits":             {CutTimes: new(7)},
		"examples is 0 to 100":      {Examples: new(-1)},
	} {
		if _, err := b.run(t.Context(), table, table, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATypeWithoutASpellingIsNeverEqual(t *testing.T) {
	const table = "SELECT 1 AS id, INTERVAL 1 DAY AS wait"
	if result := onEmbedded(t, table, table, compare.Options{}); result.Verdict != compare.Incomplete || !strings.Contains(result.Summary(), "wait holds") {
		t.Errorf("got %q", result.Summary())
	}
}
