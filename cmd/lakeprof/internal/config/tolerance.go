package config

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/profile/unit"
)

// A Tolerance is how many failures a scan may have and still count as complete.
type Tolerance struct {
	count int64
	share unit.Share
	given bool
}

// UnmarshalText reads a number of tables, or a percentage of them.
func (t *Tolerance) UnmarshalText(text []byte) (err error) {
	*t = Tolerance{given: true}
	switch trimmed := strings.TrimSpace(string(text)); {
	case trimmed == "0%":
	case strings.HasSuffix(trimmed, "%"):
		err = t.share.UnmarshalText(text)
	default:
		t.count, err = strconv.ParseInt(trimmed, 10, 64)
	}
	if err != nil || t.count < 0 {
		return fmt.Errorf("%q is no tolerance: write a number of tables such as 5, or a percentage such as 2%%", text)
	}
	return nil
}

// Allows reports whether so many failures among so many tables are tolerated.
func (t Tolerance) Allows(failed, tables int64) bool {
	return failed <= t.count || float64(failed) <= float64(t.share)*float64(tables)+1e-9
}
