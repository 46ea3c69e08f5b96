package profile_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/report"
)

func TestWhatABudgetAllows(t *testing.T) {
	whole := &engine.Relation{Pinned: true}
	denied := map[string]error{"metadata s.t": catalog.ErrDenied}
	for name, c := range map[string]struct {
		options  profile.Options
		relation *engine.Relation
		fail     map[string]error
		// want is the scope, and for each request its files and its byte limit.
		want, note string
	}{
		"within the budget":       {options: profile.Options{TableBytes: 20_000}, want: "full 0/0"},
		"over the table's budget": {options: profile.Options{TableBytes: 5500}, want: "sample 5/0", note: "--max-table-bytes"},
		"over the run's budget":   {options: profile.Options{RunBytes: 3000}, want: "sample 3/0", note: "--max-run-bytes"},
		"no file fits":            {options: profile.Options{TableBytes: 999}, want: "full", note: "Not profiled"},
		"no choice of files":      {options: profile.Options{TableBytes: 5000}, relation: whole, want: "full", note: "Not profiled"},
		"sample":                  {options: profile.Options{Settings: profile.Settings{Sample: 0.25}}, want: "sample 5/0"},
		"sample under one file":   {options: profile.Options{Settings: profile.Settings{Sample: 0.001}}, want: "sample 1/0"},
		"sample of everything":    {options: profile.Options{Settings: profile.Settings{Sample: 1}}, want: "full 0/0"},
		"sample over the budget":  {options: profile.Options{TableBytes: 2000, Settings: profile.Settings{Sample: 0.5}}, want: "sample 2/0", note: "Sampled"},
		"sample out of reach":     {options: profile.Options{Settings: profile.Settings{Sample: 0.5}}, relation: whole, want: "full 0/0", note: "Not sampled"},
		"filter that may prune":   {options: profile.Options{TableBytes: 5000, Settings: profile.Settings{Where: "a = 1"}}, want: "filter 0/5000"},
		"unknown size":            {options: profile.Options{TableBytes: 5000}, fail: denied, want: "full 0/5000"},
		"unknown size, no limit":  {relation: whole, fail: denied, want: "full", note: "Not profiled"},
		"dry run":                 {options: profile.Options{DryRun: true, TableBytes: 5000}, want: "sample", note: "Sampled"},
		"limit reached": {
			options: profile.Options{TableBytes: 5000, Settings: profile.Settings{Where: "a = 1"}},
			fail:    map[string]error{"measure s.t": engine.ErrByteLimit}, want: "filter 0/5000", note: "stopped at the budget",
		},
	} {
		t.Run(name, func(t *testing.T) {
			lake := &fakeLake{files: map[string]int{"s.t": 20}, relation: c.relation, fail: c.fail}
			table := reportEntry(t, lake.scan(t, c.options), "lake:s.t")
			got := string(table.Scope)
			for _, request := range lake.requests["s.t"] {
				got += fmt.Sprintf(" %d/%d", len(request.Files), request.ByteLimit)
			}
			if got != c.want || slices.ContainsFunc(table.Errors, func(e report.Error) bool { return e.Stage == report.StageEngine }) {
				t.Errorf("got %q with the errors %+v, want %q", got, table.Errors, c.want)
			}
			if c.note != "" {
				wantTableNote(t, table, c.note)
			}
		})
	}
}

func TestRunKeepsToItsBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Queries that run out of time count too.
		for _, timeout := range []time.Duration{time.Hour, time.Second} {
			lake := &fakeLake{files: map[string]int{}}
			lake.measuring = func(ctx context.Context, _ string, _ engine.Request, _ *int64) error {
				time.Sleep(time.Minute)
				return ctx.Err()
			}
			for i := range 30 {
				lake.files[fmt.Sprint("s.t", i)] = 4
			}
			lake.scan(t, profile.Options{RunBytes: 42 * fakeFileBytes, Timeout: timeout})
			files := 0
			for _, requests := range lake.requests {
				if files += len(requests[0].Files); requests[0].Files == nil {
					files += 4
				}
			}
			if files != 42 {
				t.Errorf("time-out %s: %d files were read, with a budget for 42", timeout, files)
			}
		}
	})
}

func TestSampleRepeatsAndGivesBounds(t *testing.T) {
	draw := func(files int, budget int64) (*report.Table, []string) {
		lake := &fakeLake{files: map[string]int{"s.t": files}}
		table := reportEntry(t, lake.scan(t, profile.Options{TableBytes: budget * fakeFileBytes}), "lake:s.t")
		var locations []string
		for _, file := range lake.requests["s.t"][0].Files {
			locations = append(locations, file.Location)
		}
		return table, locations
	}
	table, first := draw(1000, 50)
	_, afterAppend := draw(1100, 50)
	if kept := slices.DeleteFunc(afterAppend, func(file string) bool { return !slices.Contains(first, file) }); len(first) != 50 || len(kept) < 38 || len(kept) == 50 {
		t.Errorf("of %d files, %d are drawn again after an append of a tenth", len(first), len(kept))
	}
	if _, again := draw(1000, 50); !slices.Equal(first, again) {
		t.Errorf("the second draw is %q, the first %q", again, first)
	}
	column := table.Columns[0]
	got := fmt.Sprint(table.Rows.Figures(), column.Min.Figures(), column.Max.Figures(), *table.Profile.Sample)
	if want := "[{10000 exact metadata} {500 lower_bound engine}] [{1 upper_bound engine}] [{9 lower_bound engine}] {{50 50000} 500}"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSampleThatTheEngineMisses(t *testing.T) {
	for budget, profiled := range map[int64]bool{20_000: true, 19_000: false} {
		lake := &fakeLake{files: map[string]int{"s.t": 20}}
		lake.measuring = func(_ context.Context, _ string, request engine.Request, rows *int64) error {
			if request.Files != nil {
				*rows = 0
			}
			return nil
		}
		table := reportEntry(t, lake.scan(t, profile.Options{TableBytes: budget, Settings: profile.Settings{Sample: 0.5}}), "lake:s.t")
		wantTableNote(t, table, "did not find the sampled files")
		if (table.Profile != nil) != profiled || table.Scope != report.ScopeFull || table.Rows.Value != 200 {
			t.Errorf("budget %d: profile %+v, scope %s, rows %+v", budget, table.Profile, table.Scope, table.Rows)
		}
	}
}
