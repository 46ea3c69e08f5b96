package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/compare"
	"github.com/lakeprof/lakeprof/profile/report"
	"github.com/lakeprof/lakeprof/profile/unit"
)

// shownPartitions is the most partitions on a terminal. Evidence has all that were listed.
const shownPartitions = 20

// comparisonText ends with the verdict, which is then on the screen however long the rest is.
func comparisonText(r *compare.Report, width int) string {
	p := &page{width: width}
	for _, table := range r.Tables {
		normalised := slices.ContainsFunc(table.Columns, func(c compare.Column) bool { return len(c.Normalised) > 0 })
		if !r.Namespaces || table.Verdict != compare.Equal || normalised || len(table.Examples)+len(table.Notes) > 0 || countOrZero(table.A.NullKeys) > 0 {
			p.result(table, shownPartitions)
		}
	}
	if r.Namespaces {
		p.overview(r)
	}
	return p.String()
}

func comparisonEvidence(r *compare.Report) string {
	const width = 120
	var out strings.Builder
	p := &page{width: width}
	p.say("A        ", r.A)
	p.say("B        ", r.B)
	p.say("Run      ", fmt.Sprintf("%s, for %.1f s, by lakeprof %s on the %s engine", r.Started.Format(time.RFC3339), r.Seconds, r.LakeprofVersion, r.Engine))
	if r.Namespaces {
		p.overview(r)
	} else {
		p.say("Verdict  ", r.Summary())
	}
	out.WriteString("# Comparison\n" + fenced("text", p.String()))
	for i, table := range r.Tables {
		p = &page{width: width}
		p.result(table, -1)
		fmt.Fprintf(&out, "\n## Pair %d\n%s", i+1, fenced("text", p.String()))
		for _, s := range table.Statements {
			fmt.Fprintf(&out, "\nTo %s, in %.1f s, reading %s:\n%s", s.Purpose, s.Seconds, unit.Bytes(s.Bytes), fenced("sql", s.SQL))
		}
	}
	return out.String()
}

func (p *page) overview(r *compare.Report) {
	words := map[compare.Verdict]string{compare.Equal: "same", compare.EqualInPart: "same in the part compared", compare.Incomplete: "incomplete"}
	var rows [][]string
	for _, table := range r.Tables {
		rows = append(rows, []string{table.A.ID, spellCount(table.A.Rows), spellCount(table.B.Rows), cmp.Or(words[table.Verdict], strings.Join(table.Differences(), ", "))})
	}
	for _, id := range r.OnlyInA {
		rows = append(rows, []string{id, "", "", "only in A"})
	}
	for _, id := range r.OnlyInB {
		rows = append(rows, []string{id, "", "", "only in B"})
	}
	p.grid([]string{"Table", "Rows in A:", "Rows in B:", "Result"}, rows)
	p.say("", r.Summary()+".")
}

// result lists at most so many different partitions. A negative number lists the same ones too.
func (p *page) result(r *compare.Result, partitions int) {
	p.gap()
	var rows [][]string
	for i, side := range []compare.Side{r.A, r.B} {
		name, about := string(rune('A'+i)), []string{side.ID}
		if side.Format != "" && side.Format != catalog.Other {
			about = append(about, string(side.Format))
		}
		if side.Version != "" {
			about = append(about, "version "+side.Version)
		}
		if side.Location != "" && r.A.ID == r.B.ID && r.A.Location != r.B.Location {
			about = append(about, side.Location)
		}
		if p.say(name+"  ", strings.Join(about, ", ")); side.Rows != nil {
			rows = append(rows, []string{name, spellCount(side.Rows), side.Checksum, spellCount(side.DuplicateKeys), spellCount(side.NullKeys)})
		}
	}
	p.grid([]string{"", "Rows:", "Checksum", "Duplicate keys:", "Null keys:"}, rows)
	p.columns(r)
	p.partitions(r.Partitions, partitions)
	p.gap()
	for _, example := range r.Examples {
		p.example(example)
	}
	p.gap()
	for _, column := range r.Columns {
		if len(column.Normalised) > 0 {
			p.say("Normalised  ", fmt.Sprintf("%s, %s against %s: %s", column.Name, column.TypeA, column.TypeB, strings.Join(column.Normalised, "; ")))
		}
	}
	p.sayEach("Note        ", r.Notes)
	if r.Verdict != compare.EqualInPart {
		p.sayEach("Limit       ", r.Limits)
	}
	if r.Verdict != compare.Incomplete {
		p.sayEach("Incomplete  ", r.Errors)
	}
	p.gap()
	p.say("", r.Summary()+".")
}

