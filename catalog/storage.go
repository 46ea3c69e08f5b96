package catalog

import (
	"context"
	"io"
	"iter"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// An Opener reads files. A missing file gives an error that wraps [io/fs.ErrNotExist].
type Opener interface {
	// Open returns a file for random access. A size above zero saves asking the store for it.
	Open(ctx context.Context, location string, size int64) (Object, error)
	// Stream returns a file to read once from its start.
	Stream(ctx context.Context, location string) (io.ReadCloser, error)
}

// An Object is an open file. On an object store each ReadAt is one request.
type Object interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// A LocalObject is an [Object] that other programs can open by its path.
type LocalObject interface {
	Object
	Path() string
}

// Storage reads and lists files, on local disks and object stores alike. It accepts
// locations in any spelling that [CleanLocation] does, and is safe for concurrent use.
type Storage interface {
	Opener
	// Stat describes a file or folder. On an object store a folder exists while something is in it.
	Stat(ctx context.Context, location string) (Entry, error)
	// List yields what is directly inside a folder, and nothing if the folder is missing.
	List(ctx context.Context, folder string) iter.Seq2[Entry, error]
	// Walk yields the files at any depth under a folder, and nothing if the folder is missing.
	Walk(ctx context.Context, folder string) iter.Seq2[Entry, error]
}

// An Entry is a file or folder on storage.
type Entry struct {
	// Location is in the form of [CleanLocation].
	Location string
	Size     int64
	Modified time.Time
	IsDir    bool
}

// Name returns the last part of the entry's location.
func (e Entry) Name() string { return path.Base(e.Location) }

// CleanLocation gives the one spelling of a location: a bare path for a local file, and
// scheme://bucket/key otherwise, with s3a and s3n as s3 and no trailing slash.
// A location is raw text, so percent signs in it are left alone.
func CleanLocation(location string) string {
	scheme, rest, found := strings.Cut(location, ":")
	if !found || !strings.HasPrefix(rest, "/") || strings.Contains(scheme, "/") || len(scheme) < 2 {
		if location == "" {
			return ""
		}
		return path.Clean(location)
	}
	switch scheme = strings.ToLower(scheme); scheme {
	case "file":
		if onLocalhost, ok := strings.CutPrefix(rest, "//localhost/"); ok {
			rest = "/" + onLocalhost
		}
		return path.Clean(rest)
	case "s3a", "s3n":
		scheme = "s3"
	}
	return scheme + "://" + strings.Trim(rest, "/")
}

// JoinLocation appends path elements to a location.
func JoinLocation(base string, elements ...string) string {
	for _, element := range elements {
		if element = strings.Trim(element, "/"); element != "" {
			base = strings.TrimRight(base, "/") + "/" + element
		}
	}
	return base
}

// RelativeLocation returns the path of location below root, and whether it lies there at all.
func RelativeLocation(root, location string) (string, bool) {
	root, location = CleanLocation(root), CleanLocation(location)
	if root == location {
		return "", true
	}
	if root == "." {
		return location, filepath.IsLocal(location) && !strings.Contains(location, "://")
	}
	return strings.CutPrefix(location, strings.TrimSuffix(root, "/")+"/")
}
