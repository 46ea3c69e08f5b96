package catalog

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Name identifies a table inside one catalog. Its parts may hold any character.
type Name struct {
	Namespace []string
	Table     string
}

// Parts returns the namespace's levels followed by the table's name.
func (n Name) Parts() []string { return append(slices.Clone(n.Namespace), n.Table) }

// String joins the name's parts as [JoinName] does.
func (n Name) String() string { return JoinName(n.Parts()...) }

// JoinName joins parts with dots. A part with anything but letters, digits, _ and -
// is put in double quotes, so that [SplitName] gives the same parts back.
func JoinName(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = part
		if part == "" || strings.ContainsFunc(part, needsQuotes) {
			quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
	}
	return strings.Join(quoted, ".")
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
}

// SplitName cuts a dotted name into its parts. Inside double quotes a dot is an
// ordinary character and a doubled quote stands for one.
func SplitName(name string) ([]string, error) {
	var parts []string
	var part strings.Builder
	quoted, wasQuoted := false, false
	for i := 0; i <= len(name); i++ {
		switch {
		case i == len(name) && quoted:
			return nil, fmt.Errorf("name %s has an unclosed quote: write a quote inside a name twice", name)
		case i == len(name), name[i] == '.' && !quoted:
			if part.Len() == 0 && !wasQuoted {
				return nil, fmt.Errorf("name %q has an empty part: put a part that holds a dot in double quotes", name)
			}
			parts = append(parts, part.String())
			part.Reset()
			wasQuoted = false
		case quoted && strings.HasPrefix(name[i:], `""`):
			part.WriteByte('"')
			i++
		case name[i] == '"':
			quoted, wasQuoted = !quoted, true
		default:
			part.WriteByte(name[i])
		}
	}
	return parts, nil
}
