package delta

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

var uriScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)

// locate turns a URI in the log into a location, so that all spellings of a file are equal.
func locate(root, uri string) string {
	decoded := unescape(uri)
	if uriScheme.MatchString(uri) {
		return catalog.CleanLocation(decoded)
	}
	// A path that starts with a slash is on the table's own file system or bucket.
	bucket, folder := "", root
	if scheme, rest, remote := strings.Cut(root, "://"); remote {
		name, key, _ := strings.Cut(rest, "/")
		bucket, folder = scheme+"://"+name, "/"+key
	}
	switch {
	case strings.HasPrefix(decoded, "/"):
		return bucket + path.Clean(decoded)
	case path.Clean(decoded) == decoded && !strings.HasPrefix(decoded, ".") && bucket != "":
		return catalog.JoinLocation(root, decoded) // keeps a doubled slash in the root's key
	default:
		return bucket + path.Join(folder, decoded)
	}
}

// unescape leaves text that is no valid URI as it is, since early writers did not escape.
func unescape(uri string) string {
	decoded, err := url.PathUnescape(uri)
	if err != nil {
		return uri
	}
	return decoded
}
