package render

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/lakeprof/lakeprof/profile/report"
)

func csvOf(part Part) func(io.Writer, *report.Report) error {
	return func(w io.Writer, r *report.Report) error { return CSV(w, r, part) }
}

// csvRows returns each row's fields by their names.
func csvRows(t *testing.T, r *report.Report, part Part) []map[string]string {
	t.Helper()
	lines, err := csv.NewReader(bytes.NewReader(rendered(t, csvOf(part), r))).ReadAll()
	orFatal(t, err)
	var rows []map[string]string
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestCSVHoldsFiguresWithTheirKinds(t *testing.T) {
	r := shopReport(t)
	for _, test := range []struct {
		part      Part
		rows, row int
		want      map[string]string
	}{
		{PartTables, 4, 0, map[string]string{"table": "prod:sales.locked", "rows": "", "rows_kind": "", "bytes": "", "columns": "", "changed": "", "profile": "failed", "errors": "access denied"}},
		{PartTables, 4, 1, map[string]string{"rows": "12858", "rows_kind": "exact", "bytes": "3145728", "retained_bytes_kind": "estimate", "changed": "2026-03-04T04:06:07Z", "version": "8599723717099539362"}},
		{PartColumns, 4, 0, map[string]string{"min": "-874.89", "null_share": "0.25", "distinct": "9100", "distinct_kind": "estimate", "mean": "141826.45", "median": ""}},
		{PartColumns, 4, 2, map[string]string{"column": "buyer.email", "masked": "true", "personal": "email", "nulls": "7", "min": ""}},
		{PartFindings, 4, 1, map[string]string{"rule": "small-files", "evidence": "bytes=5000000000, files=900", "first_seen": "2026-03-01", "silenced_until": ""}},
		{PartFindings, 4, 3, map[string]string{"silenced_until": "2026-04-01", "silenced_reason": "compacted on Sundays"}},
	} {
		rows := csvRows(t, r, test.part)
		if len(rows) != test.rows {
			t.Fatalf("%s has %d rows, want %d", test.part, len(rows), test.rows)
		}
		for name, want := range test.want {
			if got, found := rows[test.row][name]; !found || got != want {
				t.Errorf("%s, row %d: %s is %q, want %q", test.part, test.row, name, got, want)
			}
		}
	}
}

func TestCSVStartsNoCellLikeAFormula(t *testing.T) {
	for _, text := range append(awkwardTexts, unprintableText, "\t=1", `;"=1`) {
		r := reportOfText(t, text)
		for _, part := range []Part{PartTables, PartColumns, PartFindings} {
			for _, row := range csvRows(t, r, part) {
				for name, field := range row {
					if !utf8.ValidString(field) || strings.ContainsFunc(field, unicode.IsControl) {
						t.Errorf("%s.%s is not printable: %q", part, name, field)
					}
					for piece := range strings.SplitSeq(field, ";") {
						if strings.IndexAny(strings.TrimLeft(piece, ` "`), "=+-@") == 0 {
							t.Errorf("%s.%s could be a formula: %q", part, name, field)
						}
					}
				}
			}
		}
		got := csvRows(t, r, PartTables)[0]["comment"]
		if plain := strings.NewReplacer("'", ""); Printable(text) == text && plain.Replace(got) != plain.Replace(text) {
			t.Errorf("%q came back as %q", text, got)
		}
	}
}

func TestCSVRefusesAnUnknownPart(t *testing.T) {
	if err := CSV(io.Discard, reportWith(t), "rows"); err == nil || !strings.Contains(err.Error(), "tables, columns or findings") {
		t.Errorf("got %v, want the parts named", err)
	}
}

type fullDisk struct{}

var errFullDisk = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFullDisk }

func TestFormatsTakeAnEmptyReportAndTellOfAFailedWrite(t *testing.T) {
	formats := map[string]func(io.Writer, *report.Report) error{"csv": csvOf(PartColumns), "excel": Excel, "html": HTML, "junit": JUnit, "markdown": Markdown}
	for name, format := range formats {
		if len(rendered(t, format, reportWith(t))) == 0 {
			t.Errorf("%s wrote nothing for an empty report", name)
		}
		if err := format(fullDisk{}, shopReport(t)); !errors.Is(err, errFullDisk) {
			t.Errorf("%s: got %v, want the writer's error", name, err)
		}
	}
}
