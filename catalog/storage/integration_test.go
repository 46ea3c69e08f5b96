//go:build integration

package storage_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/catalog/cloud"
	"github.com/lakeprof/lakeprof/catalog/storage"
)

func TestSeaweedFS(t *testing.T) {
	settings := cloud.AWS{Endpoint: stack.S3URL(t)}
	client := s3.NewFromConfig(must(settings.Config(t.Context()))(t), func(o *s3.Options) { o.UsePathStyle = true })
	folder := "storage_" + rand.Text()
	for name, content := range sample {
		must(client.PutObject(t.Context(), &s3.PutObjectInput{
			Bucket: aws.String(stack.Bucket), Key: aws.String(folder + "/" + name), Body: strings.NewReader(content),
		}))(t)
	}
	root := "s3://" + stack.Bucket + "/" + folder
	checkStore(t, newStore(t, storage.Options{S3: settings}), root)

	settings.AccessKeyID, settings.SecretAccessKey = "test", "mistyped"
	checkReadsFail(t.Context(), t, newStore(t, storage.Options{S3: settings}), root+"/t/digits", catalog.ErrDenied, "credentials")
}
