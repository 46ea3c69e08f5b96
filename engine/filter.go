package engine

import (
	"errors"

	"github.com/lakeprof/lakeprof/engine/internal/sqltext"
)

// CheckFilter makes sure that a [Request.Where] is one expression, which cannot end the
// statement that it is put in. The engine checks the rest.
func CheckFilter(where string) error {
	tokens, err := sqltext.Tokens(where)
	if err != nil {
		return err
	}
	depth := 0
	for _, token := range tokens {
		switch {
		case token.Is(";"):
			return errors.New("a filter is one condition: remove the semicolon")
		case token.Kind == sqltext.Comment:
			return errors.New("a filter cannot hold a comment: remove it")
		case token.Is("("):
			depth++
		case token.Is(")"):
			if depth--; depth < 0 {
				return errors.New("the filter closes a parenthesis that it did not open")
			}
		}
	}
	if depth > 0 {
		return errors.New("the filter has an unclosed parenthesis")
	}
	return nil
}
