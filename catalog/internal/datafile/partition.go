package datafile

import (
	"strconv"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

// NullPartition is how a partition's name spells null.
const NullPartition = "__HIVE_DEFAULT_PARTITION__"

// CutPartition reads a folder name of the form key=value, and unescapes both parts.
func CutPartition(folder string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(folder, "=")
	return Unescape(key), Unescape(value), ok && key != ""
}

// Unescape decodes %XX. Like Hive, and unlike a URL decoder, it keeps any other percent sign.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	var decoded strings.Builder
	for i := 0; i < len(text); i++ {
		next := text[i]
		if next == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				next = byte(code)
				i += 2
			}
		}
		decoded.WriteByte(next)
	}
	return decoded.String()
}

// PartitionValue reads the unescaped text of a partition's value.
func PartitionValue(t catalog.Type, text string) (catalog.Value, error) {
	switch {
	case text == NullPartition, text == "" && t.Kind != catalog.String:
		return catalog.Value{}, nil
	case t.Kind == catalog.Binary:
		return catalog.BinaryValue([]byte(text)), nil
	}
	return catalog.ParseValue(t, text)
}
