package delta

import (
	"encoding/json"
	"strings"
)

const (
	maxStatsDepth = 256
	jsonSpace     = " \t\r\n"
)

// scanStats appends the figures that a file's JSON statistics hold for the slots below root.
// From malformed text it takes nothing.
//
// Unlike encoding/json it builds no maps, which matters once for every file of a table,
// and it accepts the bare NaN and Infinity of Python writers.
func scanStats(stats []statistic, text string, root *statsNode) []statistic {
	s := statsScanner{rest: text, stats: stats}
	if !s.value(root, 0) || strings.Trim(s.rest, jsonSpace) != "" {
		return stats
	}
	return s.stats
}

type statsScanner struct {
	rest  string
	stats []statistic
}

// value reads any JSON value. With a nil node it only skips it.
func (s *statsScanner) value(node *statsNode, depth int) bool {
	var text string
	switch {
	case depth > maxStatsDepth:
		return false
	case s.take('{'):
		return s.sequence('}', func() bool {
			if !s.take('"') {
				return false
			}
			name, ok := s.quoted()
			return ok && s.take(':') && s.value(node.child(name), depth+1)
		})
	case s.take('['):
		return s.sequence(']', func() bool { return s.value(nil, depth+1) })
	case s.take('"'):
		var ok bool
		if text, ok = s.quoted(); !ok {
			return false
		}
	default:
		end := strings.IndexAny(s.rest, `,}]"`+jsonSpace)
		if end <= 0 {
			return false
		}
		if text, s.rest = s.rest[:end], s.rest[end:]; text == "null" {
			return true
		}
	}
	if node != nil && node.slot.kind != noStat {
		s.stats = append(s.stats, statistic{node.slot, text})
	}
	return true
}

func (s *statsScanner) sequence(closer byte, item func() bool) bool {
	if s.take(closer) {
		return true
	}
	for item() {
		if !s.take(',') {
			return s.take(closer)
		}
	}
	return false
}

// take skips white space, and then c if that comes next.
func (s *statsScanner) take(c byte) bool {
	if s.rest != "" && s.rest[0] <= ' ' {
		s.rest = strings.TrimLeft(s.rest, jsonSpace)
	}
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// quoted reads a string whose opening quote has been taken.
func (s *statsScanner) quoted() (string, bool) {
	escaped := false
	for i := 0; i < len(s.rest); i++ {
		switch s.rest[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			text := s.rest[:i]
			if s.rest = s.rest[i+1:]; escaped {
				return unquote(text)
			}
			return text, true
		}
	}
	return "", false
}

func unquote(escaped string) (text string, ok bool) {
	err := json.Unmarshal([]byte(`"`+escaped+`"`), &text)
	return text, err == nil
}
