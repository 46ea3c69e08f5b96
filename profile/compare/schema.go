package compare

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/pattern"
)

const absent = -1

// matchNames pairs the positions of equal names, and then of those that differ only in case.
// A name without a partner is paired with absent. The order is that of a, then of b.
func matchNames(a, b []string) []pair[int] {
	pairs, taken := make([]pair[int], len(a)), make([]bool, len(b))
	for i := range pairs {
		pairs[i] = pair[int]{i, absent}
	}
	for _, fold := range []func(string) string{strings.Clone, strings.ToLower} {
		free := map[string]int{}
		for j, name := range slices.Backward(b) {
			if !taken[j] {
				free[fold(name)] = j
			}
		}
		for i, name := range a {
			if j, found := free[fold(name)]; found && pairs[i][1] == absent && !taken[j] {
				pairs[i][1], taken[j] = j, true
			}
		}
	}
	for j := range b {
		if !taken[j] {
			pairs = append(pairs, pair[int]{absent, j})
		}
	}
	return pairs
}

func columnNames(columns []catalog.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// indexOfName prefers the exact spelling.
func indexOfName(names []string, name string) int { return matchNames([]string{name}, names)[0][1] }

// A column is one that both sides have and that is compared.
type column struct {
	*Column
	of pair[catalog.Column]
	// sql spells the value in a row of t.
	sql pair[string]
}

// A grouping is a column, or the start of a date's or timestamp's text.
type grouping struct {
	*column
	name   string
	length int
}

// described returns a column as the table's own metadata has it, which knows more than Trino does.
func described(table *profile.Bound, column catalog.Column) catalog.Column {
	own := table.Table.Columns
	if table.Snapshot != nil {
		own = table.Snapshot.Columns
	}
	if i := indexOfName(columnNames(own), column.Name); i != absent {
		return own[i]
	}
	return column
}

// matchColumns compares the schemas.
func (c *comparison) matchColumns() error {
	var columns pair[[]catalog.Column]
	for side, table := range c.tables {
		columns[side] = slices.DeleteFunc(slices.Clone(table.Columns), func(column catalog.Column) bool {
			return described(table, column).Internal || table.Snapshot == nil && hudiColumn.MatchString(column.Name)
		})
		if len(columns[side]) < len(table.Columns) {
			note(&c.Notes, "The bookkeeping columns of %s's format are left out.", sideNames[side])
		}
	}
	names := both(columns, columnNames)
	if err := c.rename(names); err != nil {
		return err
	}
	pairs := matchNames(names[0], names[1])
	c.Columns = make([]Column, len(pairs))
	var ignored []string
	for i, at := range pairs {
		entry, matched := &c.Columns[i], &column{Column: &c.Columns[i]}
		for side, typeName := range []*string{&entry.TypeA, &entry.TypeB} {
			if at[side] != absent {
				matched.of[side] = columns[side][at[side]]
				*typeName = c.dialect.typeName(matched.of[side].Type)
			}
		}
		if entry.Name = cmp.Or(matched.of[0].Name, matched.of[1].Name); !strings.EqualFold(entry.Name, matched.of[1].Name) {
			entry.NameB = matched.of[1].Name
		}
		lacking := slices.Index(at[:], absent)
		switch {
		case slices.ContainsFunc(c.options.Ignore, func(g pattern.Glob) bool { return g.Match(entry.Name) || entry.NameB != "" && g.Match(entry.NameB) }):
			ignored = append(ignored, catalog.JoinName(entry.Name))
		case lacking != absent:
			entry.Difference = "only in " + sideNames[1-lacking]
		default:
			c.reconcile(matched)
		}
	}
	if len(ignored) > 0 {
		note(&c.Limits, "ignoring %s", list(ignored...))
	}
	return cmp.Or(c.findKey(), c.findGroupings())
}

// hudiColumn recognises Hudi's bookkeeping in a table that only the engine describes.
var hudiColumn = regexp.MustCompile(`^_hoodie_(commit_time|commit_seqno|record_key|partition_path|file_name)$`)

// rename gives B's columns their names in A.
func (c *comparison) rename(names pair[[]string]) error {
	c.renamed = map[string]string{}
	original := slices.Clone(names[1])
	for _, inA := range slices.Sorted(maps.Keys(c.options.Rename)) {
		inB := c.options.Rename[inA]
		i, j := indexOfName(names[0], inA), indexOfName(original, inB)
		switch {
		case (i == absent || j == absent) && c.lenient:
		case i == absent:
			return fmt.Errorf("there is no column %s in A to rename: it has %s", inA, list(names[0]...))
		case j == absent:
			return fmt.Errorf("there is no column %s in B to stand for %s: it has %s", inB, inA, list(original...))
		case c.renamed[original[j]] != "":
			return fmt.Errorf("the column %s in B stands for two of A's: rename only one to it", inB)
		default:
			c.renamed[original[j]], names[1][j] = names[0][i], names[0][i]
		}
	}
	for j, name := range original {
		if c.displaced(name) {
			names[1][j] = "\x00" // matches nothing
		}
	}
	return nil
}

// displaced reports whether a rename gave the name of one of B's columns to another.
func (c *comparison) displaced(nameB string) bool {
	return c.renamed[nameB] == "" && indexOfName(slices.Collect(maps.Values(c.renamed)), nameB) != absent
}

// reconcile finds a spelling for a column that both sides have.
func (c *comparison) reconcile(matched *column) {
	e := encoder{dialect: c.dialect}
	if digits := cmp.Or(c.options.RoundTimes, c.options.CutTimes); digits != nil {
		e.coarse = coarseness{on: true, round: c.options.RoundTimes != nil, digits: *digits}
	}
	name := catalog.JoinName(matched.Name)
	values := pair[string]{"t." + identifier(matched.of[0].Name), "t." + identifier(cmp.Or(c.renamed[matched.of[1].Name], matched.of[1].Name))}
	matched.sql = e.encode(values, both(matched.of, func(c catalog.Column) catalog.Type { return c.Type }), 0)
	if c.options.StrictTypes && len(e.differences) == 0 && !strings.EqualFold(matched.TypeA, matched.TypeB) {
		note(&e.differences, "%s against %s", matched.TypeA, matched.TypeB)
	}
	matched.Difference = list(e.differences...)
	if len(e.unreadable) > 0 {
		note(&c.Errors, "%s holds %s, which cannot be compared: ignore the column", name, list(e.unreadable...))
	}
	if matched.Compared = matched.sql[0] != ""; !matched.Compared {
		return
	}
	matched.Normalised, c.columns = e.normalised, append(c.columns, matched)
	for _, limit := range e.limits {
		note(&c.Limits, "%s %s", name, limit)
	}
	for side, seen := range matched.of {
		if snapshot := c.tables[side].Snapshot; snapshot != nil && snapshot.Inferred && hasStruct(seen) {
			note(&c.Limits, "only the fields that %s has in the first rows of %s", name, sideNames[side])
		}
		// Trino reads Delta's microseconds as milliseconds.
		stored := described(c.tables[side], seen).Type
		digits := cmp.Or(seen.Type.Precision, 6)
		if seen.Type.Kind.IsTemporal() && digits < cmp.Or(stored.Precision, 6) && (!e.coarse.on || e.coarse.digits > digits) {
			note(&c.Limits, "the engine reads %s in %s to only %d digits after the second", name, sideNames[side], digits)
		}
	}
}

func hasStruct(column catalog.Column) bool {
	return column.Type.Kind == catalog.Struct || slices.ContainsFunc(column.Type.Fields, hasStruct)
}

// find returns a compared column.
func (c *comparison) find(name string) (*column, error) {
	names := make([]string, len(c.columns))
	for i, column := range c.columns {
		names[i] = column.Name
	}
	if i := indexOfName(names, name); i != absent {
		return c.columns[i], nil
	}
	return nil, fmt.Errorf("%s is not among the columns that are compared (%s)", name, cmp.Or(list(names...), "none"))
}

func (c *comparison) findKey() error {
	for _, name := range c.options.Key {
		part, err := c.find(name)
		switch {
		case err != nil && c.lenient:
			c.key, c.Key = nil, nil
			note(&c.Notes, "Rows are matched as a whole, since the tables do not share the key %s.", name)
			return nil
		case err != nil:
			return fmt.Errorf("the key %w: name one that both sides have, by its name in A", err)
		case !slices.Contains(c.key, part):
			c.key, c.Key = append(c.key, part), append(c.Key, part.Name)
		}
	}
	return nil
}

var (
	timeTransform = regexp.MustCompile(`(?i)^(year|month|day|hour)s?\((.+)\)$`)
	prefixLengths = map[string]int{"year": len("2006"), "month": len("2006-01"), "day": len("2006-01-02"), "hour": len("2006-01-02 15")}
)

func (c *comparison) findGrouping(name string) (grouping, error) {
	found, err := c.find(name)
	parts := timeTransform.FindStringSubmatch(name)
	if err == nil || parts == nil {
		return grouping{column: found, name: name}, err
	}
	if found, err = c.find(parts[2]); err != nil {
		return grouping{}, err
	}
	if slices.ContainsFunc(found.of[:], func(c catalog.Column) bool { return !c.Type.Kind.IsTemporal() || c.Type.Kind == catalog.Time }) {
		return grouping{}, fmt.Errorf("%s needs a date or timestamp on both sides", name)
	}
	return grouping{column: found, name: name, length: prefixLengths[strings.ToLower(parts[1])]}, nil
}

// findGroupings takes those of a table's partition fields that it can, unless some were asked for.
func (c *comparison) findGroupings() error {
	for _, name := range c.options.By {
		by, err := c.findGrouping(name)
		if err == nil {
			c.by = append(c.by, by)
		} else if !c.lenient {
			return fmt.Errorf("break the result down: %w", err)
		}
	}
	for _, table := range c.tables {
		if len(c.by) > 0 {
			break
		}
		fields := table.Table.PartitionKeys
		if table.Snapshot != nil {
			fields = table.Snapshot.Partitioning
		}
		for _, name := range fields {
			if by, err := c.findGrouping(name); err == nil {
				c.by = append(c.by, by)
			}
		}
	}
	return nil
}
