package audit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/unit"
)

// A storageSurvey compares a table's folder with its metadata.
type storageSurvey struct {
	missing []string
	orphans catalog.Tally
}

// ChecksStorage reports whether [Auditor.CheckStorage] is wanted.
func (a *Auditor) ChecksStorage() bool { return a.config.CheckStorage }

// CheckStorage lists a table's folder, so that the audit can name missing and orphan files.
func (a *Auditor) CheckStorage(ctx context.Context, s *Subject) error {
	// A plain table's and a Hudi table's files are whatever the folder holds.
	if s.Snapshot.Referenced == nil || s.Historic {
		return nil
	}
	root := s.Snapshot.Location
	present := map[string]catalog.Entry{}
	for entry, err := range s.Storage.Walk(ctx, root) {
		if err != nil {
			return err
		}
		present[entry.Location] = entry
	}
	missing, err := findMissing(ctx, s, present)
	if err != nil {
		return err
	}
	s.storage = &storageSurvey{missing: missing}
	// A table with garbage collection off is known to share its files.
	if strings.EqualFold(s.Table.Properties["gc.enabled"], "false") {
		return nil
	}
	foreign := foreignFolders(root, present)
	for location, err := range s.Snapshot.Referenced(ctx) {
		if err != nil {
			return fmt.Errorf("orphans were not looked for, since not every version could be read: %w", err)
		}
		delete(present, location)
	}
	for location, entry := range present {
		relative, _ := catalog.RelativeLocation(root, location)
		if a.now.Sub(entry.Modified) > time.Duration(a.limits.OrphanAge) && !entry.Modified.IsZero() && !isHidden(relative) &&
			!slices.ContainsFunc(foreign, func(folder string) bool { return strings.HasPrefix(relative, folder) }) {
			s.storage.orphans.Files++
			s.storage.orphans.Bytes += entry.Size
		}
	}
	return nil
}

func findMissing(ctx context.Context, s *Subject, present map[string]catalog.Entry) ([]string, error) {
	missing := map[string]bool{}
	for file, err := range s.Snapshot.Files(ctx, catalog.WithoutStats) {
		if err != nil {
			return nil, err
		}
		needed := []string{file.Location}
		for _, d := range file.Deletes {
			needed = append(needed, d.Location)
		}
		for _, location := range needed {
			if _, listed := present[location]; listed || location == "" || missing[location] {
				continue
			}
			// The file may lie outside the folder.
			if _, err := s.Storage.Stat(ctx, location); errors.Is(err, fs.ErrNotExist) {
				missing[location] = true
			} else if err != nil {
				return nil, err
			}
		}
	}
	return slices.Sorted(maps.Keys(missing)), nil
}

// isHidden reports whether a path has a part that the formats' own clean-ups leave alone.
func isHidden(relative string) bool {
	return slices.ContainsFunc(strings.Split(relative, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=")
	})
}

// foreignFolders returns the folders under root, relative and with a final slash, that
// hold another table's metadata. One folder can hold a Delta log and Iceberg metadata at once.
func foreignFolders(root string, present map[string]catalog.Entry) []string {
	formats := map[string]map[string]bool{}
	for location := range present {
		relative, _ := catalog.RelativeLocation(root, location)
		for _, marker := range []string{"/_delta_log/", "/.hoodie/", "/metadata/"} {
			folder, rest, found := strings.Cut("/"+relative, marker)
			if found && (marker != "/metadata/" || strings.Contains(path.Base(rest), ".metadata.json")) {
				if formats[folder] == nil {
					formats[folder] = map[string]bool{}
				}
				formats[folder][marker] = true
			}
		}
	}
	var foreign []string
	for folder, markers := range formats {
		if folder != "" || len(markers) > 1 {
			foreign = append(foreign, strings.TrimPrefix(folder+"/", "/"))
		}
	}
	return foreign
}

func (c *tableCheck) checkStorage() {
	if c.storage == nil {
		return
	}
	if missing := c.storage.missing; len(missing) > 0 {
		// A file's path can hold its partition's value.
		example := ", such as " + missing[0]
		if slices.ContainsFunc(c.Fields, func(f *Field) bool { return f.Column.Masked }) && c.Table.Partitioning != nil {
			example = ""
		}
		c.add(missingFiles, note{
			message:  fmt.Sprintf("The current version needs %s that storage does not have%s.", unit.Many(len(missing), "file"), example),
			fix:      "Restore the files from the bucket's versions or a backup, or roll the table back to a version that is whole.",
			evidence: evidence{"files": float64(len(missing))},
		})
	}
	if orphans := c.storage.orphans; orphans.Files > 0 {
		fix := "ALTER TABLE " + c.sqlName() + " EXECUTE remove_orphan_files(retention_threshold => '" + fmt.Sprint(int64(c.limits.OrphanAge/unit.Day)) + "d')"
		if c.Table.Format == catalog.Delta {
			fix = "In Spark: VACUUM " + c.sparkName()
		}
		c.add(orphanFiles, note{
			message: fmt.Sprintf("No version needs %s older than %s. Removing them would free %s.",
				unit.Many(orphans.Files, "file"), c.limits.OrphanAge, unit.Bytes(orphans.Bytes)),
			fix: fix, evidence: evidence{"files": float64(orphans.Files), "bytes": float64(orphans.Bytes)},
		})
	}
}
