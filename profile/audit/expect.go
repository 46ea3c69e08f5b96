package audit

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile/report"
	"github.com/lakeprof/lakeprof/profile/unit"
)

// A columnCheck is one expectation on one column.
type columnCheck struct {
	ColumnExpectation
	// name is as the configuration has it. The field is nil if the table has no such column.
	name  string
	field *Field
	// origin is the glob of the expectation, which tells several on one column apart.
	origin string
}

func (a *Auditor) expectationsOn(table *report.Table) iter.Seq[Expectation] {
	return func(yield func(Expectation) bool) {
		for _, expectation := range a.config.Expectations {
			if expectation.Table.MatchTable(table.Source, table.FullName()) && table.Format != catalog.View && !yield(expectation) {
				return
			}
		}
	}
}

func columnChecks(s *Subject, expectation Expectation) []columnCheck {
	var checks []columnCheck
	for _, name := range slices.Sorted(maps.Keys(expectation.Columns)) {
		check := columnCheck{ColumnExpectation: expectation.Columns[name], name: name, origin: expectation.Table.String()}
		for _, field := range s.Fields {
			if field.name() == name || check.field == nil && strings.EqualFold(strings.Join(field.Path, "."), name) {
				check.field = field
			}
		}
		checks = append(checks, check)
	}
	return checks
}

func (k columnCheck) accepted() (values []catalog.Value, key string, err error) {
	for _, text := range k.AcceptedValues {
		value, err := catalog.ParseValue(k.field.Type, text)
		if err != nil {
			return nil, "", err
		}
		values, key = append(values, value), key+strconv.Quote(text)
	}
	return values, key, nil
}

func (a *Auditor) expectationQuestions(s *Subject) []Question {
	var questions []Question
	for expectation := range a.expectationsOn(s.Table) {
		for _, check := range columnChecks(s, expectation) {
			if check.field == nil {
				continue
			}
			if check.Unique {
				questions = append(questions, Question{Field: check.field, Metrics: engine.ExactDistinct})
			}
			if values, key, err := check.accepted(); err == nil && len(values) > 0 {
				questions = append(questions, check.field.count(key, engine.Condition{OneOf: values}))
			}
		}
	}
	return questions
}

func (c *tableCheck) checkExpectations() {
	for expectation := range c.expectationsOn(c.Table) {
		c.expectRows(expectation)
		if expectation.Freshness > 0 {
			c.expectFresh(columnCheck{origin: expectation.Table.String()}, "The table last changed", c.Table.Changed, c.Table.Changed, expectation.Freshness)
		}
		for _, check := range columnChecks(c.Subject, expectation) {
			switch {
			case check.field != nil:
				check.name = check.field.name()
				c.expectColumn(check)
			case len(c.Fields) == 0:
				c.cannotDecide(check, "The column's expectation")
			case expectation.Table.IsLiteral():
				c.add(undecided, note{column: check.name, variant: check.origin,
					message: "An expectation names this column, which the table does not have.", fix: "Restore the column, or correct the expectation."})
			}
		}
	}
}

// cannotDecide says that what was measured neither meets nor breaks an expectation.
func (c *tableCheck) cannotDecide(k columnCheck, what string) {
	why, fix := "the engine's figure is not exact", "Scan it with --engine embedded, or include the column in --columns."
	switch {
	case len(c.Table.Errors) > 0:
		why, fix = "the table or column could not be read", "Mend the table's failure."
	case c.Table.Profile == nil || len(c.Table.Profile.SQL) > 0:
		why, fix = "no engine measured the table, and its metadata does not settle it", "Scan it with an engine, within the budget."
	case c.Table.Profile.Sample != nil:
		why, fix = "only a sample was read", "Scan it without --sample, and with a budget above its size."
	}
	c.add(undecided, note{column: k.name, variant: k.origin + what, message: what + " is undecided: " + why + ".", fix: fix})
}

