package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"syscall"

	"github.com/lakeprof/lakeprof/catalog"
)

// local is this machine's file system. It follows symbolic links.
type local struct{}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64  { return f.size }
func (f localFile) Path() string { return f.Name() }

func (local) Open(_ context.Context, location string, _ int64) (catalog.Object, error) {
	file, err := openLocal(location)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (local) Stream(_ context.Context, location string) (io.ReadCloser, error) {
	file, err := openLocal(location)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// openLocal looks before it opens, since opening a named pipe blocks.
func openLocal(location string) (localFile, error) {
	info, err := os.Stat(location)
	if err != nil {
		return localFile{}, explainLocal(location, err)
	}
	if !info.Mode().IsRegular() {
		return localFile{}, fmt.Errorf("open %s: it is a folder, a pipe or a device, where a file is needed", location)
	}
	file, err := os.Open(location)
	return localFile{file, info.Size()}, explainLocal(location, err)
}

func explainLocal(location string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s: %w; give this user the right to read it and the folders above it", location, catalog.ErrDenied)
	default:
		return err
	}
}

func (local) Stat(_ context.Context, location string) (catalog.Entry, error) {
	info, err := os.Stat(location)
	if err != nil {
		return catalog.Entry{}, explainLocal(location, err)
	}
	entry := catalog.Entry{Location: location, Modified: info.ModTime().UTC(), IsDir: info.IsDir()}
	if !entry.IsDir {
		entry.Size = info.Size()
	}
	return entry, nil
}

func (l local) List(ctx context.Context, folder string) iter.Seq2[catalog.Entry, error] {
	return func(yield func(catalog.Entry, error) bool) {
		children, err := os.ReadDir(folder)
		if err = explainLocal(folder, err); errors.Is(err, fs.ErrNotExist) {
			return
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			yield(catalog.Entry{}, err)
			return
		}
		for _, child := range children {
			entry, err := l.Stat(ctx, catalog.JoinLocation(folder, child.Name()))
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP) {
				continue // removed since the listing, or a broken link
			}
			if !yield(entry, err) {
				return
			}
		}
	}
}

func (l local) Walk(ctx context.Context, folder string) iter.Seq2[catalog.Entry, error] {
	return func(yield func(catalog.Entry, error) bool) { l.walk(ctx, folder, nil, yield) }
}

// walk remembers the folders above it, so that a link to one of them is not followed for ever.
func (l local) walk(ctx context.Context, folder string, above []fs.FileInfo, yield func(catalog.Entry, error) bool) bool {
	if info, err := os.Stat(folder); err == nil {
		if slices.ContainsFunc(above, func(seen fs.FileInfo) bool { return os.SameFile(seen, info) }) {
			return true
		}
		above = append(above, info)
	}
	for entry, err := range l.List(ctx, folder) {
		if entry.IsDir && !l.walk(ctx, entry.Location, above, yield) || !entry.IsDir && !yield(entry, err) {
			return false
		}
	}
	return true
}
