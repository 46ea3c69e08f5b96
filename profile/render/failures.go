package render

import (
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/report"
)

// A placedError is a failure with the source, namespace or table that it stayed local to.
type placedError struct {
	Place string `json:"place"`
	report.Error
}

func (e *placedError) subject() string { return strings.TrimSpace(e.Place + " " + e.Column) }

func place(name string, errs []report.Error) []placedError {
	placed := make([]placedError, len(errs))
	for i, e := range errs {
		placed[i] = placedError{name, e}
	}
	return placed
}

// listingErrors returns the failures of the sources and their namespaces.
func listingErrors(r *report.Report) []placedError {
	var errs []placedError
	for _, source := range r.Sources {
		errs = append(errs, place(source.Name, source.Errors)...)
		for _, namespace := range source.Namespaces {
			errs = append(errs, place(source.Name+":"+catalog.JoinName(namespace.Path...), namespace.Errors)...)
		}
	}
	return errs
}

// allErrors returns the failures of the listings, then those of the tables.
func allErrors(r *report.Report) ([]placedError, error) {
	errs := listingErrors(r)
	for table, err := range r.Tables.Outlines() {
		if err != nil {
			return nil, err
		}
		errs = append(errs, place(table.ID, table.Errors)...)
	}
	return errs, nil
}

func spellSilence(silence *report.Silence) string {
	if silence == nil {
		return ""
	}
	return "Silenced until " + silence.Until + ": " + silence.Reason
}

// caveats lists what a reader must know before taking a report for the whole lake.
func caveats(r *report.Report) []string {
	var lines []string
	if r.Stopped != "" {
		lines = append(lines, "The report is incomplete: "+r.Stopped+".")
	}
	if r.DryRun {
		lines = append(lines, "This was a dry run: no data was read.")
	}
	for _, source := range r.Sources {
		if source.Selection != "" {
			lines = append(lines, "Only a part of "+source.Name+" was scanned: "+source.Selection)
		}
	}
	return lines
}

func valuesNotice(r *report.Report) string {
	if r.HoldsValues {
		return "This report holds values from the tables' rows."
	}
	return "This report holds no values from the tables' rows."
}
