package catalog

import "time"

// IcebergDetails is what only Iceberg tables have to tell. Snapshot IDs are
// text, because they exceed what a JSON number holds exactly.
type IcebergDetails struct {
	FormatVersion int `json:"format_version"`
	// MetadataFile is the metadata file that was read, where its location is known.
	MetadataFile string `json:"metadata_file,omitempty"`
	// Snapshots counts the snapshots that have not expired.
	Snapshots      int       `json:"snapshots"`
	OldestSnapshot time.Time `json:"oldest_snapshot,omitzero"`
	// Manifests counts the data and delete manifests of the snapshot that was read.
	Manifests int          `json:"manifests"`
	Branches  []IcebergRef `json:"branches,omitempty"`
	Tags      []IcebergRef `json:"tags,omitempty"`
	// SortOrder lists the default sort order's fields, such as "day(ts) desc nulls last".
	SortOrder      []string           `json:"sort_order,omitempty"`
	PartitionSpecs int                `json:"partition_specs"`
	Statistics     *IcebergStatistics `json:"statistics,omitempty"`
	// TotalRecords is the writers' running total of the rows in live data files,
	// deleted ones included. It should equal [Summary.WrittenRows].
	TotalRecords *int64 `json:"total_records,omitempty"`
	// Retained counts the data and delete files that only snapshots other than the
	// current one refer to. It is nil where the snapshots' summaries do not tell.
	Retained *Tally `json:"retained,omitempty"`
}

// An IcebergRef is a branch or a tag.
type IcebergRef struct {
	Name     string `json:"name"`
	Snapshot string `json:"snapshot"`
}

// IcebergStatistics says where a table's distinct counts come from.
type IcebergStatistics struct {
	// Snapshot is the one that they were computed on.
	Snapshot string `json:"snapshot"`
	// Stale says that this is not the snapshot that was read.
	Stale bool `json:"stale"`
}
