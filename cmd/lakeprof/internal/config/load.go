package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DefaultPath is the file that is read where no other is named.
const DefaultPath = "lakeprof.yaml"

// Load reads a configuration. With an empty path it takes [DefaultPath], if there is one.
func Load(path string) (*File, error) {
	named := path != ""
	if !named {
		path = DefaultPath
	}
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !named:
		return &File{}, nil
	case err != nil:
		return nil, fmt.Errorf("read the configuration: %w", err)
	}
	file, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	file.Path = path
	return file, nil
}

// PlainText returns a file's content as UTF-8, without a byte-order mark.
func PlainText(content []byte) ([]byte, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("the file is not UTF-8 text: save it as UTF-8")
	}
	return content, nil
}

func parse(content []byte) (*File, error) {
	content, err := PlainText(content)
	if err != nil {
		return nil, err
	}
	content = bytes.ReplaceAll(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	decoder := yaml.NewDecoder(bytes.NewReader(content), yaml.Strict(), yaml.CustomUnmarshaler(parseBool), yaml.CustomUnmarshaler(parseString))
	file := new(File)
	if err := decoder.Decode(file); err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(err, content)
	}
	var second File
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || !reflect.DeepEqual(second, File{})) {
		return nil, errors.New("the file holds a second document after ---: join the two")
	}
	return file, file.check()
}

// parseString keeps a number as it is typed, so that 007 does not become 7.
func parseString(into *string, source []byte) error {
	if err := yaml.Unmarshal(source, into); err != nil {
		return err
	}
	for _, t := range lexer.Tokenize(string(source)) {
		if token.ToNumber(t.Value) != nil && t.Type != token.CommentType && t.Prev == nil {
			*into = t.Value
		}
	}
	return nil
}

func parseBool(into *bool, source []byte) error {
	var text string
	if err := yaml.Unmarshal(source, &text); err != nil {
		return err
	}
	*into = slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text))
	if !*into && !slices.Contains([]string{"false", "no", "off", ""}, strings.ToLower(text)) {
		return fmt.Errorf("%q is neither true nor false", text)
	}
	return nil
}

var goType = regexp.MustCompile(`cannot unmarshal \S+ into Go .* of type (\S+)`)

// explain words a YAML error without quoting the file, which may hold secrets.
func explain(err error, content []byte) error {
	if unknown, ok := errors.AsType[*yaml.UnknownFieldError](err); ok {
		return fmt.Errorf("line %d: %s", unknown.Token.Position.Line, unknownKey(unknown.Token.Value))
	}
	if placed, ok := errors.AsType[yaml.Error](err); ok && placed.GetToken() != nil {
		message := goType.ReplaceAllString(placed.GetMessage(), "expected a value of type $1")
		if strings.Contains(message, "where sequence is expected") {
			message = "expected a list: write [a, b], or start each item with a dash"
		} else if strings.Contains(message, "where mapping is expected") {
			message = "expected keys with values: write key: value, indented on the lines below"
		}
		return fmt.Errorf("line %d: %s", placed.GetToken().Position.Line, message)
	}
	// A value's own error starts with the value, which tells its line.
	for _, t := range lexer.Tokenize(string(content)) {
		if strings.HasPrefix(err.Error(), strconv.Quote(t.Value)) {
			return fmt.Errorf("line %d: %w", t.Position.Line, err)
		}
	}
	return err
}

func unknownKey(key string) string {
	places := map[string][]string{}
	collectKeys(reflect.TypeFor[File](), "the top level", places)
	if under, known := places[key]; known {
		return fmt.Sprintf("%s does not belong here, but under %s: check its indentation", key, strings.Join(under, " or "))
	}
	var keys []string
	for known := range places {
		keys = append(keys, known)
	}
	return fmt.Sprintf("there is no key %q%s", key, Suggest(key, keys))
}

// collectKeys records, for each key of a type, the keys under which it may stand.
func collectKeys(t reflect.Type, parent string, places map[string][]string) {
	switch t.Kind() {
	case reflect.Map, reflect.Slice, reflect.Pointer:
		collectKeys(t.Elem(), parent, places)
	case reflect.Struct:
		for field := range t.Fields() {
			if key := field.Tag.Get("yaml"); key == ",inline" {
				collectKeys(field.Type, parent, places)
			} else if key != "" && key != "-" {
				if !slices.Contains(places[key], parent) {
					places[key] = append(places[key], parent)
				}
				collectKeys(field.Type, key, places)
			}
		}
	default:
	}
}

// Suggest returns a question that offers the nearest of the known words, or nothing if none is near.
func Suggest(word string, known []string) string {
	best, distance := "", len(word)/3+2
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); d < distance {
			best, distance = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}
