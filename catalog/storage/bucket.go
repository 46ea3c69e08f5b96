package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"

	"gocloud.dev/blob"

	"github.com/lakeprof/lakeprof/catalog"
)

// bucket is one bucket of an object store.
type bucket struct {
	root string
	blob *blob.Bucket
	// explain turns the cloud's error into one that names the cause and the fix.
	explain func(err error) error
}

func (b *bucket) key(location string) string {
	return strings.TrimPrefix(strings.TrimPrefix(location, b.root), "/")
}

func (b *bucket) fail(action, location string, err error) error {
	return fmt.Errorf("%s %s: %w", action, location, b.explain(err))
}

func (b *bucket) Open(ctx context.Context, location string, size int64) (catalog.Object, error) {
	if size <= 0 {
		attributes, err := b.blob.Attributes(ctx, b.key(location))
		if err != nil {
			return nil, b.fail("open", location, err)
		}
		size = attributes.Size
	}
	return &object{ctx: ctx, bucket: b, location: location, size: size}, nil
}

func (b *bucket) Stream(ctx context.Context, location string) (io.ReadCloser, error) {
	reader, err := b.blob.NewReader(ctx, b.key(location), nil)
	if err != nil {
		return nil, b.fail("open", location, err)
	}
	return reader, nil
}

func (b *bucket) Stat(ctx context.Context, location string) (catalog.Entry, error) {
	var file *blob.Attributes
	if key := b.key(location); key != "" {
		var err error
		if file, err = b.blob.Attributes(ctx, key); err != nil && !errors.Is(b.explain(err), fs.ErrNotExist) {
			return catalog.Entry{}, b.fail("stat", location, err)
		}
	}
	// Some stores answer for a folder as they do for an empty file.
	if file == nil || file.Size == 0 {
		page, _, err := b.blob.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: b.prefix(location), Delimiter: "/"})
		if err != nil {
			return catalog.Entry{}, b.fail("list", location, err)
		}
		if len(page) > 0 || location == b.root {
			return catalog.Entry{Location: location, IsDir: true}, nil
		}
	}
	if file == nil {
		return catalog.Entry{}, &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	}
	return catalog.Entry{Location: location, Size: file.Size, Modified: file.ModTime.UTC()}, nil
}

func (b *bucket) prefix(folder string) string {
	if key := b.key(folder); key != "" {
		return key + "/"
	}
	return ""
}

func (b *bucket) List(ctx context.Context, folder string) iter.Seq2[catalog.Entry, error] {
	return b.list(ctx, folder, "/")
}

func (b *bucket) Walk(ctx context.Context, folder string) iter.Seq2[catalog.Entry, error] {
	return b.list(ctx, folder, "")
}

func (b *bucket) list(ctx context.Context, folder, delimiter string) iter.Seq2[catalog.Entry, error] {
	return func(yield func(catalog.Entry, error) bool) {
		items := b.blob.List(&blob.ListOptions{Prefix: b.prefix(folder), Delimiter: delimiter})
		for {
			item, err := items.Next(ctx)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(catalog.Entry{}, b.fail("list", folder, err))
				return
			}
			if !item.IsDir && strings.HasSuffix(item.Key, "/") {
				continue // a folder's marker
			}
			entry := catalog.Entry{
				Location: b.root + "/" + strings.TrimSuffix(item.Key, "/"),
				Size:     item.Size, Modified: item.ModTime.UTC(), IsDir: item.IsDir,
			}
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// object reads ranges of one remote file. It keeps the context because ReadAt takes none.
type object struct {
	ctx      context.Context
	bucket   *bucket
	location string
	size     int64
}

func (o *object) Size() int64  { return o.size }
func (o *object) Close() error { return nil }

func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	length := min(int64(len(p)), o.size-offset)
	if len(p) == 0 {
		return 0, nil
	}
	if length <= 0 {
		return 0, io.EOF
	}
	reader, err := o.bucket.blob.NewRangeReader(o.ctx, o.bucket.key(o.location), offset, length, nil)
	if err != nil {
		return 0, o.bucket.fail("read", o.location, err)
	}
	defer reader.Close()
	n, err := io.ReadFull(reader, p[:length])
	if err != nil {
		return n, o.bucket.fail("read", o.location, err)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
