package iceberg

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/icebergtype"
)

const nameMappingKey = "schema.name-mapping.default"

// A schema is the columns that a snapshot is read with, and what older files need of the others.
type schema struct {
	columns []catalog.Column
	fields  []catalog.Field
	// position maps a field's ID to its place in fields.
	position map[int]int
	// parent has the place of each field's struct, or -1.
	parent []int
	// neverNull marks the fields that every schema requires, along with their structs.
	neverNull []bool
	// everything also has the columns of the other schemas, which deletes and old partitions may name.
	everything []catalog.Column
	byID       map[int]catalog.Field
	// lastID is the highest field ID in each schema.
	lastID map[int]int
	// mapped says that there is a name mapping, through which a file may gain columns after it was written.
	mapped bool
}

func newSchema(meta *metadata, id int) (*schema, error) {
	at := slices.IndexFunc(meta.Schemas, func(s icebergtype.Schema) bool { return s.ID == id })
	if at < 0 {
		return nil, fmt.Errorf("the Iceberg metadata has no schema %d: it is damaged, or the schema has expired", id)
	}
	if names := meta.Schemas[at].Unreadable; len(names) > 0 {
		return nil, fmt.Errorf("the initial default of field %q is %w; lakeprof reads valid defaults of primitive types",
			names[0], catalog.ErrUnsupported)
	}
	s := &schema{columns: meta.Schemas[at].Columns, position: map[int]int{}, byID: map[int]catalog.Field{}, lastID: map[int]int{}}
	if text := meta.Properties[nameMappingKey]; text != "" {
		var mapping ice.NameMapping
		if err := json.Unmarshal([]byte(text), &mapping); err != nil {
			return nil, fmt.Errorf("the table property %s is no name mapping: %w; correct or unset it", nameMappingKey, err)
		}
		names := map[int][]string{}
		collectNames(mapping, names)
		for _, each := range meta.Schemas {
			applyNames(each.Columns, names)
		}
		s.mapped = true
	}

	s.everything = s.columns
	requiredIn := map[int]int{}
	for _, each := range slices.Backward(meta.Schemas) {
		s.everything = union(s.everything, each.Columns)
		s.lastID[each.ID] = lastID(each.Columns)
		for _, field := range catalog.Flatten(each.Columns) {
			if field.Required {
				requiredIn[field.ID]++
			}
		}
	}
	for _, field := range catalog.Flatten(s.everything) {
		s.byID[field.ID] = field
	}
	s.fields = catalog.Flatten(s.columns)
	var open []int // the places of the enclosing structs
	for i, field := range s.fields {
		parent := -1
		if open = open[:len(field.Path)-1]; len(open) > 0 {
			parent = open[len(open)-1]
		}
		open = append(open, i)
		s.position[field.ID] = i
		s.parent = append(s.parent, parent)
		s.neverNull = append(s.neverNull, requiredIn[field.ID] == len(meta.Schemas) && (parent < 0 || s.neverNull[parent]))
	}
	return s, nil
}

func collectNames(mapping []ice.MappedField, names map[int][]string) {
	for _, field := range mapping {
		if field.FieldID != nil {
			names[*field.FieldID] = append(names[*field.FieldID], field.Names...)
		}
		collectNames(field.Fields, names)
	}
}

// applyNames gives a column that the mapping leaves out an empty list, which is not nil:
// a file's column of the same name belongs to a dropped field, if to any.
func applyNames(columns []catalog.Column, names map[int][]string) {
	for i := range columns {
		columns[i].StoredNames = append([]string{}, names[columns[i].ID]...)
		applyNames(columns[i].Type.Fields, names)
	}
}

// union returns the columns with the fields that only others has. It changes neither.
func union(columns, others []catalog.Column) []catalog.Column {
	merged := slices.Clone(columns)
	place := make(map[int]int, len(merged))
	for i, column := range merged {
		place[column.ID] = i
	}
	for _, other := range others {
		if i, found := place[other.ID]; !found {
			merged = append(merged, other)
		} else if other.Type.Kind == catalog.Struct {
			merged[i].Type.Fields = union(merged[i].Type.Fields, other.Type.Fields)
		}
	}
	return merged
}

func lastID(columns []catalog.Column) int {
	last := 0
	for _, column := range columns {
		last = max(last, column.ID, lastID(column.Type.Fields))
	}
	return last
}

// key returns the columns of an equality delete.
func (s *schema) key(ids []int) ([]catalog.Column, error) {
	if len(ids) == 0 {
		return nil, errors.New("it names no key columns")
	}
	for _, id := range ids {
		if _, known := s.byID[id]; !known {
			return nil, fmt.Errorf("its key has field %d, which is in none of the table's schemas", id)
		}
	}
	return prune(s.everything, ids), nil
}

func prune(columns []catalog.Column, ids []int) []catalog.Column {
	var kept []catalog.Column
	for _, column := range columns {
		if slices.Contains(ids, column.ID) {
			kept = append(kept, column)
		} else if column.Type.Kind == catalog.Struct {
			if column.Type.Fields = prune(column.Type.Fields, ids); column.Type.Fields != nil {
				kept = append(kept, column)
			}
		}
	}
	return kept
}

// describe spells a partition or sort field as SQL does: day(ts), bucket(id, 16) or a column's name.
func (s *schema) describe(field transformField) string {
	var arguments []string
	for _, id := range field.sources() {
		if source, known := s.byID[id]; known {
			arguments = append(arguments, strings.Join(source.Path, "."))
		} else {
			arguments = append(arguments, fmt.Sprintf("field %d", id))
		}
	}
	name, parameter := field.transform()
	if name == "identity" {
		return arguments[0]
	}
	if parameter != "" {
		arguments = append(arguments, parameter)
	}
	return name + "(" + strings.Join(arguments, ", ") + ")"
}
