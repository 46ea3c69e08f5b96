package metastore

import (
	"encoding/base64"
	"encoding/json"
	"regexp"

	"github.com/lakeprof/lakeprof/catalog"
)

// Trino and Athena keep a view's definition as base64 JSON inside an SQL comment.
var trinoViewText = regexp.MustCompile(`(?s)^\s*/\* Presto (?:Materialized )?View: (.*) \*/\s*$`)

type trinoView struct {
	SQL     string `json:"originalSql"`
	Owner   string `json:"owner"`
	Comment string `json:"comment"`
	Columns []struct {
		Name    string `json:"name"`
		Type    string `json:"type"`
		Comment string `json:"comment"`
	} `json:"columns"`
}

func (e *Entry) readView(table *catalog.Table) {
	match := trinoViewText.FindStringSubmatch(e.ViewText)
	if match == nil {
		table.ViewSQL = e.ViewText
		return
	}
	// The entry's own column and comment are placeholders.
	table.Columns = nil
	if table.Comment == "Presto View" || table.Comment == "Presto Materialized View" {
		table.Comment = ""
	}
	var view trinoView
	decoded, err := base64.StdEncoding.DecodeString(match[1])
	if err == nil {
		err = json.Unmarshal(decoded, &view)
	}
	if err != nil {
		table.Notes = append(table.Notes, "the view's definition cannot be decoded: "+err.Error())
		return
	}
	table.ViewSQL = view.SQL
	if view.Owner != "" {
		table.Owner = view.Owner
	}
	if view.Comment != "" {
		table.Comment = view.Comment
	}
	for _, column := range view.Columns {
		table.Columns = append(table.Columns, catalog.Column{Name: column.Name, Type: ParseType(column.Type), Comment: column.Comment})
	}
}
