package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

const finalAnswer = "final_answer"

// A toolbox holds the tools by name. It always knows final_answer.
type toolbox map[string]*tool

// A tool is a spec with what its schema says. A nil tool is one that does not
// exist, and has no parameters.
type tool struct {
	spec       provider.ToolSpec
	properties *map[string]any // decoded on first use
}

func newToolbox(specs []provider.ToolSpec) toolbox {
	box := toolbox{finalAnswer: {spec: provider.ToolSpec{Name: finalAnswer, Params: []string{"answer"}}}}
	for _, spec := range specs {
		box[spec.Name] = &tool{spec: spec}
	}
	return box
}

// schemas returns the schema of each parameter.
func (t *tool) schemas() map[string]any {
	if t == nil {
		return nil
	}
	if t.properties == nil {
		var schema struct{ Properties map[string]any }
		_ = json.Unmarshal(t.spec.Schema, &schema) // without a schema, values are typed by their look
		t.properties = &schema.Properties
	}
	return *t.properties
}

// params returns the parameters in order, as far as that is known.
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
	// Without a type, only what is plainly JSON counts, and quotation marks are part of the text.
	if v := parseJSON(strings.TrimSpace(text), 0); v.whole() && (len(types) > 0 || !v.repaired && v.raw[0] != '"') {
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
	return hasWord(code, "(", func(name string) bool { return name == "print" || b[name] != nil })
}

// calledIn reports whether code calls a tool.
func (b toolbox) calledIn(code string) bool {
	return hasWord(code, "(", func(name string) bool { return b[name] != nil })
}

// hasWord reports whether code holds a wanted word with the text after right behind it.
func hasWord(code, after string, wanted func(string) bool) bool {
	for at := 0; at < len(code); at++ {
		w := word(code[at:])
		at += len(w)
		if strings.HasPrefix(code[at:], after) && wanted(w) {
			return true
		}
	}
	return false
}

var snakeCase = strings.NewReplacer(" ", "_", "-", "_", "()", "")

// resolve cleans a tool's name, and reports whether that took a guess.
func (b toolbox) resolve(written string) (name string, guess bool) {
	name = strings.TrimSpace(written)
	if b[name] == nil {
		name, _, guess = strings.Cut(name, "<|")
		name = strings.Trim(name, " \t`*\"'")
	}
	if b[name] == nil {
		name = strings.TrimPrefix(name, prefix(name, "functions.", "functions/", "default_api.", "tools.", "tool."))
	}
	if plain := snakeCase.Replace(strings.ToLower(head(name, 128))); b[name] == nil && b[plain] != nil {
		return plain, guess || plain != finalAnswer
	}
	return name, guess
}

// find returns the tool that a name stands for as the model wrote it, or nil.
func (b toolbox) find(written string) *tool {
	name, _ := b.resolve(written)
	return b[name]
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

// named returns the arguments of a call as an object.
func (b toolbox) named(p *part, name string, args json.RawMessage) (json.RawMessage, error) {
	var text string
	if err := json.Unmarshal(args, &text); len(args) == 0 || err == nil && isBlank(text) {
		return json.RawMessage("{}"), nil
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") {
		v := parseJSON(text, 0)
		if v.err == nil && !isBlank(v.rest) {
			v.err = v.unexpected()
		}
		if v.repaired {
			p.notes = append(p.notes, noteRepaired)
		}
		return v.raw, v.err
	}
	if strings.HasPrefix(strings.TrimSpace(string(args)), "{") {
		return args, nil
	}
	// A list holds the values in order, unless it can be the value of the only parameter.
	var values []json.RawMessage
	params := b[name].params()
	takesList := len(params) == 1 && (name == finalAnswer || slices.Contains(typesOf(b[name].schemas()[params[0]], 0), "array"))
	if takesList || json.Unmarshal(args, &values) != nil {
		values = []json.RawMessage{args}
	}
	ordered, err := b.byOrder(name, values)
	if len(values) > 0 && name != finalAnswer {
		p.notes = append(p.notes, fmt.Sprintf(noteByOrder, head(name, 80)))
	}
	return objectOf(ordered...), err
}

// byOrder names values after the tool's parameters.
func (b toolbox) byOrder(name string, values []json.RawMessage) (args []string, err error) {
	params := b[name].params()
	if b[name] == nil && pythonTool.MatchString(name) {
		params = []string{"code"}
	}
	if len(values) > len(params) {
		return nil, fmt.Errorf("the arguments of %s must be an object of named values", head(name, 80))
	}
	for i, v := range values {
		args = append(args, member(params[i], v))
	}
	return args, nil
}

// member returns a name and its value as they stand in a JSON object.
func member(name string, value json.RawMessage) string {
	return string(quote(name)) + ":" + string(value)
}

// objectOf joins members. Unlike a map, it keeps the order in which the model wrote them.
func objectOf(members ...string) json.RawMessage {
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}

// Models that were trained with a Python tool call it even where there is none.
var (
	pythonTool     = regexp.MustCompile(`^(?:i?python3?|code_interpreter|python_interpreter)$`)
	barePythonCall = regexp.MustCompile(`^\{\s*"name":\s*"(\w+)",\s*"arguments":[ \t]*`)
)

// asCode turns p into code if it is one call of a Python tool that does not exist.
func (b toolbox) asCode(p *part) {
	if len(p.calls) != 1 || p.err != nil || b[p.calls[0].Name] != nil || !pythonTool.MatchString(p.calls[0].Name) {
		return
	}
	var args struct{ Code string }
	if json.Unmarshal(p.calls[0].Args, &args) == nil && !isBlank(args.Code) {
		p.notes = append(p.notes, fmt.Sprintf(notePythonTool, p.calls[0].Name))
		p.calls, p.body = nil, tidyCode(args.Code, 0)
	}
}

// readPythonTool reads a call of such a tool whose arguments are code in place of
// JSON, up to the end of the reply. Groq refuses gpt-oss's code in this form.
func (s *scanner) readPythonTool(at int) int {
	m := s.match(barePythonCall, at, 128)
	if m == nil || s.tools[m[1]] != nil || !pythonTool.MatchString(m[1]) || !s.spend(len(s.text)-at) {
		return 0
	}
	code, closed := strings.CutSuffix(strings.TrimSpace(s.text[at+len(m[0]):]), "}")
	if !closed || !looksLikePython(code) {
		return 0
	}
	notes := []string{fmt.Sprintf(notePythonTool, m[1])}
	return s.add(part{start: at, end: len(s.text), form: formJSON, rank: plain, body: tidyCode(code, 0), notes: notes, open: true})
}
