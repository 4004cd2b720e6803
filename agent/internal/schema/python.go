package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	orderedmap "github.com/pb33f/ordered-map/v2"

	"github.com/agentsmith/agentsmith/internal/pytext"
)

// maxDepth ends the spelling of recursive and very deep types.
const maxDepth = 4

// A Node is the part of a schema that a manual shows. Schemas come from
// strangers too, so whatever does not fit is left zero.
type Node struct {
	Type        json.RawMessage   `json:"type"`
	Description string            `json:"description"`
	Default     json.RawMessage   `json:"default"`
	Enum        []json.RawMessage `json:"enum"`
	Items       *Node             `json:"items"`
	Properties  Properties        `json:"properties"`
	Additional  *Node             `json:"additionalProperties"`
	Required    []string          `json:"required"`
	AnyOf       []Node            `json:"anyOf"`
	OneOf       []Node            `json:"oneOf"`
	Ref         string            `json:"$ref"`
	Defs        map[string]Node   `json:"$defs"`
}

// Properties holds an object's properties in their written order.
type Properties struct {
	Names []string
	Nodes map[string]Node
}

// UnmarshalJSON reads what it can of data and never fails.
func (p *Properties) UnmarshalJSON(data []byte) error {
	var written orderedmap.OrderedMap[string, json.RawMessage]
	_ = json.Unmarshal(data, &written) // what is no object has no properties
	p.Nodes = map[string]Node{}
	for name, raw := range written.FromOldest() {
		p.Names = append(p.Names, name)
		p.Nodes[name] = Parse(raw)
	}
	return nil
}

// Parse reads what it can of a schema.
func Parse(raw json.RawMessage) (n Node) {
	_ = json.Unmarshal(raw, &n) // fills in all that fits
	return n
}

// Python spells n as a Python type. References are looked up in root.
func (n Node) Python(root Node) string { return n.python(root, maxDepth) }

// python spells n down to depth levels.
func (n Node) python(root Node, depth int) string {
	if depth == 0 {
		return "Any"
	}
	if def, ok := root.Defs[strings.TrimPrefix(n.Ref, "#/$defs/")]; ok {
		return def.python(root, depth-1)
	}
	var parts []string
	if len(n.Enum) > 0 {
		for _, value := range n.Enum {
			parts = append(parts, pytext.Literal(value))
		}
		return "Literal[" + strings.Join(parts, ", ") + "]"
	}
	for _, option := range slices.Concat(n.AnyOf, n.OneOf) {
		parts = append(parts, option.python(root, depth))
	}
	types := []string{""}
	if json.Unmarshal(n.Type, &types[0]) != nil {
		_ = json.Unmarshal(n.Type, &types) // a list of types, or nothing
	}
	if parts == nil {
		for _, name := range types {
			parts = append(parts, n.named(name, root, depth-1))
		}
	}
	return cmp.Or(strings.Join(parts, " | "), "Any")
}

// scalars holds the Python names of JSON Schema's simple types.
var scalars = map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}

// named spells n as the JSON Schema type of that name, which may be empty.
func (n Node) named(name string, root Node, depth int) string {
	switch {
	case scalars[name] != "":
		return scalars[name]
	case name == "array" && n.Items != nil:
		return "list[" + n.Items.python(root, depth) + "]"
	case name == "array":
		return "list"
	case len(n.Properties.Names) > 0:
		var fields []string
		for _, key := range n.Properties.Names {
			text := n.Properties.Nodes[key].python(root, depth)
			if !slices.Contains(n.Required, key) {
				text = "NotRequired[" + text + "]"
			}
			fields = append(fields, fmt.Sprintf("%q: %s", key, text))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	case name == "object" && n.Additional != nil && n.Additional.Type != nil:
		return "dict[str, " + n.Additional.python(root, depth) + "]"
	case name == "object":
		return "dict"
	}
	return "Any"
}
