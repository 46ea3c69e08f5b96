package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/profile"
	"github.com/lakeprof/lakeprof/profile/compare"
	"github.com/lakeprof/lakeprof/profile/internal/reference"
	"github.com/lakeprof/lakeprof/profile/report"
	"github.com/lakeprof/lakeprof/profile/unit"
)

func (r *run) foreignKey(ctx context.Context) error {
	key := r.check.ForeignKey
	toColumns := key.ToColumns
	if toColumns == nil {
		toColumns = key.Columns
	}
	return r.withTables(ctx, key.From, key.To, func(meter *profile.Meter, from, to *profile.Bound) error {
		var sides [2]reference.Side
		for i, table := range []*profile.Bound{from, to} {
			var err error
			if sides[i], err = reference.Pick(table.Binding, [][]string{key.Columns, toColumns}[i]); err != nil {
				return valueFree{fmt.Errorf("%s: %w", table.ID, err)}
			}
		}
		if _, _, err := reference.Operands(sides[0], sides[1]); err != nil {
			return valueFree{err}
		}
		r.names = slices.Concat(r.names, key.Columns, toColumns)
		counts, err := reference.Count(ctx, meter, sides[0], sides[1])
		if err != nil {
			return err
		}
		summary := fmt.Sprintf("no match in %s (%s) for %s of %s", to.ID, strings.Join(toColumns, ", "), unit.Count(counts.OrphanRows), unit.Many(counts.Rows, "row"))
		if counts.OrphanRows == 0 {
			summary = fmt.Sprintf("no orphan among %s", unit.Many(counts.Rows, "row"))
		}
		if from.Governed || to.Governed {
			summary += ", as far as access control shows them"
		}
		if counts.OrphanRows <= key.MaxOrphans {
			r.conclude(report.Passed, "%s", summary)
			return nil
		}
		if counts.Example != "" {
			summary += ", such as " + r.cite(counts.Example, true)
		}
		if key.MaxOrphans > 0 {
			summary += "; max_orphans is " + unit.Count(key.MaxOrphans)
		}
		r.conclude(report.Failed, "%s", summary)
		r.result.Evidence = map[string]float64{"orphans": float64(counts.OrphanRows), "orphan_values": float64(counts.OrphanValues), "rows": float64(counts.Rows)}
		r.result.Fix = fmt.Sprintf("Add the missing rows to %s, or correct %s in %s.", to.ID, strings.Join(key.Columns, ", "), from.ID)
		return nil
	})
}

func (r *run) comparison(ctx context.Context) error {
	asked := r.check.Compare
	return r.withTables(ctx, asked.A, asked.B, func(meter *profile.Meter, a, b *profile.Bound) error {
		options := asked.Options
		options.Examples, options.Mask.All, options.TableBytes, options.RunBytes = new(0), true, r.TableBytes, r.RunBytes
		result, err := compare.Tables(ctx, meter, a, b, options)
		if err != nil {
			return err
		}
		switch result.Verdict {
		case compare.Equal:
			r.conclude(report.Passed, "equal to %s in %s", b.ID, unit.Many(*result.A.Rows, "row"))
		case compare.EqualInPart:
			r.conclude(report.Passed, "no difference from %s in the part that was compared: %s", b.ID, strings.Join(result.Limits, "; "))
		case compare.Different:
			r.conclude(report.Failed, "%s has %s", b.ID, strings.Join(result.Differences(), ", "))
			r.result.Fix = fmt.Sprintf("See the rows that differ with lakeprof compare %s %s", a.ID, b.ID)
			if len(options.Key) > 0 {
				r.result.Fix += " --key " + strings.Join(options.Key, ",")
			}
			r.result.Evidence = rowEvidence(result.Rows)
		default:
			return errors.New(strings.Join(result.Errors, "; "))
		}
		return nil
	})
}

func rowEvidence(rows *compare.Rows) map[string]float64 {
	if rows == nil {
		return nil
	}
	evidence := map[string]float64{"missing": float64(rows.Missing), "extra": float64(rows.Extra), "rows": float64(rows.Missing + rows.Extra)}
	if rows.Changed != nil {
		evidence["changed"] = float64(*rows.Changed)
		evidence["rows"] += evidence["changed"]
	}
	return evidence
}
