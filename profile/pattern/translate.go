package pattern

import (
	"errors"
	"regexp"
	"strings"
)

// token is one step of a glob: an escaped character, a set in brackets, or any other character.
var token = regexp.MustCompile(`(?s)\\.|\[(?:\\.|[^\]\\])*\]|.`)

var errUnbalanced = errors.New("unbalanced")

// translate turns a glob into a regular expression. gobwas/glob would not do: its ? takes one
// byte of a longer character, and its a*a matches a.
func translate(glob string) (*regexp.Regexp, error) {
	var expression strings.Builder
	depth := 0
	for _, step := range token.FindAllString(glob, -1) {
		switch {
		case step == "[", step == `\`, step == "}" && depth == 0:
			return nil, errUnbalanced
		case step == "*":
			step = ".*"
		case step == "?":
			step = "."
		case step == "{":
			step, depth = "(?:", depth+1
		case step == "}":
			step, depth = ")", depth-1
		case step == "," && depth > 0:
			step = "|"
		case step[0] == '[':
			members, negated := strings.CutPrefix(step[1:len(step)-1], "!")
			if members == "" {
				return nil, errUnbalanced
			}
			if step = "[" + regexp.QuoteMeta(escaped.ReplaceAllString(members, "$1")) + "]"; negated {
				step = "[^" + step[1:]
			}
		default:
			step = regexp.QuoteMeta(strings.TrimPrefix(step, `\`))
		}
		expression.WriteString(step)
	}
	return regexp.Compile(`(?s)^(?:` + expression.String() + `)$`)
}

var escaped = regexp.MustCompile(`\\(.)`)
