package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// A Schema is a JSON Schema that is ready to check values.
type Schema struct {
	JSON json.RawMessage
	Node
	compiled *jsonschema.Schema
}

// Compile checks a schema. It follows no reference out of the schema.
func Compile(raw json.RawMessage) (*Schema, error) {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	const address = "mem:schema"
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{})
	if err := c.AddResource(address, doc); err != nil {
		return nil, err
	}
	compiled, err := c.Compile(address)
	return &Schema{raw, Parse(raw), compiled}, err
}

// Validate returns an error that lists the first few faults of value.
func (s *Schema) Validate(value json.RawMessage) error {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return err
	}
	err = s.compiled.Validate(doc)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		list := faults(invalid)
		slices.Sort(list)
		return errors.New(strings.Join(list[:min(len(list), 5)], "; "))
	}
	return err
}

// faults words the innermost causes of e, each with its place in the value.
func faults(e *jsonschema.ValidationError) (list []string) {
	for _, cause := range e.Causes {
		list = append(list, faults(cause)...)
	}
	if list != nil {
		return list
	}
	text := e.BasicOutput().Error.String()
	if len(e.InstanceLocation) > 0 {
		text = strings.Join(e.InstanceLocation, ".") + ": " + text
	}
	return []string{clip.Line(text, 200)}
}

// ForParams returns the schema of the parameters that the fields of the struct t stand for.
func ForParams(t reflect.Type) (*Schema, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the input type is %v; wrap it in a struct whose fields name the parameters", t)
	}
	raw, err := For(t)
	if err != nil {
		return nil, err
	}
	return Compile(raw)
}

// Decode validates a call's args and stores them in into. An optional argument that is
// absent or null takes its default.
func (s *Schema) Decode(args json.RawMessage, into any) error {
	var fields map[string]json.RawMessage
	if len(args) > 0 && json.Unmarshal(args, &fields) != nil {
		return fmt.Errorf("want a JSON object, got %s", clip.Line(string(args), 200))
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	for name, param := range s.Properties.Nodes {
		if string(fields[name]) == "null" && !slices.Contains(s.Required, name) {
			delete(fields, name)
		}
		if whole, ok := bytes.CutSuffix(fields[name], []byte(".0")); ok && string(param.Type) == `"integer"` {
			fields[name] = whole // an integer to JSON Schema, but not to Go
		}
		if fields[name] == nil && param.Default != nil {
			fields[name] = param.Default
		}
	}
	args, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	if err := s.Validate(args); err != nil {
		return err
	}
	return json.Unmarshal(args, into)
}
