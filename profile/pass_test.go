package profile

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/engine"
)

// hungryServer needs 150 bytes for any statement, and stops at its limit.
type hungryServer struct {
	engine.Querier
	limits []int64
}

func (*hungryServer) ReadsFiles() bool { return false }

func (s *hungryServer) Query(_ context.Context, query engine.Query, _ engine.Sink) (engine.Usage, error) {
	if s.limits = append(s.limits, query.ByteLimit); query.ByteLimit < 150 {
		return engine.Usage{Bytes: query.ByteLimit}, engine.ErrByteLimit
	}
	return engine.Usage{Bytes: 150}, nil
}

func TestMeterKeepsAServerToTheBudget(t *testing.T) {
	server := new(hungryServer)
	meter := &Meter{Querier: server, budget: &budget{perTable: 100, left: 330}}
	for i, step := range []struct {
		tables int
		says   string
	}{{2, ""}, {1, "--max-table-bytes"}, {2, "80 B left of the run's budget"}, {1, "--max-run-bytes"}} {
		_, err := meter.Query(t.Context(), engine.Query{Bindings: make([]*engine.Binding, step.tables)}, nil)
		if (err == nil) != (step.says == "") || err != nil && (!errors.Is(err, engine.ErrByteLimit) || !strings.Contains(err.Error(), step.says)) {
			t.Errorf("statement %d gave %v, want %q", i, err, step.says)
		}
	}
	// A limit of zero would mean none, so the last statement must not be sent.
	if !slices.Equal(server.limits, []int64{200, 100, 80}) || meter.BytesRead() != 330 {
		t.Errorf("the limits were %v, and %d bytes were read", server.limits, meter.BytesRead())
	}
}
