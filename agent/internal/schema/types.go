package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// scalars holds the Python names of JSON Schema's simple types.
var scalars = map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}

// formats explains those whose names leave the layout open.
var formats = map[string]string{
	"date-time": "date-time like " + exampleTime,
	"date":      `date like "2025-01-31"`,
	"time":      `time like "09:30:00Z"`,
	"duration":  `duration like "PT1H30M"`,
}

// plain spells the type that n states itself, without references and combinations.
func (s *speller) plain(n *node, hint string) spelling {
	values := n.get("enum").list()
	if value := n.get("const"); value != nil {
		values = []*node{value}
	}
	if len(values) > 0 {
		return spelling{text: "Literal[" + strings.Join(each(s, values, s.literal), ", ") + "]"}
	}
	var types []string
	for _, name := range n.get("type").texts() {
		if (scalars[name] != "" || name == "object" || name == "array") && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	switch {
	case len(types) > 0:
	case cmp.Or(n.get("properties"), n.get("patternProperties"), n.get("additionalProperties"), n.get("required")) != nil:
		types = []string{"object"}
	case cmp.Or(n.get("items"), n.get("prefixItems")) != nil:
		types = []string{"array"}
	case n.get("format") != nil:
		types = []string{"string"}
	}
	return union(each(s, types, func(name string) string {
		switch name {
		case "object":
			return s.object(n, hint)
		case "array":
			return s.array(n, hint)
		case "string":
			format := n.get("format").text()
			format = join(", ", cmp.Or(formats[format], format), n.get("contentEncoding").text(), n.get("contentMediaType").text())
			return spelling{text: "str", note: s.take(format)}.inline()
		}
		return scalars[name]
	}))
}

// array spells a list, or a tuple in either of the ways that drafts write one.
func (s *speller) array(n *node, hint string) string {
	first, rest := n.get("prefixItems").list(), n.get("items")
	if len(rest.list()) > 0 {
		first, rest = rest.list(), n.get("additionalItems")
	}
	item := func(n *node) string { return s.spell(n, hint+" item").inline() }
	switch {
	case len(first) == 0 && rest == nil:
		return "list"
	case len(first) == 0:
		return "list[" + item(rest) + "]"
	}
	items := each(s, first, item)
	if rest != nil && !rest.is("false") {
		items = append(items, "*list["+item(rest)+"]")
	}
	return "tuple[" + strings.Join(items, ", ") + "]"
}

// object spells an object. If there are remarks on its fields, each gets a line.
func (s *speller) object(n *node, hint string) string {
	properties, required := n.get("properties"), map[string]bool{}
	names := slices.Clone(properties.names())
	for _, name := range n.get("required").texts() {
		if !required[name] && properties.get(name) == nil {
			names = append(names, name)
		}
		required[name] = true
	}
	if len(names) == 0 {
		return mapping(s.otherKeys(n, hint))
	}
	var remarks []string
	fields := each(s, names, func(name string) string {
		key := s.take(strconv.Quote(name))
		t := s.spell(properties.get(name), name)
		remarks = append(remarks, t.remark())
		if !required[name] {
			t.text = "NotRequired[" + t.text + "]"
			s.left -= len("NotRequired[]")
		}
		return key + ": " + t.text
	})
	for _, other := range s.otherKeys(n, hint) {
		fields = append(fields, other.key+": "+other.value)
	}
	if strings.Join(remarks, "") == "" {
		return "{" + strings.Join(fields, ", ") + "}"
	}
	for i, remark := range remarks {
		fields[i] = join("  # ", fields[i], remark)
	}
	return "{\n  " + strings.Join(fields, "\n  ") + "\n}"
}

// An entry holds the types of some of an object's keys and of their values.
type entry struct{ key, value string }

// otherKeys spells what an object may hold beside its named properties.
func (s *speller) otherKeys(n *node, hint string) (entries []entry) {
	patterns := n.get("patternProperties")
	for _, pattern := range patterns.names() {
		if s.left <= 0 {
			return append(entries, entry{s.omit(), cut})
		}
		key := s.take("str (pattern " + strconv.Quote(pattern) + ")")
		entries = append(entries, entry{key, s.spell(patterns.get(pattern), hint+" value").inline()})
	}
	rest, keys := cmp.Or(n.get("additionalProperties"), n.get("unevaluatedProperties")), n.get("propertyNames")
	if rest.is("false") || rest == nil && keys == nil {
		return entries
	}
	key := s.spell(keys, hint+" key")
	if key.text == anything {
		key.text = "str"
	}
	return append(entries, entry{key.inline(), s.spell(rest, hint+" value").inline()})
}

// mapping spells an object without named properties.
func mapping(entries []entry) string {
	switch {
	case len(entries) == 0 || len(entries) == 1 && entries[0] == entry{"str", anything}:
		return "dict"
	case len(entries) == 1:
		return "dict[" + entries[0].key + ", " + entries[0].value + "]"
	}
	var fields []string
	for _, e := range entries {
		fields = append(fields, e.key+": "+e.value)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
