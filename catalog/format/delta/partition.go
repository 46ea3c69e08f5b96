package delta

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/datafile"
)

var (
	// partitionEscaper keeps different partitions from getting the same name.
	partitionEscaper = strings.NewReplacer("%", "%25", "/", "%2F")
	escapedBytes     = regexp.MustCompile(`^(\\u00[0-9A-Fa-f]{2})+$`)
)

// readPartition names a partition by its parsed values, so that the writers' spellings agree.
func readPartition(columns []catalog.Column, values map[string]string) (string, []catalog.Constant, error) {
	var names []string
	var constants []catalog.Constant
	for _, column := range columns {
		text, _ := lookupFold(values, physicalName(column))
		value, err := partitionValue(column.Type, text)
		if err != nil {
			return "", nil, fmt.Errorf("partition column %s: %w", catalog.JoinName(column.Name), err)
		}
		if text = datafile.NullPartition; !value.IsNull() {
			text = partitionEscaper.Replace(value.String())
		}
		names = append(names, column.Name+"="+text)
		constants = append(constants, catalog.Constant{Column: column.Name, Value: value})
	}
	return strings.Join(names, "/"), constants, nil
}

func partitionValue(t catalog.Type, text string) (catalog.Value, error) {
	switch {
	case text == "", text == datafile.NullPartition && t.Kind != catalog.String:
		return catalog.Value{}, nil
	case t.Kind != catalog.Binary:
		return catalog.ParseValue(t, text)
	case escapedBytes.MatchString(text):
		// delta-rs spells each byte as \u00XX, where Spark takes the bytes for UTF-8 text.
		decoded, err := hex.DecodeString(strings.ReplaceAll(text, `\u00`, ""))
		return catalog.BinaryValue(decoded), err
	default:
		return catalog.BinaryValue([]byte(text)), nil
	}
}
