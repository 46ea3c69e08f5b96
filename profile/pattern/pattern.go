// Package pattern matches table and column names against the globs that users write.
package pattern

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/lakeprof/lakeprof/catalog"
)

const wildcards = `*?[{\`

// A Glob matches names in any case. A * stands for any text, dots included, a ? for one
// character, and [a-c] and {a,b} for a choice. The zero Glob matches nothing.
type Glob struct {
	text     string
	compiled glob.Glob
}

// Parse compiles a glob.
func Parse(text string) (Glob, error) {
	compiled, err := glob.Compile(strings.ToLower(text))
	if err != nil || strings.Count(text, "{") != strings.Count(text, "}") {
		return Glob{}, fmt.Errorf(`%q is not a valid pattern: close each [ and {, or put a \ before it`, text)
	}
	return Glob{text, compiled}, nil
}

// UnmarshalText lets a glob stand in a configuration file.
func (g *Glob) UnmarshalText(text []byte) (err error) {
	*g, err = Parse(string(text))
	return err
}

// String returns the glob as it was written.
func (g Glob) String() string { return g.text }

// IsZero reports whether no glob was given.
func (g Glob) IsZero() bool { return g.compiled == nil }

// IsLiteral reports whether the glob has no wildcard.
func (g Glob) IsLiteral() bool { return !strings.ContainsAny(g.text, wildcards) }

// Match reports whether a dotted name matches, with or without quotes around its odd parts.
func (g Glob) Match(parts ...string) bool { return g.matchAfter("", parts) }

// MatchTable matches namespace.table, and source:namespace.table.
func (g Glob) MatchTable(source string, name catalog.Name) bool {
	return g.Match(name.Parts()...) || strings.Contains(g.text, ":") && g.matchAfter(source+":", name.Parts())
}

func (g Glob) matchAfter(prefix string, parts []string) bool {
	return !g.IsZero() && slices.ContainsFunc(spellings(prefix, parts), g.compiled.Match)
}

func spellings(prefix string, parts []string) []string {
	return []string{strings.ToLower(prefix + strings.Join(parts, ".")), strings.ToLower(prefix + catalog.JoinName(parts...))}
}

// MayMatchIn reports whether a table directly inside a namespace could match.
func (g Glob) MayMatchIn(source string, namespace []string) bool {
	fixed := strings.ToLower(g.text)
	if at := strings.IndexAny(fixed, wildcards); at >= 0 {
		fixed = fixed[:at]
	}
	return len(namespace) == 0 || slices.ContainsFunc(append(spellings("", namespace), spellings(source+":", namespace)...), func(start string) bool {
		return strings.HasPrefix(start, fixed) || strings.HasPrefix(fixed, start+".")
	})
}

// A Selection picks tables.
type Selection struct {
	// Include is empty for all tables.
	Include, Exclude []Glob
}

// Has reports whether a table is picked.
func (s Selection) Has(source string, name catalog.Name) bool {
	matches := func(g Glob) bool { return g.MatchTable(source, name) }
	return (len(s.Include) == 0 || slices.ContainsFunc(s.Include, matches)) && !slices.ContainsFunc(s.Exclude, matches)
}

// MayHaveIn reports whether a table directly inside a namespace could be picked.
func (s Selection) MayHaveIn(source string, namespace []string) bool {
	return len(s.Include) == 0 || slices.ContainsFunc(s.Include, func(g Glob) bool { return g.MayMatchIn(source, namespace) })
}

// String spells the selection, and is empty for all tables.
func (s Selection) String() string {
	var parts []string
	for _, g := range s.Include {
		parts = append(parts, g.text)
	}
	for _, g := range s.Exclude {
		parts = append(parts, "!"+g.text)
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}
