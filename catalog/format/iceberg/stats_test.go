package iceberg

import (
	"encoding/hex"
	"maps"
	"math"
	"slices"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
)

func TestEveryTypeAsBoundAndAsPartition(t *testing.T) {
	cases := []struct {
		of      ice.Type
		written any
		want    string
	}{
		{types.Bool, true, "true"},
		{types.Int32, -7, "-7"},
		{types.Int64, math.MaxInt64, "9223372036854775807"},
		{types.Float32, 0.1, "0.1"},
		{types.Float64, -2.5, "-2.5"},
		{ice.DecimalTypeOf(38, 2), "-123456789012345678901234567890123456.78", "-123456789012345678901234567890123456.78"},
		{types.Date, "1969-12-31", "1969-12-31"},
		{types.Time, "23:59:59.000001", "23:59:59.000001"},
		{types.Timestamp, "1969-12-31T23:59:59.999999", "1969-12-31T23:59:59.999999"},
		{types.TimestampTz, "2024-02-29T01:00:00+01:00", "2024-02-29T00:00:00.000000Z"},
		{types.TimestampNs, "2024-02-29T00:00:00.123456789", "2024-02-29T00:00:00.123456789"},
		{types.String, "größe/a=b", "größe/a=b"},
		{types.UUID, "f79c3e09-677c-4bbd-a479-3f349cb785e7", "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
		{types.Binary, []byte{0, 0xff}, "00ff"},
		{ice.FixedTypeOf(2), []byte{1, 2}, "0102"},
	}
	for _, c := range cases {
		t.Run(c.of.String(), func(t *testing.T) {
			w := icebergtest.Create(t, t.TempDir(), 3, icebergtest.Column("c", c.of))
			w.Append(row{"c": c.written}, row{})
			same(t, "figures", open(t, w.Entry(), latest).figures(t, "c"), "1 "+c.want+" "+c.want)

			w = icebergtest.Create(t, t.TempDir(), 3, icebergtest.Column("c", c.of))
			w.AlterPartitioning(func(u *table.UpdateSpec) { u.AddIdentity("c") })
			w.Append(row{"c": c.written}, row{})
			var constants []string
			for _, file := range open(t, w.Entry(), latest).files {
				constants = append(constants, file.Constants[0].Value.String())
			}
			same(t, "constants", slices.Sorted(slices.Values(constants)), []string{"", c.want})
		})
	}
}

func TestPartitionLabels(t *testing.T) {
	for transform, want := range map[ice.Transform]string{
		ice.YearTransform{}: "p=1969", ice.MonthTransform{}: "p=1969-12", ice.DayTransform{}: "p=1969-12-31", ice.HourTransform{}: "p=1969-12-31-23",
	} {
		w := icebergtest.Create(t, t.TempDir(), 2, icebergtest.Column("ts", types.Timestamp))
		w.AlterPartitioning(func(u *table.UpdateSpec) { u.AddField("ts", transform, "p") })
		w.Append(row{"ts": "1969-12-31T23:30:00"})
		v := open(t, w.Entry(), latest)
		same(t, "label", v.files[0].Partition, want)
		same(t, "partitioning", v.Partitioning, []string{transform.String() + "(ts)"})
		same(t, "constants", len(v.files[0].Constants), 0)
	}
	w := icebergtest.Create(t, t.TempDir(), 2, icebergtest.Column("s", types.String))
	w.AlterPartitioning(func(u *table.UpdateSpec) { u.AddIdentity("s") })
	w.Append(row{"s": "null"})
	w.Append(row{})
	same(t, "labels", slices.Sorted(maps.Keys(open(t, w.Entry(), latest).summary.Partitions)), []string{`s="null"`, "s=null"})
}

func TestSchemaEvolution(t *testing.T) {
	inner := func(id int) ice.Type {
		return &ice.StructType{FieldList: []ice.NestedField{{ID: id, Name: "a", Type: types.Int32}}}
	}
	w := icebergtest.Create(t, t.TempDir(), 3, icebergtest.Column("n", types.Int32), icebergtest.Column("f", types.Float32),
		icebergtest.Column("text", types.String), icebergtest.Column("s", inner(1)), icebergtest.Column("full", inner(2)))
	w.Append(row{"n": -5, "f": 0.1, "text": "a text longer than sixteen", "s": row{"a": 1}, "full": row{"a": 1}}, row{"full": row{"a": 2}})
	w.AlterSchema(func(u *table.UpdateSchema) {
		u.UpdateColumn([]string{"n"}, table.ColumnUpdate{FieldType: ice.Optional[ice.Type]{Val: types.Int64, Valid: true}})
		u.UpdateColumn([]string{"f"}, table.ColumnUpdate{FieldType: ice.Optional[ice.Type]{Val: types.Float64, Valid: true}})
		u.RenameColumn([]string{"text"}, "words")
		u.AddColumn([]string{"added"}, types.Int32, "", false, nil)
		u.AddColumn([]string{"filled"}, types.Int64, "", false, ice.NewLiteral(int64(-8)))
		u.AddColumn([]string{"s", "b"}, types.Int32, "", false, ice.NewLiteral(int32(9)))
	})
	w.Update(table.NewSetPropertiesUpdate(ice.Properties{nameMappingKey: `[{"field-id":3,"names":["text","words"]}]`}))
	v := open(t, w.Entry(), latest)
	same(t, "mapped and unmapped names", [][]string{v.Columns[2].StoredNames, v.Columns[0].StoredNames}, [][]string{{"text", "words"}, {}})
	same(t, "a column that a mapped file may hold", v.figures(t, "added"), "? ? ?")

	w.Update(table.NewRemovePropertiesUpdate([]string{nameMappingKey}))
	v = open(t, w.Entry(), latest)
	for path, want := range map[string]string{
		"n": "1 -5 -5", "f": "1 0.10000000149011612 0.10000000149011612", "words": "1 >=a text longer th <=a text longer ti",
		"s": "? ? ?", "s.a": "1 ? ?", "s.b": "? >=9 <=9", "full": "0 ? ?",
		"added": "2 ? ?", "filled": "0 -8 -8",
	} {
		same(t, path, v.figures(t, path), want)
	}
}

func TestMissingMetricsAreUnknown(t *testing.T) {
	w := icebergtest.Create(t, t.TempDir(), 2, icebergtest.Column("a", types.Int32), icebergtest.Column("b", types.Int32))
	w.Append(row{"a": 1, "b": 1})
	w.Update(table.NewSetPropertiesUpdate(ice.Properties{"write.metadata.metrics.column.b": "none"}))
	w.Append(row{"a": 2, "b": 2})
	w.Update(table.NewRemovePropertiesUpdate([]string{nameMappingKey}))
	v := open(t, w.Entry(), latest)
	same(t, "figures", []string{v.figures(t, "a"), v.figures(t, "b")}, []string{"0 1 2", "? ? ?"})
}

func TestBoundsOfOtherWriters(t *testing.T) {
	for _, c := range []struct {
		name         string
		kind         catalog.TypeKind
		format       catalog.FileFormat
		lower, upper string
		want         string
		loose        bool
	}{
		{"date promoted to timestamp", catalog.Timestamp, catalog.Parquet, "01000000", "02000000", "1970-01-02T00:00:00.000000", false},
		{"ORC timestamp", catalog.Timestamp, catalog.ORC, "e803000000000000", "e803000000000000", "1970-01-01T00:00:00.001000", true},
		{"NaN as maximum", catalog.Float, catalog.Parquet, "0000803f", "0000c07f", "", false},
		{"crossed", catalog.Int, catalog.Parquet, "02000000", "01000000", "", false},
		{"wrong length", catalog.BigInt, catalog.Parquet, "0100", "0200", "", false},
		{"cut inside a character", catalog.String, catalog.Parquet, "61c3", "62", "", true},
	} {
		of := catalog.Type{Kind: c.kind}
		lower, _ := hex.DecodeString(c.lower)
		upper, _ := hex.DecodeString(c.upper)
		stats := catalog.FileStats{Min: boundValue(of, lower), Max: boundValue(of, upper)}
		judgeBounds(&stats, of, c.format)
		same(t, c.name, []any{stats.Min.String(), stats.Loose}, []any{c.want, c.loose})
	}
}

// Java's writers count a floating-point field's values only in the rows where its struct is not null.
func TestNullsOfAFieldInANullStruct(t *testing.T) {
	meta, err := parseMetadata([]byte(`{"format-version":2,"schemas":[{"type":"struct","fields":[{"id":1,"name":"s","required":false,
		"type":{"type":"struct","fields":[{"id":2,"name":"x","type":"double","required":false}]}}]}]}`))
	must(t, err)
	s, err := newSchema(meta, 0)
	must(t, err)
	for values, want := range map[int64]catalog.Count{10: catalog.CountOf(0), 7: {}} {
		e := &entry{File: dataFile{Values: []metric[*int64]{{2, &values}}, Nulls: []metric[*int64]{{2, new(int64)}}}}
		stats := newStatsReader(&reader{meta: meta, schema: s}).read(e, &catalog.File{Rows: catalog.CountOf(10)})
		same(t, "nulls of s and s.x", []catalog.Count{stats[0].Nulls, stats[1].Nulls}, []catalog.Count{want, want})
	}
}
