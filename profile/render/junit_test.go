package render

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/profile/report"
)

// An xmlNode is any element, so that a test sees what was written and not what was meant.
type xmlNode struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []xmlNode  `xml:",any"`
	Text       string     `xml:",chardata"`
}

func (n xmlNode) attribute(name string) string {
	for _, attribute := range n.Attributes {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

func readJUnit(t *testing.T, r *report.Report) (root xmlNode) {
	t.Helper()
	orFatal(t, xml.Unmarshal(rendered(t, JUnit, r), &root))
	return root
}

func TestJUnitOutcomes(t *testing.T) {
	r := shopReport(t)
	r.Stopped = "the deadline passed"
	root := readJUnit(t, r)
	counts := func(n xmlNode) string {
		return fmt.Sprintf("%s: %s tests, %s failures, %s errors, %s skipped",
			n.XMLName.Local, n.attribute("tests"), n.attribute("failures"), n.attribute("errors"), n.attribute("skipped"))
	}
	got := []string{counts(root)}
	for _, suite := range root.Children {
		got = append(got, counts(suite))
		for _, c := range suite.Children {
			line := c.attribute("classname") + " / " + c.attribute("name")
			if len(c.Children) > 0 {
				line += " / " + strings.TrimSpace(c.Children[0].XMLName.Local+" "+c.Children[0].attribute("message"))
			}
			got = append(got, line)
		}
	}
	want := []string{
		"testsuites: 10 tests, 2 failures, 3 errors, 2 skipped",
		"testsuite: 6 tests, 0 failures, 3 errors, 1 skipped",
		"lakeprof / scan / error The report is incomplete: the deadline passed.",
		"prod:hr / scan / error cannot list",
		"prod:sales.locked / scan / error access denied",
		"prod:sales.orders / scan",
		"prod:sales.recent / scan",
		"prod:web.clicks / scan referrer / skipped Silenced until 2026-04-01: known",
		"testsuite: 4 tests, 2 failures, 0 errors, 1 skipped",
		"prod:web / no-owner / system-out",
		"prod:web.clicks / small-files / failure 900 files are small.",
		"prod:sales.orders / expect-not-null total / failure 3,214 nulls.",
		"prod:sales.orders / delete-debt / skipped Silenced until 2026-04-01: compacted on Sundays",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	if text := root.Children[1].Children[1].Children[0].Text; !strings.Contains(text, "\nFix: ALTER TABLE web.clicks EXECUTE optimize\n") {
		t.Errorf("the failure does not give the fix: %q", text)
	}
}

func TestJUnitIsValidWhateverTheBytes(t *testing.T) {
	for _, text := range append(awkwardTexts, unprintableText) {
		want := text
		if text == unprintableText {
			want = `a\x1b[31m\x00\r\n=b\u202e` + "\ufffd\ufffdz"
		}
		cases := readJUnit(t, reportOfText(t, text)).Children[1].Children
		if got := cases[0].Children[0].attribute("message"); got != want {
			t.Errorf("%q came back as %q", text, got)
		}
		if name := cases[0].attribute("name"); cases[1].attribute("name") != name+" (2)" {
			t.Errorf("two cases named %q were not told apart", name)
		}
	}
}
