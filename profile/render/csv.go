package render

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"github.com/lakeprof/lakeprof/profile/report"
)

// A Part is one of the lists that a CSV file can hold.
type Part string

// The parts.
const (
	PartTables   Part = "tables"
	PartColumns  Part = "columns"
	PartFindings Part = "findings"
)

// CSV writes one part of a report, with a header and one line for each record.
// Text that a spreadsheet would take for a formula gets an apostrophe in front.
func CSV(w io.Writer, r *report.Report, part Part) error {
	var list sheet
	switch part {
	case PartTables:
		list = tablesSheet(r)
	case PartColumns:
		list = columnsSheet(r)
	case PartFindings:
		list = listSheet(r.Findings, findingRecord)
	default:
		return fmt.Errorf("%q is no part of a report: use tables, columns or findings", part)
	}
	out := csv.NewWriter(w)
	fields := make([]string, len(list.header))
	for i, c := range list.header {
		fields[i] = c.name
	}
	if err := out.Write(fields); err != nil {
		return err
	}
	for row, err := range list.rows {
		if err != nil {
			return err
		}
		for i, c := range row {
			fields[i] = csvField(c.value)
		}
		if err := out.Write(fields); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func csvField(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return defuse(v)
	case literal:
		if v.isNumber() {
			return v.text
		}
		return defuse(v.text)
	case time.Time:
		return v.UTC().Format(time.RFC3339)
	case share:
		return strconv.FormatFloat(float64(v), 'f', -1, 64)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	default:
		return fmt.Sprint(v)
	}
}

// formulaStart also looks after a semicolon, where Excel starts a new cell in much of Europe.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@－＝＋＠])`)

func defuse(text string) string { return formulaStart.ReplaceAllString(Printable(text), "$1'$2") }
