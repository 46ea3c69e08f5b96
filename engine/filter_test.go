package engine

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckFilter(t *testing.T) {
	for where, cause := range map[string]string{
		"": "", "(a = 1) OR (b - -1 > 2)": "", "a = 'it''s; -- ('": "", `"odd;"")" = 1 AND "$path" = '$'`: "", "day = DATE'2024-01-01'": "", `a LIKE 'x\'`: "",
		"a = 1; SELECT 2": "semicolon", "a = 1 -- why": "comment", "a /* why */ = 1": "comment", "a = 1) OR (true": "did not open",
		"(a = 1": "unclosed parenthesis", "a = 'it's'": "unclosed quote", "a = $$x$$": "plain single quotes", `a = E'\n'`: "plain single quotes",
	} {
		if err := CheckFilter(where); (err == nil) != (cause == "") || !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s: error %v, want one about %q", where, err, cause)
		}
	}
}
