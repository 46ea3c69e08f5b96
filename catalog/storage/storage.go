// Package storage reads files from local disks and S3 behind one [catalog.Storage].
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/cloud"
	"github.com/lakeprof/lakeprof/catalog/internal/redact"
)

const defaultTimeout = 30 * time.Second

// Options say what a [Store] may read, and as whom.
type Options struct {
	// AllowLocal permits local paths. Leave it off for a remote catalog, whose
	// entries could otherwise name any file on this machine.
	AllowLocal bool
	// S3 overrides the usual AWS environment.
	S3 cloud.AWS
	// Timeout is how long an object store may stay silent during a request. Zero means 30 seconds.
	Timeout time.Duration
}

// A Store picks the back end for each location by its scheme. It connects on first use.
// Its errors wrap [io/fs.ErrNotExist], [catalog.ErrDenied], [catalog.ErrUnreachable] or
// [catalog.ErrUnsupported] where one of them is the cause.
type Store struct {
	options Options
	aws     lazy[aws.Config]

	mu      sync.Mutex
	buckets map[string]*lazy[*bucket]
}

var _ catalog.Storage = (*Store)(nil)

// New returns a Store.
func New(options Options) *Store {
	return &Store{options: options, buckets: map[string]*lazy[*bucket]{}}
}

// Close releases the store's connections.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, b := range s.buckets {
		if opened := b.made(); opened != nil {
			errs = append(errs, opened.blob.Close())
		}
	}
	clear(s.buckets)
	return errors.Join(errs...)
}

// backend returns the storage that holds location, and the location's clean form.
func (s *Store) backend(ctx context.Context, location string) (catalog.Storage, string, error) {
	location = catalog.CleanLocation(location)
	scheme, rest, remote := strings.Cut(location, "://")
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case location == "":
		return nil, "", errors.New("the location is empty")
	case !remote && !s.options.AllowLocal:
		return nil, "", fmt.Errorf("%s is a local path named by a remote catalog: %w; "+
			"set allow_local_files on the source to follow it", location, catalog.ErrUnsupported)
	case !remote:
		return local{}, location, nil
	case scheme != "s3":
		return nil, "", fmt.Errorf("%s: %s storage is %w; lakeprof reads local paths and s3://",
			redact.URL(location), scheme, catalog.ErrUnsupported)
	}
	name, _, _ := strings.Cut(rest, "/")
	if name == "" || strings.ContainsAny(name, "@:") {
		return nil, "", fmt.Errorf("%s names no bucket: write s3://bucket/key, and keep credentials in the settings", redact.URL(location))
	}
	opened, err := s.bucket(name).get(ctx, func() (*bucket, error) { return s.openS3(ctx, name) })
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", location, err)
	}
	return opened, location, nil
}

func (s *Store) bucket(name string) *lazy[*bucket] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[name] == nil {
		s.buckets[name] = &lazy[*bucket]{}
	}
	return s.buckets[name]
}

// Open implements [catalog.Opener].
func (s *Store) Open(ctx context.Context, location string, size int64) (catalog.Object, error) {
	backend, location, err := s.backend(ctx, location)
	if err != nil {
		return nil, err
	}
	return backend.Open(ctx, location, size)
}

// Stream implements [catalog.Opener].
func (s *Store) Stream(ctx context.Context, location string) (io.ReadCloser, error) {
	backend, location, err := s.backend(ctx, location)
	if err != nil {
		return nil, err
	}
	return backend.Stream(ctx, location)
}

// Stat implements [catalog.Storage].
func (s *Store) Stat(ctx context.Context, location string) (catalog.Entry, error) {
	backend, location, err := s.backend(ctx, location)
	if err != nil {
		return catalog.Entry{}, err
	}
	return backend.Stat(ctx, location)
}

// List implements [catalog.Storage].
func (s *Store) List(ctx context.Context, folder string) iter.Seq2[catalog.Entry, error] {
	return s.listing(ctx, folder, catalog.Storage.List)
}

// Walk implements [catalog.Storage].
func (s *Store) Walk(ctx context.Context, folder string) iter.Seq2[catalog.Entry, error] {
	return s.listing(ctx, folder, catalog.Storage.Walk)
}

func (s *Store) listing(ctx context.Context, folder string,
	list func(catalog.Storage, context.Context, string) iter.Seq2[catalog.Entry, error],
) iter.Seq2[catalog.Entry, error] {
	return func(yield func(catalog.Entry, error) bool) {
		backend, folder, err := s.backend(ctx, folder)
		if err != nil {
			yield(catalog.Entry{}, err)
			return
		}
		list(backend, ctx, folder)(yield)
	}
}
