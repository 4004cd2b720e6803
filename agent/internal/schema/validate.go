package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// A Validator checks values against one schema.
type Validator struct{ schema *jsonschema.Schema }

// Compile returns a validator. It follows no reference out of the schema.
func Compile(raw json.RawMessage) (*Validator, error) {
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
	s, err := c.Compile(address)
	if err != nil {
		return nil, err
	}
	return &Validator{s}, nil
}

// Validate returns an error that lists the first few faults of value.
func (v *Validator) Validate(value json.RawMessage) error {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return err
	}
	err = v.schema.Validate(doc)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		list := faults(invalid, message.NewPrinter(language.English))
		slices.Sort(list)
		return errors.New(strings.Join(list[:min(len(list), 5)], "; "))
	}
	return err
}

func faults(e *jsonschema.ValidationError, p *message.Printer) (list []string) {
	for _, cause := range e.Causes {
		list = append(list, faults(cause, p)...)
	}
	if list != nil {
		return list
	}
	text := e.ErrorKind.LocalizedString(p)
	if len(e.InstanceLocation) > 0 {
		text = strings.Join(e.InstanceLocation, ".") + ": " + text
	}
	return []string{clip.Line(text, 200)}
}
