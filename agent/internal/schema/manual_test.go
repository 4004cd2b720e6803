package schema

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the expected manuals in testdata")

// spelled spells a function on a line and its help below.
func spelled(m *Manual, args, result string) string {
	f := m.Function("f", nil, []byte(args), []byte(result))
	return join("\n", join(" -> ", "f("+f.Params+")", f.Returns), f.Help)
}

func TestTypes(t *testing.T) {
	for _, c := range [][2]string{
		{`true`, ""},
		{`false`, "Never"},
		{`{"type": ["string","null"]}`, "str | None"},
		{`{"type": ["array", "file", "null", "array"]}`, "list | None"},
		{`{"type": "integer", "nullable": true}`, "int | None"},
		{`{"enum": ["a", 1]}`, `Literal["a", 1]`},
		{`{"type": "null", "const": null}`, `Literal[None]`},
		{`{"oneOf": [{"const": 1, "title": "Low"}, {"const": 2, "description": "High"}]}`, `Literal[1] (Low) | Literal[2] (High)`},
		{`{"anyOf": [{"type": "integer"}, {"type": "array", "items": true}]}`, "int | list[Any]"},
		{`{"properties": {"z": {"type": "boolean"}, "a": 7}, "required": ["z"]}`, `{"z": bool, "a": NotRequired[Any]}`},
		{`{"properties": ["a"], "type": "object"}`, "dict"},
		{`{"properties": null, "type": "object"}`, "dict"},
		{`{"properties": {"a\"\u00e9": "b", "c": false}}`, `{"a\"é": NotRequired[Any], "c": NotRequired[Never]}`},
		{`{"properties": {"a": {}}, "additionalProperties": {"type": "number"}}`, `{"a": NotRequired[Any], str: float}`},
		{`{"patternProperties": {"^x": {"type": "integer"}}}`, `dict[str (pattern "^x"), int]`},
		{`{"type": "object", "propertyNames": {"maxLength": 2}}`, `dict[str (maxLength 2), Any]`},
		{`{"items": [{"type": "integer"}, {"format": "uuid"}], "minItems": 2}`, "tuple[int, str (uuid)]"},
		{`{"items": {"type": "number", "exclusiveMinimum": 0, "description": "In\nmetres"}}`, "list[float (In metres (exclusiveMinimum 0))]"},
		{`{"allOf": [{"required": ["a"]}, {"anyOf": [{"required": ["b"]}, {"required": ["c"]}]}]}`, `{"a": Any} & ({"b": Any} | {"c": Any})`},
		{`{"allOf": [{"type": "integer"}, {"maximum": 3}], "not": {"const": 2}}`, "int\nReturns: not Literal[2]; maximum 3"},
		{`{"type": "object", "if": {"required": ["a"]}, "then": {"required": ["b"]}}`, "dict\nReturns: if {\"a\": Any}, then {\"b\": Any}"},
		{`{"$ref": "#/definitions/a~1b%20c/0", "definitions": {"a/b c": [{"type": "integer"}]}}`, "int"},
		{`{"$ref": "#n", "$defs": {"a": {"$anchor": "n", "type": "integer"}}}`, "int"},
		{`{"$ref": "urn:n#/items", "$defs": {"a": {"$id": "urn:n", "items": {"type": "integer"}}}}`, "int"},
		{`{"items": {"$ref": "other.json"}}`, `list[Any (as in "other.json")]`},
		{`{"items": {"$ref": "#"}}`, "FResult\nFResult = list[FResult]"},
		{`{"$ref": "#/$defs/loop", "$defs": {"loop": {"$ref": "#/$defs/loop"}}}`, "Loop\nLoop = Loop"},
	} {
		if got, want := spelled(new(Manual), "", c[0]), join(" -> ", "f()", c[1]); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", c[0], got, want)
		}
	}
}

