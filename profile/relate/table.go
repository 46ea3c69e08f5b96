package relate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

// nearlyAll is the share of a column's values that a distinct estimate must reach for the column to pass as unique.
// It is four standard errors of the coarsest sketch.
const nearlyAll = 0.9

// A table is the little of a profile that proposals need, since every table is held at once.
type table struct {
	id     string
	name   catalog.Name
	source *profile.Source
	scope  report.Scope
	// core and secondHand come from [parseTableName].
	core       []string
	secondHand bool
	// rows counts what the engine read, and total the whole table. They differ for a sample.
	rows, total, bytes int64
	masked             bool
	columns            []*column
	// layout is the same for tables with the same names of columns.
	layout string
}

// A column is a top-level scalar column that the engine measured.
type column struct {
	columnName
	table *table
	name  string
	kind  catalog.TypeKind
	// integer covers decimals without a fraction. first marks the table's first column.
	integer, first bool
	// own says that the column is an identifier of its table's rows by its name, and naming how surely.
	own    bool
	naming evidence
	// values counts the rows that are not null.
	values, distinct int64
	exactDistinct    bool
	// low and high are empty where the values are withheld, or only a sample was read.
	low, high string
	// shortest and longest are zero where they are not known.
	shortest, longest int64
}

func newTable(from *report.Table, source *profile.Source) *table {
	t := &table{id: from.ID, name: from.FullName(), source: source, scope: from.Scope, rows: from.Rows.From(report.FromEngine).Value, total: from.Rows.Value}
	if from.Bytes != nil {
		t.bytes = *from.Bytes
	}
	name := from.Name
	if len(from.Namespace) > 0 && anyFile.MatchString(name) {
		name = from.Namespace[len(from.Namespace)-1]
	}
	if t.core, t.secondHand = parseTableName(name); len(t.core) == 0 {
		t.core = []string{from.Name + "_"}
	}
	for _, c := range from.AllColumns() {
		t.masked = t.masked || c.Masked
	}
	columns := slices.DeleteFunc(slices.Clone(from.Columns), func(c report.Column) bool { return c.Internal })
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	var spellings []string
	for i, name := range parseNames(t.core, names) {
		c, kind := &columns[i], kindOf(columns[i].Type)
		nulls, distinct := c.Nulls.From(report.FromEngine), c.Distinct.From(report.FromEngine)
		if !kind.IsScalar() || nulls.Kind == "" || distinct.Kind == "" {
			continue
		}
		measured := &column{
			columnName: name, table: t, name: c.Name, kind: kind, first: i == 0,
			integer: kind.IsInteger() || kind == catalog.Decimal && strings.HasSuffix(c.Type, ",0)"),
			values:  t.rows - nulls.Value, distinct: distinct.Value, exactDistinct: distinct.Kind == catalog.Exact,
			shortest: c.MinLength.From(report.FromEngine).Value, longest: c.MaxLength.From(report.FromEngine).Value,
		}
		if low, high := c.Min.From(report.FromEngine), c.Max.From(report.FromEngine); low.Kind == catalog.Exact && high.Kind == catalog.Exact {
			measured.low, measured.high = low.Value, high.Value
		}
		t.columns, spellings = append(t.columns, measured), append(spellings, measured.spelling())
	}
	slices.Sort(spellings)
	t.layout = strings.Join(spellings, " ")
	return t
}

// kindOf reads a type as a report spells it.
func kindOf(spelt string) catalog.TypeKind {
	name, _, _ := strings.Cut(spelt, "(")
	for kind := catalog.Boolean; kind.IsScalar(); kind++ {
		if kind.String() == name {
			return kind
		}
	}
	return catalog.Unknown
}

// spelling is the same for OrderDate, order_date and o_orderdate.
func (c *column) spelling() string {
	if len(c.whole) == 0 {
		return c.name
	}
	return strings.Join(c.whole, "")
}

func (c *column) isText() bool { return c.kind == catalog.String || c.kind == catalog.UUID }

// looksRandom reports whether the values are as long as a UUID or a hash.
func (c *column) looksRandom() bool {
	const shortestHash = 32
	return c.kind == catalog.UUID || c.shortest >= shortestHash
}

// mayIdentify reports whether the column's type and name allow it to be a key, or to refer to one.
func (c *column) mayIdentify() bool {
	const longestIdentifier = 128
	return c.values > 0 && (c.integer || c.isText() && c.longest <= longestIdentifier && (c.marker != noMarker || !prose.MatchString(c.spelling())))
}

// looksUnique goes by an estimate, and allows a target a few repeats.
func (c *column) looksUnique() bool {
	share := nearlyAll
	if c.table.scope == report.ScopeSample {
		share *= nearlyAll // a sample's count is a lower bound
	}
	return c.values > 0 && float64(c.distinct) >= share*float64(c.values)
}

// numbers returns the bounds of a numeric column, where they are known.
func (c *column) numbers() (low, high float64, known bool) {
	low, lowErr := strconv.ParseFloat(c.low, 64)
	high, highErr := strconv.ParseFloat(c.high, 64)
	return low, high, c.kind.IsNumeric() && lowErr == nil && highErr == nil
}

// A group is some columns of one table.
type group []*column

func (g group) table() *table { return g[0].table }

func (g group) names() []string {
	names := make([]string, len(g))
	for i, c := range g {
		names[i] = c.name
	}
	return names
}

func (g group) inReport() report.TableColumns {
	return report.TableColumns{Table: g.table().id, Columns: g.names()}
}

// narrowScope returns the scope of a query over some tables, if it sees less than they hold.
func narrowScope(tables ...*table) report.Scope {
	for _, t := range tables {
		if t.scope == report.ScopeVisible || t.scope == report.ScopeReadOptimized {
			return t.scope
		}
	}
	return ""
}
