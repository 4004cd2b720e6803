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
func For(t reflect.Type) (_ json.RawMessage, err error) {
	defer func() {
		if p := recover(); p != nil { // the library's way to refuse channels and functions
			err = fmt.Errorf("%v has no JSON form: %v", t, p)
		}
	}()
	r := jsonschema.Reflector{Anonymous: true, DoNotReference: !recursive(t, map[reflect.Type]bool{}), Mapper: opaque}
	s := r.ReflectFromType(t)
	if root := s.Definitions[strings.TrimPrefix(s.Ref, "#/$defs/")]; root != nil {
		inlined := *root
		inlined.Definitions = s.Definitions
		s = &inlined
	}
	s.Version = ""
	return json.Marshal(s)
}

// opaque allows any value for a byte slice that writes its own JSON.
func opaque(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && t.Implements(reflect.TypeFor[json.Marshaler]()) {
		return &jsonschema.Schema{}
	}
	return nil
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
