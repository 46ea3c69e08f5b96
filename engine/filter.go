package engine

import (
	"errors"
	"regexp"
	"strings"
)

// CheckFilter makes sure that a [Request.Where] is one expression, which cannot end the
// statement that it is put in. The engine checks the rest.
func CheckFilter(where string) error {
	var quote byte
	depth := 0
	for i := range len(where) {
		c := where[i]
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '$', c == '\'' && escapePrefix.MatchString(where[:i]):
			return errors.New("a filter's texts must be in plain single quotes: remove the $ or E before them")
		case c == '\'', c == '"':
			quote = c
		case c == ';':
			return errors.New("a filter is one condition: remove the semicolon")
		case strings.HasPrefix(where[i:], "--"), strings.HasPrefix(where[i:], "/*"):
			return errors.New("a filter cannot hold a comment: remove it")
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return errors.New("the filter closes a parenthesis that it did not open")
			}
		}
	}
	switch {
	case quote != 0:
		return errors.New("the filter has an unclosed quote: write a quote inside a text twice")
	case depth > 0:
		return errors.New("the filter has an unclosed parenthesis")
	}
	return nil
}

// escapePrefix is the E of E'...', inside which a backslash would hide a quote from this check.
var escapePrefix = regexp.MustCompile(`(?:^|[^\pL_])[eE]$`)
