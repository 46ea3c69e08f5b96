package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lakeprof/lakeprof/catalog/storage"
	"github.com/lakeprof/lakeprof/cmd/lakeprof/internal/config"
	"github.com/lakeprof/lakeprof/profile/audit"
	"github.com/lakeprof/lakeprof/profile/render"
	"github.com/lakeprof/lakeprof/profile/report"
	"github.com/lakeprof/lakeprof/profile/unit"
)

func diffCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "diff OLD.json NEW.json",
		Short: "Show what changed between two reports",
		Long: `Diff applies the drift rules to two saved reports: tables and columns that came, went or
changed their type, and jumps in rows, nulls, distinct values and distributions.
It exits with 1 if it finds any.`,
		Example: "  lakeprof diff monday.json tuesday.json",
		Args:    exactArguments(2),
		RunE: func(command *cobra.Command, arguments []string) error {
			return withOutputs(command, func(file *config.File, store *storage.Store) error {
				var reports [2]*report.Report
				for i, location := range arguments {
					var err error
					if reports[i], err = readReport(command.Context(), store, location); err != nil {
						return err
					}
					defer reports[i].Close()
				}
				return diff(command.OutOrStdout(), format, file.Audit, reports[0], reports[1])
			})
		},
	}
	choiceFlag(command.Flags(), &format, "format", "the `FORMAT` of standard output", "table", "json", "csv", "md")
	return command
}

func diff(stdout io.Writer, format string, rules audit.Config, before, after *report.Report) error {
	if !slices.ContainsFunc(before.Sources, func(old report.Source) bool {
		return slices.ContainsFunc(after.Sources, func(now report.Source) bool { return now.Name == old.Name })
	}) {
		return fmt.Errorf("the two reports have no source in common, so no table can be matched: name the source in %s and scan it by that name", config.DefaultPath)
	}
	changes, err := audit.Diff(rules, before, after)
	if err != nil {
		return err
	}
	after.Findings = slices.DeleteFunc(changes, func(f report.Finding) bool { return f.Silenced != nil })
	switch {
	case format == "json":
		encoder := json.NewEncoder(stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(struct {
			Findings []report.Finding `json:"findings"`
		}{append([]report.Finding{}, after.Findings...)})
	case format == "csv":
		err = render.CSV(stdout, after, render.PartFindings)
	case format == "md":
		err = render.Markdown(stdout, after)
	case len(after.Findings) == 0:
		_, err = fmt.Fprintln(stdout, "No drift.")
	default:
		err = render.Findings(stdout, after.Findings, terminalWidth(stdout))
	}
	if len(after.Findings) > 0 {
		return cmp.Or[error](ignoreClosedPipe(err), &exitError{exitFindings, unit.Many(len(after.Findings), "difference")})
	}
	return ignoreClosedPipe(err)
}
