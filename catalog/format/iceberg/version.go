package iceberg

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
)

const mainBranch = "main"

// pick returns the snapshot asked for, and whether it is read with the current schema.
// The snapshot is nil only for the latest version of a table that has none.
func (m *metadata) pick(at catalog.AsOf) (chosen *snapshot, currentSchema bool, err error) {
	id, currentSchema := m.CurrentID, true
	switch named, isRef := m.Refs[at.Version]; {
	case at.Version == "":
	case m.byID[snapshotID(at.Version)] != nil:
		id, currentSchema = snapshotID(at.Version), false
	case isRef && named.Snapshot != "":
		id, currentSchema = named.Snapshot, !named.isTag()
	case at.Version != mainBranch:
		return nil, false, fmt.Errorf("snapshot, branch or tag %q %w; the snapshot may have expired, and the branches and tags are %.300s",
			at.Version, catalog.ErrNotFound, fmt.Sprintf("%q", slices.Sorted(maps.Keys(m.Refs))))
	}
	if chosen = m.byID[id]; chosen == nil && id != "" {
		return nil, false, fmt.Errorf("the metadata points to snapshot %s but does not list it: roll the table back to one that it lists", id)
	}
	if at.Time.IsZero() {
		return chosen, currentSchema, nil
	}
	chosen, err = m.at(at.Time, chosen, id == m.CurrentID)
	return chosen, false, err
}

// at returns what was current at a time on the line that ends in head. Only main has a log,
// which unlike the snapshots' parents also tells of rollbacks.
func (m *metadata) at(when time.Time, head *snapshot, onMain bool) (*snapshot, error) {
	log := m.SnapshotLog
	if !onMain || len(log) == 0 {
		log = nil
		for s := range m.ancestry(head) {
			log = append(log, logEntry{Time: s.Time, Snapshot: s.ID})
		}
		slices.Reverse(log)
	}
	asked := when.UTC().Format(time.RFC3339Nano)
	for _, entry := range slices.Backward(log) {
		if entry.Time.time().After(when) {
			continue
		}
		if found := m.byID[entry.Snapshot]; found != nil {
			return found, nil
		}
		return nil, fmt.Errorf("snapshot %s, which was current at %s, has expired and is %w: ask for a later time",
			entry.Snapshot, asked, catalog.ErrNotFound)
	}
	if len(log) == 0 {
		return nil, fmt.Errorf("a snapshot at %s is %w: the table has none", asked, catalog.ErrNotFound)
	}
	return nil, fmt.Errorf("a snapshot at %s is %w: the table's history starts at %s",
		asked, catalog.ErrNotFound, log[0].Time.time().Format(time.RFC3339Nano))
}

// ancestry yields a snapshot and its unexpired ancestors, newest first.
func (m *metadata) ancestry(s *snapshot) iter.Seq[*snapshot] {
	return func(yield func(*snapshot) bool) {
		seen := map[*snapshot]bool{}
		for at := s; at != nil && !seen[at] && yield(at); at = m.byID[at.Parent] {
			seen[at] = true
		}
	}
}

func (m *metadata) history(from *snapshot) []catalog.Commit {
	var commits []catalog.Commit
	for s := range m.ancestry(from) {
		commits = append(commits, catalog.Commit{
			Version: string(s.ID), Time: s.Time.time(), Operation: s.Summary["operation"], Writer: s.writer(),
		})
		if len(commits) == catalog.MaxHistory {
			break
		}
	}
	return commits
}

func (s *snapshot) writer() string {
	switch {
	case s.Summary["engine-name"] != "":
		return strings.TrimSpace(s.Summary["engine-name"] + " " + s.Summary["engine-version"])
	case s.Summary["trino_query_id"] != "":
		return "trino"
	case s.Summary["spark.app.id"] != "":
		return "spark"
	case s.Summary["flink.job-id"] != "":
		return "flink"
	default:
		return s.Summary["iceberg-version"]
	}
}
