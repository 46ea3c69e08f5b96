// Package datafile knows what the names of files and folders say about a plain table.
package datafile

import (
	"path"
	"regexp"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

var formats = map[string]catalog.FileFormat{
	".parquet": catalog.Parquet, ".parq": catalog.Parquet, ".pq": catalog.Parquet,
	".orc": catalog.ORC, ".avro": catalog.Avro,
	".csv": catalog.CSV, ".tsv": catalog.CSV, ".tab": catalog.CSV, ".psv": catalog.CSV,
	".jsonl": catalog.JSONLines, ".ndjson": catalog.JSONLines, ".json": catalog.JSONLines,
}

var compressions = map[string]string{
	".gz": Gzip, ".gzip": Gzip, ".bz2": "bzip2", ".zst": "zstd", ".zstd": "zstd", ".snappy": "snappy",
	".lz4": "lz4", ".lzo": "lzo", ".deflate": "deflate", ".xz": "xz",
}

// Gzip is the one [Name.Compression] that lakeprof decodes.
const Gzip = "gzip"

// generated matches the names that engines give to the parts of a table: Spark's and Flink's
// part-00000, Hive's 000000_0, Glue's run-1700000000000-part, and whatever holds a UUID or a hash.
var generated = regexp.MustCompile(`(?i)^(part|chunk|shard|bucket)[-_.]?[a-z]?[-_]?\d|^\d{4,}_\d+|^run-.*-part-|` +
	`[0-9a-f]{8}-([0-9a-f]{4}-){3}[0-9a-f]{12}|[0-9a-f]{32}`)

// A Name is a file's name, taken apart.
type Name struct {
	// Stem is the name without the endings that tell Format and Compression.
	Stem string
	// Format is empty where the ending does not tell it.
	Format catalog.FileFormat
	// Compression names what compresses the file as a whole, if anything does.
	Compression string
}

// ParseName takes a file's name apart.
func ParseName(name string) Name {
	parsed := Name{Stem: name}
	parsed.Compression = cutEnding(&parsed.Stem, compressions)
	if parsed.Format = cutEnding(&parsed.Stem, formats); parsed.Format != "" {
		cutEnding(&parsed.Stem, compressions) // the codec inside the file, as in .snappy.parquet
	}
	return parsed
}

func cutEnding[T any](stem *string, meanings map[string]T) T {
	ending := path.Ext(*stem)
	meaning, known := meanings[strings.ToLower(ending)]
	if known {
		*stem = strings.TrimSuffix(*stem, ending)
	}
	return meaning
}

// Generated reports whether an engine, not a person, chose the name.
func (n Name) Generated() bool { return generated.MatchString(n.Stem) }

// IsData reports whether the name is that of a data file. Hive and Trino write theirs without an ending.
func (n Name) IsData() bool { return n.Format != "" || n.Generated() && path.Ext(n.Stem) == "" }

// Hidden reports whether engines pass over a file or folder of this name: markers, checksums,
// and the output of unfinished jobs. A partition column's name may start with an underscore.
func Hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "_$folder$") ||
		strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}
