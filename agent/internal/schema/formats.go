package schema

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
)

const exampleTime = `"2025-01-31T09:30:00Z"`

// The schemas of these Go types say so in their $comment.
const (
	durationMark = "time.Duration"
	urlMark      = "url.URL"
)

// converted returns value as encoding/json should read it; see [document.convert].
func (d *document) converted(value []byte) ([]byte, error) {
	// A value can be megabytes long, and most need no second reading.
	says := func(word string) bool { return bytes.Contains(d.root.raw, []byte(`"`+word+`"`)) }
	fractions := says("integer") && bytes.Contains(value, []byte(".0"))
	if !fractions && !slices.ContainsFunc([]string{"date-time", "base64", durationMark, urlMark}, says) {
		return value, nil
	}
	root := parse(value).root
	edits, err := d.convert(root, "", d.root)
	return root.splice(edits), err
}

// convert checks the parts of a value whose formats a validator lets pass, and for
// which encoding/json has a puzzling error or none. It returns the edits after which
// that package reads the value as it was meant.
func (d *document) convert(value *node, place string, schemas ...*node) (edits []edit, err error) {
	if value.is("null") {
		return nil, nil
	}
	schemas = d.expand(schemas...)
	for _, n := range schemas {
		schemas = append(schemas, nonNull(n))
	}
	schemas = d.expand(schemas...)
	for _, n := range schemas {
		converted, err := convertScalar(n, value)
		if err != nil {
			return nil, errors.New(join(": ", clip.Line(place, 200), fmt.Sprint(clip.Line(string(value.raw), 60), " ", err)))
		}
		if converted != nil {
			edits = []edit{{value, converted}}
		}
	}
	descend := func(child *node, step string, schemaIn func(*node) *node) {
		var inner []*node
		for _, n := range schemas {
			if schema := schemaIn(n); schema != nil {
				inner = append(inner, schema)
			}
		}
		if inner != nil && err == nil {
			var more []edit
			more, err = d.convert(child, join(".", place, step), inner...)
			edits = append(edits, more...)
		}
	}
	for _, key := range value.keys {
		descend(value.get(key), key, func(n *node) *node { return propertySchema(n, key) })
	}
	for i, item := range value.items {
		descend(item, strconv.Itoa(i), func(n *node) *node {
			if first := n.get("prefixItems").list(); i < len(first) {
				return first[i]
			}
			return n.get("items")
		})
	}
	return edits, err
}

// propertySchema returns the schema in n for the value of key.
func propertySchema(n *node, key string) *node {
	if patterns := n.get("patternProperties"); patterns != nil {
		if _, err := strconv.ParseUint(key, 10, 64); err == nil { // the only pattern that a Go type has
			return patterns.get("^[0-9]+$")
		}
		return n.get("properties").get(key)
	}
	return cmp.Or(n.get("properties").get(key), n.get("additionalProperties"))
}

// nonNull returns the other schema, if n is a choice between null and one other.
func nonNull(n *node) *node {
	options := slices.Concat(n.get("anyOf").list(), n.get("oneOf").list())
	options = slices.DeleteFunc(options, func(option *node) bool { return option.get("type").is(`"null"`) })
	if len(options) != 1 {
		return nil
	}
	return options[0]
}

// convertScalar returns what should stand in place of value, or nil if it will do.
func convertScalar(schema, value *node) ([]byte, error) {
	isText, mark := value.raw[0] == '"', schema.get("$comment").text()
	switch {
	case mark == durationMark:
		// A timedelta leaves the sandbox as its seconds, and 5.0 must not pass for 5 ns.
		digits := string(value.raw)
		if schema.get("type").is(`"string"`) { // by the field's tag
			digits = cmp.Or(value.text(), digits)
		}
		if _, err := strconv.ParseInt(digits, 10, 64); err != nil {
			return nil, errors.New("is not an int of nanoseconds; write int(seconds * 1e9), and for a timedelta int(t.total_seconds() * 1e9)")
		}
	case isText && schema.get("format").is(`"date-time"`):
		if new(time.Time).UnmarshalText([]byte(value.text())) != nil {
			return nil, errors.New("is not a date with a time and a zone; write it like " + exampleTime +
				` or "2025-01-31T10:30:00+01:00", or pass a datetime that has a tzinfo`)
		}
	case isText && schema.get("contentEncoding").is(`"base64"`):
		if _, err := base64.StdEncoding.DecodeString(value.text()); err != nil {
			return nil, errors.New("is not base64; encode it, or pass bytes")
		}
	case isText && mark == urlMark:
		// To encoding/json a URL is a struct, whose User it cannot fill.
		address, err := url.Parse(value.text())
		if err != nil || address.User != nil {
			return nil, errors.New(`is not a URL without a user name; write it like "https://example.com/a?b=c"`)
		}
		return encode(address), nil
	case schema.get("type").is(`"integer"`):
		if whole, ok := bytes.CutSuffix(value.raw, []byte(".0")); ok {
			return whole, nil // an integer to JSON Schema, but not to Go
		}
	}
	return nil, nil
}
