//go:build integration

package profile_test

import (
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/catalog/path"
	"github.com/lakeprof/lakeprof/engine/trino"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

const nationKeys = "SELECT nationkey, CAST(name AS varchar) AS country FROM tpch.tiny.nation"

// createManaged makes a table at the place that Trino picks.
func createManaged(t *testing.T, schema stack.Schema, name, definition string) stack.Table {
	t.Helper()
	stack.Exec(t, "CREATE TABLE "+schema.SQL(name)+" "+definition)
	return stack.Table{Name: catalog.Name{Namespace: []string{schema.Name}, Table: name}, SQL: schema.SQL(name)}
}

func TestNamesakeIsNeverProfiled(t *testing.T) {
	t.Parallel()
	// Trino's Glue catalogs come first in its list, and hold the namesakes.
	ours := stack.NewSchema(t, stack.HMSHive)
	theirs := stack.Schema{Catalog: stack.GlueHive, Name: ours.Name, Location: "s3://" + stack.Bucket + "/" + ours.Name}
	stack.Exec(t, "CREATE SCHEMA glue_hive."+theirs.Name+" WITH (location = '"+theirs.Location+"')")
	theirs.In(stack.GlueIceberg).CreateTable(t, "located", nationKeys+" LIMIT 3")
	createManaged(t, theirs, "managed", "AS "+nationKeys+" LIMIT 3")
	createManaged(t, theirs, "hollow", "AS "+nationKeys+" WITH NO DATA")
	tables := []stack.Table{
		ours.In(stack.HMSIceberg).CreateTable(t, "located", nationKeys),
		createManaged(t, ours, "managed", "AS "+nationKeys),
		createManaged(t, ours, "hollow", "WITH (format = 'ORC') AS "+nationKeys),
	}
	for _, table := range tables {
		wantEngineRows(t, scanStackTable(t, stackSource(t, ours), table, profile.Options{}), 25)
	}

	source := stackSource(t, ours)
	source.Engine = connectTrino(t, trino.Options{Catalogs: []string{"glue_iceberg", "glue_hive"}})
	result := scanLake(t.Context(), t, source, profile.Options{}, tables[:2]...)
	for _, table := range tables[:2] {
		entry := stackEntry(t, result, table)
		if entry.Profile != nil || len(entry.Errors) != 1 || !strings.Contains(entry.Errors[0].Message, theirs.Location) {
			t.Errorf("%s: profile %+v, errors %+v; want one error that says where the namesake lies", entry.ID, entry.Profile, entry.Errors)
		}
	}
}

func TestHiveTablesOfEveryKind(t *testing.T) {
	t.Parallel()
	schema := stack.NewSchema(t, stack.HMSHive)
	tables := []stack.Table{
		createManaged(t, schema, "managed", "WITH (partitioned_by = ARRAY['region']) AS SELECT nationkey, regionkey AS region FROM tpch.tiny.nation"),
		createManaged(t, schema, "managed_empty", "AS "+nationKeys+" WITH NO DATA"),
	}
	padded := schema.CreateTable(t, "padded", "SELECT CAST(name AS char(20)) AS country FROM tpch.tiny.nation")
	for _, format := range []string{"ORC", "AVRO", "TEXTFILE"} {
		tables = append(tables, schema.CreateTable(t, strings.ToLower(format), nationKeys, stack.With("format = '"+format+"'")))
	}
	for _, format := range []string{"ORC", "AVRO"} {
		tables = append(tables, schema.In(stack.HMSIceberg).CreateTable(t, "iceberg_"+strings.ToLower(format), nationKeys, stack.With("format = '"+format+"'")))
	}
	stack.Exec(t, "CREATE VIEW "+schema.SQL("seen")+" AS "+nationKeys)
	result := scanLake(t.Context(), t, stackSource(t, schema), profile.Options{})
	wantHealthy(t, result)
	for _, table := range tables {
		entry := stackEntry(t, result, table)
		readTruth(t, entry, table.SQL).check(t, entry)
	}
	entry := stackEntry(t, result, padded)
	readTruth(t, entry, "("+nationKeys+")").check(t, entry)
	if view := reportEntry(t, result, "lake:"+schema.Name+".seen"); view.Format != catalog.View || view.Profile != nil {
		t.Errorf("the view has the format %s and the profile %+v", view.Format, view.Profile)
	}
}

func TestPathTargetThroughTrino(t *testing.T) {
	t.Parallel()
	schema := stack.NewSchema(t, stack.HMSDelta)
	schema.CreateTable(t, "by_delta", nationKeys)
	createManaged(t, schema.In(stack.HMSIceberg), "by_iceberg", "AS "+nationKeys) // its folder's name ends in a random number
	elsewhere := stack.NewSchema(t, stack.HMSHive)                                // the folder above its table has another schema's name
	elsewhere.Location = schema.Location
	elsewhere.CreateTable(t, "by_hive", nationKeys)
	writeParquet(t, catalog.CleanLocation(schema.Location)+"/stray/part-0.parquet", "SELECT 1 AS n")

	source := stackSource(t, schema)
	folder, err := path.Open(t.Context(), source.Storage, schema.Location)
	if err != nil {
		t.Fatal(err)
	}
	found := profile.Source{Name: "lake", Catalog: folder, Storage: source.Storage}
	found.Engine = connectTrino(t, trino.Options{Catalogs: []string{"hms_delta", "hms_iceberg", "hms_hive"}})
	result := scanLake(t.Context(), t, found, profile.Options{})
	if result.Tables.Len() != 4 {
		t.Fatalf("found %q", result.Tables.IDs())
	}
	for _, id := range result.Tables.IDs() {
		switch table := reportEntry(t, result, id); {
		case table.Name != "stray":
			wantEngineRows(t, table, 25)
		case len(table.Errors) != 1 || !strings.Contains(table.Errors[0].Message, "--engine embedded") || table.Rows.Origin != report.FromMetadata:
			t.Errorf("a table that Trino does not know has the errors %+v and the rows %+v", table.Errors, table.Rows)
		}
	}
}
