package render

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/report"
)

// A readSheet is a worksheet as its XML has it, read without the library that wrote it.
type readSheet struct {
	Pane struct {
		State string `xml:"state,attr"`
		Rows  int    `xml:"ySplit,attr"`
	} `xml:"sheetViews>sheetView>pane"`
	Rows []struct {
		Cells []readCell `xml:"c"`
	} `xml:"sheetData>row"`
	filter string
}

type readCell struct {
	Place   string  `xml:"r,attr"`
	Type    string  `xml:"t,attr"`
	Formula *string `xml:"f"`
	Number  string  `xml:"v"`
	Text    string  `xml:"is>t"`
}

var excelEscape = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// value returns a number as a float64, and a text with the format's escapes undone.
func (c readCell) value() any {
	if number, err := strconv.ParseFloat(c.Number, 64); err == nil {
		return number
	}
	return excelEscape.ReplaceAllStringFunc(c.Text, func(escape string) string {
		code, _ := strconv.ParseInt(escape[2:6], 16, 32)
		return string(rune(code))
	})
}

// at returns the value under a title, or nil. The header is row 1.
func (s *readSheet) at(title string, row int) any {
	for _, head := range s.Rows[0].Cells {
		for _, c := range s.Rows[row-1].Cells {
			if head.Text == title && c.Place == fmt.Sprint(strings.TrimSuffix(head.Place, "1"), row) {
				return c.value()
			}
		}
	}
	return nil
}

func readWorkbook(t *testing.T, file []byte) (names []string, sheets map[string]*readSheet) {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	orFatal(t, err)
	decode := func(name string, into any) {
		content, err := fs.ReadFile(archive, name)
		orFatal(t, err)
		orFatal(t, xml.Unmarshal(content, into))
	}
	var book struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
		} `xml:"sheets>sheet"`
	}
	decode("xl/workbook.xml", &book)
	sheets = map[string]*readSheet{}
	for i, entry := range book.Sheets {
		names, sheets[entry.Name] = append(names, entry.Name), new(readSheet)
		decode(fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1), sheets[entry.Name])
		if i > 0 {
			var table struct {
				Filter struct {
					Range string `xml:"ref,attr"`
				} `xml:"autoFilter"`
			}
			decode(fmt.Sprintf("xl/tables/table%d.xml", i), &table)
			sheets[entry.Name].filter = table.Filter.Range
		}
	}
	return names, sheets
}

func TestExcelHasTypedCellsFiltersAndFrozenHeaders(t *testing.T) {
	names, sheets := readWorkbook(t, rendered(t, Excel, shopReport(t)))
	if diff := cmp.Diff([]string{"Summary", "Tables", "Columns", "Findings", "Groups", "Failures"}, names); diff != "" {
		t.Fatal(diff)
	}
	for _, name := range names[1:] {
		s := sheets[name]
		lastColumn := strings.TrimSuffix(s.Rows[0].Cells[len(s.Rows[0].Cells)-1].Place, "1")
		if want := fmt.Sprint("A1:", lastColumn, len(s.Rows)); s.filter != want || s.Pane.State != "frozen" || s.Pane.Rows != 1 {
			t.Errorf("%s has the filter %q and the pane %+v, want %s and a frozen header", name, s.filter, s.Pane, want)
		}
	}
	for _, test := range []struct {
		sheet, title string
		row          int
		want         any
	}{
		{"Summary", "Value", 8, 2012858.0}, {"Summary", "Kind", 8, "estimate"}, {"Summary", "Tables not covered", 8, 1.0},
		{"Tables", "Rows", 2, nil}, {"Tables", "Rows", 3, 12858.0}, {"Tables", "Rows kind", 5, "estimate"},
		{"Tables", "Version", 3, "8599723717099539362"}, {"Columns", "Null share", 2, 0.25}, {"Columns", "Min", 2, -874.89},
		{"Findings", "First seen", 3, 46082.0}, {"Groups", "Group", 3, "retail"}, {"Failures", "Subject", 2, "prod:hr"},
	} {
		if got := sheets[test.sheet].at(test.title, test.row); got != test.want {
			t.Errorf("%s, row %d: %s is %#v, want %#v", test.sheet, test.row, test.title, got, test.want)
		}
	}
}

