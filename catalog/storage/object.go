package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// readAttempts covers a connection that breaks in the middle of a reply, which the clouds' SDKs do not retry.
const readAttempts = 3

var errShort = errors.New("the file is shorter than its table's metadata says; it was replaced or cut off")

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
	switch {
	case offset < 0:
		return 0, fmt.Errorf("read %s: negative offset", o.location)
	case len(p) == 0:
		return 0, nil
	case offset >= o.size:
		return 0, io.EOF
	}
	n, err := o.fill(p[:min(int64(len(p)), o.size-offset)], offset)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// fill reads all of p, going on from where a broken reply ended.
func (o *object) fill(p []byte, offset int64) (filled int, err error) {
	for range readAttempts {
		reader, openErr := o.bucket.blob.NewRangeReader(o.ctx, o.bucket.key(o.location), offset+int64(filled), int64(len(p)-filled), nil)
		if openErr != nil {
			err = openErr
			break
		}
		var n int
		n, err = io.ReadFull(reader, p[filled:])
		filled += n
		short := reader.Size() < offset+int64(len(p))
		reader.Close()
		if err == nil {
			return filled, nil
		}
		if short {
			return filled, fmt.Errorf("read %s: %w", o.location, errShort)
		}
	}
	return filled, o.bucket.fail(o.ctx, "read", o.location, err)
}

// stream explains the errors that come after a reply has begun.
type stream struct {
	io.ReadCloser
	fail func(error) error
}

func (s stream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.fail(err)
	}
	return n, err
}
