package render

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/lakeprof/lakeprof/profile/report"
)

// readMarkdown converts a report as GitHub would if it let all HTML through, and returns
// the kinds of element that came of it, and the texts of each table row's cells.
func readMarkdown(t *testing.T, r *report.Report) (elements []string, rows [][]string) {
	t.Helper()
	var page bytes.Buffer
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe()))
	orFatal(t, converter.Convert(rendered(t, Markdown, r), &page))
	document, err := html.Parse(&page)
	orFatal(t, err)
	for node := range document.Descendants() {
		if node.Type == html.TextNode {
			continue
		}
		elements = append(elements, node.Data)
		switch node.Data {
		case "tr":
			rows = append(rows, nil)
		case "td", "th":
			rows[len(rows)-1] = append(rows[len(rows)-1], textIn(node))
		}
	}
	return elements, rows
}

func textIn(node *html.Node) string {
	var text strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return text.String()
}

func TestMarkdownTables(t *testing.T) {
	_, rows := readMarkdown(t, shopReport(t))
	for _, want := range [][]string{
		{"Rows", "~2,012,858", "1"},
		{"retail", "1", "12,858", "12", "3.0 MiB", "~1.0 MiB", "0"},
		{"error", "expect-not-null", "prod:sales.orders total", "3,214 nulls.", ""},
		{"warning", "small-files", "prod:web.clicks", "900 files are small.", "ALTER TABLE web.clicks EXECUTE optimize"},
		{"error (silenced)", "delete-debt", "prod:sales.orders", "Many deletes. Silenced until 2026-04-01: compacted on Sundays", ""},
		{"prod:sales.locked", "metadata", "access denied"},
		{"prod:web.clicks", "delta", "~2,000,000", "1", "900", "5.0 GiB", "", "partly failed"},
		{"total", "decimal(12,2)", "3,214 (25%)", "~9,100", "-874.89", "466001.28", "141,826", ""},
		{"buyer.email", "string", "7", "", "(masked)", "", "", ""},
	} {
		at := slices.IndexFunc(rows, func(row []string) bool { return slices.Equal(row, want) })
		if at < 0 {
			t.Fatalf("the row %q is missing or out of order in %q", want, rows)
		}
		rows = rows[at:]
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	plain, _ := readMarkdown(t, reportOfText(t, "plain"))
	for _, text := range append(awkwardTexts, unprintableText) {
		r := reportOfText(t, text)
		elements, rows := readMarkdown(t, r)
		if !slices.Equal(elements, plain) {
			t.Errorf("%q changed the document's elements to %q", text, elements)
		}
		column := rows[len(rows)-2]
		if got := column[len(column)-1]; text != unprintableText && got != strings.TrimSpace(text) {
			t.Errorf("%q came back as %q", text, got)
		}
		if bytes.ContainsAny(rendered(t, Markdown, r), "\x1b\x00\r\u202e") {
			t.Errorf("%q left an escape code", text)
		}
	}
}
