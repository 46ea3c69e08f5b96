package delta

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lakeprof/lakeprof/catalog"
)

// checkLog reads whatever a log holds. It may be refused, but what is read has to be consistent.
func checkLog(t *testing.T, name string, content []byte) {
	tt := testTable{t, t.TempDir()}
	tt.write(name, content)
	snapshot, err := openAt(t, tt.root, latest)
	if err != nil {
		wantError(t, err, tt.root)
		return
	}
	for file, err := range snapshot.Files(t.Context(), catalog.WithStats) {
		if err != nil {
			return
		}
		equal(t, "constants", len(file.Constants), len(snapshot.Partitioning))
		if file.Stats != nil {
			equal(t, "statistics", len(file.Stats), len(catalog.Flatten(snapshot.Columns)))
		}
	}
}

func seedActions(t tester) []object {
	return []object{
		protocolWith("deletionVectors"),
		metadataWith(object{"delta.logRetentionDuration": "1 day"}, []string{"p"}, field("n", "long", nil), field("p", "date", nil)),
		fileOf("add", "a%20b", inlineVectorOf(t, 1), object{
			"partitionValues": object{"p": "2024-01-01"}, "stats": `{"numRecords":2,"minValues":{"n":1}}`,
		}),
		fileOf("remove", "file:/c"),
	}
}

func FuzzCommit(f *testing.F) {
	var seed string
	for _, a := range seedActions(f) {
		seed += toJSON(a) + "\n"
	}
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, content []byte) { checkLog(t, logName(0, "json"), content) })
}

func FuzzCheckpoint(f *testing.F) {
	f.Add(checkpointBytes(f, longColumns("n"), 10, seedActions(f)...))
	f.Fuzz(func(t *testing.T, content []byte) { checkLog(t, logName(0, "checkpoint.parquet"), content) })
}

// FuzzScanStats holds the scanner to encoding/json.
func FuzzScanStats(f *testing.F) {
	f.Add(`{"numRecords": 3, "other":[{"a":"]"}], "minValues":{"n":"\u00e9\\"}}`)
	f.Add(`{"minValues":{"n":-1.5e3},"maxValues":{"n":NaN}}`)
	columns := &schema{columns: []catalog.Column{{Name: "n"}}}
	columns.indexStats(nil)
	f.Fuzz(func(t *testing.T, text string) {
		got := scanStats(nil, text, columns.stats)
		var parsed map[string]map[string]json.RawMessage
		_ = json.Unmarshal([]byte(text), &parsed) // skips members that are not objects
		raw := string(parsed["minValues"]["n"])
		if raw == "" || raw == "null" || raw[0] == '{' || raw[0] == '[' || !utf8.ValidString(raw) ||
			strings.Count(text, "[")+strings.Count(text, "{") > maxStatsDepth {
			return
		}
		want := raw
		if raw[0] == '"' {
			must(t, json.Unmarshal([]byte(raw), &want))
		}
		if !slices.Contains(got, statistic{statSlot{minStat, 0}, want}) {
			t.Errorf("got %v, want a minimum of %q", got, want)
		}
	})
}

func FuzzBound(f *testing.F) {
	f.Add(uint8(catalog.Decimal), "1.2345678901234567e25")
	f.Add(uint8(catalog.TimestampTZ), "1900-01-01T00:00:00.123+01:00")
	f.Add(uint8(catalog.String), "ab\uFFFD")
	f.Add(uint8(catalog.String), "\xef\xdf0\xe4")
	f.Add(uint8(catalog.Double), "0.7")
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		field := statsField{Type: catalog.Type{Kind: catalog.TypeKind(kind) % catalog.Void, Precision: 38, Scale: 4}, wasFloat: true}
		written, err := catalog.ParseValue(field.Type, text)
		for side, kind := range map[side]catalog.Kind{lower: catalog.LowerBound, upper: catalog.UpperBound} {
			got, _ := (&schema{prefixLength: 3}).bound(field, text, side)
			if !got.IsNull() && (err != nil || !holds(kind, got, written)) {
				t.Errorf("%q has %s %q", text, kind, got)
			}
		}
	})
}

func FuzzBitmap(f *testing.F) {
	f.Add(bitmapOf(f, 1, 2, 3, 4, 5, 70000, 1<<33), uint16(7))
	example, err := decodeZ85(exampleInline)
	must(f, err)
	f.Add(example, uint16(6))
	f.Fuzz(func(t *testing.T, data []byte, cardinality uint16) {
		rows, err := decodeBitmap(data, int64(cardinality))
		if err == nil && (len(rows) != int(cardinality) || !slices.IsSorted(rows)) {
			t.Errorf("got rows %v for cardinality %d", rows, cardinality)
		}
	})
}

func FuzzZ85(f *testing.F) {
	f.Add("HelloWorld")
	f.Fuzz(func(t *testing.T, text string) {
		if data, err := decodeZ85(text); err == nil {
			equal(t, "encoded again", encodeZ85(data), text)
		}
	})
}
