package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/lakeprof/lakeprof/cmd/lakeprof/internal/config"
	"github.com/lakeprof/lakeprof/profile/report"
	"github.com/lakeprof/lakeprof/profile/unit"
)

// A verdict turns a report into an exit code.
type verdict struct {
	failOn    report.Severity
	onlyNew   bool
	maxFailed config.Tolerance
}

func (v *verdict) defineFailOn(flags *pflag.FlagSet) {
	textFlag(flags, &v.failOn, "fail-on", "exit with 1 on findings of this `SEVERITY` or worse: error, warning or info")
	flags.BoolVar(&v.onlyNew, "fail-on-new", false, "count only findings that are new or worse since the baseline; alone it means --fail-on warning")
}

// onFailures returns the exit for a report that is incomplete.
func (v *verdict) onFailures(r *report.Report) error {
	if r.Stopped != "" {
		return &exitError{exitIncomplete, "the report is incomplete: " + r.Stopped}
	}
	failed := r.Totals.Failed
	for _, source := range r.Sources {
		if len(source.Errors) > 0 {
			return &exitError{exitIncomplete, fmt.Sprintf("the report is incomplete: %s: %s", source.Name, source.Errors[0].Message)}
		}
		for _, e := range source.ListingErrors() {
			if e.Silenced == nil {
				failed++
			}
		}
	}
	if !v.maxFailed.Allows(failed, int64(r.Tables.Len())) {
		return &exitError{exitIncomplete, fmt.Sprintf("the report is incomplete: it has %s; --max-failed or a silence tolerates known ones", unit.Many(failed, "failure"))}
	}
	return nil
}

// onFindings returns the exit for a report whose findings reach the threshold.
func (v *verdict) onFindings(r *report.Report) error {
	threshold, noun := v.failOn, "finding"
	if v.onlyNew {
		threshold, noun = cmp.Or(threshold, report.SeverityWarning), "new finding"
	}
	count := 0
	for _, finding := range r.Findings {
		if threshold != "" && finding.Silenced == nil && finding.Severity.Compare(threshold) >= 0 && (finding.New || !v.onlyNew) {
			count++
		}
	}
	if count > 0 {
		return &exitError{exitFindings, fmt.Sprintf("%s at or above %s", unit.Many(count, noun), threshold)}
	}
	return nil
}
