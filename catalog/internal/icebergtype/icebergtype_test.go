package icebergtype

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

func parseField(t *testing.T, attributes string) Schema {
	t.Helper()
	var schema Schema
	text := fmt.Sprintf(`{"type":"struct","schema-id":4,"fields":[{"id":1,"name":"c","required":false,%s}]}`, attributes)
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestTypes(t *testing.T) {
	for source, want := range map[string]string{
		`"long"`: "bigint", `"decimal(9, 2)"`: "decimal(9,2)", `"fixed[3]"`: "binary", `"timestamptz_ns"`: "timestamptz(9)",
		`"unknown"`: "void", `"variant"`: "variant", `"geometry"`: "geometry",
		`{"type":"list","element-id":2,"element-required":true,"element":"uuid"}`:                        "array<uuid>",
		`{"type":"map","key-id":2,"key":"string","value-id":3,"value-required":false,"value":"boolean"}`: "map<string,boolean>",
	} {
		if got := parseField(t, `"type":`+source).Columns[0].Type.String(); got != want {
			t.Errorf("%s is %s, want %s", source, got, want)
		}
	}
}

func TestDefaultsKeepEveryDigit(t *testing.T) {
	for attributes, want := range map[string]string{
		`"type":"long","initial-default" : 9007199254740993`:        "9007199254740993",
		`"type":"double","initial-default":-1.5E-3`:                 "-0.0015",
		`"type":"boolean","initial-default":false`:                  "false",
		`"type":"binary","initial-default":"00FF"`:                  "00ff",
		`"type":"string","initial-default":"\"initial-default\":1"`: `"initial-default":1`,
		`"type":"int","write-default":3`:                            "",
	} {
		if schema := parseField(t, attributes); schema.Columns[0].Default.String() != want || schema.Unreadable != nil {
			t.Errorf("%s gives %+v, want the default %s", attributes, schema, want)
		}
	}
	list := parseField(t, `"type":{"type":"list","element-id":2,"element-required":true,"element":"int"},"initial-default":[1]`)
	if !slices.Equal(list.Unreadable, []string{"c"}) {
		t.Errorf("a list's default gives %+v", list)
	}
}
