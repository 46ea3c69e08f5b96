package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob/s3blob"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/awscall"
	"github.com/lakeprof/lakeprof/catalog/internal/redact"
)

// regionHeader names a bucket's region in S3's replies, refusals included.
const regionHeader = "X-Amz-Bucket-Region"

func (s *Store) openS3(ctx context.Context, name string) (*bucket, error) {
	config, err := s.aws.get(ctx, func() (aws.Config, error) {
		return awscall.Config(ctx, s.options.S3, cmp.Or(s.options.Timeout, defaultTimeout))
	})
	if err != nil {
		return nil, err
	}
	service := s3Service{where: "S3", bucket: name}
	client := s3.NewFromConfig(config, func(o *s3.Options) {
		if s.options.S3.Endpoint != "" {
			o.BaseEndpoint = &s.options.S3.Endpoint
		}
		if o.BaseEndpoint != nil {
			o.UsePathStyle, service.where = true, "S3 at "+redact.URL(*o.BaseEndpoint)
		}
		o.DisableLogOutputChecksumValidationSkipped = true
	})
	region, err := bucketRegion(ctx, client, name)
	if err != nil {
		return nil, service.explain(err)
	}
	client = s3.New(client.Options(), func(o *s3.Options) { o.Region = cmp.Or(region, o.Region) })
	opened, err := s3blob.OpenBucket(ctx, client, name, nil)
	if err != nil {
		return nil, err
	}
	return &bucket{root: "s3://" + name, blob: opened, explain: service.explain}, nil
}

// bucketRegion returns the region that the service names, if any. It fails only without
// a reply: a policy may forbid this request and still allow reads.
func bucketRegion(ctx context.Context, client *s3.Client, name string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, awscall.ProbeTimeout)
	defer cancel()
	reply, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &name})
	if err == nil {
		return aws.ToString(reply.BucketRegion), nil
	}
	if response := awscall.Response(err); response != nil {
		return response.Header.Get(regionHeader), nil
	}
	return "", err
}

type s3Service struct{ where, bucket string }

// explain sorts errors itself: gocloud takes any whose text holds "301" for a missing bucket.
func (s s3Service) explain(err error) error {
	code, reason, status := awscall.Code(err), awscall.Reason(err), 0
	if response := awscall.Response(err); response != nil {
		status = response.StatusCode
	}
	switch {
	case code == "NoSuchBucket":
		return fmt.Errorf("%w: %s has no bucket %q", fs.ErrNotExist, s.where, s.bucket)
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case code == "InvalidObjectState":
		return fmt.Errorf("reading from an archive storage class is %w; restore the object", catalog.ErrUnsupported)
	case awscall.BadCredentials(err):
		return fmt.Errorf("%w: %s does not accept the AWS credentials (%s); renew them, or choose another profile",
			catalog.ErrDenied, s.where, reason)
	case awscall.Forbidden(err):
		return fmt.Errorf("%w by %s (%s); check the credentials, and grant s3:GetObject and s3:ListBucket on %s",
			catalog.ErrDenied, s.where, reason, s.bucket)
	case status == http.StatusMovedPermanently, code == "AuthorizationHeaderMalformed":
		return fmt.Errorf("bucket %s is in another region (%s); set the storage's region, or AWS_REGION", s.bucket, reason)
	case status == http.StatusRequestedRangeNotSatisfiable:
		return errShort
	case awscall.Unreachable(err):
		return fmt.Errorf("%s is %w (%s); check AWS_ENDPOINT_URL_S3 and the network or proxy", s.where, catalog.ErrUnreachable, reason)
	default:
		return errors.New(s.where + ": " + reason)
	}
}
