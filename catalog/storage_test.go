package catalog_test

import (
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
)

func TestCleanLocation(t *testing.T) {
	for location, want := range map[string]string{
		"":                        "",
		"./lake/":                 "lake",
		"/lake/at=10:/x":          "/lake/at=10:/x",
		"file:/lake/t":            "/lake/t",
		"file:///lake//t/":        "/lake/t",
		"file://localhost/lake":   "/lake",
		"S3A://s3archive/s3a/":    "s3://s3archive/s3a",
		"s3n://b":                 "s3://b",
		"s3://b/a//day=a%20b":     "s3://b/a//day=a%20b",
		"dbfs:/mnt/t":             "dbfs://mnt/t",
		"abfss://box@lake.net/t/": "abfss://box@lake.net/t",
	} {
		if got := catalog.CleanLocation(location); got != want || catalog.CleanLocation(got) != got {
			t.Errorf("CleanLocation(%q) = %q, want %q, and the same again", location, got, want)
		}
	}
}

func TestJoinLocation(t *testing.T) {
	for base, want := range map[string]string{"s3://b/": "s3://b/x/y/z", "/": "/x/y/z", "lake": "lake/x/y/z"} {
		if got := catalog.JoinLocation(base, "/x/", "", "y/z"); got != want {
			t.Errorf("JoinLocation(%q) = %q, want %q", base, got, want)
		}
	}
}

func TestRelativeLocation(t *testing.T) {
	for _, test := range []struct {
		root, location, want string
		below                bool
	}{
		{"s3a://b/t/", "s3://b/t/x/y", "x/y", true},
		{"file:///t", "/t/", "", true},
		{"/", "/t", "t", true},
		{".", "./t/x", "t/x", true},
		{".", "../t", "", false},
		{".", "s3://b/t", "", false},
		{"s3://b/t", "s3://b/t2/x", "", false},
		{"/t", "/t/../x", "", false},
	} {
		if got, below := catalog.RelativeLocation(test.root, test.location); below != test.below || below && got != test.want {
			t.Errorf("%+v gives %q, %t", test, got, below)
		}
	}
}
