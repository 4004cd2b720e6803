package schema

import (
	"strconv"
	"strings"
)

// These keywords are shown under their own names, which models know.
var (
	valueKeywords = strings.Fields(`minimum exclusiveMinimum maximum exclusiveMaximum multipleOf minLength maxLength pattern
		minItems maxItems minContains maxContains minProperties maxProperties dependentRequired examples example`)
	flagKeywords   = strings.Fields("uniqueItems deprecated readOnly writeOnly")
	schemaKeywords = strings.Fields("not if then else contains contentSchema")
)

// note returns the description of n, and the constraints that its type does not show.
func (s *speller) note(n *node, hint string) string {
	description := s.take(strings.TrimSpace(n.get("description").text()))
	if description == "" && n.get("const") != nil && n.get("type") == nil { // the way to label an enum's values
		description = s.take(n.get("title").text())
	}
	rules := strings.Join(s.rules(n, hint), ", ")
	if description != "" && rules != "" {
		return description + " (" + rules + ")"
	}
	return description + rules
}

// rules words the constraints of n that its type does not show.
func (s *speller) rules(n *node, hint string) (rules []string) {
	add := func(keyword, value string) {
		s.left -= len(keyword)
		rules = append(rules, join(" ", keyword, value))
	}
	if format := n.get("format"); format != nil && (n.get("type").is(`"integer"`) || n.get("type").is(`"number"`)) {
		add("format", s.literal(format))
	}
	for _, keyword := range valueKeywords {
		if value := n.get(keyword); value != nil && !implied(n, keyword) {
			add(keyword, s.literal(value))
		}
	}
	for _, keyword := range flagKeywords {
		if n.get(keyword).is("true") {
			add(keyword, "")
		}
	}
	for _, keyword := range schemaKeywords {
		if schema := n.get(keyword); schema != nil {
			add(keyword, s.spell(schema, hint+" "+keyword).inline())
		}
	}
	for _, dependencies := range []*node{n.get("dependentSchemas"), n.get("dependencies")} {
		rules = append(rules, each(s, dependencies.names(), func(name string) string {
			rule, then := s.take("with "+strconv.Quote(name)+" also "), dependencies.get(name)
			if then.list() != nil {
				return rule + s.literal(then)
			}
			return rule + s.spell(then, hint).inline()
		})...)
	}
	return rules
}

// implied reports whether a keyword of n tells a model nothing that the type does not.
func implied(n *node, keyword string) bool {
	const safeInteger = "9007199254740991" // JavaScript's, which zod writes for every integer
	value := n.get(keyword)
	switch keyword {
	case "minimum", "maximum":
		return value.is(safeInteger) || value.is("-"+safeInteger)
	case "pattern": // zod spells each format out, in up to 400 characters
		return n.get("format") != nil && len(value.raw) > 80
	case "minItems", "maxItems":
		length := len(n.get("prefixItems").list()) + len(n.get("items").list())
		return length > 0 && value.is(strconv.Itoa(length))
	}
	return false
}
