package path_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/corpus"
	"github.com/lakeprof/lakeprof/catalog/internal/filetest"
	"github.com/lakeprof/lakeprof/catalog/path"
)

const people = "id,name\n1,a\n"

func open(t *testing.T, location string) *path.Catalog {
	t.Helper()
	opened, err := path.Open(t.Context(), filetest.Local, location)
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

// discover returns the namespaces, and each table's format and location under root.
func discover(t *testing.T, c *path.Catalog, root string) (namespaces []string, tables map[string]string) {
	t.Helper()
	tables = map[string]string{}
	for namespace, err := range c.Namespaces(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		namespaces = append(namespaces, strings.Join(namespace.Path, "/"))
		for listing, err := range c.Tables(t.Context(), namespace.Path) {
			if err != nil {
				t.Fatal(err)
			}
			table, err := c.Table(t.Context(), listing.Name)
			if err != nil || !table.Discovered {
				t.Fatalf("%s: got %+v, %v", listing.Name, table, err)
			}
			relative, _ := catalog.RelativeLocation(root, table.Location)
			if tables[table.Name.String()] = string(table.Format) + " " + relative; table.Opaque != "" {
				tables[table.Name.String()] += " opaque"
			}
		}
	}
	return namespaces, tables
}

func TestConformance(t *testing.T) {
	root := t.TempDir()
	create := func(t *testing.T, parts []string) {
		if err := os.MkdirAll(filepath.Join(append([]string{root}, parts...)...), 0o750); err != nil {
			t.Fatal(err)
		}
	}
	catalogtest.Run(t, catalogtest.Harness{
		Open:            func(t *testing.T) catalog.Catalog { return open(t, root) },
		CreateNamespace: create,
		CreateTable:     func(t *testing.T, name catalog.Name) { create(t, append(name.Parts(), "_delta_log")) },
		Allows:          func(name string) bool { return !strings.Contains(name, "/") },
		PageSize:        20,
		Nested:          true,
	})
}

func TestDiscovery(t *testing.T) {
	root := filetest.Write(t, map[string]string{
		"README.md": "#", "package.json": "{\n}", "customers.csv": people, "orders.csv": people, "orders.parquet": "", "events.json": `{"a":1}`,
		"a/b/delta/_delta_log/0.json": "", "a/b/delta/inner/x.csv": people,
		"a/hudi/.hoodie/hoodie.properties": "", "a/iceberg/metadata/v1.metadata.json": "", "a/iceberg/data/part-0.parquet": "",
		"spark/part-00000.snappy.parquet": "", "spark/part-00001.snappy.parquet": "", "spark/schema.json": "{}",
		"hive/000000_0": "", "daily/day=1/hour=2/x.csv": people, "acid/day=1/delta_0000001_0000001_0000/bucket_00000": "",
		"series/sales_2024-01.csv": people, "series/sales_2024-02.csv.gz": people, "own/own.csv": people,
		"sheets/sheet1.csv": people, "sheets/sheet2.csv": "x,y\n1,2\n", "lone/cities.csv": people, "docs/metadata/fields.csv": people,
		"envs/env=prod/t/_delta_log/0.json": "",
		"src/deep/main.go":                  "", "_temporary/x.csv": people, ".git/x.csv": people,
	})
	if err := os.Symlink(root, filepath.Join(root, "a", "loop")); err != nil {
		t.Fatal(err)
	}
	c := open(t, root)
	namespaces, tables := discover(t, c, root)
	if diff := cmp.Diff([]string{"", "a", "a/b", "docs", "docs/metadata", "envs", "envs/env=prod", "lone", "sheets"}, namespaces); diff != "" || c.IsTable() {
		t.Errorf("IsTable = %t; namespaces (-want +got):\n%s", c.IsTable(), diff)
	}
	if diff := cmp.Diff(map[string]string{
		"customers": "hive customers.csv", `"orders.csv"`: "hive orders.csv", `"orders.parquet"`: "hive orders.parquet", "events": "hive events.json",
		"a.b.delta": "delta a/b/delta", "a.hudi": "hudi a/hudi", "a.iceberg": "iceberg a/iceberg",
		"spark": "hive spark", "hive": "hive hive", "daily": "hive daily", "acid": "hive acid opaque", "series": "hive series", "own": "hive own",
		"sheets.sheet1": "hive sheets/sheet1.csv", "sheets.sheet2": "hive sheets/sheet2.csv", "lone.cities": "hive lone/cities.csv",
		"docs.metadata.fields": "hive docs/metadata/fields.csv", `envs."env=prod".t`: "delta envs/env=prod/t",
	}, tables); diff != "" {
		t.Errorf("tables (-want +got):\n%s", diff)
	}
	for _, parts := range [][]string{{"a", "b", "delta", "inner", "x"}, {"a", "..", "customers"}, {"a"}} {
		name := catalog.Name{Namespace: parts[:len(parts)-1], Table: parts[len(parts)-1]}
		if _, err := c.Table(t.Context(), name); !errors.Is(err, catalog.ErrNotFound) {
			t.Errorf("Table(%s) = %v, want ErrNotFound", name, err)
		}
	}
}

func TestOneTable(t *testing.T) {
	root := filetest.Write(t, map[string]string{"d/_delta_log/0.json": "", "i/metadata/v2.gz.metadata.json": "", "my data.csv.gz": "", "export.txt": people})
	t.Chdir(filepath.Join(root, "d"))
	for location, want := range map[string]map[string]string{
		".":                                 {"d": "delta d"},
		"file://" + root + "/d/":            {"d": "delta d"},
		"../i/metadata/v2.gz.metadata.json": {"i": "iceberg i"},
		"../my data.csv.gz":                 {`"my data"`: "hive my data.csv.gz"},
		"../export.txt":                     {`"export.txt"`: "hive export.txt"},
	} {
		c := open(t, location)
		if namespaces, tables := discover(t, c, root); !c.IsTable() || len(namespaces) != 1 || !maps.Equal(tables, want) {
			t.Errorf("%s: IsTable = %t, namespaces %q, tables %v", location, c.IsTable(), namespaces, tables)
		}
	}
	metadata := root + "/i/metadata/v2.gz.metadata.json"
	if table, err := open(t, metadata).Table(t.Context(), catalog.Name{Table: "i"}); err != nil || table.MetadataLocation != metadata {
		t.Errorf("got %+v, %v", table, err)
	}
}

func TestNothingThere(t *testing.T) {
	root := filetest.Write(t, map[string]string{"docs/notes.md": "#", "array.json": "[1]"})
	for location, want := range map[string]string{root + "/typo": "no such file or folder", root: "such as array.json", root + "/docs": "at any depth"} {
		if _, err := path.Open(t.Context(), filetest.Local, location); !errors.Is(err, catalog.ErrNotFound) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want ErrNotFound with %q", location, err, want)
		}
	}
}

func TestRecognisesTheCorpus(t *testing.T) {
	for _, c := range corpus.Cases(t) {
		root := c.Unpack(t)
		if _, tables := discover(t, open(t, root), root); !maps.Equal(tables, map[string]string{c.Name: c.Format + " "}) {
			t.Errorf("%s: found %v", c.Name, tables)
		}
	}
}
