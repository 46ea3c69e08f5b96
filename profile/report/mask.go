package report

import (
	"maps"
	"regexp"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

// Withheld stands in a message for a value that is masked.
const Withheld = "(masked)"

// quoted finds the values that an engine's error message may cite.
var quoted = regexp.MustCompile(`'[^']*'|"[^"]*"`)

// Mask removes the values of every column that is marked as Masked, and of the fields inside one.
func (t *Table) Mask() {
	masked := map[string]bool{}
	for path, column := range t.AllColumns() {
		if column.Masked = column.Masked || masked[catalog.JoinName(path[:len(path)-1]...)]; column.Masked {
			masked[catalog.JoinName(path...)] = true
			column.Values = Values{}
			if t.Partitioning != nil && strings.Contains(strings.Join(t.Partitioning.Fields, " "), column.Name) {
				t.Partitioning.Largest = ""
			}
		}
	}
	for i, failure := range t.Errors {
		if masked[failure.Column] {
			t.Errors[i].Message = quoted.ReplaceAllLiteralString(failure.Message, Withheld)
		}
	}
	// Spark keeps each column's minimum, maximum and histogram among the properties.
	maps.DeleteFunc(t.Properties, func(key, _ string) bool { return strings.HasPrefix(key, "spark.sql.statistics.colStats.") })
}

func (t *Table) holdsValues() bool {
	for _, column := range t.AllColumns() {
		if column.Values != (Values{}) {
			return true
		}
	}
	return t.Partitioning != nil && t.Partitioning.Largest != ""
}
