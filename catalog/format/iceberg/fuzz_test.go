package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/iceberg-go/table"
	"github.com/twmb/avro/ocf"

	"github.com/lakeprof/lakeprof/catalog"
)

// overlay serves one file from memory, and nothing from outside the table.
type overlay struct {
	catalog.Storage
	root, location string
	content        []byte
}

func (o overlay) Stream(ctx context.Context, location string) (io.ReadCloser, error) {
	switch {
	case location == o.location:
		return io.NopCloser(bytes.NewReader(o.content)), nil
	case strings.HasPrefix(location, o.root+"/"):
		return o.Storage.Stream(ctx, location)
	default:
		return nil, fs.ErrNotExist
	}
}

func (overlay) Open(context.Context, string, int64) (catalog.Object, error) {
	return nil, fs.ErrNotExist
}

// FuzzTable replaces one of a table's metadata files, manifest lists or manifests.
// The table must be refused, or give a stable result that a report can hold.
func FuzzTable(f *testing.F) {
	w := numbered(f, f.TempDir(), 2)
	w.Delete(idIn(2))
	w.AlterPartitioning(func(u *table.UpdateSpec) { u.AddIdentity("id") })
	w.Append(row{"id": 4})
	w.DeleteKeys([]string{"id"}, row{"id": 4})
	root, current := w.Entry().Location, w.Current().MetadataLocation()
	locations, err := filepath.Glob(filepath.Join(root, "metadata", "*.avro"))
	must(f, err)
	locations = append(locations, current)
	for i, location := range locations {
		content, err := os.ReadFile(location)
		must(f, err)
		if location != current {
			content = uncompressed(f, content)
		}
		f.Add(uint8(i), content)
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		changed := overlay{store, root, locations[int(which)%len(locations)], content}
		snapshot, err := Open(t.Context(), changed, &catalog.Table{MetadataLocation: current}, latest)
		if err != nil {
			return
		}
		_, err = json.Marshal([]any{snapshot.Iceberg, snapshot.History, snapshot.Created, snapshot.Changed})
		must(t, err)
		if first, err := catalog.Summarize(t.Context(), snapshot); err == nil {
			second, err := catalog.Summarize(t.Context(), snapshot)
			must(t, err)
			same(t, "second summary", second, first)
		}
	})
}

// uncompressed lets a mutation reach the records of an Avro file.
func uncompressed(t tester, content []byte) []byte {
	from, err := ocf.NewReader(bytes.NewReader(content))
	must(t, err)
	var plain bytes.Buffer
	to, err := ocf.NewWriter(&plain, from.Schema())
	must(t, err)
	for record, err := range records[any](from) {
		must(t, err)
		must(t, to.Encode(*record))
	}
	must(t, to.Close())
	return plain.Bytes()
}

// FuzzBound checks that whatever decodes as a bound survives being written to a report and read back.
func FuzzBound(f *testing.F) {
	for kind := catalog.Boolean; kind <= catalog.TimestampTZ; kind++ {
		for _, length := range []int{1, 4, 8, 16} {
			f.Add(uint8(kind), bytes.Repeat([]byte{0x81}, length))
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, bound []byte) {
		of := catalog.Type{Kind: catalog.TypeKind(kind) % (catalog.Void + 1), Scale: 2}
		if value := boundValue(of, bound); value.IsFinite() {
			parsed, err := catalog.ParseValue(of, value.String())
			must(t, err)
			same(t, "value read back", parsed, value)
		}
	})
}
