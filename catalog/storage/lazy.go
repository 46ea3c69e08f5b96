package storage

import (
	"context"
	"sync"
	"time"
)

// failureMemory is how long a failure to connect is repeated without another try, so
// that a thousand tables do not each wait for the same time-out.
const failureMemory = 30 * time.Second

// A lazy value is made on first use. Callers that come meanwhile wait for it.
type lazy[T any] struct {
	mu    sync.Mutex
	value T
	err   error
	tried time.Time
}

func (l *lazy[T]) get(ctx context.Context, create func() (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tried.IsZero() || l.err != nil && time.Since(l.tried) > failureMemory {
		value, err := create()
		if err != nil && ctx.Err() != nil {
			return value, ctx.Err() // this caller's own reason, which the next does not share
		}
		l.value, l.err, l.tried = value, err, time.Now()
	}
	return l.value, l.err
}

// made returns the value, or the zero value if there is none yet.
func (l *lazy[T]) made() T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.value
}
