package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// Params describes the parameters of a function that takes one struct.
type Params struct {
	JSON  json.RawMessage
	Order []string

	schema    *jsonschema.Schema
	validator *Validator
}

// ForParams returns the parameters that the fields of the struct t stand for.
func ForParams(t reflect.Type) (*Params, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the input type is %v; wrap it in a struct whose fields name the parameters", t)
	}
	s, err := infer(t)
	if err != nil {
		return nil, err
	}
	p := &Params{schema: s}
	for pair := s.Properties.Oldest(); pair != nil; pair = pair.Next() {
		p.Order = append(p.Order, pair.Key)
	}
	if p.JSON, err = json.Marshal(s); err != nil {
		return nil, err
	}
	p.validator, err = Compile(p.JSON)
	return p, err
}

// Decode validates args and stores them in into. An optional argument that is
// absent or null takes its default.
func (p *Params) Decode(args json.RawMessage, into any) error {
	var fields map[string]json.RawMessage
	if len(args) > 0 && json.Unmarshal(args, &fields) != nil {
		return fmt.Errorf("want a JSON object, got %s", clip.Line(string(args), 200))
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	for pair := p.schema.Properties.Oldest(); pair != nil; pair = pair.Next() {
		name, param := pair.Key, pair.Value
		if string(fields[name]) == "null" && !slices.Contains(p.schema.Required, name) {
			delete(fields, name)
		}
		if whole, ok := bytes.CutSuffix(fields[name], []byte(".0")); ok && param.Type == "integer" {
			fields[name] = whole // an integer to JSON Schema, but not to Go
		}
		if fields[name] == nil && param.Default != nil {
			fields[name], _ = json.Marshal(param.Default) // it came from a struct tag
		}
	}
	args, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	if err := p.validator.Validate(args); err != nil {
		return err
	}
	return json.Unmarshal(args, into)
}
