package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
)

func Example() {
	raw, _ := schema.For(reflect.TypeFor[map[string][]float64]())
	node := schema.Parse(raw)
	fmt.Println(node.Python(node))
	// Output: dict[str, list[float]]
}

func TestPython(t *testing.T) {
	for raw, want := range map[string]string{
		`true`:                        "Any",
		`{"type": ["string","null"]}`: "str | None",
		`{"enum": ["a", 1]}`:          `Literal["a", 1]`,
		`{"anyOf": [{"type": "integer"}, {"type": "array", "items": true}]}`:                     "int | list[Any]",
		`{"properties": {"z": {"type": "boolean"}, "a": 7}, "required": ["z"]}`:                  `{"z": bool, "a": NotRequired[Any]}`,
		`{"properties": ["a"], "type": "object"}`:                                                "dict",
		`{"properties": null, "type": "object"}`:                                                 "dict",
		`{"properties": {"a\"\u00e9": "b", "c": null, "d": {"enum": ["x"]}}, "required": ["d"]}`: `{"a\"é": NotRequired[Any], "c": NotRequired[Any], "d": Literal["x"]}`,
		`{"$ref": "#/$defs/loop", "$defs": {"loop": {"$ref": "#/$defs/loop"}}}`:                  "Any",
	} {
		if node := schema.Parse([]byte(raw)); node.Python(node) != want {
			t.Errorf("%s: %s, want %s", raw, node.Python(node), want)
		}
	}
}

func TestSchemaCannotReadFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.json")
	if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := schema.Compile([]byte(`{"$ref": "file://` + filepath.ToSlash(path) + `"}`)); err == nil {
		t.Error("a reference to a file was accepted")
	}
}

func TestOptionalParameters(t *testing.T) {
	type args struct {
		A int `json:"a"`
		B int `json:"b,omitzero"`
		C int `json:"c,omitempty" jsonschema:"default=5"`
	}
	params, err := schema.ForParams(reflect.TypeFor[args]())
	if err != nil {
		t.Fatal(err)
	}
	var got args
	if err := params.Decode([]byte(`{"a": 2.0, "c": null}`), &got); err != nil || got != (args{A: 2, C: 5}) {
		t.Errorf("%+v, %v", got, err)
	}
	for _, bad := range []string{`{}`, `{"a": null}`, `{"a": 1, "d": 1}`, `"{\"a\": 1"`} {
		if params.Decode([]byte(bad), &got) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
