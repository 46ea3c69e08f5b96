package iceberg

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

func (r *reader) details(chosen *snapshot) *catalog.IcebergDetails {
	m := r.meta
	details := &catalog.IcebergDetails{
		FormatVersion: m.FormatVersion, MetadataFile: m.file, Snapshots: len(m.Snapshots),
		Manifests: len(r.manifests), SortOrder: r.sortOrder(), PartitionSpecs: len(m.Specs), Retained: m.retained(),
	}
	for _, s := range m.Snapshots {
		if details.OldestSnapshot.IsZero() || s.Time.time().Before(details.OldestSnapshot) {
			details.OldestSnapshot = s.Time.time()
		}
	}
	if _, listed := m.Refs[mainBranch]; !listed && m.CurrentID != "" {
		details.Branches = []catalog.IcebergRef{{Name: mainBranch, Snapshot: string(m.CurrentID)}}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Refs)) {
		list := &details.Branches
		if m.Refs[name].isTag() {
			list = &details.Tags
		}
		*list = append(*list, catalog.IcebergRef{Name: name, Snapshot: string(m.Refs[name].Snapshot)})
	}
	if chosen != nil {
		if total := chosen.count("total-records"); total.Known {
			details.TotalRecords = &total.N
		}
	}
	return details
}

func (s *snapshot) count(key string) catalog.Count { return parseCount(s.Summary[key]) }

func parseCount(text string) catalog.Count {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return catalog.Count{}
	}
	return catalog.CountOf(n)
}

func (r *reader) partitioning() []string {
	var fields []string
	for _, spec := range r.meta.Specs {
		for _, field := range spec.Fields {
			if name, _ := field.transform(); spec.ID == r.meta.DefaultSpecID && name != "void" {
				fields = append(fields, r.schema.describe(field))
			}
		}
	}
	return fields
}

func (r *reader) sortOrder() []string {
	var fields []string
	for _, order := range r.meta.SortOrders {
		for _, field := range order.Fields {
			if order.ID == r.meta.SortOrderID {
				fields = append(fields, r.schema.describe(field)+" "+field.Direction+" "+strings.ReplaceAll(field.NullOrder, "-", " "))
			}
		}
	}
	return fields
}

// retained adds up what the current snapshot's line removed while an earlier snapshot
// still holds it, and what the snapshots off that line added.
func (m *metadata) retained() *catalog.Tally {
	onLine := map[*snapshot]bool{}
	for s := range m.ancestry(m.byID[m.CurrentID]) {
		onLine[s] = true
	}
	total := &catalog.Tally{}
	for _, s := range m.byID {
		hasParent := m.byID[s.Parent] != nil
		dataFiles, deleteFiles, bytes := "added-data-files", "added-delete-files", "added-files-size"
		switch {
		case onLine[s] && !hasParent:
			continue
		case !s.count("total-data-files").Known, // the writer keeps no counts
			!hasParent && s.Parent != "", // what it inherited is unknown
			s.Summary["source-snapshot-id"] != "" && m.byID[snapshotID(s.Summary["source-snapshot-id"])] != nil: // two snapshots added the same files
			return nil
		case onLine[s]:
			dataFiles, deleteFiles, bytes = "deleted-data-files", "removed-delete-files", "removed-files-size"
		}
		files := s.count(dataFiles).N + s.count(deleteFiles).N
		if files > 0 && !s.count(bytes).Known {
			return nil
		}
		total.Files += files
		total.Bytes += s.count(bytes).N
	}
	return total
}
