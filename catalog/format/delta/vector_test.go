package delta

import (
	"errors"
	"io/fs"
	"slices"
	"testing"
)

// The examples of the Delta protocol.
const (
	exampleInline = "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"
	exampleName   = "ab^-aqEH.-t@S}K{vb[*k^"
	exampleFile   = "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
)

func positionsOf(tt testTable, v vector) ([]int64, error) {
	deleted, err := v.asDelete(testStore, tt.root, "f")
	if err != nil {
		return nil, err
	}
	return deleted.Positions(tt.t.Context())
}

func TestProtocolsInlineVector(t *testing.T) {
	got, err := positionsOf(testTable{t: t}, vector{StorageType: "i", PathOrData: exampleInline, Size: 40, Cardinality: 6})
	must(t, err)
	equal(t, "rows", got, []int64{3, 4, 7, 11, 18, 29})
}

func TestVectorsOnDisk(t *testing.T) {
	tt := testTable{t, t.TempDir()}
	first, second := []int64{0, 9}, []int64{1, 2, 3, 4, 70000, 1<<32 + 5}
	a, b := bitmapOf(t, first...), bitmapOf(t, second...)
	content := slices.Concat([]byte{1}, frameOf(a), frameOf(b))
	tt.write(exampleFile, content)
	tt.write("a b.bin", content)
	atFirst := vector{"u", exampleName, 0, int64(len(a)), 2}
	atSecond := vector{"p", "file://" + tt.root + "/a%20b.bin", int64(1 + len(frameOf(a))), int64(len(b)), 6}
	for v, want := range map[vector][]int64{atFirst: first, atSecond: second} {
		got, err := positionsOf(tt, v)
		must(t, err)
		equal(t, "rows", got, want)
	}

	content[10] ^= 1
	tt.write("flipped.bin", content)
	for want, v := range map[string]vector{
		"checksum is wrong":               {"p", "flipped.bin", 1, atFirst.Size, 2},
		"length differs":                  {"u", exampleName, 2, atFirst.Size, 2},
		"ends before the vector does":     {"u", exampleName, 1, 1 << 40, 2},
		"has 2 rows, but the log gives 3": {"u", exampleName, 1, atFirst.Size, 3},
		"more rows than the 1":            {"u", exampleName, 1, atFirst.Size, 1},
		"does not end in an encoded UUID": {"u", "short", 1, 1, 1},
		"not valid Z85":                   {"i", "#####", 0, 4, 1},
		"magic number":                    {"i", "HelloWorld", 0, 8, 1},
		"negative size":                   {"i", exampleInline, 0, -1, 6},
	} {
		_, err := positionsOf(tt, v)
		wantError(t, err, want)
	}
	_, err := positionsOf(tt, vector{"p", "vacuumed.bin", 1, 1, 1})
	equal(t, "missing file", errors.Is(err, fs.ErrNotExist), true)
}
