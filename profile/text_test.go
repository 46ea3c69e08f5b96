//go:build cgo

package profile_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

func scanTextFile(t *testing.T, with engine.Engine, name, content string) *report.Table {
	t.Helper()
	location := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(location, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	table, _ := scanLocalTable(t, location, with, profile.Settings{Level: profile.Basic})
	return table
}

// outlineTable spells a table's errors, its rows, and each column as "id bigint: 0 nulls, 1 to 9".
func outlineTable(table *report.Table) []string {
	var lines []string
	for _, failure := range table.Errors {
		lines = append(lines, failure.Message)
	}
	lines = append(lines, fmt.Sprint(table.Rows.From(report.FromEngine).Value, " rows"))
	for path, c := range table.AllColumns() {
		line := fmt.Sprintf("%s %s: %d nulls", strings.Join(path, "."), c.Type, c.Nulls.From(report.FromEngine).Value)
		if c.Min != nil {
			line += fmt.Sprintf(", %s to %s", c.Min.Value, c.Max.Value)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestTextFilesReadAlikeHoweverTheyAreSaved(t *testing.T) {
	const csv = "id,label,price\n1,\"Zoë, \"\"Z\"\"\",1.5\n2,€ sign,\n3,\"A\",-2.25\n"
	const jsonl = `{"id":1,"label":"Zoë, \"Z\"","price":1.5}` + "\n" + `{"id":2,"label":"€ sign"}` + "\n" + `{"id":3,"label":"A","price":-2.25}` + "\n"
	want := []string{"3 rows", "id bigint: 0 nulls, 1 to 3", "label string: 0 nulls, A to € sign", "price double: 1 nulls, -2.25 to 1.5"}
	encoded := func(in encoding.Encoding) func(string) string {
		return func(text string) string {
			text, _ = in.NewEncoder().String(text) // a failure shows as other figures
			return text
		}
	}
	ending := func(end string, lines int) func(string) string {
		return func(text string) string { return strings.Replace(text, "\n", end, lines) }
	}
	gzipped := func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write([]byte(text)) // a buffer takes everything
		_ = w.Close()
		return packed.String()
	}
	with := startEmbedded(t)
	check := func(t *testing.T, name, content string) {
		t.Helper()
		if diff := cmp.Diff(want, outlineTable(scanTextFile(t, with, name, content))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	for name, save := range map[string]func(string) string{
		"as it is": strings.Clone, "byte-order mark": encoded(unicode.UTF8BOM), "windows-1252": encoded(charmap.Windows1252),
		"utf-16": encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)), "utf-16be": encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"utf-16 without a mark": encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
		"crlf":                  ending("\r\n", -1), "mixed line ends": ending("\r\n", 2), "blank lines": ending("\n\n \t \n", -1),
		"no last line end": strings.TrimSpace, "gzip": gzipped,
		"gzip of utf-16": func(text string) string {
			return gzipped(encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))(text))
		},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, "t.csv", save(csv))
			check(t, "t.jsonl", save(jsonl))
		})
	}
	for name, content := range map[string]string{
		"cr":             ending("\r", -1)(csv),
		"separator rows": ending("\n,,\n , , \n,\n", -1)(csv),
		"title":          "\"Prices,\nby item\"\n\n" + csv,
		"backslashes":    strings.ReplaceAll(csv, `""Z""`, `\"Z\"`),
		"null text":      strings.Replace(csv, "sign,", "sign,NULL", 1),
		"decimal comma":  "sep=;\nid;label;price\n1;Zoë, \"Z\";1,5\n2;€ sign;\n3;A;-2,25\n",
	} {
		t.Run(name, func(t *testing.T) { check(t, "t.csv", content) })
	}
}

// beyondSample repeats a line, whose %s is padding, until what follows is not looked at to infer types.
func beyondSample(line string) (text string, rows int) {
	rows = 1100
	return strings.Repeat(fmt.Sprintf(line, strings.Repeat("x", 4000))+"\n", rows), rows
}

