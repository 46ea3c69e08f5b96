package catalog_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lakeprof/lakeprof/catalog"
)

func TestNames(t *testing.T) {
	for text, parts := range map[string][]string{
		"Sales.größe-1":        {"Sales", "größe-1"},
		`a."b.c"."d e"`:        {"a", "b.c", "d e"},
		`""."""".""""""."x"""`: {"", `"`, `""`, `x"`},
	} {
		name := catalog.Name{Namespace: parts[:len(parts)-1], Table: parts[len(parts)-1]}
		if got, err := catalog.SplitName(text); name.String() != text || !slices.Equal(got, parts) {
			t.Errorf("%q joins to %s, and %s splits to %q, %v", parts, name, text, got, err)
		}
	}
	for _, text := range []string{"", "a.", ".a", "a..b", `a."b`, `"a""`} {
		if parts, err := catalog.SplitName(text); err == nil {
			t.Errorf("SplitName(%q) = %q, want an error", text, parts)
		}
	}
}

func TestAnyNameSurvivesJoining(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.StringMatching(`[a."]*`)), 1, 4).Draw(t, "parts")
		if got, err := catalog.SplitName(catalog.JoinName(parts...)); !slices.Equal(got, parts) {
			t.Fatalf("%q comes back as %q, %v", parts, got, err)
		}
	})
}
