package schema

import (
	"bytes"
	"encoding/json"
)

// EmptyForNull returns value with [] and {} for each null at which schema, that of a Go
// type, has a slice or a map. Go writes a nil one as null, and Python cannot loop over None.
func EmptyForNull(schema, value json.RawMessage) json.RawMessage {
	if !bytes.Contains(value, []byte("null")) { // a value can be megabytes long
		return value
	}
	d, root := parse(schema), parse(value).root
	return root.splice(d.empties(root, d.root))
}

// empties returns the edits of [EmptyForNull] within value.
func (d *document) empties(value, schema *node) (edits []edit) {
	for _, n := range d.expand(schema) {
		switch {
		case !value.is("null"):
			for _, key := range value.keys {
				edits = append(edits, d.empties(value.get(key), propertySchema(n, key))...)
			}
			for _, item := range value.items {
				edits = append(edits, d.empties(item, n.get("items"))...)
			}
		case n.get("type").is(`"array"`):
			return []edit{{value, []byte("[]")}}
		case n.get("type").is(`"object"`) && n.get("properties") == nil: // with properties it is a pointer to a struct
			return []edit{{value, []byte("{}")}}
		}
	}
	return edits
}
