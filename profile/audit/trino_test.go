//go:build integration && cgo

package audit_test

import (
	"context"
	"database/sql"
	"io"
	"iter"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/catalog/glue"
	"github.com/lakeprof/lakeprof/catalog/hive"
	"github.com/lakeprof/lakeprof/engine/trino"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

// A metastoreLake is one schema of the Hive Metastore, whose files are local, or of Glue, whose files are on S3.
type metastoreLake struct {
	*lake
	stack.Schema
	metastore catalog.Catalog
}

func newMetastoreLake(t *testing.T, in stack.Catalog) metastoreLake {
	var metastore catalog.Catalog
	var err error
	if in == stack.GlueDelta {
		stack.GlueURL(t)
		metastore, err = glue.Open(t.Context(), glue.Options{})
	} else {
		metastore, err = hive.Open(t.Context(), hive.Options{Address: strings.TrimPrefix(stack.MetastoreURL(t), "thrift://")})
	}
	must(t, err)
	t.Cleanup(func() { must(t, metastore.Close()) })
	engine, err := trino.Open(t.Context(), trino.Options{URL: stack.TrinoURL(t), Catalogs: []string{string(in)}})
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	m := metastoreLake{newLake(t), stack.NewSchema(t, in), metastore}
	m.dir, m.options.Settings.Level = catalog.CleanLocation(m.Location), profile.Basic
	m.adjust = func(s *profile.Source) { s.Engine, s.Storage = engine, aMonthLater{store} }
	return m
}

// aMonthLater makes every file look old, which an object store offers no other way to do.
type aMonthLater struct{ catalog.Storage }

func (s aMonthLater) Walk(ctx context.Context, folder string) iter.Seq2[catalog.Entry, error] {
	return func(yield func(catalog.Entry, error) bool) {
		for entry, err := range s.Storage.Walk(ctx, folder) {
			if entry.Modified = entry.Modified.Add(-30 * day); !yield(entry, err) {
				return
			}
		}
	}
}

// audit scans the schema as if it were the whole catalog, and returns its errors and warnings.
func (m metastoreLake) audit() (r result, serious []report.Finding) {
	listings, err := catalogtest.Collect(m.metastore.Tables(m.Context(), []string{m.Schema.Name}))
	must(m.T, err)
	clear(m.listed.tables)
	for _, listing := range listings {
		m.listed.tables[listing.Name.Table], err = listing.Describe(m.Context())
		must(m.T, err)
	}
	if r = m.scan(); r.Totals.Failed > 0 || strings.Contains(r.json, "Orphan files are not reported") && len(listings) == 1 {
		m.Fatalf("the scan is not whole:\n%s", r.json)
	}
	return r, r.where(func(f report.Finding) bool { return f.Severity != report.SeverityInfo })
}

var statementStart = regexp.MustCompile(`(SET SESSION|ALTER TABLE|CALL|ANALYZE|COMMENT ON) .*`)

// mend runs the statements that the findings suggest, and wants the findings to be of these rules.
func (m metastoreLake) mend(findings []report.Finding, rules ...string) {
	m.Helper()
	var found []string
	for _, finding := range findings {
		found = append(found, finding.Rule)
	}
	if !slices.Equal(found, rules) {
		m.Fatalf("got %+v, want %v", findings, rules)
	}
	// One connection keeps what SET SESSION sets.
	db, err := sql.Open("trino", strings.Replace(stack.TrinoURL(m.T), "://", "://test@", 1))
	must(m.T, err)
	defer db.Close()
	session, err := db.Conn(m.Context())
	must(m.T, err)
	defer session.Close()
	// The fix for a table that Trino could not measure names no catalog.
	_, err = session.ExecContext(m.Context(), "USE "+stack.Quote(string(m.Catalog), "information_schema"))
	must(m.T, err)
	for _, finding := range findings {
		for statement := range strings.SplitSeq(statementStart.FindString(finding.Fix), "; ") {
			if _, err := session.ExecContext(m.Context(), statement); err != nil {
				m.Fatalf("%s: %v", finding.Fix, err)
			}
		}
	}
}

func (m metastoreLake) files() (names []string) {
	entries, err := catalogtest.Collect(store.Walk(m.Context(), m.dir))
	must(m.T, err)
	for _, entry := range entries {
		// Trino 434's clean-up also takes the statistics files that the metadata names.
		if !strings.HasSuffix(entry.Location, ".crc") && !strings.HasSuffix(entry.Location, ".stats") {
			names = append(names, entry.Location)
		}
	}
	return names
}

const someRows = "SELECT n, 'k=/' || CAST(n % 2 AS varchar) AS part FROM UNNEST(sequence(1, 1000)) AS numbers(n)"

func TestOrphansAndDebtOfTablesThatTrinoWrote(t *testing.T) {
	t.Parallel()
	for _, in := range []stack.Catalog{stack.HMSIceberg, stack.GlueDelta} {
		t.Run(string(in), func(t *testing.T) {
			t.Parallel()
			m := newMetastoreLake(t, in)
			table := m.CreateTable(t, "t", someRows, stack.PartitionedBy("part"))
			stack.Exec(t, "INSERT INTO "+table.SQL+" "+someRows, "DELETE FROM "+table.SQL+" WHERE n % 5 = 0 AND n < 500")
			m.config = "check_storage: true"
			_, serious := m.audit()
			same(t, "findings on a healthy table", serious, nil)

			needed := m.files()
			stray := m.dir + "/t/data/stray.parquet"
			must(t, store.Write(t.Context(), stray, func(w io.Writer) error {
				_, err := io.WriteString(w, "stray")
				return err
			}))
			local := in == stack.HMSIceberg
			if local {
				age(t, m.dir, 30*day)
			}
			r, serious := m.audit()
			m.mend(serious, "orphan-files")
			same(t, "drift", r.drift(), nil)
			same(t, "evidence", serious[0].Evidence, map[string]float64{"files": 1, "bytes": 5})
			// Where the files really are old, Trino's clean-up is a second opinion.
			same(t, "files after the clean-up", slices.DeleteFunc(m.files(), func(f string) bool { return !local && f == stray }), needed)

			m.config = "{thresholds: {min_files: 4, position_delete_share: 5%, snapshots: 2}, severities: {no-description: warning}}"
			rules := pick(local, []string{"delete-debt", "no-description", "small-files", "snapshot-build-up"}, []string{"no-description", "small-files"})
			_, serious = m.audit()
			m.mend(serious, rules...)

			m.Register(t, "twin", table.Location)
			m.config = "thresholds: {min_files: 4, position_delete_share: 5%}"
			_, serious = m.audit()
			m.mend(serious, "shared-location")
			same(t, "tables and rows that are left", stack.Query(t, "SELECT count(*), (SELECT count(*) FROM "+table.SQL+") FROM "+
				string(in)+".information_schema.tables WHERE table_schema = '"+m.Schema.Name+"'"), [][]string{{"1", "1802"}})

			if local {
				m.remove("t")
				m.config, m.baseline = "silences: [{rule: failure, reason: gone, until: 2999-01-01}]", nil
				_, serious = m.audit()
				m.mend(serious, "location-missing")
			}
		})
	}
}

func TestStatisticsAndFilesOfAHiveTable(t *testing.T) {
	t.Parallel()
	m := newMetastoreLake(t, stack.HMSHive)
	m.CreateTable(t, "t", someRows)
	m.config = "thresholds: {min_files: 2}"
	_, serious := m.audit()
	same(t, "findings on a healthy table", serious, nil)

	content, err := os.ReadFile(m.files()[0])
	must(t, err)
	m.write("t/copy", string(content))
	m.baseline = nil
	_, serious = m.audit()
	m.mend(serious, "small-files", "stale-statistics")
	_, serious = m.audit()
	same(t, "findings after the fixes", serious, nil)
}
