package storage

import (
	"context"
	"errors"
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
	file, err := os.Open(location)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return localFile{file, info.Size()}, nil
}

func (local) Stream(_ context.Context, location string) (io.ReadCloser, error) {
	return os.Open(location)
}

func (local) Stat(_ context.Context, location string) (catalog.Entry, error) {
	info, err := os.Stat(location)
	if errors.Is(err, syscall.ENOTDIR) {
		err = &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	}
	if err != nil {
		return catalog.Entry{}, err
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
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			yield(catalog.Entry{}, err)
			return
		}
		for _, child := range children {
			entry, err := l.Stat(ctx, catalog.JoinLocation(folder, child.Name()))
			if errors.Is(err, fs.ErrNotExist) {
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
