package schema

import (
	"encoding/json"
	"strings"
)

// Properties are those of the object that a schema describes, including the ones
// that it takes from other schemas.
type Properties struct {
	Names    []string // in their written order
	schemas  map[string]*node
	required map[string]bool
}

// PropertiesOf reads what it can of a schema.
func PropertiesOf(raw json.RawMessage) Properties { return parse(raw).properties() }

func (d *document) properties() Properties {
	p := Properties{schemas: map[string]*node{}, required: map[string]bool{}}
	for _, n := range d.expand(d.root) {
		for _, name := range n.get("properties").names() {
			if p.schemas[name] == nil {
				p.Names = append(p.Names, name)
				p.schemas[name] = n.get("properties").get(name)
			}
		}
		for _, name := range n.get("required").texts() {
			p.required[name] = true
		}
	}
	return p
}

// Wrap returns the schema of an object whose one property, of a plain name, follows
// inner. The references in inner still lead where they did, and its definitions
// move to the top, where providers look for them.
func Wrap(name string, inner json.RawMessage) json.RawMessage {
	root := parse(inner).root
	var edits []edit
	root.walk(func(n *node) {
		ref := n.get("$ref").text()
		moved := strings.HasPrefix(ref, "#/$defs/") || strings.HasPrefix(ref, "#/definitions/")
		if !moved && (ref == "#" || strings.HasPrefix(ref, "#/")) {
			edits = append(edits, edit{n.get("$ref"), encode("#/properties/" + name + ref[1:])})
		}
	})
	property := map[string]json.RawMessage{}
	outer := map[string]any{"type": "object", "properties": map[string]any{name: property}, "required": []string{name}}
	for _, key := range root.names() {
		value := json.RawMessage(root.get(key).splice(edits))
		if key == "$defs" || key == "definitions" {
			outer[key] = value
		} else {
			property[key] = value
		}
	}
	return encode(outer)
}

// encode returns the JSON of a value that is known to have one.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}
