package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/ordered"
)

// resolve returns the version that at asks for.
func (l *tableLog) resolve(ctx context.Context, at catalog.AsOf) (int64, error) {
	switch {
	case at.IsLatest():
		return l.latest(), nil
	case at.Version == "":
		return l.versionAt(ctx, at.Time)
	case !at.Time.IsZero():
		return 0, errors.New("both a version and a time were asked for; give one of them")
	}
	version, err := strconv.ParseInt(at.Version, 10, 64)
	if err != nil || version < 0 || version > l.latest() {
		return 0, fmt.Errorf("there is no version %q; versions are whole numbers, and the latest is %d", at.Version, l.latest())
	}
	return version, nil
}

// versionAt finds the last commit at or before a time by bisection, since each probe is a read.
func (l *tableLog) versionAt(ctx context.Context, at time.Time) (int64, error) {
	if len(l.commits) == 0 {
		return 0, errors.New("the log has only checkpoints, which record no commit time; ask for a version instead")
	}
	var firstLater catalog.Commit
	low, high := 0, len(l.commits)
	for low < high {
		middle := (low + high) / 2
		commit, err := l.describe(ctx, l.commits[middle])
		if err != nil {
			return 0, err
		}
		if commit.Time.After(at) {
			high, firstLater = middle, commit
		} else {
			low = middle + 1
		}
	}
	if low == 0 {
		return 0, fmt.Errorf("the log has no version as early as %s; its first is %s, committed at %s",
			at.UTC().Format(time.RFC3339Nano), firstLater.Version, firstLater.Time.Format(time.RFC3339Nano))
	}
	version := l.commits[low-1].version
	if low < len(l.commits) && l.commits[low].version != version+1 {
		return 0, fmt.Errorf("the log has a gap: commit %d is missing and may be the one current at %s; ask for a version instead",
			version+1, at.UTC().Format(time.RFC3339Nano))
	}
	return version, nil
}

// history lists the last commits up to a version, and reads those that are not known yet.
func (l *tableLog) history(ctx context.Context, version int64, known map[int64]catalog.Commit) ([]catalog.Commit, error) {
	files := l.commitsThrough(version)
	files = slices.Clone(files[max(0, len(files)-catalog.MaxHistory):])
	slices.Reverse(files)
	return ordered.Collect(ordered.Map(ctx, ordered.Values(files), func(ctx context.Context, file commitFile) (catalog.Commit, error) {
		if commit, ok := known[file.version]; ok {
			return commit, nil
		}
		commit, err := l.describe(ctx, file)
		if err != nil {
			// The checkpoint covers this commit, so the table can do without it.
			commit = catalog.Commit{Version: strconv.FormatInt(file.version, 10)}
		}
		return commit, ctx.Err()
	}))
}

// describe reads a commit only as far as its commitInfo, which most writers put first.
func (l *tableLog) describe(ctx context.Context, file commitFile) (catalog.Commit, error) {
	for a, err := range jsonActions(ctx, l.store, file.Location) {
		if err != nil {
			return catalog.Commit{}, err
		}
		if a.CommitInfo != nil {
			return file.commit(a.CommitInfo), nil
		}
	}
	return file.commit(nil), nil
}

// commit prefers a time written in the commit to the file's own, which a copy loses.
// The protocol lets commitInfo be any JSON value.
func (f commitFile) commit(commitInfo any) catalog.Commit {
	info, _ := commitInfo.(map[string]any)
	text := func(key string) string { s, _ := info[key].(string); return s }
	millis := func(key string) int64 { n, _ := info[key].(float64); return int64(n) }
	commit := catalog.Commit{
		Version:   strconv.FormatInt(f.version, 10),
		Time:      fromMillis(cmp.Or(millis("inCommitTimestamp"), millis("timestamp"))),
		Operation: text("operation"),
		Writer:    cmp.Or(text("engineInfo"), text("clientVersion")),
	}
	if commit.Time.IsZero() {
		commit.Time = f.Modified
	}
	return commit
}

// fromMillis returns the zero time for what is absent, or too large to be in milliseconds.
func fromMillis(millis int64) time.Time {
	const year10000 = 253402300800000
	if millis <= 0 || millis >= year10000 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
