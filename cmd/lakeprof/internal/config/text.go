package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// A Text is a setting that may hold ${VARIABLES}, or be written as {file: path}. It is
// resolved on use, so that a source which is not scanned needs none of its secrets.
type Text struct {
	inline, file string
}

// Literal returns a text that stands for itself.
func Literal(text string) Text { return Text{inline: strings.ReplaceAll(text, "${", "$${")} }

// IsZero reports whether the setting is absent.
func (t Text) IsZero() bool { return t == Text{} }

// UnmarshalYAML takes a scalar as it is written, so that an account number keeps its leading zeros.
func (t *Text) UnmarshalYAML(node ast.Node) error {
	switch node := node.(type) {
	case *ast.NullNode:
		return nil
	case *ast.LiteralNode:
		t.inline = strings.TrimSpace(node.Value.Value)
		return nil
	case *ast.MappingNode:
		if len(node.Values) == 1 && node.Values[0].Key.GetToken().Value == "file" {
			t.file = node.Values[0].Value.GetToken().Value
			return nil
		}
	case ast.ScalarNode:
		t.inline = node.GetToken().Value
		return nil
	}
	return fmt.Errorf("line %d: expected a text, ${VARIABLE} or {file: path}", node.GetToken().Position.Line)
}

// A Resolver gives texts their values, and gathers what went wrong.
type Resolver struct {
	dir  string
	errs []error
}

// Resolver returns a resolver whose relative paths start at the file's folder.
func (f *File) Resolver() *Resolver { return &Resolver{dir: filepath.Dir(f.Path)} }

// Err returns every failure so far.
func (r *Resolver) Err() error { return errors.Join(r.errs...) }

var variable = regexp.MustCompile(`\$?\$\{(\w+)\}|\$\$\{`)

// Text returns a setting's value.
func (r *Resolver) Text(t Text) string {
	if t.file != "" {
		content, err := os.ReadFile(r.Path(r.Text(Text{inline: t.file})))
		if err != nil {
			r.errs = append(r.errs, fmt.Errorf("read a secret: %w", err))
		}
		return strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
	}
	return variable.ReplaceAllStringFunc(t.inline, func(match string) string {
		if escaped, ok := strings.CutPrefix(match, "$$"); ok {
			return "$" + escaped
		}
		name := strings.Trim(match, "${}")
		value, set := os.LookupEnv(name)
		if !set {
			r.errs = append(r.errs, fmt.Errorf("the environment variable %s is not set: export it, or change the configuration", name))
		}
		return value
	})
}

// Texts returns the values of a map of settings.
func (r *Resolver) Texts(texts map[string]Text) map[string]string {
	values := make(map[string]string, len(texts))
	for key, text := range texts {
		values[key] = r.Text(text)
	}
	return values
}

// Path expands a leading ~, and takes a relative path from the configuration's folder.
func (r *Resolver) Path(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}
