//go:build cgo

package profile_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

// TestRandomIcebergHistories measures the last versions of tables with deletes of every kind and changes of schema.
func TestRandomIcebergHistories(t *testing.T) {
	const seeds, versions = 30, 3
	with := startEmbedded(t)
	var position, equality, vectors int64
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			var location string
			states := rapid.Custom(func(draw *rapid.T) []icebergtest.State {
				written, states := icebergtest.RandomHistory(draw, t.TempDir())
				location = written.Entry().Location
				return states
			}).Example(seed)
			for _, state := range states[max(0, len(states)-versions):] {
				table, findings := scanLocalTable(t, location, with, profile.Settings{Level: profile.Basic, AsOf: catalog.AsOf{Version: state.Version}})
				if len(table.Errors) > 0 || len(findings) > 0 {
					t.Fatalf("version %q: errors %v, findings %v", state.Version, table.Errors, findings)
				}
				checkModelState(t, table, state)
				if deletes := table.Deletes; deletes != nil {
					position, equality, vectors = position+deletes.Position.Rows, equality+deletes.Equality.Rows, vectors+deletes.DeletionVectors.Rows
				}
			}
		})
	}
	if position == 0 || equality == 0 || vectors == 0 {
		t.Errorf("the seeds must reach every kind of delete: %d position, %d equality, %d in vectors", position, equality, vectors)
	}
}

func checkModelState(t *testing.T, table *report.Table, state icebergtest.State) {
	t.Helper()
	checkWitnesses(t, "rows", table.Rows, true, against(int64(len(state.Rows))))
	if len(table.Columns) != len(state.Columns) {
		t.Errorf("%d columns, want %v", len(table.Columns), state.Columns)
	}
	for _, name := range state.Columns {
		var values []int64
		var sum int64
		for _, row := range state.Rows {
			if value, has := row[name]; has {
				values, sum = append(values, value), sum+value
			}
		}
		slices.Sort(values)
		column, n := columnNamed(t, table, name), len(values)
		checkWitnesses(t, name+" nulls", column.Nulls, true, against(int64(len(state.Rows)-n)))
		checkWitnesses(t, name+" distinct", column.Distinct, true, against(int64(len(slices.Compact(slices.Clone(values))))))
		if n == 0 {
			continue
		}
		for what, c := range map[string]struct {
			stat *report.Stat[string]
			want int64
		}{"min": {column.Min, values[0]}, "median": {column.Median, values[(n-1)/2]}, "max": {column.Max, values[n-1]}} {
			checkWitnesses(t, name+" "+what, c.stat, true, againstText(t, "integer", fmt.Sprint(c.want)))
		}
		checkWitnesses(t, name+" mean", column.Mean, true, againstNumber(float64(sum)/float64(n)))
	}
}
