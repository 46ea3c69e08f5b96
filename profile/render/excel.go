package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lakeprof/lakeprof/profile/report"
)

// Excel writes a workbook with a summary and sheets for tables, columns and findings, and
// for groups and failures where there are any. It holds no formula.
func Excel(w io.Writer, r *report.Report) error { return writeWorkbook(w, r, excelize.TotalRows) }

// A workbook is an Excel file that is being written.
type workbook struct {
	file   *excelize.File
	styles map[cellFormat]int
	// maxRows is the most rows of a sheet, its header included.
	maxRows int
}

func writeWorkbook(w io.Writer, r *report.Report, maxRows int) (err error) {
	errs, err := allErrors(r)
	if err != nil {
		return err
	}
	book := &workbook{file: excelize.NewFile(), maxRows: maxRows}
	defer func() { err = errors.Join(err, book.file.Close()) }()
	if book.styles, err = addStyles(book.file); err != nil {
		return err
	}
	type named struct {
		name string
		sheet
	}
	lists := []named{{"Tables", tablesSheet(r)}, {"Columns", columnsSheet(r)}, {"Findings", listSheet(r.Findings, findingRecord)}}
	if r.Groups != nil {
		lists = append(lists, named{"Groups", listSheet(r.Groups.Values, groupRecord)})
	}
	if len(errs) > 0 {
		lists = append(lists, named{"Failures", listSheet(errs, errorRecord)})
	}
	if err := book.addSummary(r); err != nil {
		return err
	}
	for _, list := range lists {
		if err := book.addList(list.name, list.sheet); err != nil {
			return fmt.Errorf("write the sheet %s: %w", list.name, err)
		}
	}
	about := &excelize.DocProperties{Title: "Lakehouse report", Creator: "lakeprof"}
	if !r.Started.IsZero() {
		about.Created = r.Started.UTC().Format(time.RFC3339)
		about.Modified = about.Created
	}
	if err := book.file.SetDocProps(about); err != nil {
		return err
	}
	return book.file.Write(w)
}

func (b *workbook) addSummary(r *report.Report) error {
	const name = "Summary"
	if err := b.file.SetSheetName(b.file.GetSheetName(0), name); err != nil {
		return err
	}
	out, err := b.file.NewStreamWriter(name)
	if err != nil {
		return err
	}
	if err := cmp.Or(out.SetColWidth(1, 4, 24), out.SetRow("A1", b.titles("Lakehouse report", "Value", "Kind", "Tables not covered"))); err != nil {
		return err
	}
	for i, values := range summaryRows(r) {
		var row record
		for _, value := range values {
			row.add("", value)
		}
		if err := out.SetRow(fmt.Sprint("A", i+2), b.cells(row)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func summaryRows(r *report.Report) [][]any {
	sum := func(title string, sum report.Sum) []any {
		if sum.Kind == "" {
			return []any{title, nil, nil, sum.Uncovered}
		}
		return []any{title, sum.Value, string(sum.Kind), sum.Uncovered}
	}
	t := r.Totals
	rows := [][]any{
		{"Started (UTC)", r.Started}, {"Tables", t.Tables}, {"Views", t.Views}, {"Second names", t.Aliases}, {"Profiled", t.Profiled}, {"Failed", t.Failed},
		sum("Rows", t.Rows), sum("Files", t.Files), sum("Live bytes", t.Bytes), sum("Retained bytes", t.RetainedBytes), {},
	}
	for _, source := range r.Sources {
		rows = append(rows, []any{"Source", source.Name, source.Kind, source.Address})
	}
	if r.Groups != nil {
		rows = append(rows, []any{"Grouped by", r.Groups.By})
	}
	rows = append(rows, nil)
	for _, line := range append(caveats(r), valuesNotice(r), "A figure's kind stands beside it. An empty cell is not known. Times are in UTC.") {
		rows = append(rows, []any{line})
	}
	return rows
}

// addList goes on in further sheets, such as "Columns 2", where one cannot hold the rows.
func (b *workbook) addList(name string, list sheet) error {
	out, err := b.startSheet(name, list.header)
	if err != nil {
		return err
	}
	sheets, rows := 1, 1
	for row, err := range list.rows {
		if err != nil {
			return err
		}
		if rows == b.maxRows {
			if err := finishSheet(out, len(list.header), rows); err != nil {
				return err
			}
			sheets, rows = sheets+1, 1
			if out, err = b.startSheet(fmt.Sprint(name, " ", sheets), list.header); err != nil {
				return err
			}
		}
		rows++
		if err := out.SetRow(fmt.Sprint("A", rows), b.cells(row)); err != nil {
			return err
		}
	}
	return finishSheet(out, len(list.header), rows)
}

// wideColumns are the widths, in characters, of the columns whose values are longer than their titles.
var wideColumns = map[string]int{
	"table": 36, "subject": 36, "group": 30, "namespace": 20, "name": 24, "column": 26, "type": 18, "rule": 24, "owner": 18,
	"message": 80, "fix": 60, "errors": 60, "comment": 48, "location": 48, "evidence": 36, "subjects": 36, "version": 22, "id": 20,
	"created": 20, "changed": 20, "min": 23, "max": 23, "median": 23, "rows": 17, "bytes": 21, "retained_bytes": 21,
}

func (b *workbook) startSheet(name string, header record) (*excelize.StreamWriter, error) {
	if _, err := b.file.NewSheet(name); err != nil {
		return nil, err
	}
	out, err := b.file.NewStreamWriter(name)
	if err != nil {
		return nil, err
	}
	const minWidth, filterButton = 13, 4
	titles := make([]string, len(header))
	for i, c := range header {
		titles[i] = strings.ToUpper(c.name[:1]) + strings.ReplaceAll(c.name[1:], "_", " ")
		if err := out.SetColWidth(i+1, i+1, float64(max(wideColumns[c.name], len(c.name)+filterButton, minWidth))); err != nil {
			return nil, err
		}
	}
	frozen := &excelize.Panes{Freeze: true, XSplit: 1, YSplit: 1, TopLeftCell: "B2", ActivePane: "bottomRight"}
	return out, cmp.Or(out.SetPanes(frozen), out.SetRow("A1", b.titles(titles...)))
}

// finishSheet makes the rows a table, which gives them their filters.
func finishSheet(out *excelize.StreamWriter, columns, rows int) error {
	corner, err := excelize.CoordinatesToCellName(columns, rows)
	if err != nil {
		return err
	}
	return cmp.Or(out.AddTable(&excelize.Table{Range: "A1:" + corner, StyleName: "TableStyleLight1"}), out.Flush())
}

func (b *workbook) titles(titles ...string) []any {
	cells := make([]any, len(titles))
	for i, title := range titles {
		cells[i] = excelize.Cell{StyleID: b.styles[formatTitle], Value: title}
	}
	return cells
}

func (b *workbook) cells(row record) []any {
	cells := make([]any, len(row))
	for i, c := range row {
		if c.value != nil {
			value, format := excelValue(c.value)
			cells[i] = excelize.Cell{StyleID: b.styles[format], Value: value}
		}
	}
	return cells
}
