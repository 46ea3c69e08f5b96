package relate

import (
	"context"
	"slices"
	"sync"

	"github.com/lakeprof/lakeprof/engine"
)

// An embedded binding holds a copy of a remote table, so only so many idle ones are kept.
const (
	idleTables = 256
	idleBytes  = 2 << 30
)

// bindings lets queries share their tables, which spares fetching them and paying for them again.
type bindings struct {
	bind func(context.Context, *table) (*engine.Binding, error)

	mu   sync.Mutex
	held map[*table]*lease
	// idle is ordered by last use.
	idle []*table
}

type lease struct {
	users   int
	once    sync.Once
	binding *engine.Binding
	err     error
}

// take binds a table. Whatever it returns, the caller gives the table back.
func (b *bindings) take(ctx context.Context, t *table) (*engine.Binding, error) {
	b.mu.Lock()
	if b.held[t] == nil {
		b.held[t] = new(lease)
	}
	l := b.held[t]
	l.users++
	b.idle = slices.DeleteFunc(b.idle, func(other *table) bool { return other == t })
	b.mu.Unlock()
	l.once.Do(func() { l.binding, l.err = b.bind(ctx, t) })
	return l.binding, l.err
}

func (b *bindings) giveBack(t *table) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.held[t].users--; b.held[t].users > 0 {
		return
	}
	b.idle = append(b.idle, t)
	var bytes int64
	for _, other := range b.idle {
		bytes += other.bytes
	}
	// The last two stay whatever their size, since the next query is likely to read one of them.
	for len(b.idle) > idleTables || bytes > idleBytes && len(b.idle) > 2 {
		bytes -= b.idle[0].bytes
		b.releaseOldest()
	}
}

func (b *bindings) releaseOldest() {
	if binding := b.held[b.idle[0]].binding; binding != nil {
		_ = binding.Release() // the engine removes what is left when it closes
	}
	delete(b.held, b.idle[0])
	b.idle = b.idle[1:]
}

// close needs every table to have been given back.
func (b *bindings) close() {
	for len(b.idle) > 0 {
		b.releaseOldest()
	}
}
