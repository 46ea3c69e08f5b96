//go:build cgo

package compare_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/profile/compare"
)

func TestWithoutAKey(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ a, b, want string }{
		{"(1, 10), (2, 20)", "(2, 20), (1, 10)", "Equal: 2 rows, 2 columns"},
		{"(1, 23)", "(12, 3)", "Different: 1 missing row, 1 extra row"},
		{"('a,', 'b')", "('a', ',b')", "Different: 1 missing row, 1 extra row"},
		{`('a","b', 'c')`, `('a', 'b","c')`, "Different: 1 missing row, 1 extra row"},
		{"(NULL::INT, 1)", "(1, NULL::INT)", "Different: 1 missing row, 1 extra row"},
		{"(1, 1)", "(1, 1), (1, 1), (1, 1)", "Different: 2 extra rows"},
		{"(1, 1), (1, 1)", "(2, 2), (2, 2)", "Different: 2 missing rows, 2 extra rows"},
	} {
		wantSummary(t, b.queries(values("x, y", c.a), values("x, y", c.b), compare.Options{}), c.want)
	}
	empty := "SELECT 1 AS x WHERE false"
	wantSummary(t, b.queries(empty, empty, compare.Options{Key: []string{"x"}, By: []string{"x"}}), "Equal: 0 rows, 1 column")
	wantSummary(t, b.queries(empty, empty, compare.Options{}), "Equal: 0 rows, 1 column")
	wantSummary(t, b.queries("FROM range(9000)", "FROM range(700, 9002)", compare.Options{}), "Different: 700 missing rows, 2 extra rows")
	wantSummary(t, b.queries("SELECT 1 AS x", empty, compare.Options{}), "Different: 1 missing row")
}

func TestColumnChecksums(t *testing.T) {
	result := onEmbedded(t, values("id, swapped, zeroed", "(1, 10, NULL), (2, 20, 5)"), values("id, swapped, zeroed", "(1, 20, 0), (2, 10, 5)"), compare.Options{})
	wantSummary(t, result, "Different: 2 missing rows, 2 extra rows")
	if swapped, zeroed := result.Columns[1], result.Columns[2]; !*swapped.SameValues || *zeroed.SameValues || *zeroed.NullsA != 1 || *zeroed.NullsB != 0 {
		t.Errorf("got %+v and %+v", swapped, zeroed)
	}
}

func TestExamples(t *testing.T) {
	const columns = "region, n, x, y"
	a := values(columns, "('a', 1, 1, 'p'), ('a', 2, NULL, ''), ('b', 1, 3, 'r'), ('b', 2, 4, 's'), (NULL, 1, 5, 't')")
	b := values(columns, "('a', 1, 1, 'p'), ('a', 1, 1, 'p'), ('a', 2, 0, ''), ('b', 2, 4, 's'), (NULL, 1, 6, 't')")
	result := onEmbedded(t, a, b, keyed("n", "region"))
	wantSummary(t, result, "Different: 2 missing rows, 2 extra rows, 1 changed row")
	wantExamples(t, result,
		`changed n=2 region="a" 1:1 x=NULL x=0`,
		`duplicate_key n=1 region="a" 1:2`,
		`extra n=1 region="a" 1:2 x=1 y="p"`,
		`extra n=1 region=NULL 1:1 x=6 y="t"`,
		`missing n=1 region="b" 1:0 x=3 y="r"`,
		`missing n=1 region=NULL 1:1 x=5 y="t"`)
	wantExamples(t, onEmbedded(t, a, b, compare.Options{Examples: new(0)}))
}

func TestALongValueIsCutAroundItsDifference(t *testing.T) {
	const long = "SELECT 1 AS id, repeat('é', 500) || '%s' || repeat('z', 500) AS body"
	changed := onEmbedded(t, fmt.Sprintf(long, "old"), fmt.Sprintf(long, "new"), keyed("id")).Examples[0]
	if a, b := *changed.A[0].Value, *changed.B[0].Value; !strings.Contains(a, "éoldz") || !strings.Contains(b, "énewz") || len(a) > 300 {
		t.Errorf("got %s and %s", a, b)
	}
}

func TestMoreChangesThanArePicked(t *testing.T) {
	const table = "SELECT i AS id, %s AS x, %s AS y FROM range(3000) AS r(i)"
	result := onEmbedded(t, fmt.Sprintf(table, "0", "0"), fmt.Sprintf(table, "i % 2", "i // 2990"), keyed("id"))
	wantSummary(t, result, "Different: 1,505 changed rows")
	if x, y := *result.Columns[1].Changed, *result.Columns[2].Changed; x != 1500 || y != 10 || len(result.Examples) != 5 {
		t.Errorf("got %d and %d changes with %d examples, want 1500 and 10 with 5", x, y, len(result.Examples))
	}
}

