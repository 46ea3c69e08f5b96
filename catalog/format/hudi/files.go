package hudi

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/ordered"
)

var (
	// baseName is <file ID>_<write token>_<instant>.<format>.
	baseName = regexp.MustCompile(`^([^.].*)_[^_]+_(\d{14,})\.([a-z]+)$`)
	// logName is .<file ID>_<instant>.log.<version>_<write token>. Change data capture adds to it, and is no data.
	logName = regexp.MustCompile(`^\.(.+)_(\d{14,})\.log\.\d+(?:_\d+-\d+-\d+)?$`)
)

// A groupID names a file group: the versions of one set of records.
type groupID struct{ partition, fileID string }

func (g groupID) compare(other groupID) int {
	return cmp.Or(strings.Compare(g.partition, other.partition), strings.Compare(g.fileID, other.fileID))
}

// A dataFile is a base file or a log file.
type dataFile struct {
	catalog.Entry
	path  string
	group groupID
	// instant is the write that made the file. For a log file before table version 8 it is
	// the write that made its base file.
	instant string
	isLog   bool
	format  catalog.FileFormat
}

// parseDataFile reads a path relative to the table's root.
func parseDataFile(relative string) (dataFile, bool) {
	folder, name := path.Split(relative)
	file := dataFile{path: relative, group: groupID{partition: strings.TrimSuffix(folder, "/")}}
	if match := logName.FindStringSubmatch(name); match != nil {
		file.group.fileID, file.instant, file.isLog = match[1], match[2], true
	} else if match := baseName.FindStringSubmatch(name); match != nil {
		file.group.fileID, file.instant, file.format = match[1], match[2], catalog.FileFormat(match[3])
	}
	return file, file.instant != ""
}

// listGroups lists storage, because archived commits wrote files that the timeline no longer names.
func listGroups(ctx context.Context, store catalog.Storage, root string) (map[groupID][]dataFile, error) {
	below := func(ctx context.Context, top catalog.Entry) ([]catalog.Entry, error) {
		switch {
		case !top.IsDir:
			return []catalog.Entry{top}, nil
		case top.Name() == metaFolder:
			return nil, nil
		}
		return ordered.Collect(store.Walk(ctx, top.Location))
	}
	groups := map[groupID][]dataFile{}
	for entries, err := range ordered.Map(ctx, store.List(ctx, root), below) {
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			relative, _ := catalog.RelativeLocation(root, entry.Location)
			if file, ok := parseDataFile(relative); ok && !strings.Contains(relative, "/"+metaFolder+"/") {
				file.Entry = entry
				groups[file.group] = append(groups[file.group], file)
			}
		}
	}
	return groups, nil
}

// A fileView sorts the files on storage by what they are to one version.
type fileView struct {
	bases          []dataFile
	logs, retained catalog.Tally
}

func count(tally *catalog.Tally, file *dataFile) {
	tally.Files++
	tally.Bytes += file.Size
}

func (v *version) view(groups map[groupID][]dataFile) (*fileView, error) {
	if err := v.checkExpected(groups); err != nil {
		return nil, err
	}
	view := &fileView{}
	for _, id := range slices.SortedFunc(maps.Keys(groups), groupID.compare) {
		files := groups[id]
		base := v.latestBase(files)
		for i := range files {
			switch file := &files[i]; {
			case v.replaced[id]:
				count(&view.retained, file)
			case file == base && file.format != catalog.Parquet && file.format != catalog.ORC:
				return nil, fmt.Errorf("%s: base files in format %s are %w; profile the table through Spark", file.Location, file.format, catalog.ErrUnsupported)
			case file == base:
				view.bases = append(view.bases, *file)
			case file.isLog && v.logIsLive(file, base):
				count(&view.logs, file)
			default:
				count(&view.retained, file)
			}
		}
	}
	return view, nil
}

// latestBase returns nil for a group that has only log files, or no committed file.
func (v *version) latestBase(files []dataFile) *dataFile {
	var latest *dataFile
	for i := range files {
		file := &files[i]
		if file.isLog || !v.includes(file.instant) {
			continue
		}
		// A retried task can leave a second file of the same instant, which the commit does not name.
		if latest == nil || file.instant > latest.instant || file.instant == latest.instant && v.written[file.path] {
			latest = file
		}
	}
	return latest
}

func (v *version) logIsLive(log, base *dataFile) bool {
	inVersion, named := v.written[log.path]
	// Before table version 8, a log file that is written during a compaction bears the compaction's time.
	duringCompaction := v.timeline.pending[log.instant] == "compaction"
	if named && !inVersion || !named && !duringCompaction && !v.includes(log.instant) {
		return false
	}
	// A compaction takes in only the log files whose writes had completed when it was planned.
	return base == nil || log.instant >= base.instant || v.commits[log.instant].completed > base.instant
}

// checkExpected refuses a version that lacks a file, which a listing alone would pass over in silence.
func (v *version) checkExpected(groups map[groupID][]dataFile) error {
	for _, id := range slices.SortedFunc(maps.Keys(v.expected), groupID.compare) {
		want := v.expected[id]
		found := slices.ContainsFunc(groups[id], func(file dataFile) bool {
			return file.instant >= want && v.includes(file.instant) && (!file.isLog || !v.hasBase[id])
		})
		if !found && !v.replaced[id] {
			return fmt.Errorf("the base file of file group %s: %w; if Hudi has cleaned it, pick a later version, and otherwise restore it",
				path.Join(id.partition, id.fileID), fs.ErrNotExist)
		}
	}
	return nil
}
