package storage_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
	"github.com/lakeprof/lakeprof/catalog/internal/awscall/awstest"
	"github.com/lakeprof/lakeprof/catalog/storage"
)

const digits = "s3://lake/t/digits"

// A fault answers a request in S3's place, and reports whether it did.
type fault func(w http.ResponseWriter, r *http.Request) bool

// serveS3 serves the bucket lake, and returns the options that reach it.
func serveS3(t *testing.T, objects map[string]string, intercept fault) storage.Options {
	t.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket("lake"); err != nil {
		t.Fatal(err)
	}
	for key, content := range objects {
		headers := map[string]string{"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
		must(backend.PutObject("lake", key, headers, strings.NewReader(content), int64(len(content)), nil))(t)
	}
	s3 := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept == nil || !intercept(w, r) {
			s3.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return storage.Options{S3: awstest.Settings(t, server.URL)}
}

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.Header().Set("X-Amz-Request-Id", "REQUEST301") // gocloud would take this for a missing bucket
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused</Message></Error>", code)
	return true
}

func readDigits(t *testing.T, store catalog.Storage, size int64) (string, error) {
	t.Helper()
	p := make([]byte, size)
	n, err := must(store.Open(t.Context(), digits, size))(t).ReadAt(p, 0)
	return string(p[:n]), err
}

func TestS3(t *testing.T) {
	store := newStore(t, serveS3(t, sample, nil))
	checkStore(t, store, "s3://lake")
	if entry := must(store.Stat(t.Context(), "s3a://lake/t/digits"))(t); entry.Location != digits {
		t.Errorf("Stat of s3a:// = %+v", entry)
	}
	_, err := catalogtest.Collect(store.List(t.Context(), "s3://absent/t"))
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), `no bucket "absent"`) {
		t.Errorf("List in a missing bucket: %v", err)
	}
	for _, size := range []int64{11, 20} {
		if _, err := readDigits(t, store, size); err == nil || !strings.Contains(err.Error(), "shorter than") {
			t.Errorf("reading %d of 10 bytes: %v", size, err)
		}
	}
}

func TestS3EndpointFromTheEnvironment(t *testing.T) {
	options := serveS3(t, sample, nil)
	t.Setenv("AWS_ENDPOINT_URL_S3", options.S3.Endpoint)
	options.S3.Endpoint = ""
	if got, err := readDigits(t, newStore(t, options), 10); got != "0123456789" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestS3ListsEveryPageAndNoMarkers(t *testing.T) {
	objects := map[string]string{"t/": "", "t/sub/": ""}
	for i := range 2100 {
		objects[fmt.Sprint("t/sub/", i)] = "x"
	}
	if got := names(t, "s3://lake", newStore(t, serveS3(t, objects, nil)).Walk(t.Context(), "s3://lake/t")); len(got) != 2100 {
		t.Errorf("Walk yields %d files, want 2100", len(got))
	}
}

func TestS3BucketInAnotherRegion(t *testing.T) {
	var redirects atomic.Int32
	store := newStore(t, serveS3(t, sample, func(w http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/s3/") {
			return false
		}
		redirects.Add(1)
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		return refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
	}))
	checkStore(t, store, "s3://lake")
	if redirects.Load() != 1 {
		t.Errorf("%d requests went to the wrong region, want 1", redirects.Load())
	}
}

func TestS3Refusals(t *testing.T) {
	for _, test := range []struct {
		status     int
		code, text string
		want       error
	}{
		{403, "AccessDenied", "s3:GetObject", catalog.ErrDenied},
		{403, "InvalidAccessKeyId", "does not accept the AWS credentials", catalog.ErrDenied},
		{400, "ExpiredToken", "renew", catalog.ErrDenied},
		{403, "InvalidObjectState", "restore", catalog.ErrUnsupported},
		{301, "PermanentRedirect", "another region", nil},
		{400, "InvalidRequest", "InvalidRequest: refused", nil},
	} {
		store := newStore(t, serveS3(t, sample, func(w http.ResponseWriter, _ *http.Request) bool { return refuse(w, test.status, test.code) }))
		_, err := store.Stream(t.Context(), digits)
		if err == nil || !strings.Contains(err.Error(), test.text) || !strings.Contains(err.Error(), digits) ||
			errors.Is(err, fs.ErrNotExist) || test.want != nil && !errors.Is(err, test.want) {
			t.Errorf("%s gives %v; want %v and %q", test.code, err, test.want, test.text)
		}
	}
}

func TestS3PolicyForOneFolder(t *testing.T) {
	store := newStore(t, serveS3(t, sample, func(w http.ResponseWriter, r *http.Request) bool {
		granted := strings.HasPrefix(r.URL.Path, "/lake/t/") || strings.HasPrefix(r.URL.Query().Get("prefix"), "t/")
		return !granted && refuse(w, http.StatusForbidden, "AccessDenied")
	}))
	if entry := must(store.Stat(t.Context(), "s3://lake/t"))(t); !entry.IsDir {
		t.Errorf("Stat = %+v, want a folder", entry)
	}
	checkReadsFail(t.Context(), t, store, "s3://lake/t2/neighbour", catalog.ErrDenied, "s3:ListBucket")
}

func TestS3RetriesFaultsAndResumesBrokenReplies(t *testing.T) {
	var reads atomic.Int32
	store := newStore(t, serveS3(t, sample, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet {
			return false
		}
		switch reads.Add(1) {
		case 1:
			return refuse(w, http.StatusServiceUnavailable, "SlowDown")
		case 2:
			return refuse(w, http.StatusInternalServerError, "InternalError")
		case 3:
			beginReply(w)
			return true
		default:
			return false
		}
	}))
	if got, err := readDigits(t, store, 10); got != "0123456789" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}

// beginReply promises the ten digits, and sends four.
func beginReply(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "10")
	fmt.Fprint(w, "0123")
	w.(http.Flusher).Flush()
}

func TestS3StalledReply(t *testing.T) {
	options := serveS3(t, sample, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet {
			return false
		}
		beginReply(w)
		<-r.Context().Done()
		return true
	})
	options.Timeout = time.Second
	stream := must(newStore(t, options).Stream(t.Context(), digits))(t)
	defer stream.Close()
	if _, err := io.ReadAll(stream); !errors.Is(err, catalog.ErrUnreachable) {
		t.Errorf("reading a stalled reply: %v, want ErrUnreachable", err)
	}
}

func TestS3SilentServiceIsWaitedForOnce(t *testing.T) {
	var requests atomic.Int32
	options := serveS3(t, sample, func(_ http.ResponseWriter, r *http.Request) bool {
		requests.Add(1)
		<-r.Context().Done()
		return true
	})
	options.Timeout = 100 * time.Millisecond
	checkReadsFail(t.Context(), t, newStore(t, options), digits, catalog.ErrUnreachable, options.S3.Endpoint)
	if requests.Load() > 3 {
		t.Errorf("%d requests, want at most one with two retries", requests.Load())
	}
}

func TestS3WithoutCredentials(t *testing.T) {
	options := serveS3(t, sample, nil)
	options.S3.AccessKeyID, options.S3.SecretAccessKey = "", ""
	checkReadsFail(t.Context(), t, newStore(t, options), digits, catalog.ErrDenied, "no AWS credentials")
}
