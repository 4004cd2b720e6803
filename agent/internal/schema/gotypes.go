package schema

import (
	"encoding"
	"encoding/json"
	"math/big"
	"net"
	"net/netip"
	"net/url"
	"reflect"
	"time"

	"github.com/invopop/jsonschema"
)

// A mapper describes the Go types whose JSON does not follow from their kind.
type mapper struct {
	// params is set if values will only be read, and by [Schema.Decode].
	params bool
	// notes belong in descriptions, which a field's tag first overwrites.
	notes map[*jsonschema.Schema]string
}

// schema returns nil for a type that needs no help.
func (m *mapper) schema(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[time.Time]():
		return nil
	case reflect.TypeFor[time.Duration]():
		return m.noted(jsonschema.Schema{Type: "integer", Comments: durationMark}, "in nanoseconds")
	case reflect.TypeFor[net.IP](), reflect.TypeFor[netip.Addr]():
		return m.noted(jsonschema.Schema{Type: "string"}, "an IP address")
	case reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	case reflect.TypeFor[big.Int]():
		return &jsonschema.Schema{Type: "integer"}
	case reflect.TypeFor[url.URL]():
		if m.params {
			return &jsonschema.Schema{Type: "string", Format: "uri", Comments: urlMark}
		}
		return m.noted(jsonschema.Schema{Type: "object"}, "a URL in parts: Scheme, Host, Path, RawQuery, Fragment")
	}
	readsText, writesText := has[encoding.TextUnmarshaler](t), has[encoding.TextMarshaler](t)
	readsJSON, writesJSON := has[json.Unmarshaler](t), has[json.Marshaler](t)
	reads, writes := readsText || readsJSON, writesText || writesJSON
	describesItself := has[interface{ JSONSchema() *jsonschema.Schema }](t) || has[interface{ JSONSchemaExtend(*jsonschema.Schema) }](t)
	if describesItself || t.Kind() == reflect.String || !reads && (m.params || !writes) {
		return nil
	}
	zero := zeroJSON(t)
	switch isText := len(zero) > 0 && zero[0] == '"'; {
	case reads && writes && isText && len(zero) > len(`""`):
		return m.noted(jsonschema.Schema{Type: "string"}, "text like "+string(zero))
	case reads && writes && isText, readsText && !readsJSON && (m.params || writesText && !writesJSON):
		return m.noted(jsonschema.Schema{Type: "string"}, "a "+t.String()+" as text")
	case isText, readsText, writesText, opaque(t):
		return &jsonschema.Schema{}
	}
	return nil // such methods mostly add defaults or checks, and keep the shape
}

func (m *mapper) noted(s jsonschema.Schema, note string) *jsonschema.Schema {
	m.notes[&s] = note
	return &s
}

// addNotes completes the descriptions once the tags have been read.
func (m *mapper) addNotes() {
	for s, note := range m.notes {
		if s.Description != "" {
			note = s.Description + " (" + note + ")"
		}
		s.Description = note
	}
}

// has reports whether a variable of type t has the methods of I.
func has[I any](t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[I]()) }

// zeroJSON returns the JSON of t's zero value, if it has any.
func zeroJSON(t reflect.Type) []byte {
	defer func() { _ = recover() }() // not every method expects the zero value
	return encode(reflect.New(t).Interface())
}

// opaque reports whether the kind of t, which has methods for JSON, says nothing of its form.
func opaque(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
	}
	for field := range t.Fields() {
		if field.IsExported() || field.Anonymous {
			return false
		}
	}
	return true
}
