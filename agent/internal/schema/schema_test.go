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
	args, _ := schema.For(reflect.TypeFor[struct {
		Series map[string][]float64 `json:"series"`
	}]())
	fmt.Println(new(schema.Manual).Function("plot", nil, args, nil).Params)
	// Output: series: dict[str, list[float]]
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
