package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakeprof/lakeprof/catalog/storage"
	"github.com/lakeprof/lakeprof/cmd/lakeprof/internal/config"
	"github.com/lakeprof/lakeprof/cmd/lakeprof/internal/connect"
	"github.com/lakeprof/lakeprof/profile/pattern"
	"github.com/lakeprof/lakeprof/profile/report"
)

func reportCommand() *cobra.Command {
	var (
		out       outputs
		exit      verdict
		selection pattern.Selection
	)
	command := &cobra.Command{
		Use:   "report REPORT.json",
		Short: "Show a saved report again, in any format",
		Long:  "Report renders a saved JSON report. It asks no catalog or engine.",
		Example: `  lakeprof report audit.json -o audit.html -o inventory.xlsx
  lakeprof report audit.json --include sales.orders
  lakeprof report audit.json --group-by cost_centre`,
		Args: exactArguments(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			return withOutputs(command, func(_ *config.File, store *storage.Store) error {
				if err := out.check(command.Context(), store); err != nil {
					return err
				}
				saved, err := readReport(command.Context(), store, arguments[0])
				if err != nil {
					return err
				}
				defer saved.Close()
				if err := narrow(saved, selection); err != nil {
					return err
				}
				return cmp.Or(out.write(command, store, saved), exit.onFindings(saved))
			})
		},
	}
	command.Flags().SortFlags = false
	out.define(command.Flags())
	selectionFlags(command.Flags(), &selection)
	exit.defineFailOn(command.Flags())
	return command
}

// withOutputs runs a command that needs only the configuration and saved files.
func withOutputs(command *cobra.Command, do func(*config.File, *storage.Store) error) error {
	file, err := loadConfig(command)
	if err != nil {
		return err
	}
	pool := connect.NewPool(file, "")
	defer pool.Close()
	store, err := pool.Outputs()
	if err != nil {
		return err
	}
	return do(file, store)
}

// narrow drops the tables outside a selection, with their findings, checks and relations.
func narrow(r *report.Report, selection pattern.Selection) error {
	if selection.String() == "" {
		return nil
	}
	kept := map[string]bool{}
	for table, err := range r.Tables.All() {
		switch {
		case err != nil:
			return err
		case selection.Has(table.Source, table.FullName()):
			kept[table.ID], kept[table.NamespaceID()] = true, true
		default:
			r.Tables.Delete(table.ID)
		}
	}
	if len(kept) == 0 {
		return noMatch(selection)
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return !kept[f.Table+f.Namespace] })
	r.Checks = slices.DeleteFunc(r.Checks, func(c report.Check) bool { return !kept[c.Table] })
	if r.Relations != nil {
		r.Relations.Narrow(func(id string) bool { return kept[id] })
	}
	for i := range r.Sources {
		r.Sources[i].Complete, r.Sources[i].Selection = false, r.Sources[i].Selection+" & "+selection.String()
	}
	if r.Groups != nil {
		var err error
		if r.Groups, err = r.GroupBy(r.Groups.By); err != nil {
			return err
		}
	}
	return r.Recount()
}
