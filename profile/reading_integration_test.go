//go:build integration

package profile_test

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

// partedOrders makes eight files, whose paths hold what Trino escapes in one format or another.
const partedOrders = `SELECT orderkey, CAST(comment AS varchar) AS remark, format('p %s%%20:+', custkey % 8) AS part
	FROM tpch.tiny.orders WHERE orderkey <= 16000`

func TestSamplesReadLess(t *testing.T) {
	for _, in := range []stack.Catalog{stack.HMSHive, stack.HMSDelta, stack.HMSIceberg, stack.GlueHive, stack.GlueDelta, stack.GlueIceberg} {
		t.Run(string(in), func(t *testing.T) {
			t.Parallel()
			schema := stack.NewSchema(t, in)
			schema.Location += "/two words"
			orders := schema.CreateTable(t, "orders", partedOrders, stack.PartitionedBy("part"))
			source := stackSource(t, schema)
			whole := scanStackTable(t, source, orders, profile.Options{})
			sampled := scanStackTable(t, source, orders, profile.Options{Settings: profile.Settings{Sample: 0.3}})
			sample := sampled.Profile.Sample
			if sampled.Scope != report.ScopeSample || sample == nil || sample.Files != 2 || sample.Rows == 0 ||
				sampled.Profile.BytesRead == 0 || sampled.Profile.BytesRead > whole.Profile.BytesRead/3 {
				t.Fatalf("scope %s, %+v, %d bytes read of %d; notes %q", sampled.Scope, sample, sampled.Profile.BytesRead, whole.Profile.BytesRead, sampled.Notes)
			}
			truth := readTruth(t, whole, orders.SQL)
			truth.check(t, whole)
			truth.check(t, sampled)
			if got := columnNamed(t, sampled, "part").Distinct.From(report.FromEngine); got.Value != 2 || got.Kind != catalog.LowerBound {
				t.Errorf("two partitions were read, but their distinct count is %+v", got)
			}
		})
	}
}

// dataReads counts the files that are opened outside a table's log and manifests.
type dataReads struct {
	catalog.Storage
	count atomic.Int64
}

func (d *dataReads) note(location string) {
	if !strings.Contains(location, "/_delta_log/") && !strings.Contains(location, "/metadata/") {
		d.count.Add(1)
	}
}

func (d *dataReads) Open(ctx context.Context, location string, size int64) (catalog.Object, error) {
	d.note(location)
	return d.Storage.Open(ctx, location, size)
}

func (d *dataReads) Stream(ctx context.Context, location string) (io.ReadCloser, error) {
	d.note(location)
	return d.Storage.Stream(ctx, location)
}

