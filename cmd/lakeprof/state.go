package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/storage"
	"github.com/lakeprof/lakeprof/profile/audit"
	"github.com/lakeprof/lakeprof/profile/report"
)

// readReport loads a saved report from a file or an object store.
func readReport(ctx context.Context, store *storage.Store, location string) (*report.Report, error) {
	content, err := store.Stream(ctx, location)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	loaded, err := report.Read(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return loaded, nil
}

// A state is the memory between runs: a folder with the baseline, which is a report.
type state struct {
	store    *storage.Store
	location string
	// baseline is nil on the first run.
	baseline *report.Report
}

func openState(ctx context.Context, store *storage.Store, folder string) (*state, error) {
	s := &state{store: store, location: catalog.JoinLocation(folder, "baseline.json")}
	err := checkWritable(ctx, store, s.location)
	if err == nil {
		if s.baseline, err = readReport(ctx, store, s.location); errors.Is(err, fs.ErrNotExist) {
			return s, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("--state: %w\nTo start without the earlier runs, move %s away", err, s.location)
	}
	return s, nil
}

func (s *state) save(ctx context.Context, config audit.Config, current *report.Report) error {
	next, err := audit.New(config, s.baseline).NextBaseline(current)
	if err != nil {
		return err
	}
	defer next.Close()
	if err := s.store.Write(context.WithoutCancel(ctx), s.location, next.WriteJSON); err != nil {
		return fmt.Errorf("save the state: %w", err)
	}
	return nil
}
