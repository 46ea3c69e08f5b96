package catalog

import (
	"context"
	"iter"
	"time"
)

// Format is the kind of table that a catalog entry stands for.
type Format string

// The table formats.
const (
	Iceberg Format = "iceberg"
	Delta   Format = "delta"
	Hudi    Format = "hudi"
	// Hive is a plain table: a folder of files with no log of its own.
	Hive  Format = "hive"
	View  Format = "view"
	Other Format = "other"
)

// A Table is a catalog's entry for a table or view. For Iceberg, Delta and Hudi
// the truth is in the table's own files, and the entry is a copy that may be old.
type Table struct {
	Name   Name
	Format Format
	// Location is the table's root, in the form of [CleanLocation].
	Location string
	// MetadataLocation is an Iceberg table's current metadata file, where the catalog names one.
	MetadataLocation string
	// Metadata is that file's content, where the catalog sends it along.
	Metadata []byte
	// EngineName is the table's whole name in the engine that listed it, for a table that
	// only this engine can read.
	EngineName []string
	// Discovered is set for a table found on storage, not in a catalog. Such a table
	// may be a copy, so paths inside its metadata are taken relative to Location.
	Discovered bool

	Owner      string
	Comment    string
	Created    time.Time
	Updated    time.Time
	Properties map[string]string

	// Columns is the catalog's schema, partition columns included. It is nil where
	// the catalog has none, or only a placeholder.
	Columns []Column
	// PartitionKeys names the partition columns among Columns.
	PartitionKeys []string
	// Partitions yields a plain table's registered partitions. It is nil where the
	// catalog keeps none, and the folder names tell them instead.
	Partitions func(ctx context.Context) iter.Seq2[RegisteredPartition, error]
	// Layout says how a plain table's files are encoded, as far as the catalog knows.
	Layout FileLayout
	// Opaque, when set, says why the table's files cannot be added up from a listing:
	// a transactional Hive table, for example. Only a server engine can profile it.
	Opaque string

	// ViewSQL is a view's definition.
	ViewSQL string
	// AliasOf names the table that this entry merely points to.
	AliasOf string
	// Governed is set where row filters or column masks may hide data from the engine's user.
	Governed bool
	// Stored holds the statistics that the catalog keeps.
	Stored StoredStats
	// Storage, when set, holds credentials that the catalog vended for this table.
	Storage Storage
	// Notes are things about the entry that a reader of the report should know.
	Notes []string
}

// A RegisteredPartition is one partition of a plain table, as its catalog records it.
type RegisteredPartition struct {
	// Values has one unescaped text for each of the table's PartitionKeys.
	Values []string
	// Location need not lie under the table's root.
	Location string
	Layout   FileLayout
}

// StoredStats are figures that someone computed earlier and left in a catalog or a
// statistics file. They may be stale, so they only ever count as estimates.
type StoredStats struct {
	Rows Count
	// Columns is keyed by the column's path, joined by [JoinName].
	Columns map[string]StoredColumnStats
	// Analyzed is when the figures were computed, if known.
	Analyzed time.Time
}

// StoredColumnStats are one column's [StoredStats].
type StoredColumnStats struct {
	Nulls, Distinct Count
	Min, Max        Value
}