func TestWhatTrinoIsAskedToRead(t *testing.T) {
	t.Parallel()
	schema := stack.NewSchema(t, stack.HMSIceberg)
	orders := schema.CreateTable(t, "orders", partedOrders, stack.PartitionedBy("part"))
	plain := schema.In(stack.HMSHive).CreateTable(t, "plain", partedOrders, stack.PartitionedBy("part"))
	source := stackSource(t, schema)
	size := *scanStackTable(t, source, orders, profile.Options{DryRun: true}).Bytes
	const onePart = "part = 'p 3%20:+'"

	t.Run("where", func(t *testing.T) {
		// The budget is too small for the table, but the filter prunes it.
		table := scanStackTable(t, source, orders, profile.Options{Settings: profile.Settings{Where: onePart + " AND orderkey > 100"}, TableBytes: size / 2})
		readTruth(t, table, "(SELECT * FROM "+orders.SQL+" WHERE "+onePart+" AND orderkey > 100)").check(t, table)
		if table.Scope != report.ScopeFilter || table.Profile.Sample != nil || table.Profile.BytesRead > size/2 {
			t.Errorf("scope %s, profile %+v", table.Scope, table.Profile)
		}
	})
	t.Run("wrong where", func(t *testing.T) {
		table := stackEntry(t, scanLake(t.Context(), t, source, profile.Options{Settings: profile.Settings{Where: "absent = 1"}}, orders), orders)
		if len(table.Errors) != 1 || !strings.Contains(table.Errors[0].Message, "'absent' cannot be resolved") || *table.Files != 8 {
			t.Errorf("errors %+v, %d files", table.Errors, *table.Files)
		}
	})
	t.Run("columns at the basic level", func(t *testing.T) {
		table := scanStackTable(t, source, orders, profile.Options{Settings: profile.Settings{Columns: mustGlobs(t, "ORDER*"), Level: profile.Basic}})
		key, remark := columnNamed(t, table, "orderkey"), columnNamed(t, table, "remark")
		if key.Median == nil || key.Mean == nil || key.Histogram != nil || remark.Nulls.From(report.FromEngine).Kind != "" {
			t.Errorf("orderkey %+v, remark %+v", key, remark)
		}
	})
	t.Run("budget", func(t *testing.T) {
		table := scanStackTable(t, source, orders, profile.Options{TableBytes: size / 2})
		wantTableNote(t, table, "--max-table-bytes")
		if table.Scope != report.ScopeSample || table.Profile.BytesRead > size/2 {
			t.Errorf("scope %s, %d bytes read of %d", table.Scope, table.Profile.BytesRead, size)
		}
	})
	t.Run("Trino stops at the budget", func(t *testing.T) {
		// Trino checks the limit once a second, so the query reads the table first and then lingers.
		lingering := "(SELECT count(*) FROM tpch.sf100000.lineitem WHERE comment IN (SELECT remark FROM " + orders.SQL + ")) < orderkey"
		table := scanStackTable(t, source, orders, profile.Options{Settings: profile.Settings{Where: lingering}, TableBytes: 100, Timeout: 30 * time.Second})
		if wantTableNote(t, table, "stopped at the budget"); table.Profile != nil {
			t.Errorf("profile %+v", table.Profile)
		}
	})
	t.Run("dry run", func(t *testing.T) {
		where := "remark <> '" + schema.Name + "_dry'"
		table := scanStackTable(t, source, orders, profile.Options{DryRun: true, Settings: profile.Settings{Where: where, Sample: 0.3}})
		if states := queryStates(t, schema.Name+"_dry"); len(states) > 0 || table.Rows.From(report.FromEngine).Kind != "" || *table.Profile.PlannedBytes > size/3 {
			t.Errorf("queries %q, rows %+v, profile %+v", states, table.Rows, table.Profile)
		}
		if len(table.Profile.SQL) != 1 || stack.Query(t, table.Profile.SQL[0])[0][0] == "0" {
			t.Errorf("the plan finds no rows: %q", table.Profile.SQL)
		}
	})
	t.Run("governed", func(t *testing.T) {
		governed, reads := source, &dataReads{Storage: source.Storage}
		governed.Governed, governed.Storage = true, reads
		for _, of := range []stack.Table{orders, plain} {
			table := scanStackTable(t, governed, of, profile.Options{})
			readTruth(t, table, of.SQL).check(t, table)
			columns, err := json.Marshal(table.Columns)
			if err != nil || table.Scope != report.ScopeVisible || table.Partitioning.Largest != "" ||
				strings.Contains(string(columns), `"origin":"metadata"`) || strings.Contains(string(columns), `"origin":"catalog"`) {
				t.Errorf("scope %s, %+v, columns %s, %v", table.Scope, table.Partitioning, columns, err)
			}
		}
		// Rows that go once the metadata is read stand in for a row filter.
		governed.Engine = beforeMeasure{source.Engine, func() { stack.Exec(t, "DELETE FROM "+plain.SQL+" WHERE "+onePart) }}
		if hidden := scanStackTable(t, governed, plain, profile.Options{}); columnNamed(t, hidden, "part").Distinct.Value != 7 {
			t.Errorf("the engine sees 7 partitions, but the report has %+v", columnNamed(t, hidden, "part").Distinct)
		}
		governed.Engine = startEmbedded(t)
		table := scanStackTable(t, governed, orders, profile.Options{})
		if wantTableNote(t, table, "bypass its access control"); reads.count.Load() > 0 ||
			slices.ContainsFunc(table.Columns, func(c report.Column) bool { return c.Values != report.Values{} }) {
			t.Errorf("%d data files were opened; columns %+v", reads.count.Load(), table.Columns)
		}
	})
}