func (c *tableCheck) cannotApply(k columnCheck, what string, err error) {
	c.add(undecided, note{column: k.name, variant: k.origin + what, message: fmt.Sprintf("%s cannot be checked: %v.", what, err), fix: "Correct the expectation."})
}

const mendData = "Find the job that wrote these rows, or change the expectation."

func (c *tableCheck) expectRows(e Expectation) {
	if e.MinRows == nil && e.MaxRows == nil {
		return
	}
	least, most := countRange(c.Table.Rows.Figures()...)
	broken := func(kind catalog.Kind, rows int64, limit string, bound int64) {
		if least == most {
			kind = catalog.Exact
		}
		c.add(expectRowCount, note{
			variant: e.Table.String(), message: fmt.Sprintf("The table has %s, and %s %s are expected.", spell(kind, unit.Many(rows, "row")), limit, unit.Count(bound)),
			fix: "Check the job that fills the table, or change the expectation.", evidence: evidence{"rows": float64(rows), "expected": float64(bound)},
		})
	}
	switch {
	case e.MinRows != nil && most < *e.MinRows:
		broken(catalog.UpperBound, most, "at least", *e.MinRows)
	case e.MaxRows != nil && least > *e.MaxRows:
		broken(catalog.LowerBound, least, "at most", *e.MaxRows)
	case e.MinRows != nil && least < *e.MinRows, e.MaxRows != nil && most > *e.MaxRows:
		c.cannotDecide(columnCheck{origin: e.Table.String()}, "The expected row count")
	}
}

// expectFresh takes the earliest and the latest that a time can be. Zero is not known.
func (c *tableCheck) expectFresh(k columnCheck, what string, earliest, latest time.Time, limit unit.Duration) {
	deadline := c.now.Add(-time.Duration(limit))
	switch {
	case !latest.IsZero() && latest.Before(deadline):
		age := c.now.Sub(latest)
		n := note{column: k.name, variant: k.origin, fix: "Check the job that fills the table.",
			message: fmt.Sprintf("%s more than the expected %s ago.", what, limit)}
		if k.field == nil || !k.field.Column.Masked {
			n.message, n.evidence = fmt.Sprintf("%s %s ago, and at most %s is expected.", what, unit.Duration(age), limit), evidence{"hours": float64(age / time.Hour)}
		}
		c.add(expectFreshness, n)
	case earliest.Before(deadline):
		c.cannotDecide(k, "The expected freshness")
	}
}

func (c *tableCheck) expectColumn(k columnCheck) {
	if k.NotNull {
		switch least, most := countRange(k.field.Column.Nulls.Figures()...); {
		case least > 0:
			c.add(expectNotNull, note{column: k.name, variant: k.origin, fix: mendData, evidence: evidence{"nulls": float64(least)},
				message: fmt.Sprintf("The column has %s, and none is expected.", spell(atLeastUnless(least == most), unit.Many(least, "null")))})
		case most > 0:
			c.cannotDecide(k, "not_null")
		}
	}
	if k.Unique {
		c.expectUniqueValues(k)
	}
	if len(k.AcceptedValues) > 0 {
		c.expectAcceptedValues(k)
	}
	if k.Min != nil {
		c.expectLimit(k, "min", *k.Min, k.field.Column.Min)
	}
	if k.Max != nil {
		c.expectLimit(k, "max", *k.Max, k.field.Column.Max)
	}
	if k.Freshness > 0 {
		c.expectFreshColumn(k)
	}
}

func atLeastUnless(exact bool) catalog.Kind {
	if exact {
		return catalog.Exact
	}
	return catalog.LowerBound
}