func TestLateValueWidensItsColumn(t *testing.T) {
	with := startEmbedded(t)
	early, _ := beyondSample("%s;1;2;3;1,5;2024-01-01;2024-01-01 10:00:00;true;7")
	table := scanTextFile(t, with, "t.csv", "pad;half;code;word;point;day;clock;flag;kept\n"+early+
		"\xe9;1,5;007;n/a;1.5;soon;2024-01-01 10:00:00+02:00;maybe;8\n")
	want := []string{
		"half double: 0 nulls, 1 to 1.5", "code string: 0 nulls, 007 to 2", "word string: 0 nulls, 3 to n/a", "point string: 0 nulls, 1,5 to 1.5",
		"day string: 0 nulls, 2024-01-01 to soon", "clock string: 0 nulls, 2024-01-01 10:00:00 to 2024-01-01 10:00:00+02:00",
		"flag string: 0 nulls, maybe to true", "kept bigint: 0 nulls, 7 to 8",
	}
	got := outlineTable(table)
	if diff := cmp.Diff(want, got[2:]); diff != "" || !strings.HasSuffix(got[1], " to é") {
		t.Errorf("(-want +got):\n%s\nthe text after ASCII is read as %.20q", diff, got[1][len(got[1])-5:])
	}

	allMisfit := strings.Repeat("1,"+strings.Repeat(" ", 4000)+"2\n", 1100)
	got = outlineTable(scanTextFile(t, with, "t.csv", "a,b\n"+allMisfit+"x,2.5\n"))
	if diff := cmp.Diff([]string{"1101 rows", "a string: 0 nulls, 1 to x", "b double: 0 nulls, 2 to 2.5"}, got); diff != "" {
		t.Errorf("with no column that fits (-want +got):\n%s", diff)
	}
}

func TestWideningKeepsDigitsAndTimes(t *testing.T) {
	early, _ := beyondSample(`{"n":1,"day":"2024-01-01","l":[1],"pad":"%s"}`)
	table := scanTextFile(t, startEmbedded(t), "t.jsonl", early+`{"n":12345678901234567890123,"day":"2024-01-01 10:00:00","l":"x","late":1}`)
	want := []string{
		"1101 rows", "n decimal(38,0): 0 nulls, 1 to 12345678901234567890123",
		"day timestamp: 0 nulls, 2024-01-01T00:00:00.000000 to 2024-01-01T10:00:00.000000", "l string: 0 nulls, [1] to x",
	}
	if diff := cmp.Diff(want, outlineTable(table)[:4]); diff != "" || !strings.Contains(fmt.Sprint(table.Notes), `"late"`) {
		t.Errorf("notes %q (-want +got):\n%s", table.Notes, diff)
	}
}

func TestJSONLinesValues(t *testing.T) {
	early, _ := beyondSample(`{"n":1,"o":{"Key":1},"big":12345678901234567890123,"at":"2024-01-01T00:00:00.000000001+01:00","l":[1],"pad":"%s"}`)
	got := outlineTable(scanTextFile(t, startEmbedded(t), "t.jsonl", early+`{"N":2.5,"o":{"key":9},"big":12345678901234567890124,"l":null}`))
	want := []string{
		"1101 rows", "n double: 0 nulls, 1 to 2.5", "o struct<Key:bigint>: 0 nulls", "o.Key bigint: 0 nulls, 1 to 9",
		"big decimal(38,0): 0 nulls, 12345678901234567890123 to 12345678901234567890124",
		"at timestamptz(9): 1 nulls, 2023-12-31T23:00:00.000000001Z to 2023-12-31T23:00:00.000000001Z", "l array<bigint>: 1 nulls",
	}
	if diff := cmp.Diff(want, got[:len(got)-1]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLateDamageNamesItsLine(t *testing.T) {
	with := startEmbedded(t)
	csv, rows := beyondSample("1,é%s")
	csv = "id,pad\n" + csv
	jsonl, _ := beyondSample(`{"pad":"%s"}`)
	jsonl = "\n" + jsonl
	for _, c := range []struct{ name, content, cause string }{
		{"t.csv", csv + "2,a,b\n3,c\n", "has 3 values but the table has 2 columns"},
		{"t.csv", csv + "2,a,\n", "has 3 values"},
		{"t.csv", csv + "2\n", "has 1 value"},
		{"t.csv", csv + "2,\"open\n3,c\n", "has a quote that does not end its value"},
		{"t.csv", csv + "2,\"a\"b\n", "has a quote that does not end its value"},
		{"t.csv", csv + "2,\xe9\n", "is not valid UTF-8"},
		{"t.jsonl", jsonl + `{"pad":`, "is not one whole JSON object"},
		{"t.jsonl", jsonl + "[1]\n", "is not one whole JSON object"},
	} {
		table, want := scanTextFile(t, with, c.name, c.content), fmt.Sprintf("%s: line %d %s", c.name, rows+2, c.cause)
		if len(table.Errors) != 1 || !strings.Contains(table.Errors[0].Message, want) || table.Rows != nil {
			t.Errorf("errors %v and rows %v, want only %q", table.Errors, table.Rows, want)
		}
	}
}
