package iceberg

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/icebergtest"
)

func TestRowDeletes(t *testing.T) {
	for _, c := range []struct {
		version       int
		kind          catalog.DeleteKind
		rows, figures string
	}{
		{2, catalog.PositionDelete, "<=6", "0 >=1 <=6"},
		{3, catalog.DeletionVector, "3", "0 >=1 <=6"},
	} {
		t.Run(string(c.kind), func(t *testing.T) {
			w := numbered(t, t.TempDir(), c.version)
			w.Append(row{"id": 4}, row{"id": 5}, row{"id": 6})
			w.Delete(idIn(1, 5))
			w.Delete(idIn(2))
			moved := filepath.Join(t.TempDir(), "moved")
			must(t, os.Rename(w.Entry().Location, moved))

			v := open(t, atPath(moved), latest)
			same(t, "live values", v.liveValues(t, "id"), []string{"3", "4", "6"})
			same(t, "rows", spell(v.summary.Rows), c.rows)
			same(t, "figures", v.figures(t, "id"), c.figures)
			same(t, "deleted rows", v.summary.Deletes[c.kind].Rows, 3)
			same(t, "total-records", *v.Iceberg.TotalRecords, 6)

			d := open(t, atPath(moved), latest).files[0].Deletes[0]
			rewrite(t, d.Location, func(b []byte) []byte { return b[:20] })
			_, err := d.Positions(t.Context())
			wantError(t, err, nil, d.Location+" is damaged")
			must(t, os.Remove(d.Location))
			_, err = d.Positions(t.Context())
			wantError(t, err, fs.ErrNotExist, "is missing")
		})
	}
}

func TestEqualityDeleteOutlivesItsColumn(t *testing.T) {
	w := icebergtest.Create(t, t.TempDir(), 2, icebergtest.Column("id", types.Int64), icebergtest.Column("code", types.String))
	w.Append(row{"id": 1, "code": "a"}, row{"id": 2, "code": "b"}, row{"id": 3})
	w.DeleteKeys([]string{"code"}, row{"code": "a"}, row{})
	w.Append(row{"id": 4, "code": "a"})
	w.AlterSchema(func(u *table.UpdateSchema) { u.DeleteColumn([]string{"code"}) })

	v := open(t, w.Entry(), latest)
	same(t, "live values", v.liveValues(t, "id"), []string{"2", "4"})
	same(t, "rows", spell(v.summary.Rows), "<=4")
	same(t, "files with deletes", v.summary.FilesWithDeletes, 1)
}

// TestDeleteScope follows the rules of the specification's section on scan planning.
func TestDeleteScope(t *testing.T) {
	here, there, otherSpec, none := partitionKey{1, "p=1"}, partitionKey{1, "p=2"}, partitionKey{2, "p=1"}, partitionKey{}
	const position, equality, vector = catalog.PositionDelete, catalog.EqualityDelete, catalog.DeletionVector
	index := newDeleteIndex()
	add := func(id string, kind catalog.DeleteKind, sequence int64, in partitionKey, first, last string) {
		index.add(&deleteFile{Delete: catalog.Delete{ID: id, Kind: kind}, sequence: sequence, firstPath: first, lastPath: last}, in)
	}
	match := func() (ids []string, err error) {
		index.sort()
		deletes, err := index.match(&entry{Sequence: new(int64(5)), File: dataFile{Path: "m"}, partition: partition{partitionKey: here}})
		for _, d := range deletes {
			ids = append(ids, d.ID)
		}
		return ids, err
	}
	add("later position", position, 6, here, "a", "z")
	add("same commit's position", position, 5, here, "", "")
	add("earlier position", position, 4, here, "", "")
	add("this file's position", position, 6, here, "m", "m")
	add("another file's position", position, 6, here, "n", "n")
	add("other paths' position", position, 6, here, "a", "l")
	add("another partition's position", position, 6, there, "", "")
	add("unpartitioned position", position, 6, none, "", "")
	add("later equality", equality, 6, here, "", "")
	add("same commit's equality", equality, 5, here, "", "")
	add("another partition's equality", equality, 6, there, "", "")
	add("another spec's equality", equality, 6, otherSpec, "", "")
	add("global equality", equality, 6, none, "", "")
	add("another file's vector", vector, 6, here, "n", "n")
	got, err := match()
	must(t, err)
	same(t, "deletes", got, []string{"this file's position", "same commit's position", "later position", "later equality", "global equality"})

	add("vector", vector, 5, here, "m", "m")
	got, err = match()
	must(t, err)
	same(t, "deletes beside a vector", got, []string{"vector", "later equality", "global equality"})

	add("second vector", vector, 7, here, "m", "m")
	_, err = match()
	wantError(t, err, nil, "2 deletion vectors")
}

func TestNestedEqualityKey(t *testing.T) {
	inner := &ice.StructType{FieldList: []ice.NestedField{{ID: 1, Name: "a", Type: types.Int32}, {ID: 2, Name: "b", Type: types.String}}}
	w := icebergtest.Create(t, t.TempDir(), 2, icebergtest.Column("id", types.Int64), icebergtest.Column("s", inner))
	meta, err := loadMetadata(t.Context(), store, w.Entry())
	must(t, err)
	s, err := newSchema(meta, 0)
	must(t, err)
	b, _ := w.Current().Schema().FindFieldByName("s.b")
	key, err := s.key([]int{b.ID})
	must(t, err)
	same(t, "key", catalog.Type{Kind: catalog.Struct, Fields: key}.String(), "struct<s:struct<b:string>>")
	same(t, "the table's own struct", s.columns[1].Type.String(), "struct<a:int,b:string>")
	_, err = s.key([]int{99})
	wantError(t, err, nil, "field 99")
}

func TestOrcPositionsAreRefused(t *testing.T) {
	_, err := (&positionFile{store: store, location: "d.orc", format: catalog.ORC}).of(t.Context(), "f")
	wantError(t, err, catalog.ErrUnsupported, "through Trino")
}

func TestVectorChecksum(t *testing.T) {
	w := numbered(t, t.TempDir(), 3)
	w.Delete(idIn(2))
	d := open(t, w.Entry(), latest).files[0].Deletes[0]
	rewrite(t, d.Location, func(b []byte) []byte {
		b[bytes.Index(b, []byte{0xd1, 0xd3, 0x39, 0x64})+int(d.Size)-10]++ // the vector's only position
		return b
	})
	_, err := d.Positions(t.Context())
	wantError(t, err, nil, "CRC")
}