func (p *page) sayEach(label string, texts []string) {
	for _, text := range texts {
		p.say(label, text)
	}
}

// columns lists the columns that differ.
func (p *page) columns(r *compare.Result) {
	var rows [][]string
	measured, valuesDiffer := false, false
	for _, c := range r.Columns {
		var found []string
		if c.Difference != "" {
			found = append(found, c.Difference)
		}
		if c.Difference != "" && !c.Compared && c.TypeA != "" && c.TypeB != "" {
			found = append(found, "values not compared")
		}
		switch measured = measured || c.SameValues != nil; {
		case countOrZero(c.Changed) > 0:
			found, valuesDiffer = append(found, "changed in "+unit.Many(*c.Changed, "row")), true
		case c.SameValues != nil && !*c.SameValues:
			found, valuesDiffer = append(found, "checksums differ"), true
		}
		if countOrZero(c.NullsA) != countOrZero(c.NullsB) {
			found = append(found, fmt.Sprintf("%s against %s", unit.Many(*c.NullsA, "null"), spellCount(c.NullsB)))
		}
		if len(found) > 0 {
			rows = append(rows, []string{strings.TrimSuffix(c.Name+" → "+c.NameB, " → "), c.TypeA, c.TypeB, strings.Join(found, "; ")})
		}
	}
	p.grid([]string{"Column", "Type in A", "Type in B", "Difference"}, rows)
	if measured && !valuesDiffer {
		p.say("", "Each column has the same values on both sides, so cells have changed places between rows.")
	}
}

func (p *page) partitions(all *compare.Partitions, most int) {
	if all == nil {
		return
	}
	var rows [][]string
	for _, partition := range all.Listed {
		if most < 0 || !partition.Same && len(rows) < most {
			result := map[bool]string{true: "same", false: "different"}[partition.Same]
			rows = append(rows, []string{spellCells(partition.Values), unit.Count(partition.RowsA), unit.Count(partition.RowsB), result})
		}
	}
	p.gap()
	text := fmt.Sprintf("By %s: %s of %s different", strings.Join(all.By, ", "), unit.Count(all.Different), unit.Many(all.Count, "partition"))
	if int64(len(rows)) < all.Different {
		text += fmt.Sprintf(", of which %s are shown", unit.Count(int64(len(rows))))
	}
	p.say("", text+".")
	p.grid([]string{"Partition", "Rows in A:", "Rows in B:", "Result"}, rows)
}

func (p *page) example(e compare.Example) {
	const indent = "            "
	label := map[compare.ExampleKind]string{compare.Missing: "Only in A", compare.Extra: "Only in B", compare.Changed: "Changed", compare.DuplicateKey: "Duplicate"}[e.Kind]
	cells := e.Key
	if e.Kind != compare.Changed {
		cells = slices.Concat(e.Key, e.A, e.B)
	}
	text := spellCells(cells)
	if max(e.RowsA, e.RowsB) > 1 {
		text += fmt.Sprintf(" (%s in A, %s in B)", unit.Many(e.RowsA, "row"), unit.Count(e.RowsB))
	}
	p.say(label+indent[len(label):], text)
	for i := range min(len(e.A), len(e.B)) {
		p.say(indent+"  ", fmt.Sprintf("%s: %s → %s", e.A[i].Column, spellCell(e.A[i]), spellCell(e.B[i])))
	}
}

func spellCells(cells []compare.Cell) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cell.Column + "=" + spellCell(cell)
	}
	return strings.Join(texts, ", ")
}

func spellCell(cell compare.Cell) string {
	if cell.Masked {
		return report.Withheld
	}
	return *cmp.Or(cell.Value, new("NULL"))
}

func countOrZero(n *int64) int64 { return *cmp.Or(n, new(int64)) }

// spellCount is empty for what was not counted.
func spellCount(n *int64) string {
	if n == nil {
		return ""
	}
	return unit.Count(*n)
}
