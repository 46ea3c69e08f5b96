// Package demo writes a small shop's lake, with a few planted problems for the audit to find.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lakeprof/lakeprof/cmd/lakeprof/internal/config"
)

//go:embed lakeprof.yaml
var configuration []byte

// marker is written last, so it also says that the demo is whole.
const marker = ".lakeprof-demo"

// Make fills a new or empty folder, and returns the path of its configuration.
// A folder that holds an earlier demo is left as it is.
func Make(ctx context.Context, dir string) (string, error) {
	configPath := filepath.Join(dir, config.DefaultPath)
	if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
		return configPath, nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return "", errors.Join(err, fmt.Errorf("%s is not empty: name a new folder for the demo", dir))
	}
	lake, err := filepath.Abs(filepath.Join(dir, "lake"))
	if err != nil {
		return "", err
	}
	if err := newShop(lake).write(ctx); err != nil {
		return "", errors.Join(fmt.Errorf("write the demo: %w", err), os.RemoveAll(lake))
	}
	return configPath, errors.Join(os.WriteFile(configPath, configuration, 0o666), os.WriteFile(filepath.Join(dir, marker), nil, 0o666))
}
