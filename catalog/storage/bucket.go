package storage

import (
	"cmp"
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

func (b *bucket) fail(ctx context.Context, action, location string, err error) error {
	return fmt.Errorf("%s %s: %w", action, location, cmp.Or(ctx.Err(), b.explain(err)))
}

func (b *bucket) Open(ctx context.Context, location string, size int64) (catalog.Object, error) {
	if size <= 0 {
		attributes, err := b.blob.Attributes(ctx, b.key(location))
		if err != nil {
			return nil, b.fail(ctx, "open", location, err)
		}
		size = attributes.Size
	}
	return &object{ctx: ctx, bucket: b, location: location, size: size}, nil
}

func (b *bucket) Stream(ctx context.Context, location string) (io.ReadCloser, error) {
	reader, err := b.blob.NewReader(ctx, b.key(location), nil)
	if err != nil {
		return nil, b.fail(ctx, "open", location, err)
	}
	return stream{reader, func(err error) error { return b.fail(ctx, "read", location, err) }}, nil
}

func (b *bucket) Stat(ctx context.Context, location string) (catalog.Entry, error) {
	var file *blob.Attributes
	if key := b.key(location); key != "" {
		var err error
		file, err = b.blob.Attributes(ctx, key)
		if err != nil && !errors.Is(b.explain(err), fs.ErrNotExist) {
			// A policy that grants folder/* refuses this request for the folder itself.
			if errors.Is(b.explain(err), catalog.ErrDenied) {
				if full, _ := b.holdsAnything(ctx, location); full {
					return catalog.Entry{Location: location, IsDir: true}, nil
				}
			}
			return catalog.Entry{}, b.fail(ctx, "stat", location, err)
		}
	}
	// Some stores answer for a folder as they do for an empty file.
	if file == nil || file.Size == 0 {
		full, err := b.holdsAnything(ctx, location)
		if err != nil {
			return catalog.Entry{}, b.fail(ctx, "list", location, err)
		}
		if full || location == b.root {
			return catalog.Entry{Location: location, IsDir: true}, nil
		}
	}
	if file == nil {
		return catalog.Entry{}, &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	}
	return catalog.Entry{Location: location, Size: file.Size, Modified: file.ModTime.UTC()}, nil
}

func (b *bucket) holdsAnything(ctx context.Context, folder string) (bool, error) {
	page, _, err := b.blob.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: b.prefix(folder), Delimiter: "/"})
	return len(page) > 0, err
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
				yield(catalog.Entry{}, b.fail(ctx, "list", folder, err))
				return
			}
			// Skip a folder's marker, and the nameless folder of a key with two slashes in a
			// row, which a caller would take for the folder that it is listing.
			if !item.IsDir && strings.HasSuffix(item.Key, "/") || item.Key == b.prefix(folder)+"/" {
				continue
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
