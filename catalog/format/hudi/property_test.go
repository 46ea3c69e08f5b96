package hudi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/filetest"
)

// A slice is what a model knows of one file group.
type slice struct {
	base, instant string
	logs          []string
}

// A model writes a table as Hudi would, and remembers the file groups after each commit.
type model struct {
	random  *rand.Rand
	modern  bool
	files   files
	clock   int
	groups  map[string]slice
	commits []modelCommit
}

type modelCommit struct {
	time, file string
	groups     map[string]slice
}

func (m *model) tick() string {
	m.clock++
	return fmt.Sprintf("20240101000000%03d", m.clock)
}

func (m *model) timelineFile(name string) string {
	if m.modern {
		return ".hoodie/timeline/" + name
	}
	return ".hoodie/" + name
}

// write makes one random change, which fails now and then and leaves its files behind.
func (m *model) write() {
	now, after := m.tick(), maps.Clone(m.groups)
	written, replaced, action := map[string][]writeStat{}, map[string][]string{}, "commit"
	put := func(group, file, previous string) {
		m.files[file] = "x"
		written[path.Dir(group)] = append(written[path.Dir(group)], writeStat{FileID: path.Base(group), Path: file, Previous: previous})
	}
	group := fmt.Sprintf("p%d/g%s", m.random.IntN(2), now)
	operation, previous := m.random.IntN(5), "null"
	if existing := slices.Sorted(maps.Keys(m.groups)); len(existing) > 0 && operation > 0 {
		old := existing[m.random.IntN(len(existing))]
		if operation == 1 {
			action, replaced[path.Dir(old)] = "replacecommit", []string{path.Base(old)}
			delete(after, old)
		} else {
			group, previous = old, m.groups[old].instant
		}
	}
	if current := after[group]; operation >= 3 {
		if current.instant == "" {
			current.instant, previous = now, now
		}
		named := current.instant
		if m.modern {
			named = now
		}
		log := fmt.Sprintf("%s/.%s_%s.log.%d_0-1-1", path.Dir(group), path.Base(group), named, m.clock)
		action, current.logs = "deltacommit", append(slices.Clone(current.logs), log)
		after[group] = current
		put(group, log, previous)
	} else {
		after[group] = slice{base: base(group, now), instant: now}
		put(group, base(group, now), previous)
	}

	// The log files of a failed write cannot be told by their names before table version 8.
	if m.random.IntN(5) == 0 && (m.modern || action != "deltacommit") {
		m.files[m.timelineFile(now+"."+action+".inflight")] = ""
		return
	}
	content, _ := json.Marshal(map[string]any{ // maps of strings always encode
		"partitionToWriteStats": written, "partitionToReplaceFileIds": replaced, "extraMetadata": map[string]string{"schema": idSchema},
	})
	name := now
	if m.modern {
		name += "_" + m.tick()
	}
	file := m.timelineFile(name + "." + action)
	m.files[file], m.groups = string(content), after
	m.commits = append(m.commits, modelCommit{now, file, after})
}

// clean deletes the committed files that the last few commits do not need. Archiving may follow,
// up to the oldest of those commits.
func (m *model) clean() {
	keep := m.random.IntN(len(m.commits))
	needed := map[string]bool{}
	for _, c := range m.commits[keep:] {
		for _, file := range filesOf(c.groups) {
			needed[file] = true
		}
	}
	for _, c := range m.commits[:keep] {
		for _, file := range filesOf(c.groups) {
			if !needed[file] {
				delete(m.files, file)
			}
		}
	}
	if m.random.IntN(2) == 0 {
		for _, c := range m.commits[:keep] {
			delete(m.files, c.file)
		}
		m.commits = m.commits[keep:]
	}
}

func filesOf(groups map[string]slice) []string {
	var all []string
	for _, s := range groups {
		if all = append(all, s.logs...); s.base != "" {
			all = append(all, s.base)
		}
	}
	return all
}

func TestRandomTimelines(t *testing.T) {
	for seed := range uint64(200) {
		m := &model{random: rand.New(rand.NewPCG(seed, 0)), modern: seed%2 == 0, files: files{settingsFile: v6}, groups: map[string]slice{}}
		if m.modern {
			m.files[settingsFile] = v8
		}
		for range 14 {
			if m.write(); len(m.commits) > 0 && m.random.IntN(6) == 0 {
				m.clean()
			}
		}
		root := filetest.Write(t, m.files)
		for i, c := range m.commits {
			at := catalog.AsOf{Version: c.time}
			if i == len(m.commits)-1 {
				at = catalog.AsOf{}
			}
			if problem := m.verify(t, root, at, c.groups); problem != "" {
				t.Fatalf("seed %d, version %s: %s\n%s", seed, c.time, problem, strings.Join(slices.Sorted(maps.Keys(m.files)), "\n"))
			}
		}
	}
}

// verify wants a version's files, or a refusal if the cleaner has taken one of its base files.
func (m *model) verify(t *testing.T, root string, at catalog.AsOf, groups map[string]slice) string {
	t.Helper()
	var bases []string
	var logs int64
	var baseGone, logGone bool
	for _, file := range filesOf(groups) {
		if strings.HasSuffix(file, ".parquet") {
			bases, baseGone = append(bases, root+"/"+file), baseGone || m.files[file] == ""
		} else {
			logs, logGone = logs+1, logGone || m.files[file] == ""
		}
	}
	snapshot, err := open(t, root, at)
	if errors.Is(err, fs.ErrNotExist) && (baseGone || logGone) {
		return ""
	}
	if err != nil {
		return err.Error()
	}
	var got []string
	for file, err := range snapshot.Files(t.Context(), catalog.WithoutStats) {
		if err != nil {
			return err.Error()
		}
		got = append(got, file.Location)
	}
	if slices.Sort(bases); !slices.Equal(got, bases) || snapshot.Hudi.LogFiles.Files != logs {
		return fmt.Sprintf("got %q and %d log files, want %q and %d", got, snapshot.Hudi.LogFiles.Files, bases, logs)
	}
	return ""
}
