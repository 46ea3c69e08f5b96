package compare

import (
	"fmt"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/unit"
)

// A Verdict is what a comparison comes to.
type Verdict string

// The verdicts.
const (
	// Equal means that every row and column was compared, and none differs.
	Equal Verdict = "equal"
	// EqualInPart means that nothing differs within the result's limits.
	EqualInPart Verdict = "equal_in_part"
	// Different means that a difference was found. The result may have errors too.
	Different Verdict = "different"
	// Incomplete means that no difference was found, but an error kept some from showing.
	Incomplete Verdict = "incomplete"
)

var headlines = map[Verdict]string{
	Equal: "Equal: ", EqualInPart: "No difference in the part compared: ", Different: "Different: ", Incomplete: "Incomplete: ",
}

func verdict(different, failed, limited bool) Verdict {
	switch {
	case different:
		return Different
	case failed:
		return Incomplete
	case limited:
		return EqualInPart
	default:
		return Equal
	}
}

// A Result is the comparison of two tables. What was not measured is absent.
type Result struct {
	Verdict Verdict `json:"verdict"`
	A       Side    `json:"a"`
	B       Side    `json:"b"`
	// Limits say what the options or access control left out.
	Limits []string `json:"limits,omitempty"`
	// Errors say what should have been compared and was not.
	Errors  []string `json:"errors,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Columns []Column `json:"columns,omitempty"`
	// Key is empty where rows were matched as a whole.
	Key        []string    `json:"key,omitempty"`
	Rows       *Rows       `json:"rows,omitempty"`
	Examples   []Example   `json:"examples,omitempty"`
	Partitions *Partitions `json:"partitions,omitempty"`
	Statements []Statement `json:"statements,omitempty"`
}

// A Side is one of the two tables.
type Side struct {
	// ID is as in reports.
	ID       string         `json:"id"`
	Format   catalog.Format `json:"format,omitempty"`
	Location string         `json:"location,omitempty"`
	// Version is set only where every statement read that version.
	Version string `json:"version,omitempty"`
	Rows    *int64 `json:"rows,omitempty"`
	// Checksum covers the compared columns. It means nothing outside this comparison.
	Checksum string `json:"checksum,omitempty"`
	// DuplicateKeys counts the keys that several rows have, and NullKeys the rows with a null in their key.
	DuplicateKeys *int64 `json:"duplicate_keys,omitempty"`
	NullKeys      *int64 `json:"null_keys,omitempty"`
}

// A Column is a column of A, of B or of both.
type Column struct {
	// Name is the name in A, or else in B. NameB is set where B's is another.
	Name  string `json:"name"`
	NameB string `json:"name_b,omitempty"`
	// TypeA or TypeB is empty where that side lacks the column.
	TypeA    string `json:"type_a,omitempty"`
	TypeB    string `json:"type_b,omitempty"`
	Compared bool   `json:"compared"`
	// Difference says how the schemas differ here.
	Difference string `json:"difference,omitempty"`
	// Normalised says how the two types were made one.
	Normalised []string `json:"normalised,omitempty"`
	// SameValues says whether the column's own checksums agree, whichever rows hold the values.
	SameValues *bool  `json:"same_values,omitempty"`
	NullsA     *int64 `json:"nulls_a,omitempty"`
	NullsB     *int64 `json:"nulls_b,omitempty"`
	// Changed counts the rows in which the column differs, among those whose key is once on each side.
	Changed *int64 `json:"changed,omitempty"`
}

// Rows counts the rows that differ. A repeated row counts each time.
type Rows struct {
	// Missing rows are only in A, and Extra rows only in B.
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	// Changed rows have their key on both sides. Without a key, each is one missing and one extra row.
	Changed *int64 `json:"changed,omitempty"`
}

// ExampleKind says what an [Example] shows.
type ExampleKind string

// The kinds of example.
const (
	Missing      ExampleKind = "missing"
	Extra        ExampleKind = "extra"
	Changed      ExampleKind = "changed"
	DuplicateKey ExampleKind = "duplicate_key"
)

// An Example is a row that differs, or a key that repeats.
type Example struct {
	Kind ExampleKind `json:"kind"`
	Key  []Cell      `json:"key,omitempty"`
	// RowsA and RowsB count the rows with this key or, without a key, with these values.
	RowsA int64 `json:"rows_a"`
	RowsB int64 `json:"rows_b"`
	// A and B hold the other cells. For a changed row they hold those that differ.
	A []Cell `json:"a,omitempty"`
	B []Cell `json:"b,omitempty"`
}

// A Cell is a column's value in one row.
type Cell struct {
	Column string `json:"column"`
	// Value is nil for a null, and where it is masked. A text is in double quotes, and a long one is cut.
	Value  *string `json:"value"`
	Masked bool    `json:"masked,omitempty"`
}

// Partitions break a result down.
type Partitions struct {
	By        []string `json:"by"`
	Count     int64    `json:"count"`
	Different int64    `json:"different"`
	// Listed holds at most 1,000 partitions, the different ones first.
	Listed []Partition `json:"listed"`
}

// A Partition is the rows that have the same values in [Partitions.By].
type Partition struct {
	Values []Cell `json:"values"`
	RowsA  int64  `json:"rows_a"`
	RowsB  int64  `json:"rows_b"`
	Same   bool   `json:"same"`
}

// A Statement is SQL that was run.
type Statement struct {
	Purpose string `json:"purpose"`
	// SQL leaves out the hashes that pick single rows, since a value could be guessed from one.
	SQL     string  `json:"sql"`
	Seconds float64 `json:"seconds"`
	Bytes   int64   `json:"bytes_read"`
}

// Differences lists what differs in a few words each, and without any value.
func (r *Result) Differences() []string {
	var found []string
	count := func(n int64, noun string) {
		if n > 0 {
			found = append(found, unit.Many(n, noun))
		}
	}
	var schema int64
	for _, column := range r.Columns {
		if column.Difference != "" {
			schema++
		}
	}
	count(schema, "schema difference")
	switch {
	case r.Rows != nil && (r.Rows.Missing+r.Rows.Extra > 0 || r.Rows.Changed != nil && *r.Rows.Changed > 0):
		count(r.Rows.Missing, "missing row")
		count(r.Rows.Extra, "extra row")
		if r.Rows.Changed != nil {
			count(*r.Rows.Changed, "changed row")
		}
	case r.A.Rows != nil && *r.A.Rows != *r.B.Rows:
		found = append(found, fmt.Sprintf("%s against %s", unit.Many(*r.A.Rows, "row"), unit.Count(*r.B.Rows)))
	case r.A.Checksum != r.B.Checksum:
		found = append(found, "the rows' checksums differ")
	}
	return found
}

// Summary says the verdict in one line, without any value.
func (r *Result) Summary() string {
	switch headline := headlines[r.Verdict]; r.Verdict {
	case Different:
		return headline + list(r.Differences()...)
	case Incomplete:
		return headline + strings.Join(r.Errors, "; ")
	case EqualInPart:
		return headline + strings.Join(r.Limits, "; ")
	default:
		return headline + list(unit.Many(*r.A.Rows, "row"), unit.Many(len(r.Columns), "column"))
	}
}

func (r *Result) sides() pair[*Side] { return pair[*Side]{&r.A, &r.B} }
