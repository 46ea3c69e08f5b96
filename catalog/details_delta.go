package catalog

// DeltaDetails is what only Delta tables have to tell.
type DeltaDetails struct {
	// Name is the name recorded in the log, which most writers leave empty.
	Name string `json:"name,omitempty"`

	MinReaderVersion int `json:"min_reader_version"`
	MinWriterVersion int `json:"min_writer_version"`
	// ReaderFeatures and WriterFeatures are sorted, and include what an older protocol version implies.
	ReaderFeatures []string `json:"reader_features,omitempty"`
	WriterFeatures []string `json:"writer_features,omitempty"`

	// LogRetentionHours and DeletedFileRetentionHours are the table's settings, or Delta's
	// defaults. They are nil where the setting cannot be read.
	LogRetentionHours         *float64 `json:"log_retention_hours,omitempty"`
	DeletedFileRetentionHours *float64 `json:"deleted_file_retention_hours,omitempty"`
	// ColumnMapping is none, name or id.
	ColumnMapping string `json:"column_mapping"`
	// DeletionVectors says that writers may add deletion vectors, not that there are any.
	DeletionVectors    bool `json:"deletion_vectors"`
	ChangeDataFeed     bool `json:"change_data_feed"`
	InCommitTimestamps bool `json:"in_commit_timestamps"`
	// ClusteringColumns are the keys of liquid clustering, each a path joined by [JoinName].
	ClusteringColumns []string `json:"clustering_columns,omitempty"`

	// CheckpointVersion is the checkpoint that the snapshot starts from, or nil without one.
	CheckpointVersion *int64 `json:"checkpoint_version,omitempty"`
	// CommitsSinceCheckpoint counts the commits that a reader has to replay.
	CommitsSinceCheckpoint int64 `json:"commits_since_checkpoint"`
	// LogVersions counts the versions up to this one that are still in the log.
	LogVersions int64 `json:"log_versions"`
	// Removed counts the data files that the log still lists as removed. They take up space
	// until a VACUUM, and the log does not say which files a VACUUM has deleted.
	Removed Tally `json:"removed"`
	// RemovedWithoutSize counts the files among Removed whose size the log does not give.
	RemovedWithoutSize int64 `json:"removed_without_size,omitempty"`
}
