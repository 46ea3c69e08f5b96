package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"

	"github.com/lakeprof/lakeprof/catalog"
)

// An action is one line of a commit or one row of a checkpoint. Actions that say
// nothing about the table's contents, such as txn, are left empty.
type action struct {
	Add        *fileAction     `json:"add"`
	Remove     *fileAction     `json:"remove"`
	Change     *fileAction     `json:"cdc"`
	Metadata   *metadata       `json:"metaData"`
	Protocol   *protocol       `json:"protocol"`
	Domain     *domainMetadata `json:"domainMetadata"`
	Sidecar    *fileAction     `json:"sidecar"`
	CommitInfo any             `json:"commitInfo"`
}

type fileAction struct {
	// Path is a URI, relative to the table's root or absolute.
	Path             string            `json:"path"`
	Size             int64             `json:"size"`
	ModificationTime int64             `json:"modificationTime"`
	PartitionValues  map[string]string `json:"partitionValues"`
	Stats            string            `json:"stats"`
	Vector           vector            `json:"deletionVector"`

	// structStats stands in for Stats in a checkpoint that has only stats_parsed.
	structStats []statistic
}

type metadata struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Format      struct {
		Provider string `json:"provider"`
	} `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	CreatedTime      int64             `json:"createdTime"`
	Configuration    map[string]string `json:"configuration"`
}

type domainMetadata struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

// jsonActions streams a commit or a JSON checkpoint.
func jsonActions(ctx context.Context, opener catalog.Opener, location string) iter.Seq2[action, error] {
	return func(yield func(action, error) bool) {
		stream, err := opener.Stream(ctx, location)
		if err != nil {
			yield(action{}, err)
			return
		}
		defer stream.Close()
		decoder := json.NewDecoder(stream)
		for n := 1; ; n++ {
			var a action
			err := decoder.Decode(&a)
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil {
				err = errors.Join(a.check(), ctx.Err())
			}
			if err != nil {
				yield(action{}, fmt.Errorf("action %d of %s cannot be read: %w", n, path.Base(location), err))
				return
			}
			if !yield(a, nil) {
				return
			}
		}
	}
}

func (a action) check() error {
	for _, file := range [...]*fileAction{a.Add, a.Remove, a.Sidecar} {
		if file != nil && file.Path == "" {
			return errors.New("it names no file")
		}
	}
	return nil
}
