package parquetrows

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// int96File holds the Julian days at noon in a column named at, with a null after the first.
func int96File(t *testing.T, days ...uint32) []byte {
	t.Helper()
	values, definitions := make([]parquet.Int96, len(days)), slices.Repeat([]int16{1}, len(days)+1)
	definitions[1] = 0
	for i, day := range days {
		binary.LittleEndian.PutUint64(values[i][:8], 12*3600*1e9)
		binary.LittleEndian.PutUint32(values[i][8:], day)
	}
	root := schema.MustGroup(schema.NewGroupNode("row", parquet.Repetitions.Required,
		schema.FieldList{schema.NewInt96Node("at", parquet.Repetitions.Optional, -1)}, -1))
	var content bytes.Buffer
	writer := file.NewParquetWriter(&content, root)
	group, err := writer.AppendRowGroupChecked()
	if err != nil {
		t.Fatal(err)
	}
	column, err := group.NextColumn()
	if err != nil {
		t.Fatal(err)
	}
	_, err = column.(*file.Int96ColumnChunkWriter).WriteBatch(values, definitions, nil)
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

func TestInt96BeyondTheRangeOfNanoseconds(t *testing.T) {
	content := int96File(t, 1721426, 2451545, 5373484)
	var got []string
	for group, err := range Groups(t.Context(), bytes.NewReader(content), int64(len(content))) {
		if err != nil {
			t.Fatal(err)
		}
		for row := 0; group.Next(); row++ {
			if row != 2 { // a row that is not asked for must not shift the later ones
				got = append(got, group.Field("at").Text()+group.Field("absent").Text())
			}
		}
		if err := group.Err(); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"0001-01-01T12:00:00Z", "", "9999-12-31T12:00:00Z"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
