//go:build cgo

package embedded

import (
	"testing"

	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/engine/enginetest"
)

func start(t *testing.T, options Options) *Engine {
	t.Helper()
	options.TempDir = t.TempDir()
	e, err := Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

func TestSuite(t *testing.T) {
	enginetest.Run(t, enginetest.Harness{
		Engine:     start(t, Options{}),
		Target:     func(t *testing.T, table enginetest.Table) engine.Target { return table.Plain(t) },
		ExactRows:  100_000,
		SlowFilter: "id < (SELECT sum(hash(range)) FROM range(1000000000000))",
	})
}
