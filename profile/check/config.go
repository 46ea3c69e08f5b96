package check

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile/compare"
	"github.com/lakeprof/lakeprof/profile/report"
)

// A Check is one saved check. Exactly one of ForeignKey, Compare and SQL is set.
type Check struct {
	// Name identifies the check's findings from scan to scan.
	Name string `yaml:"name"`
	// Severity, if set, wins over the rule's.
	Severity report.Severity `yaml:"severity"`

	ForeignKey *ForeignKey `yaml:"foreign_key"`
	Compare    *Comparison `yaml:"compare"`

	SQL    string  `yaml:"sql"`
	Expect *Expect `yaml:"expect"`
	// Sources are those whose engine and tables the statement uses. Empty means the scan's.
	Sources []string `yaml:"sources"`
	// Table is what the statement's finding is filed under.
	Table Table `yaml:"table"`
}

// A ForeignKey holds if each row of From has its values in To, or a null among them.
type ForeignKey struct {
	From    Table    `yaml:"from"`
	Columns []string `yaml:"columns"`
	To      Table    `yaml:"to"`
	// ToColumns is empty where the names are the same.
	ToColumns  []string `yaml:"to_columns"`
	MaxOrphans int64    `yaml:"max_orphans"`
}

// A Comparison holds if two tables have the same rows.
type Comparison struct {
	A               Table `yaml:"a"`
	B               Table `yaml:"b"`
	compare.Options `yaml:",inline"`
}

// Expect is what a statement should return. Value, Min and Max need a single value.
type Expect struct {
	Rows  *int64  `yaml:"rows"`
	Value *string `yaml:"value"`
	Min   *string `yaml:"min"`
	Max   *string `yaml:"max"`
}

// A Table is written source:namespace.table.
type Table struct {
	source string
	name   catalog.Name
}

// UnmarshalText reads a table's id.
func (t *Table) UnmarshalText(text []byte) error {
	source, dotted, _ := strings.Cut(string(text), ":")
	parts, err := catalog.SplitName(dotted)
	if err != nil || source == "" {
		return fmt.Errorf("%q is no table: write it as source:namespace.table", text)
	}
	t.source, t.name = source, catalog.Name{Namespace: parts[:len(parts)-1], Table: parts[len(parts)-1]}
	return nil
}

// String returns the table's id in reports, or nothing for no table.
func (t Table) String() string {
	if t.source == "" {
		return ""
	}
	return report.TableID(t.source, t.name)
}

// Validate names everything in the checks that cannot work, as far as that shows without the tables.
func Validate(checks []Check) error {
	var errs []error
	for i, c := range checks {
		switch {
		case strings.TrimSpace(c.Name) == "":
			errs = append(errs, fmt.Errorf("check %d needs a name, by which its findings are known", i+1))
		case slices.ContainsFunc(checks[:i], func(earlier Check) bool { return earlier.Name == c.Name }):
			errs = append(errs, fmt.Errorf("two checks are named %s: rename one", c.Name))
		default:
			if err := c.validate(); err != nil {
				errs = append(errs, fmt.Errorf("check %s: %w", c.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (c *Check) validate() error {
	isKey, isComparison, isSQL := c.ForeignKey != nil, c.Compare != nil, c.SQL != ""
	switch {
	case isKey && isComparison, isSQL == (isKey || isComparison):
		return errors.New("give it exactly one of foreign_key, compare and sql")
	case !isSQL && (c.Expect != nil || c.Sources != nil || c.Table.source != ""):
		return errors.New("expect, sources and table go with sql: remove them")
	case isKey:
		return c.ForeignKey.validate()
	case isComparison && (c.Compare.A.source == "" || c.Compare.B.source == ""):
		return errors.New("compare needs a and b, each as source:namespace.table")
	case isComparison:
		return c.Compare.Check()
	}
	if _, err := engine.CheckReadOnly(c.SQL); err != nil {
		return err
	}
	return c.Expect.validate()
}

func (k *ForeignKey) validate() error {
	switch {
	case k.From.source == "" || k.To.source == "" || len(k.Columns) == 0:
		return errors.New("foreign_key needs from and to, each as source:namespace.table, and a list of columns")
	case k.ToColumns != nil && len(k.ToColumns) != len(k.Columns):
		return errors.New("to_columns must be as many as columns, in the same order")
	case k.MaxOrphans < 0:
		return errors.New("max_orphans is negative: leave it out to allow none")
	}
	return nil
}

func (e *Expect) validate() error {
	if e == nil || *e == (Expect{}) {
		return errors.New("sql needs expect, with rows, value, or min and max")
	}
	isNumber := func(text *string) bool { return text == nil || number(*text) != nil }
	switch ranged := e.Min != nil || e.Max != nil; {
	case e.Rows != nil && (e.Value != nil || ranged), e.Value != nil && ranged:
		return errors.New("expect takes only one of rows, value, and min with max")
	case e.Rows != nil && *e.Rows < 0:
		return errors.New("expect: rows is negative")
	case !isNumber(e.Min) || !isNumber(e.Max):
		return errors.New("expect: min and max must be numbers; for any other type, let the statement return true or false")
	case e.Min != nil && e.Max != nil && number(*e.Min).Cmp(number(*e.Max)) > 0:
		return errors.New("expect: min is above max, so no result can meet it")
	}
	return nil
}

// number reads a decimal without losing a digit, and returns nil for anything else.
func number(text string) *big.Rat {
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}
