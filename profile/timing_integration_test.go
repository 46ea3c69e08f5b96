//go:build integration

package profile_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

func TestCommitDuringScan(t *testing.T) {
	t.Parallel()
	schema := stack.NewSchema(t, stack.GlueIceberg)
	scanWhileInserting := func(t *testing.T, table stack.Table) *report.Table {
		source := stackSource(t, schema)
		source.Engine = beforeMeasure{source.Engine, func() { stack.Exec(t, "INSERT INTO "+table.SQL+" VALUES (99, 'Atlantis')") }}
		return scanStackTable(t, source, table, profile.Options{})
	}
	t.Run("pinned", func(t *testing.T) {
		table := schema.CreateTable(t, "pinned", nationKeys)
		before := scanWhileInserting(t, table)
		if wantEngineRows(t, before, 25); !before.Profile.SameVersion {
			t.Errorf("profile %+v", before.Profile)
		}
		source := stackSource(t, schema)
		wantEngineRows(t, scanStackTable(t, source, table, profile.Options{Settings: profile.Settings{AsOf: catalog.AsOf{Version: before.Version}}}), 25)

		// The current snapshot does not know the new name.
		stack.Exec(t, "ALTER TABLE "+table.SQL+" RENAME COLUMN country TO land")
		renamed := scanStackTable(t, source, table, profile.Options{})
		if readTruth(t, renamed, table.SQL).check(t, renamed); !renamed.Profile.SameVersion || renamed.Columns[1].Name != "land" {
			t.Errorf("profile %+v, columns %+v", renamed.Profile, renamed.Columns)
		}
	})
	for _, in := range []stack.Catalog{stack.GlueDelta, stack.GlueHive} {
		t.Run("unpinned "+string(in), func(t *testing.T) {
			table := scanWhileInserting(t, schema.In(in).CreateTable(t, string(in), nationKeys))
			wantTableNote(t, table, "the table changed while it was read")
			if wantEngineRows(t, table, 26); table.Profile.SameVersion {
				t.Errorf("profile %+v", table.Profile)
			}
		})
	}
	t.Run("an earlier version that Trino cannot read", func(t *testing.T) {
		table := schema.In(stack.GlueDelta).CreateTable(t, "earlier", nationKeys)
		options := profile.Options{Settings: profile.Settings{AsOf: catalog.AsOf{Version: "0"}}}
		entry := stackEntry(t, scanLake(t.Context(), t, stackSource(t, schema), options, table), table)
		if entry.Profile != nil || len(entry.Errors) != 1 || !strings.Contains(entry.Errors[0].Message, "earlier version") {
			t.Errorf("profile %+v, errors %+v", entry.Profile, entry.Errors)
		}
	})
}

// endlessFilter keeps a query busy for hours, and holds a mark to find it by.
func endlessFilter(mark string) string {
	return "(SELECT count(*) FROM tpch.sf100000.lineitem WHERE comment = '" + mark + "') < length(remark)"
}

// queryStates returns the state, or the error, of lakeprof's queries that hold a mark.
func queryStates(t *testing.T, mark string) []string {
	t.Helper()
	return slices.Concat(stack.Query(t,
		"SELECT coalesce(error_code, state) FROM system.runtime.queries WHERE source = 'lakeprof' AND strpos(query, '"+mark+"') > 0")...)
}

func awaitQueryState(t *testing.T, mark, state string) {
	t.Helper()
	var states []string
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if states = queryStates(t, mark); slices.Equal(states, []string{state}) {
			return
		}
	}
	t.Fatalf("the queries marked %s are %q, want one that is %s", mark, states, state)
}

func TestStoppingStopsTrino(t *testing.T) {
	const rows = "SELECT CAST(name AS varchar) AS remark FROM tpch.tiny.nation"
	schema := stack.NewSchema(t, stack.HMSHive)
	quick, slow := schema.CreateTable(t, "quick", rows), schema.CreateTable(t, "slow", rows)
	source := stackSource(t, schema)
	slowly := func(mark string) []profile.TableSettings {
		return []profile.TableSettings{{Match: mustGlobs(t, "*.slow")[0], Settings: profile.Settings{Where: endlessFilter(mark)}}}
	}
	wantStopped := func(t *testing.T, result *report.Report, mark, message string) {
		t.Helper()
		awaitQueryState(t, mark, "USER_CANCELED")
		if table := stackEntry(t, result, slow); len(table.Errors) != 1 || !strings.Contains(table.Errors[0].Message, message) || *table.Files != 1 {
			t.Errorf("errors %+v, want %q beside the metadata view", table.Errors, message)
		}
	}
	t.Run("interrupt", func(t *testing.T) {
		mark := schema.Name + "_interrupt"
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		finished, scanned := make(chan struct{}, 2), make(chan *report.Report, 1)
		go func() {
			defer close(scanned)
			scanned <- scanLake(ctx, t, source, profile.Options{Tables: slowly(mark), Timeout: time.Minute, Progress: func(p profile.Progress) {
				if p.Table != "" {
					finished <- struct{}{}
				}
			}})
		}()
		awaitQueryState(t, mark, "RUNNING")
		<-finished
		cancel()
		result := <-scanned
		wantStopped(t, result, mark, "interrupted")
		if wantEngineRows(t, stackEntry(t, result, quick), 25); result.Stopped == "" {
			t.Error("the report does not say that it was stopped")
		}
	})
	t.Run("time-out", func(t *testing.T) {
		mark := schema.Name + "_timeout"
		result := scanLake(t.Context(), t, source, profile.Options{Tables: slowly(mark), Timeout: 4 * time.Second}, slow)
		if wantStopped(t, result, mark, "--timeout"); result.Stopped != "" {
			t.Errorf("one table's time-out stopped the scan: %s", result.Stopped)
		}
	})
}
