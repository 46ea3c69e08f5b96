package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Severity says how much a finding matters.
type Severity string

// The severities, from least to most.
const (
	SeverityInfo    Severity = "info"
	SeverityWarning Severity = "warning"
	SeverityError   Severity = "error"
)

var severities = []Severity{SeverityInfo, SeverityWarning, SeverityError}

// Compare orders severities from least to most.
func (s Severity) Compare(other Severity) int {
	return cmp.Compare(slices.Index(severities, s), slices.Index(severities, other))
}

// UnmarshalText refuses a severity that does not exist.
func (s *Severity) UnmarshalText(text []byte) error {
	if *s = Severity(strings.ToLower(string(text))); !slices.Contains(severities, *s) {
		return fmt.Errorf("%q is no severity: use error, warning or info", text)
	}
	return nil
}

// A Finding is something that a rule found.
type Finding struct {
	// ID is the same from run to run for the same rule and subject.
	ID       string   `json:"id"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Table is a table's id. A finding about a whole namespace has Namespace instead.
	Table     string `json:"table,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Column    string `json:"column,omitempty"`
	// Check is the name of the saved check that the finding comes from.
	Check   string `json:"check,omitempty"`
	Message string `json:"message"`
	// Fix is what to do, and the exact statement where there is one. lakeprof never runs it.
	Fix string `json:"fix,omitempty"`
	// Evidence holds the numbers in the message, by name.
	Evidence map[string]float64 `json:"evidence,omitempty"`
	// Subjects lists the tables or columns that a namespace's finding stands for.
	Subjects []string `json:"subjects,omitempty"`
	// FirstSeen is the date of the first scan in an unbroken run of scans that had this finding.
	FirstSeen string `json:"first_seen,omitempty"`
	// New says that the baseline did not have the finding, or had a milder form of it.
	New      bool     `json:"new,omitempty"`
	Silenced *Silence `json:"silenced,omitempty"`
}

// A Silence is the configuration's word that something is known.
type Silence struct {
	Reason string `json:"reason"`
	// Until is the last day on which it holds.
	Until string `json:"until"`
}

// Subject names what the finding is about.
func (f *Finding) Subject() string {
	if f.Column != "" {
		return f.Table + " " + f.Column
	}
	return cmp.Or(f.Table, f.Namespace)
}

// SortFindings puts the worst first and silenced ones last, in a stable order.
func SortFindings(findings []Finding) {
	rank := func(f Finding) int {
		if f.Silenced != nil {
			return 1
		}
		return 0
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), b.Severity.Compare(a.Severity), cmp.Compare(a.Table+a.Namespace, b.Table+b.Namespace),
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Column, b.Column), cmp.Compare(a.ID, b.ID))
	})
}
