package audit

import (
	"errors"
	"slices"
	"time"

	"github.com/lakeprof/lakeprof/profile/report"
)

// maxTrend is the most scans that a table's trend goes back.
const maxTrend = 60

// compareWithBaseline adds the table's drift, and extends its trend.
func (c *tableCheck) compareWithBaseline() {
	before, err := c.baseline.Tables.Get(c.Table.ID)
	if err != nil {
		c.Table.Errors = append(c.Table.Errors, report.Error{Stage: report.StageAudit, Message: "read the baseline: " + err.Error()})
	}
	if err != nil || before == nil {
		return
	}
	c.compareTables(before, c.Table)
	trend := before.Trend
	if len(trend) == 0 && described(before) {
		trend = append(trend, trendPoint(before, c.baseline.Started))
	}
	if described(c.Table) {
		trend = append(trend, trendPoint(c.Table, c.now.Truncate(time.Second)))
	}
	c.Table.Trend = trend[max(0, len(trend)-maxTrend):]
}

func trendPoint(table *report.Table, at time.Time) report.TrendPoint {
	point := report.TrendPoint{Time: at, Files: table.Files, Bytes: table.Bytes}
	if rows, exact := table.WholeRows().Exact(); exact {
		point.Rows = &rows
	}
	return point
}

// Diff returns the drift from one saved report to another.
func Diff(config Config, before, after *report.Report) ([]report.Finding, error) {
	a := New(config, before)
	findings, err := a.comingsAndGoings(after)
	if err != nil {
		return nil, err
	}
	for table, err := range after.Tables.All() {
		if err != nil {
			return nil, err
		}
		old, err := before.Tables.Get(table.ID)
		if err != nil {
			return nil, err
		}
		if old != nil {
			r := a.recorder(table)
			r.compareTables(old, table)
			findings = append(findings, r.findings...)
		}
	}
	report.SortFindings(findings)
	return findings, nil
}

// comingsAndGoings finds the tables that only one of the baseline and the report has.
func (a *Auditor) comingsAndGoings(current *report.Report) ([]report.Finding, error) {
	added, addedErr := onlyIn(current, a.baseline)
	dropped, droppedErr := onlyIn(a.baseline, current)
	var findings []report.Finding
	for _, table := range added {
		r := a.recorder(table)
		r.add(tableAdded, note{message: "The table is new."})
		findings = append(findings, r.findings...)
	}
	for _, table := range dropped {
		r := a.recorder(table)
		r.add(tableDropped, note{message: "The table is gone.", fix: "If this was not intended, restore it before its files are cleaned up."})
		findings = append(findings, r.findings...)
	}
	return findings, errors.Join(addedErr, droppedErr)
}

// onlyIn returns the tables of one report that the other would have listed, had they existed.
func onlyIn(having, lacking *report.Report) ([]*report.Table, error) {
	var tables []*report.Table
	others := lacking.Tables.IDs()
	for _, id := range having.Tables.IDs() {
		if _, inBoth := slices.BinarySearch(others, id); inBoth {
			continue
		}
		table, err := having.Tables.Get(id)
		if err != nil {
			return nil, err
		}
		if wouldList(lacking, sourceNamed(having, table.Source), table) {
			table.Columns = nil
			tables = append(tables, table)
		}
	}
	return tables, nil
}

func sourceNamed(r *report.Report, name string) *report.Source {
	if i := slices.IndexFunc(r.Sources, func(s report.Source) bool { return s.Name == name }); i >= 0 {
		return &r.Sources[i]
	}
	return nil
}

// wouldList reports whether a report looked at the place where another source had a table.
func wouldList(r *report.Report, theirs *report.Source, table *report.Table) bool {
	source := sourceNamed(r, table.Source)
	if source == nil || theirs == nil || r.Stopped != "" || source.Selection != "" && source.Selection != theirs.Selection {
		return false
	}
	listingFailed := func(e report.Error) bool { return e.Stage == report.StageCatalog }
	return !slices.Contains(source.Hidden, table.ID) && !slices.ContainsFunc(source.Errors, listingFailed) &&
		!slices.ContainsFunc(source.Namespaces, func(n report.Namespace) bool {
			return len(n.Errors) > 0 && len(n.Path) <= len(table.Namespace) && slices.Equal(n.Path, table.Namespace[:len(n.Path)])
		})
}