func TestArgumentsAsAWhole(t *testing.T) {
	got := spelled(new(Manual), `{"allOf": [{"$ref": "#/$defs/A"}], "oneOf": [{"required": ["b"]}, {"required": ["c"]}],
		"additionalProperties": {"type": "string"}, "$defs": {"A": {"properties": {"a": {"type": "integer"}}, "required": ["a"]}}}`, "")
	want := "f(a: int)\nFurther arguments: dict[str, str]\n" + `The arguments together: {"b": Any} | {"c": Any}`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// The scripts in testdata made these schemas with pydantic 2 and with zod 3 and 4.
func TestSchemasOfLibraries(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.json")
	for _, name := range names {
		raw, _ := os.ReadFile(name)
		got, golden := spelled(new(Manual), string(raw), "")+"\n", strings.TrimSuffix(name, "json")+"txt"
		if *update {
			_ = os.WriteFile(golden, []byte(got), 0o644) // the comparison shows a failure
		}
		want, _ := os.ReadFile(golden)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFunctionsShareTypes(t *testing.T) {
	const tree = `{"$ref": "#/$defs/Tree", "$defs": {"Leaf": {"properties": {"v": {"type": %q}}, "required": ["v"]},
		"Tree": {"items": {"anyOf": [{"$ref": "#/$defs/Tree"}, {"$ref": "#/$defs/Leaf"}]}}}}`
	var m Manual
	for _, c := range [][2]string{
		{"integer", "f() -> Tree\nLeaf = {\"v\": int}\nTree = list[Tree | Leaf]"},
		{"string", "f() -> Tree_2\nLeaf_2 = {\"v\": str}\nTree_2 = list[Tree_2 | Leaf_2]"},
		{"integer", "f() -> Tree"},
	} {
		if diff := cmp.Diff(c[1], spelled(&m, "", fmt.Sprintf(tree, c[0]))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestWrapKeepsReferences(t *testing.T) {
	const inner = `{"type": "array", "prefixItems": [{"$ref": "#/$defs/n"}], "items": {"$ref": "#"}, "$defs": {"n": {"type": "integer"}}}`
	s, err := Compile(Wrap("answer", []byte(inner)))
	if err != nil {
		t.Fatal(err)
	}
	if s.Validate([]byte(`{"answer": [1, [2]]}`)) != nil || s.Validate([]byte(`{"answer": [1, ["2"]]}`)) == nil {
		t.Errorf("%s means something else", s.JSON)
	}
}

// bounded spells a schema as arguments and as a result, and checks what holds for any.
func bounded(t *testing.T, raw string) string {
	t.Helper()
	got := spelled(new(Manual), raw, raw)
	if len(got) > 2*maxBytes {
		t.Fatalf("%d bytes for %.300s", len(got), raw)
	}
	if got != spelled(new(Manual), raw, raw) || !utf8.ValidString(got) {
		t.Fatalf("unstable or invalid text for %.300s", raw)
	}
	if strings.Contains(got, cut) && !strings.Contains(raw, cut) && !strings.Contains(raw, `\u2026`) && !strings.HasSuffix(got, cutNote) {
		t.Fatalf("the model is not told of a cut in %.300s", raw)
	}
	return got
}

// numbered joins n copies of format, each with its number and the next one.
func numbered(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("THIS", fmt.Sprint(i), "NEXT", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

func TestLargeSchemasAreCut(t *testing.T) {
	const next, many = `{"$ref": "#/$defs/dNEXT"}`, 20_000
	defs := func(n int, format string) string {
		return `{"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": {` + numbered(n, `"dTHIS": `+format) + `}}`
	}
	long := `"` + strings.Repeat("é", many) + `"`
	for name, raw := range map[string]string{
		"doubling":    defs(200, `{"anyOf": [`+next+`, {"items": `+next+`}]}`),
		"chain":       defs(many, next),
		"recursive":   `{"anyOf": [` + numbered(many, `{"$ref": "#/anyOf/THIS", "items": {"$ref": "#"}}`) + `]}`,
		"deep":        strings.Repeat(`{"items":`, 5000) + "{}" + strings.Repeat("}", 5000),
		"parameters":  `{"properties": {` + numbered(many, `"THIS`+strings.Repeat("p", 99)+`": {}`) + `}}`,
		"fields":      defs(1, `{"required": [`+numbered(many, `"THIS"`)+`]}`),
		"enum":        defs(1, `{"enum": [`+numbered(many, "THIS")+`]}`),
		"allOf":       `{"allOf": [` + numbered(many, `{"not": {}}`) + `]}`,
		"long texts":  `{"properties": {` + numbered(20, `"THIS": {"description": `+long+`, "default": `+long+`, "format": `+long+`}`) + `}}`,
		"long titles": `{"properties": {` + numbered(many, `"THIS": {"$ref": "#/t"}`) + `}, "t": {"title": ` + long + `, "properties": {}}}`,
	} {
		if got := bounded(t, raw); !strings.HasSuffix(got, cutNote) {
			t.Errorf("%s: not cut: %.300s", name, got)
		}
	}
	// Names keep a schema short that doubles at each level.
	if got := bounded(t, defs(14, `{"properties": {"l": `+next+`, "r": `+next+`}}`)); len(got) > 2000 {
		t.Errorf("%d bytes", len(got))
	}
}

// A generator makes schemas in which each thing that is said holds a word of its own.
type generator struct {
	*rand.Rand
	words int
}

func (g *generator) word() string {
	g.words++
	return fmt.Sprintf(`"w%dw"`, g.words)
}

func (g *generator) schema(depth int) string {
	forms := []string{
		`{"const": W}`, `{"enum": [W, W], "description": W}`, `{"type": "string", "format": W}`, `{"pattern": W}`, `true`,
		`{"$ref": "#/$defs/a", "description": W}`, `{"$ref": "#/definitions/b"}`, `{"$ref": "#/properties/c"}`, `{"$ref": "#"}`,
		`{"properties": {W: S, W: S}, "description": W}`, `{"properties": {W: S}, "additionalProperties": S, "allOf": [S]}`,
		`{"items": S}`, `{"prefixItems": [S, S], "items": S}`, `{"anyOf": [S, S]}`, `{"oneOf": [S, S]}`, `{"allOf": [S, S]}`,
		`{"patternProperties": {W: S}, "propertyNames": S}`, `{"not": S, "nullable": true}`, `{"properties": {W: {"items": S, "default": W}}}`,
	}
	if depth == 0 {
		forms = forms[:9]
	}
	return regexp.MustCompile(`[WS]`).ReplaceAllStringFunc(forms[g.IntN(len(forms))], func(mark string) string {
		if mark == "W" {
			return g.word()
		}
		return g.schema(depth - 1)
	})
}

func TestAllThatIsSaidIsShown(t *testing.T) {
	for seed := range uint64(500) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		raw := fmt.Sprintf(`{"properties": {"a": {"$ref": "#/$defs/a"}, "b": {"$ref": "#/definitions/b"}, "c": %s},
			"$defs": {"a": %s}, "definitions": {"b": %s}}`, g.schema(3), g.schema(3), g.schema(3))
		got := bounded(t, raw)
		for i := 1; i <= g.words; i++ {
			if word := fmt.Sprintf("w%dw", i); !strings.Contains(got, word) {
				t.Fatalf("seed %d: %s of %s is not in\n%s", seed, word, raw, got)
			}
		}
	}
}

func FuzzManual(f *testing.F) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 0))}
	for range 20 {
		f.Add(g.schema(2))
	}
	f.Fuzz(func(t *testing.T, raw string) {
		bounded(t, raw)
		if wrapped := Wrap("answer", []byte(raw)); parse(wrapped).root == nil && len(raw) < 5000 {
			t.Errorf("wrapped as %s", wrapped)
		}
		if d := parse([]byte(raw)); d.root != nil {
			_, _ = d.convert(d.root, "", d.root) // it must end
		}
	})
}
