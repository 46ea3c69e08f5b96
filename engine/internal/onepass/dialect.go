// Package onepass measures probes with one SQL aggregation over a table. It holds
// what all SQL engines share: the statement's shape, batching, and reading the answer.
package onepass

import (
	"context"
	"database/sql"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
)

// ListedValues is the most texts whose counts a dialect returns.
const ListedValues = 100

// A Dialect spells the expressions in which engines differ. A filter is empty or a
// whole FILTER clause, to follow an aggregate.
type Dialect interface {
	// Name is the engine's name.
	Name() string
	IsNaN(x string) string
	IsFinite(x string) string
	// Text renders a scalar so that ParseText gives it back.
	Text(x string, t catalog.Type) string
	ParseText(t catalog.Type, text string) (catalog.Value, error)
	// Seconds gives a date's or time's place in a digest, as a double.
	Seconds(x string, t catalog.Type) string
	ByteLength(x string) string
	Matches(x, pattern string) string
	// JSON renders an array of texts.
	JSON(x string) string

	// Draw returns an array of up to n of the texts that meet a condition, picked by the
	// column draw, a random number from 0 to 1. Rows is as in [Pass].
	Draw(x, condition string, n int, rows int64) string

	// DistinctSketch estimates the number of different values.
	DistinctSketch(x string, t catalog.Type) Aggregate[*engine.DistinctCount]
	// Digest describes doubles as if all rows were fed. The caller sets its Count.
	Digest(x, filter string) Aggregate[*engine.Digest]
	// Frequencies counts texts as if all rows were fed.
	Frequencies(x, filter string) Aggregate[*engine.Frequencies]
}

// An Aggregate is some result columns and the way to read them.
type Aggregate[T any] struct {
	SQL   []string
	Parse func(cells []sql.NullString) (T, error)
}

// A Source is some rows in an engine.
type Source interface {
	Dialect
	// Select returns a query with one column for each field, named by [Operand], and at
	// least one column. A scalar stands as it is, an array or map as its size, and any
	// other type as something that is null where the field is.
	Select(fields []catalog.Field) string
	// Query runs a statement that returns one row.
	Query(ctx context.Context, statement string) ([]sql.NullString, engine.Usage, error)
	// Divisible reports whether an error may go away with fewer columns.
	Divisible(err error) bool
}

// Literal quotes a text for standard SQL.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Identifier quotes and joins the parts of a name for standard SQL.
func Identifier(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}
