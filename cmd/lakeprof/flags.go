package main

import (
	"encoding"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/pattern"
)

// textFlag defines a flag for a value that parses itself.
func textFlag(flags *pflag.FlagSet, into encoding.TextUnmarshaler, name, usage string) {
	flags.Func(name, usage, func(text string) error { return into.UnmarshalText([]byte(text)) })
}

// choiceFlag defines a flag with a few values. The first is the default.
func choiceFlag[T ~string](flags *pflag.FlagSet, into *T, name, usage string, choices ...T) {
	*into = choices[0]
	listed := strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", ")
	flags.Func(name, fmt.Sprintf("%s: %s (default %s)", usage, listed, choices[0]), func(text string) error {
		if *into = T(strings.ToLower(text)); !slices.Contains(choices, *into) {
			return fmt.Errorf("use one of %s", listed)
		}
		return nil
	})
}

// globsFlag defines a flag that may be repeated, or list several globs with commas between.
func globsFlag(flags *pflag.FlagSet, into *[]pattern.Glob, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		for _, part := range splitList(text) {
			glob, err := pattern.Parse(part)
			if err != nil {
				return err
			}
			*into = append(*into, glob)
		}
		return nil
	})
}

// splitList cuts at the commas outside braces, brackets and double quotes.
func splitList(text string) []string {
	var parts []string
	depth, start, quoted := 0, 0, false
	for i, c := range text {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == ',' && depth == 0:
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

func selectionFlags(flags *pflag.FlagSet, into *pattern.Selection) {
	globsFlag(flags, &into.Include, "include", "take only the tables whose namespace.table matches this `GLOB`; repeatable")
	globsFlag(flags, &into.Exclude, "exclude", "leave out the tables that match this `GLOB`; repeatable")
}

// parseTime reads a date or timestamp, in UTC unless it has an offset.
func parseTime(text string) (time.Time, error) {
	value, err := catalog.ParseValue(catalog.Type{Kind: catalog.TimestampTZ}, text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is no time: write 2026-03-31 or 2026-03-31T18:00:00Z", text)
	}
	return value.Time(), nil
}
