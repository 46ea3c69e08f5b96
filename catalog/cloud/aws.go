// Package cloud turns a user's settings into the clouds' credentials.
package cloud

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// AWS says how to reach one AWS service. What is left empty comes from the usual
// environment variables and shared files.
type AWS struct {
	Region  string
	Profile string
	// Endpoint replaces the service's public address.
	Endpoint string

	AccessKeyID, SecretAccessKey, SessionToken string
}

// Config loads the SDK's configuration. The caller applies Endpoint to its own client.
func (a AWS) Config(ctx context.Context) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(a.Region),
		config.WithDefaultRegion("us-east-1"),
		config.WithSharedConfigProfile(a.Profile),
	}
	if a.AccessKeyID != "" {
		options = append(options, config.WithCredentialsProvider(
			credentials.NewStaticCredentialsProvider(a.AccessKeyID, a.SecretAccessKey, a.SessionToken)))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, fmt.Errorf("load the AWS configuration: %w", err)
	}
	return loaded, nil
}
