package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

// A rebaser maps the paths in a table's metadata to where the files now lie.
// The zero rebaser leaves them where they were written.
type rebaser struct {
	home string
	// roots are the folders that the table has lived in, longest first.
	roots []string
}

func tableRoot(table *catalog.Table) string {
	if table.Location != "" {
		return catalog.CleanLocation(table.Location)
	}
	root, _, _ := cutMetadataFolder(table.MetadataLocation)
	return root
}

// cutMetadataFolder splits the location of a file in a table's metadata folder at the table's root.
func cutMetadataFolder(location string) (root, below string, ok bool) {
	location = catalog.CleanLocation(location)
	at := strings.LastIndex(location, "/metadata/")
	if at < 0 {
		return "", "", false
	}
	return location[:at], location[at:], true
}

// newRebaser takes the table's recorded location as a root. A folder that holds
// manifest lists is one too, if those lists turn out to have come along.
func newRebaser(ctx context.Context, store catalog.Storage, meta *metadata, home string) (rebaser, error) {
	recorded := catalog.CleanLocation(meta.Location)
	if home == "" {
		return rebaser{home: recorded}, nil
	}
	r := rebaser{home: home, roots: []string{home}}
	if recorded != "" {
		r.roots = append(r.roots, recorded)
	}
	tried := map[string]bool{home: true, recorded: true}
	for _, s := range slices.Backward(meta.Snapshots) {
		list := s.ManifestList
		if list == "" && len(s.Manifests) > 0 {
			list = s.Manifests[0]
		}
		root, below, ok := cutMetadataFolder(list)
		if !ok || tried[root] {
			continue
		}
		tried[root] = true
		if _, err := store.Stat(ctx, catalog.JoinLocation(home, below)); err == nil {
			r.roots = append(r.roots, root)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return rebaser{}, err
		}
	}
	slices.SortStableFunc(r.roots, func(a, b string) int { return len(b) - len(a) })
	return r, nil
}

func (r rebaser) resolve(recorded string) string {
	for _, root := range r.roots {
		if below, ok := catalog.RelativeLocation(root, recorded); ok {
			return catalog.JoinLocation(r.home, below)
		}
	}
	return catalog.CleanLocation(recorded)
}
