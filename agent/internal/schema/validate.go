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
	JSON       json.RawMessage
	Properties Properties
	doc        *document
	compiled   *jsonschema.Schema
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
	d := parse(raw)
	return &Schema{raw, d.properties(), d, compiled}, err
}

// Validate returns an error that lists the first few faults of value.
func (s *Schema) Validate(value json.RawMessage) error {
	_, err := s.check(value)
	return err
}

// check validates value, and returns it as encoding/json should read it.
func (s *Schema) check(value json.RawMessage) (json.RawMessage, error) {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return nil, err
	}
	value, err = s.doc.converted(value) // first, since its errors say what to write
	if err != nil {
		return nil, err
	}
	err = s.compiled.Validate(doc)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		list := faults(invalid)
		slices.Sort(list)
		return nil, errors.New(strings.Join(list[:min(len(list), 5)], "; "))
	}
	return value, err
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
	raw, err := infer(t, true)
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
	for name, param := range s.Properties.schemas {
		if string(fields[name]) == "null" && !s.Properties.required[name] {
			delete(fields, name)
		}
		if value := param.get("default"); fields[name] == nil && value != nil {
			fields[name] = value.raw
		}
	}
	args, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	args, err = s.check(args)
	if err != nil {
		return err
	}
	return json.Unmarshal(args, into)
}
