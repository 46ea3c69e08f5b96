package plain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/datafile"
	"github.com/lakeprof/lakeprof/catalog/internal/sniff"
	"github.com/lakeprof/lakeprof/catalog/internal/widen"
)

// A partitionSurvey infers the partition columns from folder names.
type partitionSurvey struct {
	first *entry
	looks []sniff.Looks
	// last holds the values seen last, which the next file mostly shares.
	last []string
	// conflict says that two files lie under different keys.
	conflict error
}

func (p *partitionSurvey) add(e entry) {
	if p.first == nil {
		p.first, p.looks = &e, make([]sniff.Looks, len(e.keys))
	}
	if !slices.EqualFunc(p.first.keys, e.keys, strings.EqualFold) {
		p.conflict = fmt.Errorf("%s is partitioned by %q but %s by %q; move the files that do not belong to the table, "+
			"or scan the folders one by one", p.first.Location, p.first.keys, e.Location, e.keys)
		return
	}
	if slices.Equal(p.last, e.values) {
		return
	}
	p.last = e.values
	for i, value := range e.values {
		switch {
		case value != strings.TrimSpace(value):
			p.looks[i].Add(" ")
		case value != "" && value != datafile.NullPartition:
			p.looks[i].Add(value)
		}
	}
}

// addPartitionColumns appends the inferred partition columns. One that the files hold too
// keeps its place, and its type if that suits the folder names.
func (r *reader) addPartitionColumns(p *partitionSurvey) {
	if p.first == nil {
		return
	}
	r.keys = slices.Clone(p.first.keys)
	for i, key := range r.keys {
		named := p.looks[i].Type(false)
		at := widen.Index(r.columns, key)
		if at < 0 {
			r.columns = append(r.columns, catalog.Column{Name: key, Type: named})
			continue
		}
		stored := &r.columns[at]
		r.keys[i], stored.Required = stored.Name, false
		if stored.Type.Kind.IsInteger() && named.Kind == catalog.BigInt {
			continue
		}
		if stored.Type = widen.Type(stored.Type, named, sniff.AsText); !stored.Type.Kind.IsScalar() {
			stored.Type = catalog.Type{Kind: catalog.String}
		}
	}
	for _, key := range r.keys {
		if column := &r.columns[widen.Index(r.columns, key)]; column.Type.Kind == catalog.Void {
			column.Type.Kind = catalog.String
		}
	}
}

// partition returns the name and the values of a file's partition.
func (r *reader) partition(e entry) (string, []catalog.Constant, error) {
	if len(r.keys) == 0 {
		return "", nil, nil
	}
	texts, constants := make([]string, len(r.keys)), make([]catalog.Constant, len(r.keys))
	for i, key := range r.keys {
		at := slices.IndexFunc(e.keys, func(folder string) bool { return strings.EqualFold(folder, key) })
		column := widen.Index(r.columns, key)
		if at < 0 || column < 0 {
			return "", nil, fmt.Errorf("%s has no value for the partition column %s: it is in no folder named %s=...; "+
				"move the file, or register its partition in the catalog", e.Location, key, key)
		}
		texts[i] = e.values[at]
		value, err := datafile.PartitionValue(r.columns[column].Type, texts[i])
		if err != nil {
			return "", nil, fmt.Errorf("partition column %s of %s: %w; correct the partition or the column's type", key, e.Location, err)
		}
		constants[i] = catalog.Constant{Column: r.columns[column].Name, Value: value}
	}
	return partitionName(r.keys, texts), constants, nil
}

func partitionName(keys, values []string) string {
	levels := make([]string, len(keys))
	for i, key := range keys {
		levels[i] = key + "=" + values[i]
	}
	return strings.Join(levels, "/")
}
