package stack

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	_ "github.com/trinodb/trino-go-client/trino" // registers the driver
)

// Null is how [Query] shows SQL's NULL.
const Null = "NULL"

// Exec runs statements on Trino, one after the other.
func Exec(t testing.TB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		Query(t, statement)
	}
}

// Query returns a query's rows as text, with times in RFC 3339. Cast a value to
// varchar for Trino's own spelling, and pass a nested one through json_format.
func Query(t testing.TB, query string) [][]string {
	t.Helper()
	rows, err := run(t.Context(), TrinoURL(t), query)
	if err != nil {
		t.Fatalf("%.500s: %v", query, err)
	}
	return rows
}

// Quote joins the parts of a name into an SQL identifier.
func Quote(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func run(ctx context.Context, trinoURL, query string) ([][]string, error) {
	db, err := sql.Open("trino", strings.Replace(trinoURL, "://", "://test@", 1)+"?source=stack")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var texts [][]string
	for rows.Next() {
		row, err := scanText(rows)
		if err != nil {
			return nil, err
		}
		texts = append(texts, row)
	}
	return texts, rows.Err()
}

func scanText(rows *sql.Rows) ([]string, error) {
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells := make([]sql.NullString, len(columns))
	targets := make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, err
	}
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = Null
		if cell.Valid {
			texts[i] = cell.String
		}
	}
	return texts, nil
}
