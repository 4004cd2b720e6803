package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

const finalAnswer = "final_answer"

// A toolbox holds the tools by name. It always knows final_answer.
type toolbox map[string]*tool

type tool struct {
	spec       provider.ToolSpec
	properties map[string]any // decoded on first use
}

func newToolbox(specs []provider.ToolSpec) toolbox {
	box := toolbox{finalAnswer: {spec: provider.ToolSpec{Name: finalAnswer, Params: []string{"answer"}}}}
	for _, spec := range specs {
		box[spec.Name] = &tool{spec: spec}
	}
	return box
}

// schemas returns the schema of each parameter. t may be nil.
func (t *tool) schemas() map[string]any {
	if t == nil {
		return nil
	}
	if t.properties == nil {
		var schema struct{ Properties map[string]any }
		_ = json.Unmarshal(t.spec.Schema, &schema) // without a schema, values are typed by their look
		t.properties = map[string]any{}
		maps.Copy(t.properties, schema.Properties)
	}
	return t.properties
}

// params returns the parameters in order, as far as that is known. t may be nil.
func (t *tool) params() []string {
	if t == nil {
		return nil
	}
	if len(t.spec.Params) == 0 && len(t.schemas()) == 1 {
		return slices.Collect(maps.Keys(t.schemas()))
	}
	return t.spec.Params
}

func (t *tool) takes(param string) bool {
	_, ok := t.schemas()[param]
	return ok || slices.Contains(t.params(), param)
}

// typed turns the text of an argument into the JSON that the schema asks for.
// Text that does not fit stays a string, for the tool to object to.
func (t *tool) typed(param, text string) json.RawMessage {
	types := typesOf(t.schemas()[param], 0)
	if slices.Contains(types, "string") && (text != "null" || !slices.Contains(types, "null")) {
		return quote(text)
	}
	trimmed := strings.TrimSpace(text)
	if v := parseJSON(trimmed, 0); v.err == nil && v.end == len(trimmed) && !v.open && (len(types) > 0 || !v.repaired && v.raw[0] != '"') {
		return v.raw
	}
	return quote(text)
}

// typesOf lists the JSON types that a schema allows, or none if it does not say.
func typesOf(schema any, depth int) (types []string) {
	s, _ := schema.(map[string]any)
	list, _ := s["type"].([]any)
	for _, item := range append(slices.Clip(list), s["type"]) {
		if name, ok := item.(string); ok {
			types = append(types, name)
		}
	}
	if values, _ := s["enum"].([]any); len(values) > 0 && len(types) == 0 {
		if _, ok := values[0].(string); ok {
			types = append(types, "string")
		}
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		if options, _ := s[keyword].([]any); depth < 8 {
			for _, option := range options {
				types = append(types, typesOf(option, depth+1)...)
			}
		}
	}
	return types
}

// usedIn reports whether code prints or calls a tool.
func (b toolbox) usedIn(code string) bool {
	return calls(code, func(name string) bool { return name == "print" || b[name] != nil })
}

func (b toolbox) has(name string) bool { return b[name] != nil }

// calls reports whether code calls a function whose name is wanted.
func calls(code string, wanted func(name string) bool) bool {
	for at := 0; at < len(code); at++ {
		w := word(code[at:])
		if at += len(w); at < len(code) && code[at] == '(' && wanted(w) {
			return true
		}
	}
	return false
}

// shellTool returns the tool that runs a command, if there is one.
func (b toolbox) shellTool() (name string, ok bool) {
	for _, name := range []string{"run_command", "bash"} {
		if b[name].takes("command") {
			return name, true
		}
	}
	return "", false
}

// resolve cleans a tool's name, and reports whether that took a guess.
func (b toolbox) resolve(written string) (name string, guess bool) {
	name = strings.TrimSpace(written)
	if b[name] != nil {
		return name, false
	}
	name, _, guess = strings.Cut(name, "<|")
	name = strings.Trim(name, " \t`*\"'")
	if b[name] == nil {
		name = strings.TrimPrefix(name, prefix(name, "functions.", "functions/", "default_api.", "tools.", "tool."))
	}
	if plain := strings.NewReplacer(" ", "_", "-", "_", "()", "").Replace(strings.ToLower(head(name, 128))); b[name] == nil && b[plain] != nil {
		return plain, guess || plain != finalAnswer
	}
	return name, guess
}

func (b toolbox) knows(written string) bool {
	name, _ := b.resolve(written)
	return b[name] != nil
}

// addCall adds a call to p. Its arguments may be an object, an object inside a
// string, or values without names.
func (b toolbox) addCall(p *part, written string, args json.RawMessage) error {
	name, guess := b.resolve(written)
	if name == "" {
		return errors.New("it names no tool")
	}
	if guess {
		p.notes = append(p.notes, fmt.Sprintf(noteName, head(written, 80), head(name, 80)))
	}
	args, err := b.named(p, name, args)
	if err == nil {
		p.calls = append(p.calls, provider.Call{Name: name, Args: args})
	}
	return err
}

func (b toolbox) named(p *part, name string, args json.RawMessage) (json.RawMessage, error) {
	var text string
	if err := json.Unmarshal(args, &text); len(args) == 0 || err == nil && isBlank(text) {
		return json.RawMessage("{}"), nil
	}
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") {
		v := parseJSON(text, 0)
		if v.err == nil && !isBlank(text[v.end:]) {
			v.err = syntaxError(head(text[v.end:], 20))
		}
		if v.repaired {
			p.notes = append(p.notes, noteRepaired)
		}
		return v.raw, v.err
	}
	if strings.HasPrefix(strings.TrimSpace(string(args)), "{") {
		return args, nil
	}
	values := []json.RawMessage{args}
	if params := b[name].params(); len(params) != 1 || !slices.Contains(typesOf(b[name].schemas()[params[0]], 0), "array") && name != finalAnswer {
		var list []json.RawMessage
		if json.Unmarshal(args, &list) == nil {
			values = list
		}
	}
	ordered, err := b.byOrder(name, values)
	if len(values) > 0 && name != finalAnswer {
		p.notes = append(p.notes, fmt.Sprintf(noteByOrder, head(name, 80)))
	}
	return ordered.object(), err
}

// byOrder names values after the tool's parameters.
func (b toolbox) byOrder(name string, values []json.RawMessage) (args arguments, err error) {
	params := b[name].params()
	if b[name] == nil && pythonTool.MatchString(name) {
		params = []string{"code"}
	}
	if len(values) > len(params) {
		return nil, fmt.Errorf("the arguments of %s must be an object of named values", head(name, 80))
	}
	for i, v := range values {
		args = append(args, argument{params[i], v})
	}
	return args, nil
}

type argument struct {
	name  string
	value json.RawMessage
}

// arguments keep the order in which the model wrote them.
type arguments []argument

func (args arguments) object() json.RawMessage {
	out := []byte{'{'}
	for i, a := range args {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, quote(a.name)...), ':'), a.value...)
	}
	return append(out, '}')
}
