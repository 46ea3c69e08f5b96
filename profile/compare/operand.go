package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/pattern"
	"github.com/lakeprof/lakeprof/profile/report"
)

// An Operand is a table or a namespace of a source.
type Operand struct {
	// Label is what the user calls it.
	Label  string
	Source *profile.Source
	// Path is empty for the whole source, which may be the location of one table.
	Path []string
	At   catalog.AsOf
}

// resolve returns the operand's table, or the tables at any depth of its namespace.
func (o Operand) resolve(ctx context.Context) (names []catalog.Name, isTable bool, err error) {
	source := *o.Source
	if source.Only = (pattern.Selection{}); source.Err != nil {
		return nil, false, source.Err
	}
	if len(o.Path) == 0 {
		location, _ := source.Catalog.(interface{ IsTable() bool })
		names, err = source.Names(ctx)
		return names, location != nil && location.IsTable() && len(names) == 1, err
	}
	last := len(o.Path) - 1
	name := catalog.Name{Namespace: o.Path[:last], Table: o.Path[last]}
	_, tableErr := source.Catalog.Table(ctx, name)
	// Most catalogs have no table outside a namespace, and each refuses to look for one in its own way.
	if tableErr == nil || last > 0 && !errors.Is(tableErr, catalog.ErrNotFound) {
		return []catalog.Name{name}, true, tableErr
	}
	found := false
	for namespace, err := range source.Catalog.Namespaces(ctx) {
		inside := len(namespace.Path) > last && slices.EqualFunc(namespace.Path[:last+1], o.Path, strings.EqualFold)
		if err != nil && (inside || namespace.Path == nil) {
			return nil, false, err
		} else if !inside {
			continue
		}
		found = true
		for listing, err := range source.Catalog.Tables(ctx, namespace.Path) {
			if err != nil {
				return nil, false, err
			}
			names = append(names, listing.Name)
		}
	}
	if !found {
		return nil, false, fmt.Errorf("table or namespace %s %w: lakeprof scan --engine none lists them", name, catalog.ErrNotFound)
	}
	slices.SortFunc(names, func(a, b catalog.Name) int { return slices.Compare(a.Parts(), b.Parts()) })
	return names, false, nil
}

// pairTables matches two namespaces' tables by their names below the namespace.
func (r *Report) pairTables(ctx context.Context, operands pair[Operand], selection pattern.Selection) ([]pair[catalog.Name], error) {
	var names pair[[]catalog.Name]
	var isTable pair[bool]
	for side, operand := range operands {
		var err error
		if names[side], isTable[side], err = operand.resolve(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", operand.Label, err)
		}
	}
	switch table := slices.Index(isTable[:], true); {
	case isTable[0] && isTable[1]:
		return []pair[catalog.Name]{{names[0][0], names[1][0]}}, nil
	case table != absent:
		return nil, fmt.Errorf("%s is one table and %s is a namespace or folder of tables: name two of a kind", operands[table].Label, operands[1-table].Label)
	}
	r.Namespaces = true
	var relative pair[[]string]
	for side, operand := range operands {
		all := names[side]
		names[side] = nil
		for _, name := range all {
			below := catalog.Name{Namespace: name.Namespace[len(operand.Path):], Table: name.Table}
			switch source := operand.Source; {
			case !selection.Has(source.Name, below):
				note(&r.Limits, "only the tables %s", selection)
			case !source.Only.Has(source.Name, name):
				note(&r.Limits, "only the tables %s of %s", source.Only, source.Name)
			default:
				names[side], relative[side] = append(names[side], name), append(relative[side], below.String())
			}
		}
	}
	if len(names[0])+len(names[1]) == 0 {
		return nil, errors.New("neither side has a table to compare: check the names, and any include or exclude")
	}
	var pairs []pair[catalog.Name]
	for _, at := range matchNames(relative[0], relative[1]) {
		switch {
		case at[1] == absent:
			r.OnlyInA = append(r.OnlyInA, report.TableID(operands[0].Source.Name, names[0][at[0]]))
		case at[0] == absent:
			r.OnlyInB = append(r.OnlyInB, report.TableID(operands[1].Source.Name, names[1][at[1]]))
		default:
			pairs = append(pairs, pair[catalog.Name]{names[0][at[0]], names[1][at[1]]})
		}
	}
	return pairs, nil
}

// A binder keeps the embedded engine from fetching a table that is over the budget, and
// leaves it to Trino to find the version of a table that only Trino knows.
type binder struct {
	engine.Querier
	run *run
	at  catalog.AsOf
}

func (b binder) Bind(ctx context.Context, target engine.Target) (*engine.Binding, error) {
	if b.ReadsFiles() {
		if size, err := b.run.checkSize(ctx, &profile.Bound{Target: target}); err != nil {
			return nil, err
		} else if size > b.run.bytesLeft {
			return nil, b.run.spent()
		}
	}
	if target.Table.EngineName == nil || b.at.IsLatest() {
		return b.Querier.Bind(ctx, target)
	}
	target.Historic = false
	binding, err := b.Querier.Bind(ctx, target)
	if err != nil {
		return nil, err
	}
	switch _, notNumber := strconv.ParseInt(b.at.Version, 10, 64); {
	case b.at.Version == "":
		binding.From += " FOR TIMESTAMP AS OF TIMESTAMP " + literal(b.at.Time.UTC().Format("2006-01-02 15:04:05.000 UTC"))
	case notNumber != nil:
		binding.From += " FOR VERSION AS OF " + literal(b.at.Version)
	default:
		binding.From += " FOR VERSION AS OF BIGINT " + literal(b.at.Version)
	}
	var empty engine.Result
	_, err = b.Query(ctx, engine.Query{SQL: "SELECT * FROM " + binding.From + " AS t WHERE false", Bindings: []*engine.Binding{binding}}, &empty)
	binding.Columns, binding.Pinned = empty.Columns, true
	return binding, err
}
