package sniff

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/widen"
)

const (
	// A nested object with more keys than maxFields is a dictionary, and is kept as its JSON text.
	maxFields  = 200
	maxColumns = 10_000
	maxDepth   = 16
)

// ErrNotLines says that a JSON file is a document, not one object on each line.
var ErrNotLines = errors.New("it is not JSON Lines")

func describeJSON(text string) (Result, error) {
	var columns []catalog.Column
	lineNumber := 0
	for line := range strings.Lines(text) {
		lineNumber++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if line[0] != '{' || !json.Valid([]byte(line)) {
			if columns == nil {
				return Result{}, fmt.Errorf("%w: line %d is not one whole object; write one object on each line, "+
					"as jq -c '.[]' does for an array", ErrNotLines, lineNumber)
			}
			return Result{}, fmt.Errorf("line %d is not one whole JSON object; repair or remove it", lineNumber)
		}
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		record, err := jsonType(decoder, 0)
		if err != nil {
			return Result{}, fmt.Errorf("line %d: %w", lineNumber, err)
		}
		if columns = widen.Columns(columns, record.Fields, AsText); len(columns) > maxColumns {
			return Result{}, fmt.Errorf("its objects have over %d different keys; put the varying keys in a nested object", maxColumns)
		}
		collapseDictionaries(columns)
	}
	return Result{Layout: catalog.FileLayout{Format: catalog.JSONLines}, Columns: columns}, nil
}

func collapseDictionaries(columns []catalog.Column) {
	for i := range columns {
		if len(columns[i].Type.Fields) > maxFields {
			columns[i].Type = catalog.Type{Kind: catalog.String}
		}
		collapseDictionaries(columns[i].Type.Fields)
	}
}

// jsonType reads one value. It goes by tokens to keep the order of an object's keys.
func jsonType(decoder *json.Decoder, depth int) (catalog.Type, error) {
	token, err := decoder.Token()
	if err != nil {
		return catalog.Type{}, err
	}
	switch value := token.(type) {
	case bool:
		return catalog.Type{Kind: catalog.Boolean}, nil
	case json.Number:
		return look(value.String()).Type(false), nil
	case string:
		// A number in quotes is a string on purpose, but JSON has no other way to write a time.
		return lookAtTime(value).Type(false), nil
	case json.Delim:
		read := objectType
		if value == '[' {
			read = arrayType
		}
		nested, err := read(decoder, depth+1)
		if err == nil {
			_, err = decoder.Token()
		}
		if depth > maxDepth {
			nested = catalog.Type{Kind: catalog.String}
		}
		return nested, err
	}
	return catalog.Type{Kind: catalog.Void}, nil
}

func arrayType(decoder *json.Decoder, depth int) (catalog.Type, error) {
	element := catalog.Column{Name: "element", Type: catalog.Type{Kind: catalog.Void}}
	for decoder.More() {
		next, err := jsonType(decoder, depth)
		if err != nil {
			return catalog.Type{}, err
		}
		element.Type = widen.Type(element.Type, next, AsText)
	}
	return catalog.Type{Kind: catalog.Array, Fields: []catalog.Column{element}}, nil
}

func objectType(decoder *json.Decoder, depth int) (catalog.Type, error) {
	object := catalog.Type{Kind: catalog.Struct}
	seen := map[string]bool{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return catalog.Type{}, err
		}
		value, err := jsonType(decoder, depth)
		if err != nil {
			return catalog.Type{}, err
		}
		if name, _ := key.(string); !seen[name] {
			seen[name] = true
			object.Fields = append(object.Fields, catalog.Column{Name: name, Type: value})
		}
	}
	return object, nil
}
