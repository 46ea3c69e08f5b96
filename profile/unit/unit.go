// Package unit reads and writes sizes, durations and shares the way people type them.
package unit

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Bytes is a size, written like 10GiB or 500 MB.
type Bytes int64

// UnmarshalText reads a size above zero.
func (b *Bytes) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	// The library takes a comma for a thousands separator, so 1,5GB would be 15 GB.
	if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is no size: write one above zero, such as 500MB or 1.5GiB", text)
	}
	*b = Bytes(size)
	return nil
}

func (b Bytes) String() string { return humanize.IBytes(uint64(max(b, 0))) }

// Duration is a length of time, written like 90s, 1h30m or 7d.
type Duration time.Duration

// Day is 24 hours.
const Day = Duration(24 * time.Hour)

// UnmarshalText reads a duration above zero.
func (d *Duration) UnmarshalText(text []byte) error {
	trimmed := strings.ReplaceAll(string(text), " ", "")
	parsed, err := time.ParseDuration(trimmed)
	if days, inDays := strings.CutSuffix(trimmed, "d"); inDays {
		if parsed, err = time.ParseDuration(days + "h"); parsed > math.MaxInt64/24 || parsed < 0 || strings.ContainsAny(days, "hms") {
			parsed = 0
		}
		parsed *= 24
	}
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is no duration: write one above zero with its unit, such as 90s, 30m, 12h or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}

// String rounds to days or hours where the duration is at least two of them.
func (d Duration) String() string {
	switch exact := time.Duration(d); {
	case d >= 2*Day:
		return fmt.Sprintf("%.0f days", exact.Hours()/24)
	case exact >= 2*time.Hour:
		return fmt.Sprintf("%.0f hours", exact.Hours())
	default:
		return exact.Round(time.Second).String()
	}
}

// A Share is a part of a whole, written like 10% or 0.1.
type Share float64

// UnmarshalText reads a share above 0 and at most 1.
func (s *Share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		value /= 100
	}
	if err != nil || math.IsNaN(value) || value <= 0 || value > 1 {
		return fmt.Errorf("%q is no share: write a percentage such as 10%%, or a fraction such as 0.1", text)
	}
	*s = Share(value)
	return nil
}

// String writes a percentage that never rounds some to none, or most to all.
func (s Share) String() string {
	switch percent := float64(s) * 100; {
	case percent > 0 && percent < 0.1:
		return "<0.1%"
	case percent > 99.9 && percent < 100:
		return ">99.9%"
	default:
		return strings.TrimSuffix(strconv.FormatFloat(percent, 'f', 1, 64), ".0") + "%"
	}
}

// Count writes a number with thousands separators.
func Count(n int64) string { return humanize.Comma(n) }

// Many writes a count and its noun, which takes an s unless there is one.
func Many[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}
