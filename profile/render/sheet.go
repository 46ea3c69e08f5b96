package render

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/report"
)

// A sheet is a part of a report as rows of typed cells, for CSV and Excel alike.
type sheet struct {
	// header is the record of a blank item, which has every name.
	header record
	rows   iter.Seq2[record, error]
}

// A record is one row of a sheet.
type record []cell

// A cell's value is nil for unknown, or a string, bool, int64, float64, share, time.Time or literal.
type cell struct {
	name  string
	value any
}

// A share is a part of a whole, from 0 to 1.
type share float64

// A literal is a value as the report spells it, with the name of its type.
type literal struct{ text, typ string }

var (
	numericType  = regexp.MustCompile(`^((tiny|small|big)?int|float|double|decimal\(\d+,\d+\))$`)
	plainDecimal = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// isNumber does not trust the type alone, since a saved report can say anything.
func (l literal) isNumber() bool {
	return numericType.MatchString(l.typ) && plainDecimal.MatchString(l.text)
}

func (r *record) add(name string, value any) {
	if instant, ok := value.(time.Time); ok && instant.IsZero() || value == "" {
		value = nil
	}
	*r = append(*r, cell{name, value})
}

func (r *record) addKnown(name string, n *int64) {
	if n == nil {
		r.add(name, nil)
		return
	}
	r.add(name, *n)
}

// addFigure puts a figure's kind beside it. A figure without a kind is unknown.
func (r *record) addFigure(name string, value any, kind catalog.Kind) {
	if kind == "" {
		value = nil
	}
	r.add(name, value)
	r.add(name+"_kind", string(kind))
}

func (r *record) addSilence(silence *report.Silence) {
	if silence == nil {
		silence = &report.Silence{}
	}
	r.addDate("silenced_until", silence.Until)
	r.add("silenced_reason", silence.Reason)
}

func (r *record) addDate(name, date string) {
	if date == "" {
		r.add(name, nil)
		return
	}
	r.add(name, literal{date, catalog.Date.String()})
}

func best[T report.Scalar](stat *report.Stat[T]) (T, catalog.Kind) {
	if stat == nil {
		stat = &report.Stat[T]{}
	}
	return stat.Value, stat.Kind
}

func addStat[T int64 | float64](r *record, name string, stat *report.Stat[T]) {
	value, kind := best(stat)
	r.addFigure(name, value, kind)
}

func (r *record) addShare(name string, stat *report.Stat[float64]) {
	value, kind := best(stat)
	r.addFigure(name, share(value), kind)
}

func (r *record) addLiteral(name string, stat *report.Stat[string], typ string) {
	text, kind := best(stat)
	r.addFigure(name, literal{text, typ}, kind)
}

func listSheet[T any](items []T, toRecord func(*T) record) sheet {
	return sheet{toRecord(new(T)), func(yield func(record, error) bool) {
		for i := range items {
			if !yield(toRecord(&items[i]), nil) {
				return
			}
		}
	}}
}

func tablesSheet(r *report.Report) sheet {
	return sheet{tableRecord(&report.Table{}, false), func(yield func(record, error) bool) {
		for table, err := range r.Tables.All() {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(tableRecord(table, r.DryRun), nil) {
				return
			}
		}
	}}
}

func tableRecord(t *report.Table, dryRun bool) (r record) {
	r.add("table", t.ID)
	r.add("source", t.Source)
	r.add("namespace", catalog.JoinName(t.Namespace...))
	r.add("name", t.Name)
	r.add("format", string(t.Format))
	r.add("profile", status(t, dryRun))
	r.add("scope", string(t.Scope))
	addStat(&r, "rows", t.Rows)
	r.addKnown("columns", countColumns(t))
	r.addKnown("files", t.Files)
	r.addKnown("bytes", t.Bytes)
	addStat(&r, "retained_bytes", t.RetainedBytes)
	partitioning := t.Partitioning
	if partitioning == nil {
		partitioning = &report.Partitioning{}
	}
	addStat(&r, "partitions", partitioning.Count)
	r.add("partitioned_by", strings.Join(partitioning.Fields, ", "))
	r.add("created", t.Created)
	r.add("changed", t.Changed)
	r.add("owner", t.Owner)
	r.add("comment", t.Comment)
	r.add("location", t.Location)
	r.add("version", t.Version)
	r.add("alias_of", t.AliasOf)
	var messages []string
	for _, e := range t.Errors {
		messages = append(messages, strings.TrimPrefix(e.Column+": ", ": ")+e.Message)
	}
	r.add("errors", strings.Join(messages, "\n"))
	return r
}

// countColumns returns nil where the schema could not be read.
func countColumns(t *report.Table) *int64 {
	if len(t.Columns) == 0 {
		return nil
	}
	return new(int64(len(t.Columns)))
}

func columnsSheet(r *report.Report) sheet {
	return sheet{columnRecord(&report.Table{}, nil, &report.Column{}), func(yield func(record, error) bool) {
		for table, err := range r.Tables.All() {
			if err != nil {
				yield(nil, err)
				return
			}
			for path, column := range table.AllColumns() {
				if !yield(columnRecord(table, path, column), nil) {
					return
				}
			}
		}
	}}
}

func columnRecord(t *report.Table, path []string, c *report.Column) (r record) {
	r.add("table", t.ID)
	r.add("column", catalog.JoinName(path...))
	r.add("type", c.Type)
	r.add("scope", string(t.Scope))
	addStat(&r, "nulls", c.Nulls)
	r.addShare("null_share", c.NullShare)
	addStat(&r, "distinct", c.Distinct)
	r.addLiteral("min", c.Min, c.Type)
	r.addLiteral("max", c.Max, c.Type)
	r.addLiteral("median", c.Median, c.Type)
	addStat(&r, "mean", c.Mean)
	addStat(&r, "stddev", c.Stddev)
	addStat(&r, "zeros", c.Zeros)
	addStat(&r, "negatives", c.Negatives)
	addStat(&r, "nans", c.NaNs)
	addStat(&r, "infinities", c.Infinities)
	r.addShare("true_share", c.TrueShare)
	addStat(&r, "min_length", c.MinLength)
	addStat(&r, "max_length", c.MaxLength)
	addStat(&r, "mean_length", c.MeanLength)
	addStat(&r, "empty", c.Empty)
	addStat(&r, "blank", c.Blank)
	r.add("required", c.Required)
	r.add("partition", c.Partition)
	r.add("internal", c.Internal)
	r.add("masked", c.Masked)
	r.add("personal", c.Personal)
	r.add("comment", c.Comment)
	return r
}

func findingRecord(f *report.Finding) (r record) {
	r.add("severity", string(f.Severity))
	r.add("rule", f.Rule)
	r.add("table", f.Table)
	r.add("namespace", f.Namespace)
	r.add("column", f.Column)
	r.add("message", f.Message)
	r.add("fix", f.Fix)
	r.add("evidence", spellEvidence(f.Evidence))
	r.add("subjects", strings.Join(f.Subjects, ", "))
	r.addDate("first_seen", f.FirstSeen)
	r.add("new", f.New)
	r.addSilence(f.Silenced)
	r.add("id", f.ID)
	return r
}

func spellEvidence(evidence map[string]float64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(evidence)) {
		parts = append(parts, name+"="+strconv.FormatFloat(evidence[name], 'f', -1, 64))
	}
	return strings.Join(parts, ", ")
}

func errorRecord(e *placedError) (r record) {
	r.add("subject", e.Place)
	r.add("column", e.Column)
	r.add("stage", string(e.Stage))
	r.add("message", e.Message)
	r.addSilence(e.Silenced)
	return r
}

func groupRecord(g *report.Group) (r record) {
	addSum := func(name string, sum report.Sum) {
		r.addFigure(name, sum.Value, sum.Kind)
		r.add(name+"_uncovered_tables", sum.Uncovered)
	}
	r.add("group", g.Name)
	r.add("tables", g.Tables)
	r.add("views", g.Views)
	r.add("profiled", g.Profiled)
	r.add("failed", g.Failed)
	addSum("rows", g.Rows)
	addSum("files", g.Files)
	addSum("bytes", g.Bytes)
	addSum("retained_bytes", g.RetainedBytes)
	return r
}
