package render

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/lakeprof/lakeprof/profile/report"
)

type readPage struct {
	// frame is the page with its blocks of data emptied.
	frame  string
	blocks map[string]string
	policy string
	// inline holds the script and the style, by their tags.
	inline map[string]string
}

func parsePage(t *testing.T, r *report.Report) readPage {
	t.Helper()
	page := readPage{frame: string(rendered(t, HTML, r)), blocks: map[string]string{}, inline: map[string]string{}}
	document, err := html.Parse(strings.NewReader(page.frame))
	orFatal(t, err)
	for node := range document.Descendants() {
		attributes := map[string]string{}
		for _, attribute := range node.Attr {
			attributes[attribute.Key] = attribute.Val
		}
		switch {
		case attributes["type"] == "application/gzip":
			page.blocks[attributes["id"]] = textIn(node)
			page.frame = strings.Replace(page.frame, textIn(node), "", 1)
		case node.Data == "script", node.Data == "style":
			page.inline[node.Data] += textIn(node)
		case attributes["http-equiv"] == "Content-Security-Policy":
			page.policy = attributes["content"]
		}
	}
	return page
}

func TestHTMLPolicyAllowsOnlyItsOwnScriptAndStyle(t *testing.T) {
	page := parsePage(t, shopReport(t))
	want := []string{"default-src 'none';", "require-trusted-types-for 'script';"}
	for _, tag := range []string{"script", "style"} {
		sum := sha256.Sum256([]byte(page.inline[tag]))
		want = append(want, fmt.Sprintf("%s-src 'sha256-%s';", tag, base64.StdEncoding.EncodeToString(sum[:])))
	}
	for _, directive := range want {
		if !strings.Contains(page.policy, directive) {
			t.Errorf("the policy %q lacks %q", page.policy, directive)
		}
	}
}

func TestHTMLMarkupDoesNotDependOnTheReportsText(t *testing.T) {
	plain := parsePage(t, reportOfText(t, "plain")).frame
	for _, text := range append(awkwardTexts, unprintableText) {
		if parsePage(t, reportOfText(t, text)).frame != plain {
			t.Errorf("%q reached the markup", text)
		}
	}
}

func TestHTMLHoldsEveryTableWhereTheScriptLooksForIt(t *testing.T) {
	for _, size := range []int{tablesPerBlock, 2*tablesPerBlock + 1} {
		r := largeReport(t, size)
		page := parsePage(t, r)
		for i, id := range r.Tables.IDs() {
			zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(page.blocks[fmt.Sprint("tables-", i/tablesPerBlock)])))
			orFatal(t, err)
			var block []*report.Table
			orFatal(t, json.NewDecoder(zipped).Decode(&block))
			want, err := r.Tables.Get(id)
			orFatal(t, err)
			if diff := cmp.Diff(want, block[i%tablesPerBlock]); diff != "" {
				t.Fatal(diff)
			}
		}
	}
}

func TestHTMLIsTheSameFromASavedReport(t *testing.T) {
	r := shopReport(t)
	saved, err := report.Read(bytes.NewReader(rendered(t, func(w io.Writer, r *report.Report) error { return r.WriteJSON(w) }, r)))
	orFatal(t, err)
	defer func() { orFatal(t, saved.Close()) }()
	if !bytes.Equal(rendered(t, HTML, r), rendered(t, HTML, saved)) {
		t.Error("the pages differ")
	}
}
