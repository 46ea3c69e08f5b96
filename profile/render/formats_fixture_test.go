package render

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/report"
)

var scanTime = time.Date(2026, time.March, 4, 5, 6, 7, 0, time.UTC)

func measured[T report.Scalar](value T, kind catalog.Kind) *report.Stat[T] {
	return (*report.Stat[T])(nil).With(value, kind, report.FromEngine)
}

func tableNamed(namespace, name string, format catalog.Format) *report.Table {
	id := report.TableID("prod", catalog.Name{Namespace: []string{namespace}, Table: name})
	return &report.Table{ID: id, Source: "prod", Namespace: []string{namespace}, Name: name, Format: format, Scope: report.ScopeFull}
}

func reportWith(tb testing.TB, tables ...*report.Table) *report.Report {
	tb.Helper()
	r, err := report.New()
	orFatal(tb, err)
	tb.Cleanup(func() { orFatal(tb, r.Close()) })
	r.Started, r.Sources = scanTime, []report.Source{{Name: "prod", Kind: "glue", Engine: "trino"}}
	for _, table := range tables {
		orFatal(tb, r.Tables.Put(table))
	}
	orFatal(tb, r.Recount())
	return r
}

func orFatal(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func rendered(tb testing.TB, format func(io.Writer, *report.Report) error, r *report.Report) []byte {
	tb.Helper()
	var out bytes.Buffer
	orFatal(tb, format(&out, r))
	return out.Bytes()
}

func ordersTable() *report.Table {
	t := tableNamed("sales", "orders", catalog.Iceberg)
	t.Location, t.Version, t.Owner, t.Changed = "s3://lake/orders", "8599723717099539362", "finance", scanTime.Add(-time.Hour)
	t.Files, t.Bytes, t.RetainedBytes = new(int64(12)), new(int64(3<<20)), measured[int64](1<<20, catalog.Estimate)
	t.Rows = measured[int64](12858, catalog.Exact).With(15000, catalog.UpperBound, report.FromMetadata)
	t.Profile = &report.Profile{Engine: "trino", Level: "full", Queries: 1, BytesRead: 3 << 20}
	t.Properties = map[string]string{"cost_centre": "retail"}
	t.Iceberg = &catalog.IcebergDetails{FormatVersion: 2, Snapshots: 41, Branches: []catalog.IcebergRef{{Name: "main", Snapshot: t.Version}}}
	t.History = []catalog.Commit{{Version: t.Version, Time: t.Changed, Operation: "overwrite"}}
	t.FileSizes = []report.SizeClass{{}, {FromBytes: 64 << 10, Tally: catalog.Tally{Files: 12, Bytes: 3 << 20}}, {FromBytes: 1 << 20}}
	t.Trend = []report.TrendPoint{{Time: scanTime.AddDate(0, 0, -1), Rows: new(int64(9000))}, {Time: scanTime, Rows: new(int64(12858))}}
	t.Columns = []report.Column{
		{
			Name: "total", Type: "decimal(12,2)", Nulls: measured[int64](3214, catalog.Exact), NullShare: measured(0.25, catalog.Exact),
			Distinct: measured[int64](9100, catalog.Estimate),
			Values: report.Values{
				Min:  measured("-874.89", catalog.Exact).With("-900.00", catalog.LowerBound, report.FromMetadata),
				Max:  measured("466001.28", catalog.Exact),
				Mean: measured(141826.45, catalog.Exact),
				Histogram: &report.Series[report.Bin]{Kind: catalog.Estimate, Origin: report.FromEngine, Values: []report.Bin{
					{From: "-874.89", To: "200000.00", Count: 8000}, {From: "200000.00", To: "466001.28", Count: 2000},
				}},
			},
		},
		{Name: "buyer", Type: "struct<email:string>", Fields: []report.Column{
			{Name: "email", Type: "string", Personal: "email", Masked: true, Nulls: measured[int64](7, catalog.Exact)},
		}},
	}
	return t
}

// shopReport has one table that was measured, one sampled, one that failed, and a view.
func shopReport(tb testing.TB) *report.Report {
	clicks := tableNamed("web", "clicks", catalog.Delta)
	clicks.Location, clicks.Scope, clicks.Files, clicks.Bytes = "s3://lake/clicks", report.ScopeSample, new(int64(900)), new(int64(5<<30))
	clicks.Rows, clicks.Profile = measured[int64](2_000_000, catalog.Estimate), &report.Profile{Engine: "trino", Level: "full"}
	clicks.Columns = []report.Column{{Name: "referrer", Type: "string"}}
	clicks.Errors = []report.Error{{Stage: report.StageEngine, Column: "referrer", Message: "out of memory", Silenced: &report.Silence{Reason: "known", Until: "2026-04-01"}}}
	locked := tableNamed("sales", "locked", catalog.Hive)
	locked.Errors = []report.Error{{Stage: report.StageMetadata, Message: "access denied"}}
	view := tableNamed("sales", "recent", catalog.View)
	view.ViewSQL = "SELECT * FROM orders"

	r := reportWith(tb, ordersTable(), clicks, locked, view)
	r.Sources[0].Namespaces = []report.Namespace{{Path: []string{"hr"}, Errors: []report.Error{{Stage: report.StageCatalog, Message: "cannot list"}}}}
	r.Findings = []report.Finding{
		{ID: "a", Rule: "no-owner", Severity: report.SeverityInfo, Namespace: "prod:web", Message: "1 table with no owner.", Subjects: []string{"clicks"}},
		{
			ID: "b", Rule: "small-files", Severity: report.SeverityWarning, Table: "prod:web.clicks", Message: "900 files are small.",
			Fix: "ALTER TABLE web.clicks EXECUTE optimize", Evidence: map[string]float64{"files": 900, "bytes": 5e9}, FirstSeen: "2026-03-01",
		},
		{ID: "c", Rule: "expect-not-null", Severity: report.SeverityError, Table: "prod:sales.orders", Column: "total", Message: "3,214 nulls."},
		{
			ID: "d", Rule: "delete-debt", Severity: report.SeverityError, Table: "prod:sales.orders", Message: "Many deletes.",
			Silenced: &report.Silence{Reason: "compacted on Sundays", Until: "2026-04-01"},
		},
	}
	var err error
	r.Groups, err = r.GroupBy("cost_centre")
	orFatal(tb, err)
	return r
}

// awkwardTexts mean something in one of the formats. Each must come out as the text that it is.
var awkwardTexts = []string{
	`</script><script>document.title='ran'</script>`, `<img src=x onerror="document.title='ran'">`, `<!--`, `]]>`, `&lt;b&gt;`, `{{style}}`,
	`=1+1`, `+1+1`, `-1+1`, `@SUM(1)`, ` =1+1`, `a;=1+1`, `a,"b"`, `_x0041_`, `__proto__`, `a?b#c&d=%41+`,
	`a|b\|c\`, "`code`", `**bold** _it_ ~~no~~ $x$`, `[a](b) ![c](d)`, `http://a.invalid www.a.invalid me@a.invalid`, `# title #`, `名前 🙂`,
}

// unprintableText has escape codes, a line end, a character that reverses text, and what XML forbids.
const unprintableText = "a\x1b[31m\x00\r\n=b\u202e\xff\uffffz"

// reportOfText puts a text wherever a catalog, a table's files or a configuration can.
func reportOfText(tb testing.TB, text string) *report.Report {
	name := strings.ToValidUTF8(text, "\ufffd")
	t := tableNamed(name, name, catalog.Delta)
	t.Owner, t.Comment, t.Location, t.Version, t.ViewSQL, t.Notes = text, text, text, text, text, []string{text}
	t.Properties, t.Delta = map[string]string{text: text}, &catalog.DeltaDetails{Name: text, ReaderFeatures: []string{text}}
	t.History = []catalog.Commit{{Version: text, Operation: text, Writer: text}}
	t.Partitioning = &report.Partitioning{Fields: []string{text}, Largest: text, LargestBytes: 1}
	t.Errors = []report.Error{{Stage: report.StageEngine, Column: text, Message: text}}
	values := report.Values{
		Min: measured(text, catalog.Exact), Max: measured(text, catalog.Exact),
		TopValues: &report.Series[report.TopValue]{Kind: catalog.Exact, Values: []report.TopValue{{Value: text, Count: 1, Share: 1}}},
	}
	t.Columns = []report.Column{{Name: text, Type: text, Comment: text, Values: values}, {Name: "mistyped", Type: "bigint", Values: values}}
	r := reportWith(tb, t)
	r.Stopped, r.Sources = text, append(r.Sources, report.Source{Name: text, Address: text, Selection: text, Notes: []string{text}})
	finding := report.Finding{Rule: text, Severity: report.SeverityError, Table: t.ID, Column: text, Message: text, Fix: text, FirstSeen: text}
	r.Findings = []report.Finding{finding, finding}
	r.Findings[1].Silenced = &report.Silence{Reason: text, Until: text}
	var err error
	r.Groups, err = r.GroupBy("owner")
	orFatal(tb, err)
	return r
}

// largeReport has tables of 20 profiled columns and a finding each, with figures that do not compress well.
func largeReport(tb testing.TB, tables int) *report.Report {
	r, random := reportWith(tb), rand.New(rand.NewPCG(1, 2))
	number := func() string { return strconv.Itoa(random.IntN(1e7)) }
	for i := range tables {
		t := tableNamed(fmt.Sprint("area_", i%200), fmt.Sprintf("table_%05d", i), []catalog.Format{catalog.Iceberg, catalog.Delta, catalog.Hive}[i%3])
		t.Location, t.Files, t.Bytes, t.Changed = "s3://lake/"+t.Name, new(random.Int64N(1e4)), new(random.Int64N(1e11)), scanTime
		t.Rows, t.Profile = measured(random.Int64N(1e9), catalog.Exact), &report.Profile{Engine: "trino", Level: "full"}
		for c := range 20 {
			column := report.Column{
				Name: fmt.Sprint("column_", c), Type: "bigint", Nulls: measured(random.Int64N(1e6), catalog.Exact),
				NullShare: measured(random.Float64(), catalog.Exact), Distinct: measured(random.Int64N(1e6), catalog.Estimate),
			}
			column.Min, column.Max = measured(number(), catalog.Exact), measured(number(), catalog.Exact)
			if c%2 == 0 {
				column.Histogram = &report.Series[report.Bin]{Kind: catalog.Estimate, Origin: report.FromEngine}
				for from := number(); len(column.Histogram.Values) < 20; {
					bin := report.Bin{From: from, To: number(), Count: random.Int64N(1e5)}
					column.Histogram.Values, from = append(column.Histogram.Values, bin), bin.To
				}
			}
			t.Columns = append(t.Columns, column)
		}
		orFatal(tb, r.Tables.Put(t))
		r.Findings = append(r.Findings, report.Finding{Rule: "small-files", Severity: report.SeverityWarning, Table: t.ID, Message: number() + " files are small."})
	}
	orFatal(tb, r.Recount())
	return r
}
