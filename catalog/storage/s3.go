package storage

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"

	"github.com/lakeprof/lakeprof/catalog/cloud"
)

func openS3(ctx context.Context, settings cloud.AWS, name string) (*bucket, error) {
	config, err := settings.Config(ctx)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(config, func(o *s3.Options) {
		if settings.Endpoint != "" {
			o.BaseEndpoint = &settings.Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		o.DisableLogOutputChecksumValidationSkipped = true
	})
	opened, err := s3blob.OpenBucket(ctx, client, name, nil)
	if err != nil {
		return nil, fmt.Errorf("open bucket %q: %w", name, err)
	}
	return &bucket{root: "s3://" + name, blob: opened, explain: explainS3}, nil
}

func explainS3(err error) error {
	if gcerrors.Code(err) == gcerrors.NotFound {
		return fs.ErrNotExist
	}
	return err
}
