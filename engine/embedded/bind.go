package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/engine/internal/onepass"
)

var _ engine.Querier = (*Engine)(nil)

// Bind implements [engine.Querier]. A statement may need any row at any time, so all of
// a remote table's files are copied, whatever the spool limit.
func (e *Engine) Bind(ctx context.Context, target engine.Target) (*engine.Binding, error) {
	opened, err := e.Open(ctx, target)
	if err != nil {
		return nil, err
	}
	var files []catalog.File
	for file, err := range target.Snapshot.Files(ctx, catalog.WithoutStats) {
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	spool, err := newSpool(e.dir, target.Snapshot.Opener)
	if err != nil {
		return nil, err
	}
	rows := &source{engine: e, snapshot: target.Snapshot}
	if err := rows.load(ctx, spool, files); err != nil {
		return nil, errors.Join(spool.rename(err), spool.remove())
	}
	relation := opened.Relation()
	late, err := rows.lateKeys(ctx)
	if err != nil {
		return nil, errors.Join(spool.rename(err), spool.remove())
	}
	relation.Columns = slices.Concat(relation.Columns, late)
	return &engine.Binding{Relation: relation, From: rows.table(relation.Columns), Release: spool.remove}, nil
}

// lateKeys makes text columns of the JSON keys that first appear after the lines from which the columns were inferred.
func (s *source) lateKeys(ctx context.Context) (late []catalog.Column, err error) {
	for _, g := range s.groups {
		if g.layout.Format != catalog.JSONLines || !s.snapshot.Inferred || len(s.notes) == 0 {
			continue
		}
		keys, err := s.engine.query(ctx, "SELECT DISTINCT unnest(json_keys(t.p1)) FROM "+g.from()+" ORDER BY 1")
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			known := func(c catalog.Column) bool { return strings.EqualFold(c.Name, key[0].String) }
			if key[0].String != "" && !slices.ContainsFunc(s.snapshot.Columns, known) && !slices.ContainsFunc(late, known) {
				late = append(late, catalog.Column{Name: key[0].String, Type: catalog.Type{Kind: catalog.String}})
			}
		}
	}
	return late, nil
}

// table returns a subquery with the table's own columns.
func (s *source) table(all []catalog.Column) string {
	selectFrom := func(g *group, from string) string {
		columns := make([]string, len(all))
		for i, column := range all {
			x := g.named([]catalog.Column{column})
			if g.layout.Format == catalog.JSONLines && len(column.Type.Fields) > 0 {
				x = g.fromJSON(g.locate([]catalog.Column{column}).sql, column, 0)
			}
			if column.Type.Kind == catalog.TimestampTZ && column.Type.Precision <= 6 {
				x = cast(x, "TIMESTAMPTZ")
			}
			columns[i] = x + " AS " + onepass.Identifier(column.Name)
		}
		return "SELECT " + strings.Join(columns, ", ") + " FROM " + from
	}
	if len(s.groups) == 0 {
		return "(" + selectFrom(&group{snapshot: s.snapshot}, "(SELECT 1 WHERE false)") + ")"
	}
	selects := make([]string, len(s.groups))
	for i, g := range s.groups {
		selects[i] = selectFrom(g, g.from())
	}
	return "(" + strings.Join(selects, "\nUNION ALL ") + ")"
}

// fromJSON gives a JSON value a column's type.
func (g *group) fromJSON(x string, column catalog.Column, depth int) string {
	item, fields := fmt.Sprintf("item%d", depth), column.Type.Fields
	each := func(path string, field catalog.Column) string {
		field.Name = column.Name // for the message about a misfit
		return fmt.Sprintf("list_transform(json_extract(%s, '%s'), lambda %s: %s)", x, path, item, g.fromJSON("nullif("+item+", 'null')", field, depth+1))
	}
	jsonType, parsed := "OBJECT", ""
	switch kind := column.Type.Kind; {
	case kind.IsScalar():
		return parseText("json_extract_string("+x+", '$')", column, g.layout, g.snapshot.Inferred)
	case len(fields) == 0:
		return x
	case kind == catalog.Array:
		jsonType, parsed = "ARRAY", each("$[*]", fields[0])
	case kind == catalog.Map:
		parsed = fmt.Sprintf("map(CAST(json_keys(%s) AS %s[]), %s)", x, duckType(fields[0].Type), each("$.*", fields[1]))
	default:
		members := make([]string, len(fields))
		for i, field := range fields {
			members[i] = textLiteral(field.Name) + ": " + g.fromJSON(g.jsonMember(x, field.Name, fields), field, depth)
		}
		parsed = "{" + strings.Join(members, ", ") + "}"
	}
	return orMisfit(x, "json_type("+x+") = '"+jsonType+"'", parsed, column, g.snapshot.Inferred)
}

