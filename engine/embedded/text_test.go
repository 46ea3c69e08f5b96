//go:build cgo

package embedded

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lakeprof/lakeprof/catalog"
)

var textColumns = []catalog.Column{{Name: "a", Type: catalog.Type{Kind: catalog.String}}, {Name: "b", Type: catalog.Type{Kind: catalog.String}}}

// TestCellsSurvive reads what encoding/csv wrote, whether in place or through a copy.
func TestCellsSurvive(t *testing.T) {
	e := start(t, Options{})
	pieces := []string{"x", "é", " ", ",", ";", "\t", `"`, `\`, "N", "#", "'", "\n"}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		var content strings.Builder
		w := csv.NewWriter(&content)
		w.Comma, w.UseCRLF = []rune(",;\t§")[random.IntN(4)], random.IntN(2) == 0
		want := []map[string]float64{{}, {}}
		rows := [][]string{{"head \"a\"", "b"}}
		for range 1 + random.IntN(4) {
			row := []string{"", ""}
			for i := range row {
				for range random.IntN(4) {
					row[i] += pieces[random.IntN(len(pieces))]
				}
				if cell := row[i]; w.UseCRLF {
					want[i][strings.ReplaceAll(cell, "\n", "\r\n")]++
				} else {
					want[i][cell]++
				}
				delete(want[i], "")
			}
			rows = append(rows, row)
		}
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		layout := catalog.FileLayout{Format: catalog.CSV, Separator: string(w.Comma), Quote: `"`, Escape: `"`, SkipLines: 1}
		partial, err := measureFiles(t, e, &catalog.Snapshot{Columns: textColumns, Opener: localFiles}, writeFile(t, "f", []byte(content.String()), layout))
		if err != nil || partial.Rows != int64(len(rows)-1) {
			t.Fatalf("%q: %+v, error %v", content.String(), partial, err)
		}
		if diff := cmp.Diff(want, []map[string]float64{partial.Fields[0].Top.Counts, partial.Fields[1].Top.Counts}, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%q (-want +got):\n%s", content.String(), diff)
		}
	}
}

func TestDeclaredTextIsReadAsHiveDoes(t *testing.T) {
	e := start(t, Options{})
	hive := catalog.FileLayout{Format: catalog.CSV, Separator: "|", NullText: `\N`}
	escaped, jsonl := hive, catalog.FileLayout{Format: catalog.JSONLines}
	escaped.Escape = `\`
	snapshot := &catalog.Snapshot{Columns: append(textColumns[:1:1], idColumn...), Opener: localFiles}
	for _, c := range []struct {
		layout        catalog.FileLayout
		content, want string
	}{
		{hive, "\"x|1\n\\N|\\N\n|007\n", `3 rows, texts map[:1 "x:1], 2 ids up to 7`},
		{hive, "x\n\ny|2|\nz|1.5\n", "4 rows, texts map[:1 x:1 y:1 z:1], 1 ids up to 2"},
		{escaped, `x\|y\\|1` + "\n" + `\N|2` + "\n" + `\\N|3`, `3 rows, texts map[\N:1 x|y\:1], 3 ids up to 3`},
		{hive, "x|1\ny|2|lost\n", "line 2 has 3 values but the table has 2 columns"},
		{jsonl, `{"A":"x","id":"4","other":1}` + "\n" + `{"a":{"k":1},"ID":"no"}`, `2 rows, texts map[x:1 {"k":1}:1], 1 ids up to 4`},
		{catalog.FileLayout{Format: catalog.ORC}, "ORC", "orc files are not supported by the embedded engine"},
	} {
		partial, err := measureFiles(t, e, snapshot, writeFile(t, "f", []byte(c.content), c.layout))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d rows, texts %v, %d ids up to %v", partial.Rows, partial.Fields[0].Top.Counts, partial.Fields[1].Values, partial.Fields[1].Max)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: %s, want %s", c.content, got, c.want)
		}
	}
}

func TestWhatIsLeftOutIsNoted(t *testing.T) {
	e := start(t, Options{})
	snapshot := &catalog.Snapshot{Columns: textColumns, Inferred: true, Opener: localFiles}
	partial := must(measureFiles(t, e, snapshot,
		writeFile(t, "f", []byte("x,y\n , \n"), catalog.FileLayout{Format: catalog.CSV, Separator: ","}),
		writeFile(t, "f", []byte(`{"A":{"inner":"\":"},"l\u0061te":1}`), catalog.FileLayout{Format: catalog.JSONLines})))(t)
	if notes := partial.Notes; partial.Rows != 2 || len(notes) != 2 || !strings.Contains(notes[0], "Blank lines") || !strings.Contains(notes[1], `"late"`) {
		t.Errorf("%d rows, notes %q", partial.Rows, notes)
	}
}

func TestLongRow(t *testing.T) {
	e := start(t, Options{})
	snapshot, layout := &catalog.Snapshot{Columns: textColumns, Opener: localFiles}, catalog.FileLayout{Format: catalog.CSV, Separator: ","}
	row := func(length int) catalog.File {
		return writeFile(t, "f", []byte(strings.Repeat("x", length)+",y\nx,z\n"), layout)
	}
	if partial := must(measureFiles(t, e, snapshot, row(maxRecord-10)))(t); partial.Rows != 2 || partial.Fields[1].Min != catalog.StringValue("y") {
		t.Errorf("%d rows, and the second column starts at %v", partial.Rows, partial.Fields[1].Min)
	}
	if _, err := measureFiles(t, e, snapshot, row(maxRecord)); err == nil || !strings.Contains(err.Error(), "line 1 is longer than 16 MiB") {
		t.Errorf("error %v", err)
	}
}
