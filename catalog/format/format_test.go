package format_test

import (
	"errors"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/format"
	"github.com/lakeprof/lakeprof/catalog/internal/filetest"
)

func TestOpenGoesByTheTablesFormat(t *testing.T) {
	root := filetest.Write(t, map[string]string{".hoodie/hoodie.properties": "hoodie.table.version=6"})
	for kind, want := range map[catalog.Format]error{
		catalog.Hive: nil, catalog.Hudi: nil, catalog.View: catalog.ErrUnsupported, catalog.Other: catalog.ErrUnsupported,
	} {
		snapshot, err := format.Open(t.Context(), filetest.Local, &catalog.Table{Format: kind, Location: root}, catalog.AsOf{})
		if !errors.Is(err, want) || err == nil && snapshot.Format != kind {
			t.Errorf("%s: got %+v, %v", kind, snapshot, err)
		}
	}
}
