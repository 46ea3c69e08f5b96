package audit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/pattern"
	"github.com/lakeprof/lakeprof/profile/report"
	"github.com/lakeprof/lakeprof/profile/unit"
)

func (c *tableCheck) checkGovernance() {
	// Only a catalog has a place for an owner, and a plain folder has none for a description.
	if c.Table.Owner == "" && !c.Entry.Discovered {
		c.add(noOwner, note{message: "The table has no owner.", fix: "ALTER TABLE … SET AUTHORIZATION, or set the table's owner in its catalog."})
	}
	if c.Table.Comment == "" && c.MetadataErr == nil && (!c.Entry.Discovered || c.Table.Format == catalog.Delta || c.Table.Format == catalog.Iceberg) {
		c.add(noDescription, note{message: "The table has no description.", fix: "COMMENT ON TABLE … IS '…'"})
	}
}

// findPersonalData marks the columns whose values are withheld. It runs before any rule cites a value.
func (c *tableCheck) findPersonalData() {
	mask := c.config.Mask
	maskedStructs := map[string]bool{}
	for _, field := range c.Fields {
		if !c.names(mask.Reveal, field) {
			c.detect(field)
		}
		field.Column.Masked = mask.All || field.Column.Personal != "" || c.names(mask.Columns, field) || c.isTagged(field) ||
			maskedStructs[catalog.JoinName(field.Path[:len(field.Path)-1]...)]
		maskedStructs[field.name()] = field.Column.Masked
	}
}

// names reports whether a glob matches a field: by its path, its own name, or its path after the table's.
func (c *tableCheck) names(globs []pattern.Glob, field *Field) bool {
	full := slices.Concat(c.Table.FullName().Parts(), field.Path)
	return slices.ContainsFunc(globs, func(g pattern.Glob) bool {
		return g.Match(field.Path...) || g.Match(field.Name) || g.MatchTable(c.Table.Source, catalog.Name{Namespace: full[:len(full)-1], Table: field.Name})
	})
}

var hashTag = regexp.MustCompile(`#[\pL\d_=-]+`)

func (c *tableCheck) isTagged(field *Field) bool {
	if len(c.config.Mask.Tags) == 0 {
		return false
	}
	tags := slices.Clone(field.Tags)
	if copied := namesake(c.Entry.Columns, field.Field.Column); copied != nil && len(field.Path) == 1 {
		tags = append(tags, copied.Tags...)
	}
	for key, value := range c.Table.Properties {
		tags = append(tags, key+"="+value)
	}
	for _, tag := range hashTag.FindAllString(field.Column.Comment, -1) {
		tags = append(tags, tag[1:])
	}
	return slices.ContainsFunc(tags, func(tag string) bool {
		key, value, _ := strings.Cut(tag, "=")
		return slices.ContainsFunc(c.config.Mask.Tags, func(g pattern.Glob) bool {
			return g.Match(tag) || g.Match(key) && !strings.EqualFold(value, "false")
		})
	})
}

func (c *tableCheck) detect(field *Field) {
	kind := field.Type.Kind
	wholeNumber := kind == catalog.BigInt || kind == catalog.Int || kind == catalog.Decimal && field.Type.Scale == 0
	if kind != catalog.String && !wholeNumber {
		return
	}
	found := func(d detector, why string, e evidence) {
		field.Column.Personal = d.kind
		c.add(personalData, note{
			column: field.name(), message: fmt.Sprintf("%s %s. Its values are masked.", why, d.label), evidence: e,
			fix: "Restrict or mask the column in the catalog. If it is not personal, list it under audit.mask.reveal.",
		})
	}
	shown := shownValues(field.Column)
	for _, d := range detectors {
		matches := countMatches(field.Examples, d.is)
		switch {
		case matches > 0 && (d.telling || matches*2 >= len(field.Examples)):
			share := float64(matches) / float64(len(field.Examples))
			found(d, fmt.Sprintf("%s of %s drawn at random look like", unit.Share(share), unit.Many(len(field.Examples), "value")),
				evidence{"matches": float64(matches), "drawn": float64(len(field.Examples))})
			return
		case d.telling && countMatches(shown, d.is) > 0, len(field.Examples) == 0 && len(shown) > 1 && countMatches(shown, d.is) == len(shown):
			found(d, "The column's extreme or frequent values look like", nil)
			return
		}
	}
	name := snakeCase(field.Name)
	if i := slices.IndexFunc(detectors, func(d detector) bool { return d.name.MatchString(name) }); i >= 0 && !notAValue.MatchString(name) {
		found(detectors[i], "The column's name suggests", nil)
	}
}

// notAValue matches names of flags and counts, such as is_mobile.
var notAValue = regexp.MustCompile(`^(is|has|num|n|count|total)_`)

func countMatches(values []string, is func(string) bool) int {
	matches := 0
	for _, value := range values {
		if is(strings.TrimSpace(value)) {
			matches++
		}
	}
	return matches
}

// shownValues returns the texts of a column that the report would show.
func shownValues(column *report.Column) []string {
	var shown []string
	for _, figure := range slices.Concat(column.Min.Figures(), column.Max.Figures()) {
		shown = append(shown, figure.Value)
	}
	if column.TopValues != nil {
		for _, top := range column.TopValues.Values {
			shown = append(shown, top.Value)
		}
	}
	return shown
}
