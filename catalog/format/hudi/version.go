package hudi

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/ordered"
)

// A version is what the timeline says about the table's files after one commit.
type version struct {
	timeline *timeline
	// commits maps the requested time of each write that is part of the version to its instant.
	commits map[string]instant
	// history holds the last of them, newest first.
	history []catalog.Commit
	// schema and schemaWithIDs are the last that they recorded.
	schema, schemaWithIDs string
	// archivedBefore bounds the times of the archived writes that are part of the version.
	archivedBefore string
	replaced       map[groupID]bool
	// written tells for each path that a commit names whether the version's commits do.
	written map[string]bool
	// expected holds, for the file groups that the timeline knows to be in the version, the
	// time of their last file slice. It is empty where only the group is known.
	expected map[groupID]string
	// hasBase marks those of them whose slice is known to have a base file.
	hasBase map[groupID]bool
	// laterGroups holds the file groups that later commits created.
	laterGroups map[groupID]bool
}

func readVersion(ctx context.Context, store catalog.Storage, t *timeline, at catalog.AsOf) (*version, error) {
	visible, err := t.countVisible(at)
	if err != nil {
		return nil, err
	}
	v := &version{
		timeline: t, archivedBefore: t.start, commits: map[string]instant{},
		replaced: map[groupID]bool{}, written: map[string]bool{},
		expected: map[groupID]string{}, hasBase: map[groupID]bool{}, laterGroups: map[groupID]bool{},
	}
	for _, write := range t.writes[:visible] {
		v.commits[write.requested] = write
	}
	if visible > 0 {
		v.archivedBefore = min(t.start, t.writes[visible-1].visible())
	}
	read := func(ctx context.Context, i instant) (*commit, error) { return readCommit(ctx, store, i) }
	for c, err := range ordered.Map(ctx, ordered.Values(t.writes), read) {
		if err != nil {
			return nil, err
		}
		if _, isPart := v.commits[c.requested]; !isPart {
			v.lookAhead(c)
		} else if err := v.apply(c); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// includes reports whether the write that was requested at a time is part of the version.
// Only completed writes are archived, so one older than the active timeline is. Rollbacks
// are no guide: they delete their files, and a compaction is retried under the same time.
func (v *version) includes(requested string) bool {
	if _, active := v.commits[requested]; active {
		return true
	}
	return requested < v.archivedBefore && v.timeline.pending[requested] == ""
}

func (v *version) apply(c *commit) error {
	operation := strings.ToLower(c.Operation)
	if operation == "" || operation == "unknown" {
		operation = c.action
	}
	entry := catalog.Commit{Version: c.requested, Time: parseTime(c.visible()), Operation: operation}
	v.history = slices.Insert(v.history[:min(len(v.history), catalog.MaxHistory-1)], 0, entry)
	// A commit that only deletes records an empty schema, or Avro's null.
	if strings.Contains(c.Extra.Schema, `"fields"`) {
		v.schema = c.Extra.Schema
	}
	if c.Extra.SchemaWithIDs != "" {
		v.schemaWithIDs = c.Extra.SchemaWithIDs
	}
	for partition, ids := range c.Replaced {
		for _, id := range ids {
			v.replaced[groupID{partition, id}] = true
		}
	}
	for _, stats := range c.Written {
		for _, stat := range stats {
			v.written[stat.Path] = true
			file, ok := parseDataFile(stat.Path)
			if ok && !file.isLog {
				v.expect(file.group, file.instant)
				v.hasBase[file.group] = true
			}
			if !ok && stat.Path != "" && !strings.HasPrefix(path.Base(stat.Path), ".") {
				return fmt.Errorf("commit %s adds %s, which Hudi did not write, and that is %w; scan the table in its original format",
					c.requested, stat.Path, catalog.ErrUnsupported)
			}
		}
	}
	return nil
}

// lookAhead learns from a later commit which files the version had, even if archived commits wrote them.
func (v *version) lookAhead(c *commit) {
	for partition, stats := range c.Written {
		for _, stat := range stats {
			group := groupID{partition, stat.FileID}
			if !v.written[stat.Path] {
				v.written[stat.Path] = false
			}
			file, _ := parseDataFile(stat.Path)
			switch {
			case stat.Previous == "" || stat.Previous == "null" || stat.Previous == c.requested:
				v.laterGroups[group] = true
			case !file.isLog && v.includes(stat.Previous):
				v.expect(group, stat.Previous)
			}
		}
	}
	for partition, ids := range c.Replaced {
		for _, id := range ids {
			if group := (groupID{partition, id}); !v.laterGroups[group] {
				v.expect(group, "")
			}
		}
	}
}

func (v *version) expect(group groupID, instant string) {
	v.expected[group] = max(v.expected[group], instant)
}
