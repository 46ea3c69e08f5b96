package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/report"
	"github.com/lakeprof/lakeprof/profile/unit"
)

// Finish adds the findings that need every table, and puts all findings in their final form.
func (a *Auditor) Finish(r *report.Report) error {
	// Only the little that the rules need is held of each table.
	var tables []*report.Table
	for t, err := range r.Tables.All() {
		if err != nil {
			return err
		}
		tables = append(tables, &report.Table{
			ID: t.ID, Source: t.Source, Namespace: t.Namespace, Name: t.Name,
			Format: t.Format, Location: t.Location, AliasOf: t.AliasOf, Bytes: t.Bytes,
		})
	}
	a.checkLocations(r, tables)
	a.checkExpectedTables(r, tables)
	if a.baseline != nil {
		findings, err := a.comingsAndGoings(r)
		if err != nil {
			return err
		}
		r.Findings, r.Baseline = append(r.Findings, findings...), a.baseline.Started
	}
	r.Findings = rollUp(r.Findings, tables)
	a.dateFindings(r.Findings)
	report.SortFindings(r.Findings)
	return nil
}

func (a *Auditor) checkLocations(r *report.Report, tables []*report.Table) {
	inCatalogs, onStorage := map[string][]*report.Table{}, []*report.Table(nil)
	catalogsWhole, anyCatalog := true, false
	for _, source := range r.Sources {
		if source.Kind != "path" {
			anyCatalog, catalogsWhole = true, catalogsWhole && source.Complete
		}
	}
	for _, table := range tables {
		switch {
		case table.Format == catalog.Other:
			// An entry that could not be described may lie anywhere.
			catalogsWhole = catalogsWhole && (table.Location != "" || table.AliasOf != "" || !hasFailed(r, table.ID))
		case table.Location == "" || table.Format == catalog.View:
		case sourceNamed(r, table.Source).Kind == "path":
			onStorage = append(onStorage, table)
		case table.AliasOf == "":
			inCatalogs[table.Location] = append(inCatalogs[table.Location], table)
		}
	}
	for _, sharing := range inCatalogs {
		a.checkShared(r, sharing)
	}
	locations := slices.Sorted(maps.Keys(inCatalogs))
	for _, table := range onStorage {
		if anyCatalog && catalogsWhole && inCatalogs[table.Location] == nil && !overlaps(locations, table.Location) {
			found := a.recorder(table)
			n := note{message: "None of the scanned catalogs lists the table at " + table.Location + ".", fix: "Register it in a catalog, or delete its files if it was dropped."}
			if table.Bytes != nil {
				n.evidence = evidence{"bytes": float64(*table.Bytes)}
			}
			found.add(unlistedTable, n)
			r.Findings = append(r.Findings, found.findings...)
		}
	}
	a.withdrawOrphans(r, tables, inCatalogs, catalogsWhole)
}

func hasFailed(r *report.Report, id string) bool {
	table, err := r.Tables.Get(id)
	return err != nil || len(table.Errors) > 0
}

// overlaps reports whether any other of the sorted locations lies inside location, or around it.
func overlaps(sorted []string, location string) bool {
	if i, _ := slices.BinarySearch(sorted, location+"/"); i < len(sorted) && strings.HasPrefix(sorted[i], location+"/") {
		return true
	}
	for at := strings.LastIndexByte(location, '/'); at > 0; at = strings.LastIndexByte(location[:at], '/') {
		if _, found := slices.BinarySearch(sorted, location[:at]); found {
			return true
		}
	}
	return false
}

