//go:build cgo

package audit_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
	"github.com/lakeprof/lakeprof/profile"
)

// withOrphan makes a Delta table t with one orphan of five bytes, beside files that only look like one.
func (l *lake) withOrphan() *deltaTable {
	l.config, l.noEngine = "check_storage: true", true
	d := l.delta("t", "id long").add(ids(1)).add(ids(1)).commit(object{"remove": object{"path": "part-0.parquet"}})
	for _, name := range []string{"stray.parquet", "_SUCCESS", ".part-0.parquet.crc", "_checkpoints/0", "_delta_log/_last_checkpoint"} {
		l.write("t/"+name, "stray")
	}
	return d
}

func TestOrphansAreWithheld(t *testing.T) {
	for name, test := range map[string]struct {
		why    string
		change func(*lake, *deltaTable)
	}{
		"two entries": {"another table lies", func(l *lake, _ *deltaTable) { l.register("t2", catalog.Delta, "t") }},
		"a plain table inside": {"another table lies", func(l *lake, _ *deltaTable) {
			l.write("t/raw/a.csv", "a\n1\n")
			l.register("raw", catalog.Hive, "t/raw")
		}},
		"a plain table around": {"another table lies", func(l *lake, _ *deltaTable) { l.register("all", catalog.Hive, "") }},
		"a path target's table that a catalog reads as plain": {"another table lies", func(l *lake, d *deltaTable) {
			d.entry.Format, l.alsoPath = catalog.Hive, true
		}},
		"another table writes there": {"another table lies", func(l *lake, d *deltaTable) {
			l.delta("t2", "id long").entry.Properties = map[string]string{"write.data.path": "file:" + d.entry.Location + "/"}
		}},
		"an unlisted table inside": {"another table's metadata", func(l *lake, _ *deltaTable) {
			l.write("t/old/_delta_log/00000000000000000000.json", "{}")
		}},
		"Iceberg metadata too":  {"another table's metadata", func(l *lake, _ *deltaTable) { l.write("t/metadata/v1.metadata.json", "{}") }},
		"no garbage collection": {"gc.enabled", func(_ *lake, d *deltaTable) { d.set("gc.enabled", "false") }},
		"a missing file":        {"may only have been moved", func(l *lake, _ *deltaTable) { l.remove("t/part-1.parquet") }},
		"unpublished commits":   {"not in the log yet", func(_ *lake, d *deltaTable) { d.needs("catalogManaged") }},
		"a narrowed scan":       {"only partly read", func(l *lake, _ *deltaTable) { l.include("db.t") }},
		"a failed listing":      {"only partly read", func(l *lake, _ *deltaTable) { l.listed.listErr = errors.New("timed out") }},
		"an unreadable entry": {"only partly read", func(l *lake, _ *deltaTable) {
			l.delta("t2", "id long")
			l.listed.denied["t2"] = true
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLake(t)
			test.change(l, l.withOrphan())
			age(t, l.dir, 30*day)
			r := l.scan()
			same(t, "orphans", spell(r.of("orphan-files")), nil)
			if !strings.Contains(r.json, "Orphan files are not reported: ") || !strings.Contains(r.json, test.why) {
				t.Errorf("the report does not say %q:\n%s", test.why, r.json)
			}
		})
	}
}

func TestOrphansOfAnIcebergTable(t *testing.T) {
	l := newLake(t)
	l.config, l.noEngine, l.alsoPath = "{check_storage: true, thresholds: {orphan_age: 7.5d}}", true, true
	l.iceberg("t", func(w *icebergtest.Table) {
		w.Append(ids(5)...)
		w.Delete(iceberg.LessThan(iceberg.Reference("id"), int64(2)))
		w.Delete(iceberg.LessThan(iceberg.Reference("id"), int64(9)))
		w.Append(ids(5)...)
	})
	l.write("t/db/t/data/stray.parquet", "stray")
	age(t, l.dir, 30*day)
	l.write("t/db/t/data/being-written.parquet", "young")
	found := l.scan().of("orphan-files")
	same(t, "orphans", spell(found), []string{"orphan-files dir:t.db.t", "orphan-files t"})
	same(t, "evidence", found[1].Evidence, map[string]float64{"files": 1, "bytes": 5})
	same(t, "fix", found[1].Fix, `ALTER TABLE "db"."t" EXECUTE remove_orphan_files(retention_threshold => '8d')`)
}

func TestAFileUnderAnotherSpellingIsNoOrphan(t *testing.T) {
	l := newLake(t)
	d := l.withOrphan()
	must(t, os.Symlink(d.entry.Location, l.dir+"/mount"))
	d.claim(object{"path": "file:" + l.dir + "/mount/stray.parquet"})
	age(t, l.dir, 30*day)
	same(t, "findings", spell(l.scan().inGroup("health")), nil)
}

func TestVacuumKeepsTheTablesRetention(t *testing.T) {
	l := newLake(t)
	l.withOrphan().needs("deletionVectors").set("delta.deletedFileRetentionDuration", "interval 30 days")
	age(t, l.dir, 8*day)
	same(t, "fix", l.scan().one("orphan-files").Fix, "In Spark: VACUUM `db`.`t` RETAIN 720 HOURS")
}

func TestAMissingLocationOfEachFormat(t *testing.T) {
	l := newLake(t)
	for _, format := range []catalog.Format{catalog.Delta, catalog.Iceberg, catalog.Hudi, catalog.Hive} {
		l.register(string(format), format, string(format)).MetadataLocation = l.dir + "/v1.metadata.json"
	}
	found := l.scan().of("location-missing")
	same(t, "findings", len(found), 4)
	for _, finding := range found {
		if strings.Contains(finding.Fix, "DROP TABLE") {
			t.Errorf("%s would delete what is left", finding.Fix)
		}
	}
}

func TestATableIsUnlistedOnlyIfTheCatalogsWereReadWhole(t *testing.T) {
	for name, change := range map[string]func(*lake){
		"a failed listing":        func(l *lake) { l.listed.listErr = errors.New("timed out") },
		"an alias lists it":       func(l *lake) { l.register("link", catalog.Delta, "t").AliasOf = "other.t" },
		"Trino tells no location": func(l *lake) { l.adjust = func(s *profile.Source) { s.Kind = "trino" } },
	} {
		l := newLake(t)
		l.alsoPath, l.noEngine = true, true
		l.delta("t", "id long")
		l.delta("t2", "id long")
		l.drop("t")
		change(l)
		same(t, name, spell(l.scan().of("unlisted-table")), nil)
	}
}

func TestHudisEntriesMayShareALocation(t *testing.T) {
	l := newLake(t)
	for _, name := range []string{"t", "t_ro", "t_rt"} {
		l.register(name, catalog.Hudi, "t")
	}
	same(t, "findings", spell(l.scan().of("shared-location")), nil)
}
