package render

import (
	"cmp"
	"strings"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/profile/report"
)

// A pageSummary is all that the page decodes when it opens.
type pageSummary struct {
	report.Header
	Caveats        []string         `json:"caveats,omitempty"`
	ValuesNotice   string           `json:"values_notice"`
	ByNamespace    *report.Groups   `json:"by_namespace"`
	ByFormat       *report.Groups   `json:"by_format"`
	Findings       []report.Finding `json:"findings,omitempty"`
	Failures       []placedError    `json:"failures,omitempty"`
	Tables         []listedTable    `json:"tables,omitempty"`
	TablesPerBlock int              `json:"tables_per_block"`
}

// A listedTable is a line of the inventory.
type listedTable struct {
	ID string `json:"id"`
	// Namespace is the name of the table's group in ByNamespace.
	Namespace string         `json:"namespace"`
	Format    catalog.Format `json:"format"`
	Status    string         `json:"status,omitempty"`
	// Scope is absent where the figures of the table's columns cover all of its rows.
	Scope    report.Scope          `json:"scope,omitempty"`
	Rows     *report.Figure[int64] `json:"rows,omitempty"`
	Columns  *int64                `json:"columns,omitempty"`
	Files    *int64                `json:"files,omitempty"`
	Bytes    *int64                `json:"bytes,omitempty"`
	Retained *report.Figure[int64] `json:"retained,omitempty"`
	Changed  time.Time             `json:"changed,omitzero"`
	Owner    string                `json:"owner,omitempty"`
	Comment  string                `json:"comment,omitempty"`
}

// A listedColumn is a line of the list of all columns.
type listedColumn struct {
	// Table is the table's place in the inventory.
	Table     int                     `json:"table"`
	Name      string                  `json:"name"`
	Type      string                  `json:"type"`
	Comment   string                  `json:"comment,omitempty"`
	Personal  string                  `json:"personal,omitempty"`
	Masked    bool                    `json:"masked,omitempty"`
	Partition bool                    `json:"partition,omitempty"`
	NullShare *report.Figure[float64] `json:"null_share,omitempty"`
	Distinct  *report.Figure[int64]   `json:"distinct,omitempty"`
}

func bestFigure[T report.Scalar](stat *report.Stat[T]) *report.Figure[T] {
	if stat == nil {
		return nil
	}
	return new(stat.Figure)
}

// summarize lists the tables, and adds their columns to a block of their own.
func summarize(r *report.Report, columns *packer) (*pageSummary, error) {
	byNamespace, namespaceErr := r.GroupBy("namespace")
	byFormat, formatErr := r.GroupBy("format")
	if err := cmp.Or(namespaceErr, formatErr); err != nil {
		return nil, err
	}
	s := &pageSummary{
		Header: r.Header, Caveats: caveats(r), ValuesNotice: valuesNotice(r), ByNamespace: byNamespace, ByFormat: byFormat,
		Findings: worstFirst(r.Findings), Failures: listingErrors(r), TablesPerBlock: tablesPerBlock,
	}
	for t, err := range r.Tables.All() {
		if err != nil {
			return nil, err
		}
		for path, c := range t.AllColumns() {
			if err := columns.add(listedColumn{
				Table: len(s.Tables), Name: catalog.JoinName(path...), Type: c.Type, Comment: c.Comment, Personal: c.Personal,
				Masked: c.Masked, Partition: c.Partition, NullShare: bestFigure(c.NullShare), Distinct: bestFigure(c.Distinct),
			}); err != nil {
				return nil, err
			}
		}
		s.Failures = append(s.Failures, place(t.ID, t.Errors)...)
		listed := listedTable{
			ID: t.ID, Namespace: strings.TrimSuffix(t.NamespaceID(), ":"), Format: t.Format, Status: status(t, r.DryRun),
			Rows: bestFigure(t.WholeRows()), Columns: countColumns(t), Files: t.Files, Bytes: t.Bytes, Retained: bestFigure(t.RetainedBytes),
			Changed: t.Changed, Owner: t.Owner, Comment: t.Comment,
		}
		if t.Scope != report.ScopeFull {
			listed.Scope = t.Scope
		}
		s.Tables = append(s.Tables, listed)
	}
	return s, nil
}
