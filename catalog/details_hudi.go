package catalog

// HudiDetails is what only Hudi tables have to tell.
type HudiDetails struct {
	// Name is the name that the table was created with.
	Name string `json:"name,omitempty"`
	// TableType is copy_on_write or merge_on_read.
	TableType    string `json:"table_type"`
	TableVersion int    `json:"table_version"`
	// RecordKey lists the fields that identify a record, and OrderingFields those that
	// decide between two records of one key.
	RecordKey      []string `json:"record_key,omitempty"`
	OrderingFields []string `json:"ordering_fields,omitempty"`
	// LocalTime says that the timeline is in the writers' time zone, which the table does
	// not record. Its times are reported as if that zone were UTC.
	LocalTime bool `json:"local_time"`

	// LogFiles counts the log files in the latest file slices. Their changes are not in the base files.
	LogFiles Tally `json:"log_files"`
	// Retained counts the base and log files on storage that this version does not use:
	// other versions' files, and those of writes that have not completed.
	Retained Tally `json:"retained"`

	// Completed and Pending count the instants of the active timeline by their action,
	// such as commit, deltacommit, compaction or clean.
	Completed map[string]int `json:"completed_instants,omitempty"`
	Pending   map[string]int `json:"pending_instants,omitempty"`
}
