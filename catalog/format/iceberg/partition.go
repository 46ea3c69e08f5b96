package iceberg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/lakeprof/lakeprof/catalog"
)

// A partitionKey is equal for two files exactly if they have the same spec and values.
type partitionKey struct {
	spec  int
	label string
}

type partition struct {
	// partitionKey's label is empty without partitioning.
	partitionKey
	constants []catalog.Constant
}

// A partitioner reads the partition tuples of one manifest.
type partitioner struct {
	spec   int
	fields []partitionField
	// suffix tells this spec's partitions from those of an earlier spec with the same field names.
	suffix string
}

type partitionField struct {
	name, transform string
	// stored is the field's name in the manifest, which Avro may have had to change.
	stored string
	result catalog.Type
	// column names the column whose value this is, if any.
	column string
}

func (r *reader) newPartitioner(specID int, stored []avro.SchemaField) (*partitioner, error) {
	at := slices.IndexFunc(r.meta.Specs, func(s partitionSpec) bool { return s.ID == specID })
	if at < 0 {
		return nil, fmt.Errorf("the table has no partition spec %d", specID)
	}
	spec := r.meta.Specs[at]
	p := &partitioner{spec: specID}
	for i, field := range spec.Fields {
		transform, _ := field.transform()
		if transform == "void" {
			continue
		}
		name, found := storedName(stored, spec, i)
		if !found {
			return nil, fmt.Errorf("it lacks the partition field %q", field.Name)
		}
		converted := partitionField{name: field.Name, transform: transform, stored: name}
		source := r.schema.byID[field.sources()[0]]
		switch transform {
		case "identity", "truncate":
			converted.result = source.Type
		case "day":
			converted.result.Kind = catalog.Date
		case "year", "month", "hour", "bucket":
			converted.result.Kind = catalog.Int
		}
		if _, read := r.schema.position[source.ID]; read && transform == "identity" && len(source.Path) == 1 && source.Type.Kind.IsScalar() {
			converted.column = source.Name
		}
		p.fields = append(p.fields, converted)
	}
	if slices.ContainsFunc(r.meta.Specs[:at], func(other partitionSpec) bool {
		return slices.EqualFunc(other.Fields, spec.Fields, func(a, b transformField) bool { return a.Name == b.Name })
	}) {
		p.suffix = fmt.Sprintf(" (spec %d)", specID)
	}
	return p, nil
}

// storedName finds a partition field by its ID, or else by its place, since not every writer records IDs.
func storedName(stored []avro.SchemaField, spec partitionSpec, place int) (string, bool) {
	for _, field := range stored {
		if fmt.Sprint(field.Props["field-id"]) == strconv.Itoa(spec.Fields[place].FieldID) {
			return field.Name, true
		}
	}
	if len(stored) == len(spec.Fields) {
		return stored[place].Name, true
	}
	return "", false
}

func (p *partitioner) partition(tuple map[string]any) (partition, error) {
	result := partition{partitionKey: partitionKey{spec: p.spec}}
	if len(p.fields) == 0 {
		return result, nil
	}
	parts := make([]string, len(p.fields))
	for i, field := range p.fields {
		raw := tuple[field.stored]
		if raw != nil && !field.result.Kind.IsScalar() {
			parts[i] = field.name + "=" + quoteIfOdd(fmt.Sprint(raw))
			continue
		}
		value, ok := avroValue(field.result, raw)
		if !ok {
			return partition{}, fmt.Errorf("the partition value %s=%v is no %s", field.name, raw, field.result)
		}
		parts[i] = field.name + "=" + field.spell(value)
		if field.column != "" {
			result.constants = append(result.constants, catalog.Constant{Column: field.column, Value: value})
		}
	}
	result.label = strings.Join(parts, "/") + p.suffix
	return result, nil
}

// spell writes a value as Iceberg does in folder names.
func (f partitionField) spell(value catalog.Value) string {
	switch n := value.Float64(); {
	case value.IsNull():
		return "null"
	case f.transform == "year":
		return strconv.Itoa(1970 + int(n))
	case f.transform == "month":
		return time.Unix(0, 0).UTC().AddDate(0, int(n), 0).Format("2006-01")
	case f.transform == "hour":
		return time.Unix(int64(n)*3600, 0).UTC().Format("2006-01-02-15")
	default:
		return quoteIfOdd(value.String())
	}
}

// quoteIfOdd keeps two different tuples from getting one label.
func quoteIfOdd(text string) string {
	if text == "null" || strings.ContainsAny(text, `/"`) {
		return strconv.Quote(text)
	}
	return text
}
