package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestReadsWhatPeopleType(t *testing.T) {
	file, err := parse([]byte("\uFEFF" + strings.ReplaceAll(`
sources:
  prod:
    url: glue://eu-west-1
    governed: Yes
    catalog: {catalog_id: 012345678901}
scan: {max_table_bytes: 10 GiB, max_run_bytes: 2TB, timeout: 2d, max_failed: 5, level: Basic, fail_on: Warning}
tables:
  - {match: "sales.*", sample: 10%}
  - {match: web.events, sample: 0.25}
audit:
  silences:
    - {rule: small-files, reason: known, until: 2027-03-31}
  expectations:
    - table: t
      columns:
        price: {min: 0, max: 99.90, accepted_values: [1, 007, yes]}
`, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	prod, price := file.Sources["prod"], file.Audit.Expectations[0].Columns["price"]
	for name, ok := range map[string]bool{
		"yes is true":                   prod.Governed,
		"an account keeps its zero":     file.Resolver().Text(prod.Catalog.CatalogID) == "012345678901",
		"sizes":                         file.Scan.MaxTableBytes == 10<<30 && file.Scan.MaxRunBytes == 2e12,
		"days":                          time.Duration(file.Scan.Timeout) == 48*time.Hour,
		"any case":                      file.Scan.Level == "basic" && file.Scan.FailOn == "warning",
		"a tolerance":                   file.Scan.MaxFailed.Allows(5, 10) && !file.Scan.MaxFailed.Allows(6, 1000),
		"shares":                        file.Tables[0].Sample == 0.1 && file.Tables[1].Sample == 0.25,
		"a date":                        file.Audit.Silences[0].Until == "2027-03-31",
		"values stay as they are typed": *price.Min == "0" && *price.Max == "99.90" && strings.Join(price.AcceptedValues, " ") == "1 007 yes",
	} {
		if !ok {
			t.Errorf("%s: got %+v", name, file)
		}
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"sources:\n  a:\n    uri: x\n":                       `line 3: there is no key "uri"; did you mean url\?`,
		"sources:\n  a:\n    url: x\n    password: hunter2":  `line 4: password does not belong here, but under catalog or engines`,
		"scan:\n  timeout: 30\n":                             `line 2: "30" is no duration`,
		"scan:\n  level: deep\n":                             `line 2: "deep" is no level`,
		"sources:\n  a:\n    url: x\n    include: sales.*\n": `line 4: expected a list`,
		"sources:\n  a:\n    url: x\n    governed: maybe\n":  `line 4: "maybe" is neither`,
		"sources:\n  a: {url: x}\n  a: {url: hunter2}\n":     `line 3: .*"a" already defined`,
		"sources:\n  a:\n    engine: none\n":                 `source a needs a url`,
		"engines:\n  e:\n    url: [hunter2]\n":               `line 3: expected a text`,
		"audit:\n  severities: {smal-files: off}\n":          `no rule "smal-files"`,
		"tables:\n  - {match: a.b, where: \"x = 'y\"}\n":     `unclosed quote`,
		"scan: {queries: 2}\n---\nscan: {queries: 3}\n":      `second document`,
		"scan: {queries: many}\n":                            `line 1: expected a value of type int`,
		"# gr\xf6\xdfe\n":                                    `not UTF-8`,
	} {
		_, err := parse([]byte(text))
		if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s and no secret", text, err, want)
		}
	}
}

func TestSecretsComeFromTheEnvironmentOrAFile(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"token": "from-file\r\n",
		"c.yaml": `
engines:
  used: {url: "https://${TRINO_HOST}:443", password: "a$b $${kept}", token: {file: token}}
  unused: {url: "${LAKEPROF_UNSET}"}
`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("TRINO_HOST", "trino")
	file, err := Load(filepath.Join(dir, "c.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	r, used := file.Resolver(), file.Engines["used"]
	if got, want := r.Text(used.URL)+"|"+r.Text(used.Password)+"|"+r.Text(used.Token), "https://trino:443|a$b ${kept}|from-file"; got != want || r.Err() != nil {
		t.Errorf("got %q and %v, want %q", got, r.Err(), want)
	}
	if r.Text(file.Engines["unused"].URL); r.Err() == nil || !strings.Contains(r.Err().Error(), "LAKEPROF_UNSET is not set") {
		t.Errorf("got %v, want the variable's name", r.Err())
	}
}

// Every example in the manual is a configuration that loads.
func TestDocumentedExamplesLoad(t *testing.T) {
	pages, _ := filepath.Glob("../../../../docs/*.md")
	examples := 0
	for _, page := range append(pages, "../../../../README.md") {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(content, -1) {
			if strings.HasPrefix(string(block[1]), "# .git") {
				continue // a CI system's file
			}
			examples++
			if _, err := parse(block[1]); err != nil {
				t.Errorf("%s: %v\n%s", page, err, block[1])
			}
		}
	}
	if examples == 0 {
		t.Error("no example was found")
	}
}
