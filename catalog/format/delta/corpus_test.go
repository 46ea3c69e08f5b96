package delta

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/corpus"
)

// corpusErrors gives, for each cause in the corpus, what the error has to name.
var corpusErrors = map[string]string{
	"unsupported reader protocol version 99": "reader protocol version 99 is not supported",
	"checkpoint has no metaData action":      "checkpoint.parquet has no metaData action",
	"no metaData action in the log":          "the log has no metaData action",
	"gap in commit versions":                 "gap: version 2 needs commit 1",
}

func TestCorpus(t *testing.T) {
	var tables, withRows, exact, bounds, vectors int
	for _, c := range corpus.Cases(t) {
		if c.Format != "delta" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			snapshot, err := openAt(t, c.Unpack(t), catalog.AsOf{})
			if c.Error != "" {
				wantError(t, err, corpusErrors[c.Error])
				return
			}
			must(t, err)
			summary, err := catalog.Summarize(t.Context(), snapshot)
			must(t, err)
			if tables++; summary.Rows.Known() {
				withRows++
			} else {
				t.Log("some files were written without statistics")
			}
			if strings.Contains(c.Name, "struct-stats") && summary.Rows.Kind != catalog.Exact {
				t.Error("stats_parsed gave no row count")
			}
			check := checker{t: t}
			check.count("rows", summary.Rows, &c.Rows)
			check.columns(c, snapshot, summary)
			exact, bounds = exact+check.exact, bounds+check.bounds
			vectors += checkFiles(t, snapshot, c.Rows)
		})
	}
	t.Logf("%d tables, %d with a row count; %d exact figures, %d bounds, %d deletion vectors", tables, withRows, exact, bounds, vectors)
}

func (c *checker) columns(answers corpus.Case, snapshot *catalog.Snapshot, summary *catalog.Summary) {
	checked := 0
	for i, field := range catalog.Flatten(snapshot.Columns) {
		want, ok := answers.Columns[field.Name]
		if !ok || len(field.Path) > 1 {
			continue
		}
		checked++
		got := summary.Fields[i]
		c.count(field.Name+" nulls", got.Nulls, want.Nulls)
		c.count(field.Name+" distinct", got.Distinct, want.Distinct)
		c.value(field.Name+" min", field.Type, got.Min, want.Min)
		c.value(field.Name+" max", field.Type, got.Max, want.Max)
	}
	if checked != len(answers.Columns) {
		c.t.Errorf("found %d of the %d columns", checked, len(answers.Columns))
	}
}

// checkFiles counts the live rows from the data files' own footers and the vectors'
// positions, which also proves every location. It returns the number of vectors.
func checkFiles(t *testing.T, snapshot *catalog.Snapshot, wantRows int64) (vectors int) {
	var rows int64
	for f, err := range snapshot.Files(t.Context(), catalog.WithoutStats) {
		must(t, err)
		reader, err := file.OpenParquetFile(f.Location, false)
		must(t, err)
		written := reader.NumRows()
		must(t, reader.Close())
		rows += written
		for _, d := range f.Deletes {
			positions, err := d.Positions(t.Context())
			must(t, err)
			if len(positions) > 0 && slices.Max(positions) >= written {
				t.Errorf("%s has %d rows, but its vector removes %v", f.Location, written, positions)
			}
			rows -= int64(len(positions))
			vectors++
		}
	}
	if rows != wantRows {
		t.Errorf("the files hold %d live rows, want %d", rows, wantRows)
	}
	return vectors
}
