package trino

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/lakeprof/lakeprof/catalog"
)

// A tap reads a query's statistics and column types off the wire. The driver's progress
// callback drops updates, the final one included, and it changes the case of field names.
type tap struct {
	mu    sync.Mutex
	reply reply
}

// reply is the part of Trino's answers that a tap keeps. Later answers overwrite earlier ones.
type reply struct {
	Columns []struct {
		Name string `json:"name"`
		Type string `json:"type"`
	} `json:"columns"`
	Stats struct {
		PhysicalInputBytes int64 `json:"physicalInputBytes"`
	} `json:"stats"`
}

type tapKey struct{}

func withTap(ctx context.Context) (context.Context, *tap) {
	t := new(tap)
	return context.WithValue(ctx, tapKey{}, t), t
}

func (t *tap) bytesRead() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.reply.Stats.PhysicalInputBytes
}

func (t *tap) columns() []catalog.Column {
	t.mu.Lock()
	defer t.mu.Unlock()
	columns := make([]catalog.Column, len(t.reply.Columns))
	for i, column := range t.reply.Columns {
		columns[i] = catalog.Column{Name: column.Name, Type: parseType(column.Type)}
	}
	return columns
}

// tappedTransport feeds the tap in a request's context.
type tappedTransport struct {
	next http.RoundTripper
}

func (t tappedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	listener, tapped := request.Context().Value(tapKey{}).(*tap)
	if err != nil || !tapped {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	listener.mu.Lock()
	defer listener.mu.Unlock()
	_ = json.Unmarshal(body, &listener.reply) // the driver reports an answer that is not JSON
	return response, nil
}