func (c *tableCheck) expectUniqueValues(k columnCheck) {
	column := k.field.Column
	rows, rowsExact := c.Table.Rows.Exact()
	nulls, nullsExact := column.Nulls.Exact()
	distinct, distinctExact := column.Distinct.Exact()
	nans, _ := column.NaNs.Exact()
	infinities, _ := column.Infinities.Exact()
	if !rowsExact || !nullsExact || !distinctExact {
		c.cannotDecide(k, "unique")
	} else if repeats := rows - nulls - nans - infinities - distinct; repeats > 0 {
		c.add(expectUnique, note{column: k.name, variant: k.origin, fix: mendData, evidence: evidence{"repeats": float64(repeats), "distinct": float64(distinct)},
			message: fmt.Sprintf("The column has %s but only %s distinct ones: %s too many.", unit.Many(distinct+repeats, "value"), unit.Count(distinct), unit.Count(repeats))})
	}
}

func (c *tableCheck) expectAcceptedValues(k columnCheck) {
	_, key, err := k.accepted()
	violations, measured := k.field.violations[key]
	whole := measured && c.Table.Profile.Sample == nil
	switch {
	case err != nil:
		c.cannotApply(k, "accepted_values", err)
	case violations > 0:
		c.add(expectAccepted, note{column: k.name, variant: k.origin, fix: mendData, evidence: evidence{"rows": float64(violations)},
			message: fmt.Sprintf("In %s the value is none of the %d accepted ones.", spell(atLeastUnless(whole), unit.Many(violations, "row")), len(k.AcceptedValues))})
	case !whole:
		c.cannotDecide(k, "accepted_values")
	}
}

// hasNoValues reports whether a field is known to be null in every row.
func (c *tableCheck) hasNoValues(field *Field) bool {
	rows, rowsExact := c.Table.Rows.Exact()
	nulls, nullsExact := field.Column.Nulls.Exact()
	return rowsExact && nullsExact && rows == nulls
}

func (c *tableCheck) expectLimit(k columnCheck, side, text string, stat *report.Stat[string]) {
	limit, err := catalog.ParseValue(k.field.Type, text)
	if err != nil {
		c.cannotApply(k, side, err)
		return
	}
	// inner is a value that the column is known to reach, and outer one that it does not pass.
	outer, inner := valueRange(k.field.Type, stat.Figures()...)
	beyond, word := func(v catalog.Value) bool { return less(v, limit) }, "below"
	if side == "max" {
		inner, outer = outer, inner
		beyond, word = func(v catalog.Value) bool { return less(limit, v) }, "above"
	}
	infinities, _ := countRange(k.field.Column.Infinities.Figures()...)
	switch {
	case beyond(inner):
		c.add(expectRange, note{column: k.name, variant: k.origin + side, fix: mendData,
			message: fmt.Sprintf("The column reaches %s, %s the expected %s of %s.", c.show(k.field, inner.String()), word, side, text)})
	case infinities > 0:
		c.cannotApply(k, side, fmt.Errorf("the column holds %s", unit.Many(infinities, "infinite value")))
	case (outer.IsNull() || beyond(outer)) && !c.hasNoValues(k.field):
		c.cannotDecide(k, side)
	}
}

func (c *tableCheck) expectFreshColumn(k columnCheck) {
	kind := k.field.Type.Kind
	if !kind.IsTemporal() || kind == catalog.Time {
		c.cannotApply(k, "freshness", fmt.Errorf("the column is of type %s, not a date or timestamp", k.field.Type))
		return
	}
	if c.hasNoValues(k.field) {
		c.add(expectFreshness, note{column: k.name, variant: k.origin, message: "The column has no value at all.", fix: "Check the job that fills the table."})
		return
	}
	moment := func(v catalog.Value) time.Time {
		switch {
		case v.IsNull():
			return time.Time{}
		case kind == catalog.Date:
			return v.Time().Add(time.Duration(unit.Day)) // a date lasts until its end
		default:
			return v.Time()
		}
	}
	least, most := valueRange(k.field.Type, k.field.Column.Max.Figures()...)
	least, most = sureInstant(k.field, k.field.Column.Max, least, -time.Millisecond), sureInstant(k.field, k.field.Column.Max, most, time.Millisecond)
	c.expectFresh(k, "The column's latest value is from", moment(least), moment(most), k.Freshness)
}