func (a *Auditor) checkShared(r *report.Report, sharing []*report.Table) {
	// Hudi registers one table as t, t_ro and t_rt.
	stem := func(t *report.Table) string {
		if t.Format != catalog.Hudi {
			return t.ID
		}
		return strings.TrimSuffix(strings.TrimSuffix(t.ID, "_ro"), "_rt")
	}
	var others []string
	for _, table := range sharing[1:] {
		if stem(table) != stem(sharing[0]) {
			others = append(others, table.ID)
		}
	}
	if len(others) == 0 {
		return
	}
	found := a.recorder(sharing[0])
	found.add(sharedLocation, note{
		message:  fmt.Sprintf("Its location, %s, is also that of %s. Dropping or cleaning one can delete the other's files.", sharing[0].Location, listSome(others)),
		fix:      "Keep one entry, and remove the others without their data: CALL system.unregister_table(…)",
		evidence: evidence{"entries": float64(len(others) + 1)},
	})
	r.Findings = append(r.Findings, found.findings...)
}

// withdrawOrphans drops the orphan findings whose files could belong to another table.
func (a *Auditor) withdrawOrphans(r *report.Report, tables []*report.Table, inCatalogs map[string][]*report.Table, catalogsWhole bool) {
	locations := slices.Sorted(maps.Keys(inCatalogs))
	unsafe := map[string]bool{}
	for _, table := range tables {
		unsafe[table.ID] = !catalogsWhole || len(inCatalogs[table.Location]) > 1 || overlaps(locations, table.Location)
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return f.Rule == orphanFiles.Name && unsafe[f.Table] })
	for i := range r.Sources {
		if a.config.CheckStorage && !catalogsWhole {
			r.Sources[i].Notes = append(r.Sources[i].Notes, "Orphan files are not reported, because a catalog was only partly read and another table could own them.")
		}
	}
}

// checkExpectedTables keeps an expectation from passing because its table is gone or misspelt.
func (a *Auditor) checkExpectedTables(r *report.Report, tables []*report.Table) {
	if len(r.Sources) == 0 || slices.ContainsFunc(r.Sources, func(s report.Source) bool { return !s.Complete }) {
		return
	}
	for _, expectation := range a.config.Expectations {
		glob := expectation.Table
		if source, _, qualified := strings.Cut(glob.String(), ":"); qualified && sourceNamed(r, source) == nil ||
			slices.ContainsFunc(tables, func(t *report.Table) bool { return glob.MatchTable(t.Source, t.FullName()) }) {
			continue
		}
		found := a.recorder(&report.Table{ID: glob.String(), Name: glob.String()})
		found.add(undecided, note{message: "An expectation names this table, which the scanned sources do not have.", fix: "Restore the table, or correct the expectation."})
		r.Findings = append(r.Findings, found.findings...)
	}
}

// rollUp joins the minor findings of each namespace, so that they do not drown the rest.
func rollUp(findings []report.Finding, tables []*report.Table) []report.Finding {
	byID := map[string]*report.Table{}
	for _, table := range tables {
		byID[table.ID] = table
	}
	var kept []report.Finding
	rolled := map[string]*report.Finding{}
	for _, finding := range findings {
		rule := findRule(finding.Rule)
		if rule.rollUp == "" || finding.Severity != info || finding.Silenced != nil {
			kept = append(kept, finding)
			continue
		}
		table := byID[finding.Table]
		id := identity(rule, table.NamespaceID())
		if rolled[id] == nil {
			rolled[id] = &report.Finding{ID: id, Rule: rule.Name, Severity: info, Namespace: table.NamespaceID(), Fix: finding.Fix}
		}
		rolled[id].Subjects = append(rolled[id].Subjects, strings.TrimSuffix(catalog.JoinName(table.Name)+"."+finding.Column, "."))
	}
	for _, finding := range rolled {
		rule, noun := findRule(finding.Rule), "table"
		if rule.Group == "data" {
			noun = "column"
		}
		slices.Sort(finding.Subjects)
		finding.Message = fmt.Sprintf("%s %s: %s.", unit.Many(len(finding.Subjects), noun), rule.rollUp, listSome(finding.Subjects))
		finding.Evidence = evidence{noun + "s": float64(len(finding.Subjects))}
		kept = append(kept, *finding)
	}
	return kept
}
