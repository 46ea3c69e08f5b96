package storage_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
	"github.com/lakeprof/lakeprof/catalog/storage"
)

// sample is what checkStore expects under its root.
var sample = map[string]string{
	"t/digits":             "0123456789",
	"t/empty":              "",
	"t/day=a%20b/größe +x": "odd",
	"t/sub/deep/file":      "deep",
	"t2/neighbour":         "shares a prefix",
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newStore(t *testing.T, options storage.Options) *storage.Store {
	t.Helper()
	store := storage.New(options)
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	})
	return store
}

// names spells a listing as sorted "path size" and "path/".
func names(t *testing.T, root string, listing iter.Seq2[catalog.Entry, error]) []string {
	t.Helper()
	var got []string
	for _, entry := range must(catalogtest.Collect(listing))(t) {
		name := strings.TrimPrefix(entry.Location, root+"/")
		if entry.IsDir {
			got = append(got, name+"/")
		} else {
			got = append(got, fmt.Sprint(name, " ", entry.Size))
		}
	}
	return slices.Sorted(slices.Values(got))
}

// checkStore holds every back end to the same behaviour.
func checkStore(t *testing.T, store catalog.Storage, root string) {
	t.Helper()
	ctx := t.Context()
	for _, test := range []struct {
		listing iter.Seq2[catalog.Entry, error]
		want    []string
	}{
		{store.List(ctx, root), []string{"t/", "t2/"}},
		{store.List(ctx, root+"/t/"), []string{"t/day=a%20b/", "t/digits 10", "t/empty 0", "t/sub/"}},
		{store.Walk(ctx, root+"/t"), []string{"t/day=a%20b/größe +x 3", "t/digits 10", "t/empty 0", "t/sub/deep/file 4"}},
		{store.List(ctx, root+"/missing"), nil},
		{store.Walk(ctx, root+"/t/digits"), nil},
	} {
		if diff := cmp.Diff(test.want, names(t, root, test.listing)); diff != "" {
			t.Errorf("listing (-want +got):\n%s", diff)
		}
	}
	for name, content := range sample {
		location := root + "/" + name
		stream := must(store.Stream(ctx, location))(t)
		if got := must(io.ReadAll(stream))(t); string(got) != content {
			t.Errorf("Stream(%s) = %q", name, got)
		}
		stream.Close()
		if entry := must(store.Stat(ctx, location))(t); entry.IsDir || entry.Size != int64(len(content)) || entry.Modified.IsZero() {
			t.Errorf("Stat(%s) = %+v", name, entry)
		}
	}
	for _, folder := range []string{root, root + "/t", root + "/t/sub/"} {
		if entry := must(store.Stat(ctx, folder))(t); !entry.IsDir {
			t.Errorf("Stat(%s) = %+v, want a folder", folder, entry)
		}
	}
	checkRanges(t, must(store.Open(ctx, root+"/t/digits", 0))(t))
	checkRanges(t, must(store.Open(ctx, root+"/t/digits", 10))(t))

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for _, missing := range []string{"/t/dig", "/t/digits/below"} {
		checkReadsFail(ctx, t, store, root+missing, fs.ErrNotExist, missing)
	}
	checkReadsFail(cancelled, t, store, root+"/t/digits", context.Canceled, "")
}

func checkRanges(t *testing.T, object catalog.Object) {
	t.Helper()
	defer object.Close()
	if object.Size() != 10 {
		t.Errorf("Size = %d, want 10", object.Size())
	}
	for _, test := range []struct {
		offset int64
		want   string
		err    error
	}{{0, "0123", nil}, {6, "6789", nil}, {8, "89", io.EOF}, {10, "", io.EOF}, {99, "", io.EOF}} {
		p := make([]byte, 4)
		if n, err := object.ReadAt(p, test.offset); string(p[:n]) != test.want || !errors.Is(err, test.err) {
			t.Errorf("ReadAt(%d) = %q, %v; want %q, %v", test.offset, p[:n], err, test.want, test.err)
		}
	}
	if _, err := object.ReadAt(make([]byte, 1), -1); err == nil {
		t.Error("ReadAt(-1) gives no error")
	}
}

func checkReadsFail(ctx context.Context, t *testing.T, store catalog.Storage, location string, want error, text string) {
	t.Helper()
	_, openErr := store.Open(ctx, location, 0)
	_, streamErr := store.Stream(ctx, location)
	_, statErr := store.Stat(ctx, location)
	for method, err := range map[string]error{"Open": openErr, "Stream": streamErr, "Stat": statErr} {
		if !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
			t.Errorf("%s(%s) = %v; want %v and %q", method, location, err, want, text)
		}
	}
}

func writeSample(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range sample {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestLocal(t *testing.T) {
	root, store := writeSample(t), newStore(t, storage.Options{AllowLocal: true})
	checkStore(t, store, root)

	object := must(store.Open(t.Context(), "file://"+root+"/t/digits", 0))(t)
	defer object.Close()
	if local, ok := object.(catalog.LocalObject); !ok || local.Path() != root+"/t/digits" {
		t.Errorf("a local file does not tell its path: %v", object)
	}
	if _, err := store.Open(t.Context(), root+"/t", 0); err == nil || !strings.Contains(err.Error(), "folder") {
		t.Errorf("Open of a folder: %v", err)
	}
}

func TestWalkFollowsLinksButNotInCircles(t *testing.T) {
	root := writeSample(t)
	for link, target := range map[string]string{"up": ".", "linked": "../t/sub", "broken": "nowhere", "itself": "itself"} {
		if err := os.Symlink(target, filepath.Join(root, "t2", link)); err != nil {
			t.Fatal(err)
		}
	}
	got := names(t, root, newStore(t, storage.Options{AllowLocal: true}).Walk(t.Context(), root+"/t2"))
	if diff := cmp.Diff([]string{"t2/linked/deep/file 4", "t2/neighbour 15"}, got); diff != "" {
		t.Errorf("Walk (-want +got):\n%s", diff)
	}
}

func TestUnreadableLocalFolder(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("file modes do not hold this user back")
	}
	root := t.TempDir()
	if err := os.Mkdir(root+"/closed", 0); err != nil {
		t.Fatal(err)
	}
	checkReadsFail(t.Context(), t, newStore(t, storage.Options{AllowLocal: true}), root+"/closed/file", catalog.ErrDenied, "closed")
}

func TestRefusedLocations(t *testing.T) {
	root, store := writeSample(t), newStore(t, storage.Options{})
	for location, text := range map[string]string{
		root + "/t/digits":             "allow_local_files",
		"file://" + root + "/t/digits": "allow_local_files",
		"hdfs://namenode:8020/t":       "hdfs storage",
		"dbfs:/mnt/t":                  "dbfs storage",
	} {
		checkReadsFail(t.Context(), t, store, location, catalog.ErrUnsupported, text)
		if _, err := catalogtest.Collect(store.Walk(t.Context(), location)); !errors.Is(err, catalog.ErrUnsupported) {
			t.Errorf("Walk(%s) = %v, want ErrUnsupported", location, err)
		}
	}
	for _, location := range []string{"", "s3://", "s3://key:hunter2@bucket/t"} {
		if _, err := store.Stat(t.Context(), location); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Stat(%q) = %v, want an error without the password", location, err)
		}
	}
}
