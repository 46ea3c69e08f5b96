package stack

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
)

// A Catalog is one of Trino's catalogs: one table format in one metastore.
type Catalog string

// The catalogs in which Trino can create tables.
const (
	HMSHive     Catalog = "hms_hive"
	HMSIceberg  Catalog = "hms_iceberg"
	HMSDelta    Catalog = "hms_delta"
	GlueHive    Catalog = "glue_hive"
	GlueIceberg Catalog = "glue_iceberg"
	GlueDelta   Catalog = "glue_delta"
	RESTIceberg Catalog = "rest_iceberg"
)

// Format returns the format of the catalog's tables.
func (c Catalog) Format() catalog.Format {
	_, format, _ := strings.Cut(string(c), "_")
	return catalog.Format(format)
}

// root returns the location under which the catalog can keep tables. The Hive
// Metastore has no S3 client, and the REST catalog serves only its own bucket.
func (c Catalog) root(t testing.TB) string {
	switch c {
	case HMSHive, HMSIceberg, HMSDelta:
		return "file://" + Warehouse(t)
	case RESTIceberg:
		return "s3://warehouse"
	default:
		return "s3://" + Bucket
	}
}

// A Schema is a namespace of one test's own. It lasts until the stack stops.
type Schema struct {
	Catalog  Catalog
	Name     string
	Location string
}

// NewSchema creates a schema with a name that no other test has.
func NewSchema(t testing.TB, in Catalog) Schema {
	t.Helper()
	name := "t_" + uniqueSuffix()
	s := Schema{Catalog: in, Name: name, Location: in.root(t) + "/" + name}
	Exec(t, fmt.Sprintf("CREATE SCHEMA %s WITH (location = %s)", Quote(string(in), name), literal(s.Location)))
	return s
}

// In returns the same schema as another catalog of its metastore sees it, so that
// one schema can hold tables of several formats.
func (s Schema) In(other Catalog) Schema {
	s.Catalog = other
	return s
}

// SQL returns the quoted, fully qualified name of a table or view in the schema.
func (s Schema) SQL(table string) string { return Quote(string(s.Catalog), s.Name, table) }

func uniqueSuffix() string { return strings.ToLower(rand.Text()[:10]) }