// rebuild gives a stored value the table's type. Inside an array or map, too, a
// struct's fields may be stored under other names, in another order, or not at all.
func rebuild(x string, at stored, t catalog.Type, byID bool, depth int) string {
	item := fmt.Sprintf("item%d", depth)
	switch {
	case x == "" && t.Kind.IsScalar():
		return cast("NULL", duckType(t))
	case t.Kind.IsScalar() && at.duckType != "":
		return convert(x, at.duckType, t)
	case t.Kind == catalog.Struct && len(t.Fields) > 0:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			inner, innerAt := "", stored{}
			if position := find(at.fields, field, byID); position > 0 {
				inner, innerAt = fmt.Sprintf("struct_extract_at(%s, %d)", x, position), at.fields[position-1]
			}
			fields[i] = textLiteral(field.Name) + ": " + rebuild(inner, innerAt, field.Type, byID, depth)
		}
		return "CASE WHEN " + orNull(x) + " IS NOT NULL THEN {" + strings.Join(fields, ", ") + "} END"
	case t.Kind == catalog.Array && x == "":
		return "CASE WHEN false THEN [" + rebuild("", stored{}, t.Fields[0].Type, byID, depth) + "] END"
	case t.Kind == catalog.Array && len(at.fields) == 1:
		// Parquet wraps an element in a repeated group, except in some older layouts.
		element := at.fields[0]
		if len(element.fields) == 1 && element.name != "array" && !strings.HasSuffix(element.name, "_tuple") {
			element = element.fields[0]
		}
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", x, item, rebuild(item, element, t.Fields[0].Type, byID, depth+1))
	case t.Kind == catalog.Map && x == "":
		return "CASE WHEN false THEN map([" + rebuild("", stored{}, t.Fields[0].Type, byID, depth) + "], [" + rebuild("", stored{}, t.Fields[1].Type, byID, depth) + "]) END"
	case t.Kind == catalog.Map && len(at.fields) == 1 && len(at.fields[0].fields) == 2:
		entry := at.fields[0].fields
		return fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: {'key': %s, 'value': %s}))", x, item,
			rebuild(item+".key", entry[0], t.Fields[0].Type, byID, depth+1), rebuild(item+".value", entry[1], t.Fields[1].Type, byID, depth+1))
	default:
		return orNull(x)
	}
}

func orNull(x string) string {
	if x == "" {
		return "NULL"
	}
	return x
}

// createViews gives the bindings their names until forget is called. Names are the whole
// database's, so statements that use some take turns.
func (e *Engine) createViews(ctx context.Context, bindings []*engine.Binding) (forget func(), err error) {
	if !slices.ContainsFunc(bindings, func(b *engine.Binding) bool { return len(b.Names) > 0 }) {
		return func() {}, nil
	}
	e.views.Lock()
	var undo []string
	forget = func() {
		defer e.views.Unlock()
		for _, statement := range slices.Backward(undo) {
			_, _ = e.db.ExecContext(context.WithoutCancel(ctx), statement) // a name that stays is replaced on its next use
		}
	}
	for _, binding := range bindings {
		for _, name := range binding.Names {
			var statements []string
			if len(name) == 3 {
				statements = append(statements, "ATTACH IF NOT EXISTS ':memory:' AS "+onepass.Identifier(name[0]))
				undo = append(undo, "DETACH DATABASE IF EXISTS "+onepass.Identifier(name[0]))
			} else {
				name = append([]string{"memory", "main"}[:3-len(name)], name...)
				undo = append(undo, "DROP VIEW IF EXISTS "+onepass.Identifier(name...))
			}
			statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+onepass.Identifier(name[:2]...),
				"CREATE OR REPLACE VIEW "+onepass.Identifier(name...)+" AS FROM "+binding.From)
			for _, statement := range statements {
				if _, err := e.query(ctx, statement); err != nil {
					return forget, fmt.Errorf("name the table %s: %w", catalog.JoinName(name...), err)
				}
			}
		}
	}
	return forget, nil
}
