package hudi

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakeprof/lakeprof/catalog"
)

var instantName = regexp.MustCompile(`^(\d{14,})(?:_(\d{14,}))?\.([a-z]+)(\.requested|\.inflight)?$`)

// An instant is one action on the timeline. Its times are digits that order as text.
type instant struct {
	requested string
	// completed is empty in a pending instant, and before table version 8.
	completed string
	action    string
	pending   bool
	location  string
}

func parseInstant(name string) (instant, bool) {
	match := instantName.FindStringSubmatch(name)
	if match == nil {
		return instant{}, false
	}
	parsed := instant{requested: match[1], completed: match[2], action: match[3], pending: match[4] != ""}
	if parsed.action == "inflight" {
		parsed.action, parsed.pending = "commit", true
	}
	return parsed, true
}

func (i instant) writes() bool {
	return i.action == "commit" || i.action == "deltacommit" || i.action == "replacecommit"
}

// visible is when readers began to see the instant, as nearly as the timeline tells.
func (i instant) visible() string { return cmp.Or(i.completed, i.requested) }

// parseTime returns the zero time for an instant that is no time, such as a bootstrap's.
func parseTime(digits string) time.Time {
	const seconds = "20060102150405"
	parsed, err := time.Parse(seconds, digits[:len(seconds)])
	if err != nil {
		return time.Time{}
	}
	millis, _ := strconv.Atoi((digits[len(seconds):] + "000")[:3]) // the pattern allows only digits
	return parsed.Add(time.Duration(millis) * time.Millisecond)
}

// A timeline is the active part of a table's history.
type timeline struct {
	// completed is in the order in which the instants became visible.
	completed []instant
	// writes are the completed instants that changed data, in the same order.
	writes []instant
	// pending maps the time of each unfinished instant to its action.
	pending map[string]string
	// start is the time before which commits have been archived.
	start string
}

func readTimeline(ctx context.Context, store catalog.Storage, folder string) (*timeline, error) {
	var instants []instant
	for entry, err := range store.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		if parsed, ok := parseInstant(entry.Name()); ok && !entry.IsDir {
			parsed.location = entry.Location
			instants = append(instants, parsed)
		}
	}
	return newTimeline(instants), nil
}

func newTimeline(instants []instant) *timeline {
	t := &timeline{pending: map[string]string{}}
	slices.SortFunc(instants, func(a, b instant) int {
		return cmp.Or(strings.Compare(a.visible(), b.visible()), strings.Compare(a.location, b.location))
	})
	savepoints := map[string]bool{}
	for _, i := range instants {
		if i.action == "savepoint" {
			savepoints[i.requested] = true
		}
		if i.pending {
			t.pending[i.requested] = i.action
		}
	}
	for _, i := range instants {
		if i.pending {
			continue
		}
		// Matched by time alone: a compaction completes as a commit, and clustering as a replacecommit.
		delete(t.pending, i.requested)
		if t.completed = append(t.completed, i); i.writes() {
			t.writes = append(t.writes, i)
		}
	}
	// Archiving can pass over a commit with a savepoint, which then stands before a gap.
	byRequest := slices.SortedFunc(slices.Values(t.writes), func(a, b instant) int { return strings.Compare(a.requested, b.requested) })
	if len(byRequest) > 0 {
		t.start = byRequest[max(0, slices.IndexFunc(byRequest, func(i instant) bool { return !savepoints[i.requested] }))].requested
	}
	return t
}

// countVisible returns how many of the writes a version consists of.
func (t *timeline) countVisible(at catalog.AsOf) (int, error) {
	if at.IsLatest() {
		return len(t.writes), nil
	}
	asked := "version " + at.Version
	count := 1 + slices.IndexFunc(t.writes, func(i instant) bool { return i.requested == at.Version })
	if at.Version == "" {
		asked = "a commit at or before " + at.Time.UTC().Format(time.RFC3339)
		for count < len(t.writes) && !parseTime(t.writes[count].visible()).After(at.Time) {
			count++
		}
		// The commit in force may then be one of those archived after a savepoint.
		if count > 0 && t.writes[count-1].requested < t.start {
			count = 0
		}
	}
	switch {
	case count > 0:
		return count, nil
	case len(t.writes) == 0:
		return 0, fmt.Errorf("%s %w: the table has no commit yet", asked, catalog.ErrNotFound)
	}
	return 0, fmt.Errorf("%s %w on the active timeline; pick a completed commit from %s to %s",
		asked, catalog.ErrNotFound, t.start, t.writes[len(t.writes)-1].requested)
}

// counts tallies the completed and the pending instants by their action.
func (t *timeline) counts() (completed, pending map[string]int) {
	completed, pending = map[string]int{}, map[string]int{}
	for _, i := range t.completed {
		completed[i.action]++
	}
	for _, action := range t.pending {
		pending[action]++
	}
	return completed, pending
}