func TestExcelLosesNoDigit(t *testing.T) {
	// A nil want means that the value must stay the text that it is. Day 44197 is 2021-01-01.
	tests := []struct {
		typ, text string
		want      any
	}{
		{"bigint", "999999999999999", 999999999999999.0}, {"bigint", "9007199254740993", nil}, {"bigint", "-1000000000000001", nil},
		{"decimal(38,18)", "1.500000000000000000", 1.5}, {"decimal(38,18)", "1.000000000000000001", nil},
		{"double", "0.30000000000000004", nil}, {"double", "1" + strings.Repeat("0", 300), 1e300}, {"double", "0." + strings.Repeat("0", 320) + "5", nil},
		{"string", "007", nil}, {"string", "2021-01-01", nil},
		{"date", "2021-01-01", 44197.0}, {"date", "1900-02-28", nil}, {"date", "0001-01-01", nil}, {"date", "9999-12-31", 2958465.0},
		{"timestamptz", "2021-01-01T12:00:00.000000Z", 44197.5}, {"timestamp", "2021-01-01T12:00:00.000001", nil},
	}
	table := tableNamed("a", "b", catalog.Delta)
	table.Rows = measured[int64](1<<53+1, catalog.Exact)
	for _, test := range tests {
		table.Columns = append(table.Columns, report.Column{Name: "c", Type: test.typ, Values: report.Values{Min: measured(test.text, catalog.Exact)}})
	}
	_, sheets := readWorkbook(t, rendered(t, Excel, reportWith(t, table)))
	for i, test := range tests {
		if test.want == nil {
			test.want = test.text
		}
		if got := sheets["Columns"].at("Min", i+2); got != test.want {
			t.Errorf("the %s %s became %#v, want %#v", test.typ, test.text, got, test.want)
		}
	}
	if got := sheets["Tables"].at("Rows", 2); got != "9007199254740993" {
		t.Errorf("the row count became %#v", got)
	}
}

func TestExcelKeepsTextAsText(t *testing.T) {
	for _, text := range append(awkwardTexts, unprintableText) {
		_, sheets := readWorkbook(t, rendered(t, Excel, reportOfText(t, text)))
		for name, s := range sheets {
			for _, row := range s.Rows {
				if slices.ContainsFunc(row.Cells, func(c readCell) bool { return c.Formula != nil || strings.ContainsAny(c.Text, "\x1b\u202e") }) {
					t.Errorf("%q left a formula or an escape code in %s", text, name)
				}
			}
		}
		if got := sheets["Columns"].at("Min", 3); text != unprintableText && got != text {
			t.Errorf("%q came back as %#v", text, got)
		}
	}
}

func TestExcelCutsATextThatNoCellHolds(t *testing.T) {
	_, sheets := readWorkbook(t, rendered(t, Excel, reportOfText(t, strings.Repeat("🙂", 20000))))
	got := fmt.Sprint(sheets["Tables"].at("Comment", 2))
	if units := len(utf16.Encode([]rune(got))); units != 32767 || !strings.HasSuffix(got, "🙂…") {
		t.Errorf("the cell has %d characters, want 32767 that end in an ellipsis", units)
	}
}

func TestExcelGoesOnInAnotherSheet(t *testing.T) {
	short := func(w io.Writer, r *report.Report) error { return writeWorkbook(w, r, 21) }
	names, sheets := readWorkbook(t, rendered(t, short, largeReport(t, 2)))
	if diff := cmp.Diff([]string{"Summary", "Tables", "Columns", "Columns 2", "Findings"}, names); diff != "" {
		t.Fatal(diff)
	}
	for i, s := range []*readSheet{sheets["Columns"], sheets["Columns 2"]} {
		if want := fmt.Sprintf("prod:area_%d.table_0000%[1]d", i); len(s.Rows) != 21 || s.at("Table", 2) != want || s.at("Column", 21) != "column_19" {
			t.Errorf("sheet %d has %d rows, want a header and the 20 columns of %s", i+1, len(s.Rows), want)
		}
	}
}
