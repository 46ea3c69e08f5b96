package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"mime"
	"os"
	"path/filepath"

	"gocloud.dev/blob"
)

// Write makes or replaces a file, and the folders above it. If fill or the write fails,
// a file that was there stays as it was.
func (s *Store) Write(ctx context.Context, location string, fill func(io.Writer) error) error {
	backend, location, err := s.backend(ctx, location)
	if err != nil {
		return err
	}
	if remote, ok := backend.(*bucket); ok {
		return remote.write(ctx, location, fill)
	}
	return writeLocal(location, fill)
}

func (b *bucket) write(ctx context.Context, location string, fill func(io.Writer) error) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	writer, err := b.blob.NewWriter(ctx, b.key(location), &blob.WriterOptions{ContentType: cmp.Or(mime.TypeByExtension(filepath.Ext(location)), "application/octet-stream")})
	if err != nil {
		return b.fail(ctx, "write", location, err)
	}
	if err := fill(writer); err != nil {
		abort()
		_ = writer.Close() // it only reports the abort
		return err
	}
	if err := writer.Close(); err != nil {
		return b.fail(ctx, "write", location, err)
	}
	return nil
}

func writeLocal(path string, fill func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	draft := filepath.Join(filepath.Dir(path), ".lakeprof-"+rand.Text())
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return nil
}
