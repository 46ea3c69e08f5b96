package embedded

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/engine/internal/onepass"
)

const parallelFetches = 8

// source is the live rows of some files.
type source struct {
	dialect
	engine   *Engine
	snapshot *catalog.Snapshot
	where    string
	groups   []*group
}

// load fetches the files and sorts them into groups.
func (s *source) load(ctx context.Context, spool *spool, files []catalog.File) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f catalog.File) bool { return f.Size == 0 && f.Layout.Format != catalog.Parquet })
	paths := make([]string, len(files))
	fetches, fetchCtx := errgroup.WithContext(ctx)
	fetches.SetLimit(parallelFetches)
	for i, file := range files {
		fetches.Go(func() (err error) {
			if err := readable(file.Layout.Format, file.Location); err != nil {
				return err
			}
			paths[i], err = spool.fetch(fetchCtx, file.Location, file.Size)
			return err
		})
	}
	if err := fetches.Wait(); err != nil {
		return err
	}
	var parquet []string
	for i, file := range files {
		if file.Layout.Format == catalog.Parquet {
			parquet = append(parquet, paths[i])
		}
	}
	schemas, err := s.engine.parquetSchemas(ctx, parquet)
	if err != nil {
		return err
	}

	groups := map[string]*group{}
	for i, file := range files {
		key := fmt.Sprintf("%p %#v %q", schemas[paths[i]], file.Layout, equalityDeleteIDs(file))
		if groups[key] == nil {
			groups[key] = s.newGroup(file, schemas[paths[i]])
			s.groups = append(s.groups, groups[key])
		}
		groups[key].paths, groups[key].files = append(groups[key].paths, paths[i]), append(groups[key].files, file)
	}
	return s.applyDeletes(ctx, spool)
}

func readable(format catalog.FileFormat, location string) error {
	switch format {
	case catalog.Parquet, catalog.CSV, catalog.JSONLines:
		return nil
	case "":
		format = "unknown"
	}
	return fmt.Errorf("%s: %s files are %w by the embedded engine: use a Trino engine", location, format, catalog.ErrUnsupported)
}

func (s *source) newGroup(file catalog.File, schema *[]stored) *group {
	g := &group{snapshot: s.snapshot, layout: file.Layout}
	switch {
	case schema != nil:
		g.columns = *schema
	case file.Layout.Format != catalog.CSV:
	case file.Layout.Header != nil:
		for _, name := range file.Layout.Header {
			g.columns = append(g.columns, stored{name: name})
		}
	default:
		for _, column := range s.snapshot.Columns {
			if !slices.ContainsFunc(file.Constants, func(c catalog.Constant) bool { return c.Column == column.Name }) {
				g.columns = append(g.columns, stored{name: column.Name})
			}
		}
	}
	return g
}

// columnPath returns a field and the structs around it, from the outside in.
func columnPath(columns []catalog.Column, field catalog.Field) []catalog.Column {
	var path []catalog.Column
	for _, name := range field.Path[:len(field.Path)-1] {
		if i := slices.IndexFunc(columns, func(c catalog.Column) bool { return c.Name == name }); i >= 0 {
			path, columns = append(path, columns[i]), columns[i].Type.Fields
		}
	}
	return append(path, field.Column)
}

func (s *source) Select(fields []catalog.Field) string {
	if len(s.groups) == 0 {
		return s.selectGroup(&group{snapshot: s.snapshot}, "(SELECT 1 WHERE false)", fields)
	}
	selects := make([]string, len(s.groups))
	for i, g := range s.groups {
		selects[i] = s.selectGroup(g, g.from(), fields)
	}
	return strings.Join(selects, "\nUNION ALL ")
}

func (s *source) selectGroup(g *group, from string, fields []catalog.Field) string {
	// The inner names are odd so that they cannot hide a column from the user's filter.
	inner, outer := []string{"1 AS lakeprof_one"}, []string{"1 AS one"}
	for i, field := range fields {
		inner = append(inner, fmt.Sprintf("%s AS lakeprof_%d", g.operand(columnPath(s.snapshot.Columns, field)), i))
		outer = append(outer, fmt.Sprintf("lakeprof_%d AS %s", i, onepass.Operand(i)))
	}
	for _, column := range s.snapshot.Columns {
		if s.where != "" && strings.Contains(strings.ToLower(s.where), strings.ToLower(strings.ReplaceAll(column.Name, `"`, `""`))) {
			inner = append(inner, g.named([]catalog.Column{column})+" AS "+onepass.Identifier(column.Name))
		}
	}
	return "SELECT " + strings.Join(outer, ", ") + " FROM (SELECT " + strings.Join(inner, ", ") + " FROM " + from + ")" + s.filter()
}

func (s *source) filter() string {
	if s.where == "" {
		return ""
	}
	return " WHERE (" + s.where + ")"
}

func (s *source) Query(ctx context.Context, statement string) ([]sql.NullString, engine.Usage, error) {
	rows, err := s.engine.query(ctx, statement)
	return slices.Concat(rows...), engine.Usage{Queries: 1}, err
}

func (*source) Divisible(err error) bool {
	return !errors.Is(err, errMalformed) && !strings.HasPrefix(err.Error(), "IO Error")
}
