package embedded

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

func equalityDeletes(file catalog.File) []catalog.Delete {
	return slices.DeleteFunc(slices.Clone(file.Deletes), func(d catalog.Delete) bool { return d.Kind != catalog.EqualityDelete })
}

// equalityDeleteIDs is the same for files from which the same keys are deleted.
func equalityDeleteIDs(file catalog.File) []string {
	var ids []string
	for _, d := range equalityDeletes(file) {
		ids = append(ids, d.ID)
	}
	slices.Sort(ids)
	return ids
}

// applyDeletes gives each group the joins that drop its deleted rows.
func (s *source) applyDeletes(ctx context.Context, spool *spool) error {
	keyFiles, err := s.loadKeyFiles(ctx, spool)
	if err != nil {
		return err
	}
	for _, g := range s.groups {
		if err := g.joinPositions(ctx, spool); err != nil {
			return err
		}
		g.joinKeys(keyFiles)
	}
	return nil
}

// joinPositions writes the numbers of the group's deleted rows to a file, and joins against that.
func (g *group) joinPositions(ctx context.Context, spool *spool) error {
	positional := func(d catalog.Delete) bool { return d.Kind != catalog.EqualityDelete }
	if !slices.ContainsFunc(g.files, func(f catalog.File) bool { return slices.ContainsFunc(f.Deletes, positional) }) {
		return nil
	}
	path, err := spool.write("the list of deleted rows", func(w io.Writer) error {
		lines := bufio.NewWriter(w)
		fmt.Fprintln(lines, "-1,-1") // the reader refuses an empty file
		for i, file := range g.files {
			for _, d := range file.Deletes {
				if !positional(d) {
					continue
				}
				positions, err := d.Positions(ctx)
				if err != nil {
					return fmt.Errorf("read the deletes of %s: %w", file.Location, err)
				}
				for _, position := range positions {
					fmt.Fprintf(lines, "%d,%d\n", i, position)
				}
			}
		}
		return lines.Flush()
	})
	g.joins += fmt.Sprintf(" ANTI JOIN read_csv(%s, auto_detect = false, header = false, hive_partitioning = false, "+
		"columns = {f: 'BIGINT', r: 'BIGINT'}) gone ON CAST(t.file_index AS BIGINT) = gone.f AND t.file_row_number = gone.r", pathList(path))
	return err
}

// loadKeyFiles fetches every equality delete once, and returns each as a group, by its ID.
func (s *source) loadKeyFiles(ctx context.Context, spool *spool) (map[string]*group, error) {
	keyFiles := map[string]*group{}
	var paths []string
	for _, g := range s.groups {
		for _, d := range equalityDeletes(g.files[0]) {
			if keyFiles[d.ID] != nil {
				continue
			}
			if err := readable(d.Format, d.Location); err != nil {
				return nil, err
			}
			path, err := spool.fetch(ctx, d.Location, d.Size)
			if err != nil {
				return nil, err
			}
			keyFiles[d.ID], paths = &group{snapshot: s.snapshot, paths: []string{path}}, append(paths, path)
		}
	}
	schemas, err := s.engine.parquetSchemas(ctx, paths)
	if err != nil {
		return nil, err
	}
	for _, keyFile := range keyFiles {
		keyFile.columns = *schemas[keyFile.paths[0]]
	}
	return keyFiles, nil
}

// joinKeys adds one join for each set of columns that the group's equality deletes go by.
func (g *group) joinKeys(keyFiles map[string]*group) {
	var conditions []string
	selects := map[string][]string{}
	for _, d := range equalityDeletes(g.files[0]) {
		keyFile := keyFiles[d.ID]
		var matches, keys []string
		for _, field := range catalog.Flatten(d.Key) {
			if field.Type.Kind.IsScalar() {
				path := columnPath(d.Key, field)
				matches = append(matches, fmt.Sprintf("%s IS NOT DISTINCT FROM k%d", g.scalar(path), len(keys)))
				keys = append(keys, fmt.Sprintf("%s AS k%d", keyFile.storedScalar(path), len(keys)))
			}
		}
		condition := strings.Join(matches, " AND ")
		if selects[condition] == nil {
			conditions = append(conditions, condition)
		}
		selects[condition] = append(selects[condition], "SELECT "+strings.Join(keys, ", ")+" FROM "+keyFile.from())
	}
	for _, condition := range conditions {
		g.joins += " ANTI JOIN (" + strings.Join(selects[condition], " UNION ALL ") + ") ON " + condition
	}
}