// dateFindings sets when each finding was first seen, and whether it is new or worse.
func (a *Auditor) dateFindings(findings []report.Finding) {
	known := map[string]report.Finding{}
	if a.baseline != nil {
		for _, finding := range a.baseline.Findings {
			known[finding.ID] = finding
		}
	}
	for i := range findings {
		finding, rule := &findings[i], findRule(findings[i].Rule)
		finding.FirstSeen, finding.New = a.now.Format(time.DateOnly), true
		// Drift is an event, so it is new each time.
		if old, seen := known[finding.ID]; seen && rule.Group != groupDrift {
			finding.FirstSeen, finding.New = old.FirstSeen, isWorse(rule, &old, finding)
		}
	}
}

func isWorse(rule *Rule, old, now *report.Finding) bool {
	gained := func(subject string) bool {
		_, had := slices.BinarySearch(old.Subjects, subject)
		return !had
	}
	return now.Severity.Compare(old.Severity) > 0 || old.Silenced != nil && now.Silenced == nil ||
		slices.ContainsFunc(now.Subjects, gained) || old.Evidence[rule.measure] > 0 && now.Evidence[rule.measure] >= 2*old.Evidence[rule.measure]
}

// NextBaseline returns what a later scan should be compared with: the report, plus what the
// baseline knew of the tables that this scan could not read or did not look at. So one bad
// night neither hides drift nor makes old findings new. The caller closes the result.
func (a *Auditor) NextBaseline(current *report.Report) (_ *report.Report, err error) {
	next, err := report.New()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, next.Close())
		}
	}()
	next.Header, next.Findings = current.Header, slices.Clone(current.Findings)
	failed := map[string]bool{}
	for table, err := range current.Tables.All() {
		if err == nil {
			failed[table.ID] = slices.ContainsFunc(table.Errors, func(e report.Error) bool { return e.Column == "" && e.Stage != report.StageAudit })
			err = next.Tables.Put(table)
		}
		if err != nil {
			return nil, err
		}
	}
	if a.baseline != nil {
		if err := a.carryOver(current, next, failed); err != nil {
			return nil, err
		}
	}
	return next, next.Recount()
}

// carryOver copies from the baseline what the current report cannot tell. Failed has a key for each current table.
func (a *Auditor) carryOver(current, next *report.Report, failed map[string]bool) error {
	kept := map[string]bool{}
	for old, err := range a.baseline.Tables.All() {
		if err != nil {
			return err
		}
		if unread, listed := failed[old.ID]; listed && !unread || !listed && wouldList(current, sourceNamed(a.baseline, old.Source), old) {
			continue
		}
		kept[old.ID], kept[old.NamespaceID()] = true, true
		a.maskAgain(old)
		if err := next.Tables.Put(old); err != nil {
			return err
		}
	}
	next.Sources = slices.Clone(next.Sources)
	for _, old := range a.baseline.Sources {
		switch source := sourceNamed(next, old.Name); {
		case source == nil:
			next.Sources = append(next.Sources, old)
		case old.Complete && a.baseline.Stopped == "":
			*source = old // with the tables kept above, the list is still whole
		}
	}
	if a.baseline.Stopped == "" {
		next.Stopped = ""
	}
	positions := map[string]int{}
	for i, finding := range next.Findings {
		positions[finding.ID] = i
	}
	for _, old := range a.baseline.Findings {
		i, again := positions[old.ID]
		switch {
		case !kept[old.Table+old.Namespace]:
		case again:
			next.Findings[i].Subjects = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Subjects, next.Findings[i].Subjects))))
		default:
			old.Message = old.Rule // only its identity is needed, and the text may cite a value
			next.Findings = append(next.Findings, old)
		}
	}
	return nil
}

// maskAgain applies today's mask to a table that was saved under an earlier one.
func (a *Auditor) maskAgain(table *report.Table) {
	c := &tableCheck{recorder: a.recorder(table), Subject: &Subject{Table: table}}
	for path, column := range table.AllColumns() {
		field := &Field{Column: column}
		field.Path, field.Name = path, column.Name
		column.Masked = column.Masked || a.config.Mask.All || c.names(a.config.Mask.Columns, field)
	}
	table.Mask()
}
