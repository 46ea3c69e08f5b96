package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"sync"
)

// Tables is a report's tables, spooled to a temporary file. It is safe for concurrent use.
type Tables struct {
	mu    sync.Mutex
	file  *os.File
	size  int64
	index map[string]extent
}

type extent struct{ offset, length int64 }

// New returns a report without tables.
func New() (*Report, error) {
	file, err := os.CreateTemp("", "lakeprof-tables-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary file (TMPDIR chooses where): %w", err)
	}
	// Where an open file can lose its name, nothing is left behind even after a crash.
	_ = os.Remove(file.Name())
	return &Report{Header: Header{ReportVersion: Version}, Tables: &Tables{file: file, index: map[string]extent{}}}, nil
}

func (t *Tables) close() error {
	err := t.file.Close()
	if removeErr := os.Remove(t.file.Name()); !errors.Is(removeErr, os.ErrNotExist) {
		err = errors.Join(err, removeErr)
	}
	return err
}

// Put adds a table, or replaces the one with its ID.
func (t *Tables) Put(table *Table) error {
	encoded, err := marshal(table, "    ")
	if err != nil {
		return fmt.Errorf("encode %s: %w", table.ID, err)
	}
	return t.put(table.ID, encoded)
}

func (t *Tables) put(id string, encoded []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := t.file.WriteAt(encoded, t.size); err != nil {
		return fmt.Errorf("keep %s in a temporary file (TMPDIR chooses where): %w", id, err)
	}
	t.index[id] = extent{t.size, int64(len(encoded))}
	t.size += int64(len(encoded))
	return nil
}

// Delete drops a table.
func (t *Tables) Delete(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.index, id)
}

// Len returns the number of tables.
func (t *Tables) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.index)
}

// IDs returns the tables' IDs in order.
func (t *Tables) IDs() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Sorted(maps.Keys(t.index))
}

// Get returns a table, or nil if there is none with that ID.
func (t *Tables) Get(id string) (*Table, error) {
	encoded, err := t.encoded(id)
	if err != nil || encoded == nil {
		return nil, err
	}
	table := new(Table)
	return table, json.Unmarshal(encoded, table)
}

func (t *Tables) encoded(id string) ([]byte, error) {
	t.mu.Lock()
	at, found := t.index[id]
	t.mu.Unlock()
	if !found {
		return nil, nil
	}
	encoded := make([]byte, at.length)
	_, err := t.file.ReadAt(encoded, at.offset)
	return encoded, err
}

// All yields the tables in the order of their IDs, and stops at the first error.
func (t *Tables) All() iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		for _, id := range t.IDs() {
			table, err := t.Get(id)
			if !yield(table, err) || err != nil {
				return
			}
		}
	}
}
