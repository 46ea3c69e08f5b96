// Package awstest keeps tests of AWS clients away from the developer's credentials and from AWS.
package awstest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog/cloud"
)

// Isolate empties the AWS environment for one test, and switches the instance metadata service off.
func Isolate(t *testing.T) {
	t.Helper()
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("AWS_CONFIG_FILE", missing)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", missing)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
}

// Settings isolates the test, and returns settings for a server of its own.
func Settings(t *testing.T, endpoint string) cloud.AWS {
	t.Helper()
	Isolate(t)
	return cloud.AWS{Region: "us-east-1", Endpoint: endpoint, AccessKeyID: "test", SecretAccessKey: "testsecret"}
}
