package pattern

import (
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lakeprof/lakeprof/catalog"
)

func globs(t *testing.T, texts ...string) (parsed []Glob) {
	t.Helper()
	for _, text := range texts {
		g, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, g)
	}
	return parsed
}

func name(parts ...string) catalog.Name {
	return catalog.Name{Namespace: parts[:len(parts)-1], Table: parts[len(parts)-1]}
}

func TestMatchTable(t *testing.T) {
	orders := name("Sales", "orders")
	for _, test := range []struct {
		glob  string
		table catalog.Name
		want  bool
	}{
		{"sales.ORDERS", orders, true}, {"*", orders, true}, {"*.ord?rs", orders, true}, {"orders", orders, false},
		{"prod:sales.*", orders, true}, {"test:sales.*", orders, false}, {"prod*", orders, false},
		{"{hr,sal*}.{orders,x}", orders, true}, {"sales.orders{,_old}", orders, true}, {"[!s]*", orders, false}, {"[r-t]*", orders, true},
		{"sales.*", name("sales", "eu", "orders"), true}, {"sales.*", name("sales_eu", "orders"), false},
		{`a."b.c"`, name("a", "b.c"), true}, {"a.b c", name("a", "b c"), true}, {`a\*`, name("a*"), true}, {`a\*`, name("ab"), false},
		{"a,b", name("a,b"), true}, {"a*", name("a\nb"), true}, {"orders*orders", name("orders"), false},
	} {
		if got := globs(t, test.glob)[0].MatchTable("prod", test.table); got != test.want {
			t.Errorf("%s matches %s: %v", test.glob, test.table, got)
		}
	}
	if (Glob{}).Match("") {
		t.Error("the zero glob matches")
	}
}

func TestInvalidGlobs(t *testing.T) {
	for _, text := range []string{"[a", "{a,b", "a}", `a\`, "[z-a]", "[]"} {
		if err := new(Glob).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), "not a valid pattern") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

// Without slashes and braces, the standard library's globs mean the same.
func TestAgreesWithPathMatch(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "é", "*", "?", "[a-b]"}), 1, 5)
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(pieces.Draw(r, "glob"), "")
		g := globs(t, text)[0]
		for _, table := range rapid.SliceOfN(rapid.StringMatching(`[abé]{1,4}`), 20, 20).Draw(r, "names") {
			if want, _ := path.Match(text, table); g.Match(table) != want {
				r.Fatalf("%s should match %s: %v", text, table, want)
			}
		}
	})
}

func TestSelections(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", ".", "*", "*", "?", " ", "&", "!", `"`, "s:"}), 1, 3)
	glob := rapid.Map(pieces, func(p []string) Glob { return globs(t, strings.Join(p, ""))[0] })
	selection := rapid.Custom(func(r *rapid.T) Selection {
		return Selection{Include: rapid.SliceOfN(glob, 0, 3).Draw(r, "in"), Exclude: rapid.SliceOfN(glob, 0, 1).Draw(r, "out")}
	})
	table := rapid.Map(rapid.SliceOfN(rapid.StringMatching(`[ab &!]{1,2}`), 1, 3), func(parts []string) catalog.Name { return name(parts...) })
	rapid.Check(t, func(r *rapid.T) {
		first, second := selection.Draw(r, "first"), selection.Draw(r, "second")
		text := strings.Trim(first.String()+" & "+second.String(), " &")
		for _, n := range rapid.SliceOfN(table, 20, 20).Draw(r, "tables") {
			if want := first.Has("s", n) && second.Has("s", n); Picks(text, "s", n) != want {
				r.Fatalf("%s should pick %s: %v", text, n, want)
			}
			if first.Has("s", n) && !first.MayHaveIn("s", n.Namespace) {
				r.Fatalf("%s picks %s but skips its namespace", first, n)
			}
		}
	})
}

func TestSelectionSkipsOtherNamespaces(t *testing.T) {
	s := Selection{Include: globs(t, "sales.*"), Exclude: globs(t, "*.tmp_*")}
	if s.MayHaveIn("prod", []string{"hr"}) || s.Has("prod", name("sales", "tmp_1")) || !s.Has("prod", name("sales", "orders")) {
		t.Errorf("%s picks the wrong tables", s)
	}
}
