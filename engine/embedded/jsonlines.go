package embedded

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// maxKeys bounds the keys that are remembered of one file, whose objects may be dictionaries.
const maxKeys = 20_000

// jsonLines checks that each line is an object, and collects the keys.
type jsonLines struct {
	*lines
	// keys says, for each key at any depth, whether it was seen in an outermost object.
	keys map[string]bool
}

func (*jsonLines) skippedRows() int64            { return 0 }
func (j *jsonLines) rowBytes() int               { return len(j.text) }
func (j *jsonLines) appendRow(row []byte) []byte { return append(row, j.text...) }

func (j *jsonLines) nextRow() bool {
	for j.next() {
		trimmed := bytes.TrimSpace(j.text)
		j.text, j.irregular = trimmed, j.irregular || len(trimmed) != len(j.text)
		switch {
		case len(j.text) == 0:
		case j.text[0] != '{' || !json.Valid(j.text):
			j.err = fmt.Errorf("line %d is not one whole JSON object: repair or remove it", j.number)
		default:
			j.collectKeys()
			return true
		}
	}
	return false
}

// collectKeys relies on the line being valid, so that a colon outside a string follows a key.
func (j *jsonLines) collectKeys() {
	var quoted []byte
	for at, depth := 0, 0; at < len(j.text); at++ {
		switch j.text[at] {
		case '{':
			depth++
		case '}':
			depth--
		case '"':
			from := at
			for at++; j.text[at] != '"'; at++ {
				if j.text[at] == '\\' {
					at++
				}
			}
			quoted = j.text[from : at+1]
		case ':':
			j.addKey(quoted, depth == 1)
		}
	}
}

func (j *jsonLines) addKey(quoted []byte, outermost bool) {
	key := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(key, '\\') >= 0 {
		var unescaped string
		_ = json.Unmarshal(quoted, &unescaped) // the line is valid
		key = []byte(unescaped)
	}
	// The outermost keys have room of their own, so that nested dictionaries cannot crowd them out.
	room := maxKeys / 2
	if outermost {
		room = maxKeys
	}
	if was, seen := j.keys[string(key)]; seen && outermost && !was || !seen && len(j.keys) < room {
		j.keys[string(key)] = outermost
	}
}
