package render

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/lakeprof/lakeprof/profile/report"
)

//go:embed html
var pageFiles embed.FS

// tablesPerBlock is how many tables the page decodes in order to show one.
const tablesPerBlock = 16

// HTML writes a report as one page that works offline.
//
// The report's text is never part of the markup. It travels in compressed blocks that the page's
// script decodes when it needs them, and the page's policy allows no other script and no request.
func HTML(w io.Writer, r *report.Report) error {
	top, script, err := pageSource()
	if err != nil {
		return err
	}
	columns := newPacker()
	summary, err := summarize(r, columns)
	if err != nil {
		return err
	}
	out, block := bufio.NewWriter(w), newPacker()
	fmt.Fprint(out, top)
	if err := cmp.Or(block.add(summary), block.flush(out, "summary")); err != nil {
		return err
	}
	// The script stands before the bulk, so that the overview shows while the rest is still being read.
	fmt.Fprintf(out, "<script>%s</script>\n", script)
	if err := columns.flush(out, "columns"); err != nil {
		return err
	}
	written := 0
	for table, err := range r.Tables.All() {
		if err != nil {
			return err
		}
		if err := block.add(table); err != nil {
			return err
		}
		if written++; written%tablesPerBlock == 0 || written == len(summary.Tables) {
			if err := block.flush(out, fmt.Sprint("tables-", (written-1)/tablesPerBlock)); err != nil {
				return err
			}
		}
	}
	fmt.Fprint(out, "</body>\n</html>\n")
	return out.Flush()
}

// pageSource returns the page up to its data, and its script.
func pageSource() (top, script string, err error) {
	page, pageErr := joinFiles("html/page.html")
	style, styleErr := joinFiles("html/*.css")
	script, scriptErr := joinFiles("html/*.js")
	script = "'use strict';\n" + script + "start();\n"
	top = strings.NewReplacer("{{style}}", style, "{{style-hash}}", policyHash(style), "{{script-hash}}", policyHash(script)).Replace(page)
	return top, script, cmp.Or(pageErr, styleErr, scriptErr)
}

func joinFiles(pattern string) (string, error) {
	names, err := fs.Glob(pageFiles, pattern)
	if err != nil {
		return "", err
	}
	var joined strings.Builder
	for _, name := range names {
		content, err := pageFiles.ReadFile(name)
		if err != nil {
			return "", err
		}
		joined.Write(content)
	}
	// A browser hashes the text without the carriage returns that a checkout on Windows may add.
	return strings.ReplaceAll(joined.String(), "\r", ""), nil
}

func policyHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// A packer collects values as a JSON array, and writes it into a page as gzip in base64.
type packer struct {
	packed bytes.Buffer
	zip    *gzip.Writer
	count  int
}

func newPacker() *packer {
	p := new(packer)
	p.zip = gzip.NewWriter(&p.packed)
	p.reset()
	return p
}

func (p *packer) reset() {
	p.packed.Reset()
	p.zip.Reset(&p.packed)
	p.count = 0
	fmt.Fprint(p.zip, "[")
}

func (p *packer) add(value any) error {
	if p.count++; p.count > 1 {
		fmt.Fprint(p.zip, ",")
	}
	return json.NewEncoder(p.zip).Encode(value)
}

// flush writes the values so far as the element with an id, and starts afresh.
func (p *packer) flush(w io.Writer, id string) error {
	defer p.reset()
	fmt.Fprint(p.zip, "]")
	if err := p.zip.Close(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "<script type=\"application/gzip\" id=%q>%s</script>\n", id, base64.StdEncoding.EncodeToString(p.packed.Bytes()))
	return err
}
