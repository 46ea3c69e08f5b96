package datafile

import (
	"net/url"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
)

func TestParseName(t *testing.T) {
	const trino = "20240131_101500_00012_abcde_0a1b2c3d-0000-4000-8000-0123456789ab"
	for name, want := range map[string]struct {
		Name
		generated, data bool
	}{
		"Orders.CSV":                     {Name{"Orders", catalog.CSV, ""}, false, true},
		"v1.2.jsonl.gz":                  {Name{"v1.2", catalog.JSONLines, Gzip}, false, true},
		"part-00000-c000.snappy.parquet": {Name{"part-00000-c000", catalog.Parquet, ""}, true, true},
		"partners.parquet":               {Name{"partners", catalog.Parquet, ""}, false, true},
		"000000_0":                       {Name{"000000_0", "", ""}, true, true},
		trino + ".gz":                    {Name{trino, "", Gzip}, true, true},
		"part-1.pdf":                     {Name{"part-1.pdf", "", ""}, true, false},
		"LICENSE":                        {Name{"LICENSE", "", ""}, false, false},
	} {
		if got := ParseName(name); got != want.Name || got.Generated() != want.generated || got.IsData() != want.data {
			t.Errorf("%s: got %+v, generated %t, data %t", name, got, got.Generated(), got.IsData())
		}
	}
}

func FuzzUnescape(f *testing.F) {
	for _, seed := range []string{"a%2Fb", "100%", "%zz", "%4", "a+b", "%C3%A9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Unescape(text)
		if want, err := url.PathUnescape(text); err == nil && got != want {
			t.Errorf("Unescape(%q) = %q, want %q", text, got, want)
		}
		if back := Unescape(url.PathEscape(text)); back != text {
			t.Errorf("%q comes back as %q", text, back)
		}
	})
}
