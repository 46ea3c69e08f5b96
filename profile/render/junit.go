package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/lakeprof/lakeprof/profile/report"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitDocument struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Timestamp string      `xml:"timestamp,attr,omitempty"`
	Cases     []junitCase `xml:"testcase"`

	// seen counts the cases of each class and name.
	seen map[[2]string]int
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit writes a report as test results for a CI system. A finding of severity error or warning is a
// failure, whatever could not be read is an error, and whatever is silenced is skipped.
func JUnit(w io.Writer, r *report.Report) error {
	document := &junitDocument{Name: "lakeprof"}
	scan, audit := document.addSuite("scan", r), document.addSuite("findings", r)
	if r.Stopped != "" {
		document.add(scan, errorCase(placedError{"lakeprof", report.Error{Message: "The report is incomplete: " + r.Stopped + "."}}))
	}
	for _, e := range listingErrors(r) {
		document.add(scan, errorCase(e))
	}
	for table, err := range r.Tables.All() {
		if err != nil {
			return err
		}
		if len(table.Errors) == 0 {
			document.add(scan, junitCase{Class: table.ID, Name: "scan"})
		}
		for _, e := range place(table.ID, table.Errors) {
			document.add(scan, errorCase(e))
		}
	}
	for i := range r.Findings {
		document.add(audit, findingCase(&r.Findings[i]))
	}
	for _, check := range r.Checks {
		if check.Outcome == report.Passed {
			document.add(audit, junitCase{Class: cmp.Or(check.Table, "check:"+check.Name), Name: check.Name, Output: Printable(check.Summary)})
		}
	}
	encoded, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	return err
}

func (d *junitDocument) addSuite(name string, r *report.Report) *junitSuite {
	suite := &junitSuite{Name: name, seen: map[[2]string]int{}}
	if !r.Started.IsZero() {
		suite.Timestamp = r.Started.UTC().Format("2006-01-02T15:04:05")
	}
	d.Suites = append(d.Suites, suite)
	return suite
}

func (d *junitDocument) add(suite *junitSuite, c junitCase) {
	c.Class, c.Name = Printable(c.Class), Printable(strings.TrimSpace(c.Name))
	// Some CI systems show only one of the cases that share a class and a name.
	key := [2]string{c.Class, c.Name}
	if suite.seen[key]++; suite.seen[key] > 1 {
		c.Name += fmt.Sprintf(" (%d)", suite.seen[key])
	}
	suite.Cases = append(suite.Cases, c)
	for _, counts := range []*junitCounts{&d.junitCounts, &suite.junitCounts} {
		counts.Tests++
		switch {
		case c.Failure != nil:
			counts.Failures++
		case c.Error != nil:
			counts.Errors++
		case c.Skipped != nil:
			counts.Skipped++
		}
	}
}

func errorCase(e placedError) junitCase {
	c := junitCase{Class: e.Place, Name: "scan " + e.Column}
	if e.Silenced != nil {
		c.Skipped, c.Output = &junitOutcome{Message: Printable(spellSilence(e.Silenced))}, printableLines(e.Message)
	} else {
		c.Error = &junitOutcome{Message: Printable(e.Message), Type: Printable(string(e.Stage)), Text: printableLines(e.Message)}
	}
	return c
}

func findingCase(f *report.Finding) junitCase {
	text := Printable(f.Message)
	for _, detail := range [][2]string{
		{"Fix", f.Fix}, {"Evidence", spellEvidence(f.Evidence)}, {"Subjects", strings.Join(f.Subjects, ", ")}, {"First seen", f.FirstSeen},
	} {
		if detail[1] != "" {
			text += "\n" + detail[0] + ": " + Printable(detail[1])
		}
	}
	c := junitCase{Class: cmp.Or(f.Table, f.Namespace, "lakeprof"), Name: f.Rule + " " + f.Column}
	switch {
	case f.Silenced != nil:
		c.Skipped, c.Output = &junitOutcome{Message: Printable(spellSilence(f.Silenced))}, text
	case f.Severity == report.SeverityInfo:
		c.Output = text
	default:
		c.Failure = &junitOutcome{Message: Printable(f.Message), Type: string(f.Severity), Text: text}
	}
	return c
}
