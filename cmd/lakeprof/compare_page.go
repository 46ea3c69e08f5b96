package main

import (
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/lakeprof/lakeprof/profile/render"
)

// A page is plain text of a fixed width. Everything on it has been through [render.Printable].
type page struct {
	strings.Builder
	width int
}

func (p *page) line(text string) { p.WriteString(strings.TrimRight(text, " ") + "\n") }

func (p *page) gap() {
	if p.Len() > 0 && !strings.HasSuffix(p.String(), "\n\n") {
		p.line("")
	}
}

// say wraps a text beside its label, and breaks a word only if no line could hold it.
func (p *page) say(label, text string) {
	label = render.Printable(label)
	indent := strings.Repeat(" ", twwidth.Width(label))
	room, line := max(p.width-len(indent), narrowestCell), ""
	flush := func() {
		p.line(label + line)
		label, line = indent, ""
	}
	for word := range strings.SplitAfterSeq(render.Printable(text), " ") {
		if line != "" && twwidth.Width(strings.TrimSuffix(line+word, " ")) > room {
			flush()
		}
		for _, r := range word {
			if r != ' ' && twwidth.Width(line+string(r)) > room {
				flush()
			}
			line += string(r)
		}
	}
	flush()
}

const narrowestCell = 12

// grid lines up rows, without the columns that are empty throughout. A title that ends in a
// colon stands over numbers. The widest texts are cut until the rows fit.
func (p *page) grid(titles []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	widths, used := make([]int, len(titles)), -2
	for i, title := range titles {
		for _, row := range rows {
			if row[i] = render.Printable(row[i]); row[i] != "" {
				widths[i] = max(widths[i], twwidth.Width(row[i]), twwidth.Width(render.Printable(strings.TrimSuffix(title, ":"))))
			}
		}
		if widths[i] > 0 {
			used += widths[i] + 2
		}
	}
	for ; used > p.width && slices.Max(widths) > narrowestCell; used-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	heads, rules := make([]string, len(titles)), make([]string, len(titles))
	for i, title := range titles {
		heads[i], rules[i] = render.Printable(strings.TrimSuffix(title, ":")), strings.Repeat("─", widths[i])
	}
	p.gap()
	for _, row := range append([][]string{heads, rules}, rows...) {
		var cells []string
		for i, cell := range row {
			if widths[i] == 0 {
				continue
			}
			if twwidth.Width(cell) > widths[i] {
				cell = twwidth.Truncate(cell, widths[i], "…")
			}
			padding := strings.Repeat(" ", max(0, widths[i]-twwidth.Width(cell)))
			if strings.HasSuffix(titles[i], ":") {
				cell, padding = padding+cell, ""
			}
			cells = append(cells, cell+padding)
		}
		p.line(strings.Join(cells, "  "))
	}
	p.gap()
}

// fenced returns a Markdown code block that the text cannot end, so none of it becomes markup.
func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		lines = append(lines, render.Printable(line))
	}
	return "\n" + fence + language + "\n" + strings.Join(lines, "\n") + "\n" + fence + "\n"
}