func TestPartitions(t *testing.T) {
	b := newBench(t)
	const table = "SELECT i AS id, DATE '2024-01-30' + (i %% 3)::INTEGER AS day FROM range(9) AS r(i) WHERE %s"
	first, second := b.write("a.parquet", fmt.Sprintf(table, "true")), b.write("b", fmt.Sprintf(table, "i <> 4"), "FORMAT parquet", "PARTITION_BY (day)")
	for by, want := range map[string]string{
		"":           "1 of 3: [day=2024-01-31] 3 2 false; [day=2024-01-30] 3 3 true; [day=2024-02-01] 3 3 true",
		"month(day)": "1 of 2: [month(day)=2024-01] 6 5 false; [month(day)=2024-02] 3 3 true",
	} {
		result := b.locations(first, second, compare.Options{By: strings.Fields(by)})
		wantSummary(t, result, "Different: 1 missing row")
		var listed []string
		for _, p := range result.Partitions.Listed {
			listed = append(listed, fmt.Sprint(spell(p.Values), p.RowsA, p.RowsB, p.Same))
		}
		if got := fmt.Sprintf("%d of %d: %s", result.Partitions.Different, result.Partitions.Count, strings.Join(listed, "; ")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	many := b.queries("FROM range(2500) AS r(id)", "FROM range(1200) AS r(id)", compare.Options{By: []string{"id"}})
	if p := many.Partitions; *many.A.Rows != 2500 || p.Count != 2500 || p.Different != 1300 || len(p.Listed) != 1000 {
		t.Errorf("got %d rows, and %d of %d partitions with %d listed", *many.A.Rows, p.Different, p.Count, len(p.Listed))
	}
}

// A modelRow is four SQL literals, of which the first two are the key.
type modelRow [4]string

type tally struct {
	missing, extra, changed int64
	duplicates, nulls       [2]int64
	// changes counts by column, among the keys that each side has once.
	changes [2]int64
}

// model strikes out equal rows one by one, and then pairs what is left by key.
func model(a, b []modelRow) (want tally) {
	hasNull := func(r modelRow) bool { return r[0] == "NULL" || r[1] == "NULL" }
	sameKey := func(r modelRow) func(modelRow) bool {
		return func(other modelRow) bool { return !hasNull(r) && r[0] == other[0] && r[1] == other[1] }
	}
	strike := func(a, b []modelRow, matches func(modelRow) func(modelRow) bool) (left, right []modelRow) {
		right = slices.Clone(b)
		for _, row := range a {
			if i := slices.IndexFunc(right, matches(row)); i >= 0 {
				right = slices.Delete(right, i, i+1)
			} else {
				left = append(left, row)
			}
		}
		return left, right
	}
	onlyA, onlyB := strike(a, b, func(r modelRow) func(modelRow) bool { return func(other modelRow) bool { return r == other } })
	missing, extra := strike(onlyA, onlyB, sameKey)
	want.missing, want.extra, want.changed = int64(len(missing)), int64(len(extra)), int64(len(onlyA)-len(missing))
	var byKey [2]map[[2]string][]modelRow
	for side, rows := range [][]modelRow{a, b} {
		byKey[side] = map[[2]string][]modelRow{}
		for _, row := range rows {
			if key := [2]string(row[:2]); hasNull(row) {
				want.nulls[side]++
			} else if byKey[side][key] = append(byKey[side][key], row); len(byKey[side][key]) == 2 {
				want.duplicates[side]++
			}
		}
	}
	for key, rows := range byKey[0] {
		for i := range want.changes {
			if others := byKey[1][key]; len(rows) == 1 && len(others) == 1 && rows[0][2+i] != others[0][2+i] {
				want.changes[i]++
			}
		}
	}
	return want
}

func TestAgainstAModel(t *testing.T) {
	b := newBench(t)
	numbers, texts := []string{"NULL", "0", "1", "2", "11"}, []string{"NULL", "''", "'null'", "','", `'"'`, `'","'`, "'1'"}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		cell := func(column int) string {
			from := [][]string{numbers, texts}[column%2]
			return from[random.IntN(len(from))]
		}
		first := make([]modelRow, 5+random.IntN(15))
		for i := range first {
			first[i] = modelRow{cell(0), cell(1), cell(2), cell(3)}
		}
		second := slices.Clone(first)
		for range random.IntN(5) {
			switch i, j, column := random.IntN(len(second)), random.IntN(len(second)), random.IntN(4); random.IntN(4) {
			case 0:
				second[i][column] = cell(column)
			case 1:
				second[i][column], second[j][column] = second[j][column], second[i][column]
			case 2:
				second = append(second, second[i])
			default:
				second = slices.Delete(second, i, i+1)
			}
		}
		random.Shuffle(len(second), func(i, j int) { second[i], second[j] = second[j], second[i] })
		table := func(rows []modelRow, number string) string {
			var tuples []string
			for _, row := range rows {
				tuples = append(tuples, "("+strings.Join(row[:], ", ")+")")
			}
			return fmt.Sprintf("SELECT k::%s AS k, l::VARCHAR AS l, x::%[1]s AS x, y::VARCHAR AS y %s", number, values("k, l, x, y", strings.Join(tuples, ", ")))
		}
		pathA, pathB, want := b.write("a.parquet", table(first, "INTEGER")), b.write("b.parquet", table(second, "DECIMAL(9,2)")), model(first, second)

		r := b.locations(pathA, pathB, keyed("k", "l"))
		got := tally{
			r.Rows.Missing, r.Rows.Extra, *r.Rows.Changed, [2]int64{*r.A.DuplicateKeys, *r.B.DuplicateKeys}, [2]int64{*r.A.NullKeys, *r.B.NullKeys},
			[2]int64{*cmp.Or(r.Columns[2].Changed, new(int64)), *cmp.Or(r.Columns[3].Changed, new(int64))},
		}
		if same := want.missing+want.extra+want.changed == 0; got != want || same != (r.Verdict == compare.Equal) || len(r.Errors) > 0 {
			t.Fatalf("seed %d: got %+v and %q, want %+v", seed, got, r.Summary(), want)
		}
		if whole := b.locations(pathA, pathB, compare.Options{}).Rows; whole.Missing != want.missing+want.changed || whole.Extra != want.extra+want.changed {
			t.Fatalf("seed %d: without a key got %+v, want %+v", seed, whole, want)
		}
	}
}
