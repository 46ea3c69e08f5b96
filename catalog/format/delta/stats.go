package delta

import (
	"slices"
	"strconv"

	"github.com/lakeprof/lakeprof/catalog"
)

type statKind uint8

const (
	noStat statKind = iota
	recordsStat
	tightStat
	nullsStat
	minStat
	maxStat
)

// A statSlot says what a statistic is, and for which of a schema's fields.
type statSlot struct {
	kind  statKind
	field int
}

// A statistic is one figure as text, whether it came from JSON or from Parquet.
type statistic struct {
	statSlot
	text string
}

// A statsNode is a place in the tree of a file's statistics: a group, or else a slot.
type statsNode struct {
	slot     statSlot
	children map[string]*statsNode
}

// child returns nil for a name that the schema lacks, such as a dropped column's.
func (n *statsNode) child(name string) *statsNode {
	if n == nil {
		return nil
	}
	child, _ := lookupFold(n.children, name)
	return child
}

type statsField struct {
	catalog.Type
	// parent is the index of the enclosing struct, or -1.
	parent int
	// wasFloat says that the field is a double that older files hold as a float.
	wasFloat bool
}

func (s *schema) indexStats(formerTypes map[string][]catalog.Type) {
	var enclosing []int
	for i, field := range catalog.Flatten(s.columns) {
		parent := -1
		if enclosing = enclosing[:len(field.Path)-1]; len(enclosing) > 0 {
			parent = enclosing[len(enclosing)-1]
		}
		enclosing = append(enclosing, i)
		wasFloat := slices.ContainsFunc(formerTypes[catalog.JoinName(field.Path...)],
			func(t catalog.Type) bool { return t.Kind == catalog.Float })
		s.fields = append(s.fields, statsField{field.Type, parent, wasFloat})
	}
	s.stats = &statsNode{children: map[string]*statsNode{
		"numRecords":  {slot: statSlot{kind: recordsStat}},
		"tightBounds": {slot: statSlot{kind: tightStat}},
		"nullCount":   statsTree(nullsStat, s.columns, new(int)),
		"minValues":   statsTree(minStat, s.columns, new(int)),
		"maxValues":   statsTree(maxStat, s.columns, new(int)),
	}}
}

// statsTree mirrors the columns, and numbers them from *next as catalog.Flatten does.
func statsTree(kind statKind, columns []catalog.Column, next *int) *statsNode {
	group := &statsNode{children: map[string]*statsNode{}}
	for _, column := range columns {
		node := &statsNode{slot: statSlot{kind, *next}}
		if *next++; column.Type.Kind == catalog.Struct {
			node = statsTree(kind, column.Type.Fields, next)
		}
		group.children[physicalName(column)] = node
	}
	return group
}

// A statsReader interprets one file's statistics after another, and reuses its memory.
type statsReader struct {
	schema  *schema
	scanned []statistic
	fields  []catalog.FileStats
}

func newStatsReader(schema *schema) *statsReader {
	return &statsReader{schema: schema, fields: make([]catalog.FileStats, len(schema.fields))}
}

// read returns a file's rows and its fields' statistics. What cannot be read is unknown.
func (r *statsReader) read(add *fileAction, detail catalog.FileDetail) (catalog.Count, []catalog.FileStats) {
	stats := add.structStats
	if add.Stats != "" {
		r.scanned = scanStats(r.scanned[:0], add.Stats, r.schema.stats)
		stats = r.scanned
	}
	var rows catalog.Count
	tight := true
	for _, stat := range stats {
		if stat.kind == recordsStat {
			rows = parseCount(stat.text)
		} else if stat.kind == tightStat {
			tight = stat.text != "false"
		}
	}
	if detail == catalog.WithoutStats || len(stats) == 0 {
		return rows, nil
	}
	clear(r.fields)
	for _, stat := range stats {
		switch stat.kind {
		case nullsStat:
			r.setNulls(stat, rows, tight)
		case minStat, maxStat:
			r.setBound(stat)
		}
	}
	for i := range r.fields {
		field := &r.fields[i]
		field.Loose = field.Loose || !tight || add.Vector.present()
		if !field.Min.IsNull() && !field.Max.IsNull() && field.Min.Compare(field.Max) > 0 {
			field.Min, field.Max = catalog.Value{}, catalog.Value{}
		}
	}
	return rows, r.fields
}

func (r *statsReader) setNulls(stat statistic, rows catalog.Count, tight bool) {
	nulls, kind := parseCount(stat.text), r.schema.fields[stat.field].Kind
	switch {
	case nulls.Is(0):
		// Structs have no count of their own, but none is null around a field that never is.
		for i := stat.field; i >= 0; i = r.schema.fields[i].parent {
			r.fields[i].Nulls = nulls
		}
	case kind == catalog.Array, kind == catalog.Map:
		// delta-rs also counts empty collections and null elements.
	case rows.Known && nulls.N > rows.N:
	case tight, rows.Is(nulls.N):
		r.fields[stat.field].Nulls = nulls
	}
}

func (r *statsReader) setBound(stat statistic) {
	field, side := &r.fields[stat.field], lower
	target := &field.Min
	if stat.kind == maxStat {
		target, side = &field.Max, upper
	}
	value, exact := r.schema.bound(r.schema.fields[stat.field], stat.text, side)
	*target = value
	field.Loose = field.Loose || !exact && !value.IsNull()
}

func parseCount(text string) catalog.Count {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return catalog.Count{}
	}
	return catalog.CountOf(n)
}
