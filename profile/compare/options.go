// Package compare says whether two tables hold the same rows, and where they differ.
//
// The engine turns each cell into a canonical text, hashes whole rows and adds the
// hashes up. Only counts, checksums and a few example rows come back.
package compare

import (
	"errors"
	"fmt"

	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile/audit"
	"github.com/lakeprof/lakeprof/profile/pattern"
)

const (
	defaultExamples = 5
	maxExamples     = 100
	maxTimeDigits   = 6
)

// Options say what is compared. Columns go by their names in A, in any case.
type Options struct {
	// Key names the columns that identify a row.
	Key []string `yaml:"key"`
	// Where is a condition on the rows of both sides, in the engine's SQL.
	Where string `yaml:"where"`
	// Ignore leaves columns out, by their name on either side.
	Ignore []pattern.Glob `yaml:"ignore"`
	// Rename maps a column's name in A to its name in B.
	Rename map[string]string `yaml:"rename"`
	// By breaks the result down by columns, or by year, month, day or hour of one, as in
	// day(created). Empty means by the partitions of A or else B.
	By []string `yaml:"by"`
	// StrictTypes makes a difference of every type that would be normalised.
	StrictTypes bool `yaml:"strict_types"`
	// RoundTimes and CutTimes, if set, keep only so many digits after the second of each timestamp.
	RoundTimes *int `yaml:"round_times"`
	CutTimes   *int `yaml:"cut_times"`
	// Examples is the most example rows of each kind. Nil means 5.
	Examples *int `yaml:"examples"`

	// Mask says which values are withheld, beside those that look personal.
	Mask audit.Mask `yaml:"-"`
	// TableBytes is the largest table that is read, and RunBytes the most that all
	// statements read together. Zero means a scan's default.
	TableBytes int64 `yaml:"-"`
	RunBytes   int64 `yaml:"-"`
}

// Check finds the mistakes that show without the tables.
func (o *Options) Check() error {
	if err := engine.CheckFilter(o.Where); err != nil {
		return err
	}
	if o.RoundTimes != nil && o.CutTimes != nil {
		return errors.New("times are either rounded or cut: choose the one that the copy did")
	}
	for _, digits := range []*int{o.RoundTimes, o.CutTimes} {
		if digits != nil && (*digits < 0 || *digits > maxTimeDigits) {
			return fmt.Errorf("times keep 0 to %d digits after the second, not %d", maxTimeDigits, *digits)
		}
	}
	if n := o.examples(); n < 0 || n > maxExamples {
		return fmt.Errorf("the number of examples is 0 to %d, not %d", maxExamples, n)
	}
	return nil
}

func (o *Options) examples() int {
	if o.Examples == nil {
		return defaultExamples
	}
	return *o.Examples
}
