// Package schema infers JSON Schemas from Go types, validates values against
// them, and spells them as Python types.
package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"
)

// For returns the schema of t's JSON form.
func For(t reflect.Type) (json.RawMessage, error) { return infer(t, false) }

// infer returns the schema of t, which may be that of a function's parameters.
func infer(t reflect.Type, params bool) (_ json.RawMessage, err error) {
	defer func() {
		if p := recover(); p != nil { // the library's way to refuse channels and functions
			err = fmt.Errorf("%v has no JSON form: %v", t, p)
		}
	}()
	m := mapper{params, map[*jsonschema.Schema]string{}}
	r := jsonschema.Reflector{Anonymous: true, DoNotReference: !recursive(t, map[reflect.Type]bool{}), Mapper: m.schema}
	// The reflector copies the schema at the top, which would lose its note, so t goes in an array.
	list := r.ReflectFromType(reflect.ArrayOf(1, t))
	m.addNotes()
	s := new(*list.Items) // a type's own JSONSchema method may return a shared one
	if len(list.Definitions) > 0 {
		s.Definitions = list.Definitions
	}
	if root := s.Definitions[strings.TrimPrefix(s.Ref, "#/$defs/")]; root != nil {
		inlined := *root
		inlined.Definitions = s.Definitions
		s = &inlined
	}
	s.Version = ""
	return json.Marshal(s)
}

// recursive reports whether t contains itself or a type on the path to it.
func recursive(t reflect.Type, path map[reflect.Type]bool) bool {
	if path[t] {
		return true
	}
	path[t] = true
	defer delete(path, t)
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return recursive(t.Elem(), path)
	case reflect.Struct:
		for field := range t.Fields() {
			if (field.IsExported() || field.Anonymous) && recursive(field.Type, path) {
				return true
			}
		}
	}
	return false
}
