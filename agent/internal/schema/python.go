package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/pytext"
)

const (
	anything = "Any"
	cut      = "…"
	// An object gets a name if it is longer than maxInline, and so does a type of
	// another kind that a reference leads to, if it is longer than maxRepeated.
	maxInline, maxRepeated = 100, 40
)

// A spelling is a schema in the words of a manual.
type spelling struct {
	text      string // a Python type
	note      string // its description and constraints
	byDefault string // a Python literal
	compound  bool   // text has an operator at its top
}

// remark returns all that there is to say beside the type, on one line.
func (t spelling) remark() string {
	note := strings.Join(strings.Fields(t.note), " ")
	if t.byDefault == "" || t.byDefault == "None" { // which goes without saying
		return note
	}
	return join("; ", note, "default "+t.byDefault)
}

// inline returns t for a place that has no line to itself.
func (t spelling) inline() string {
	if remark := t.remark(); remark != "" {
		return t.operand() + " (" + remark + ")"
	}
	return t.text
}

// operand returns the type for a place beside an operator.
func (t spelling) operand() string {
	if t.compound {
		return "(" + t.text + ")"
	}
	return t.text
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// A speller spells the schemas of one function. It pays for each schema that it
// visits and each text that it copies, which bounds its time and its output.
type speller struct {
	*Manual
	doc   *document
	left  int // bytes
	depth int
	cut   bool // something was left out

	targets  map[*node]*target // the schemas that references lead to
	compared int               // see maxCompared
}

// omit returns the mark for something that is left out.
func (s *speller) omit() string {
	s.cut = true
	return cut
}

func (s *speller) shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + s.omit()
}

// take pays for text, and returns as much of it as can be afforded. One text gets
// at most a quarter of the whole, so that it does not crowd out the rest.
func (s *speller) take(text string) string {
	text = s.shorten(text, min(max(s.left, 0), maxBytes/4))
	s.left -= len(text)
	return text
}

// literal spells a value.
func (s *speller) literal(n *node) string {
	if n == nil {
		return ""
	}
	if len(n.raw) > maxBytes {
		return s.omit()
	}
	return s.take(pytext.Literal(n.raw))
}

// each spells items for as long as that can be afforded.
func each[T any](s *speller, items []T, spell func(T) string) (texts []string) {
	for _, item := range items {
		if s.left <= 0 {
			return append(texts, s.omit())
		}
		s.left -= len(", ")
		texts = append(texts, spell(item))
	}
	return texts
}

// spell spells the schema n. If it needs a name and has no title, hint gives one.
func (s *speller) spell(n *node, hint string) spelling {
	if s.targets[n] != nil {
		return s.share(n, hint)
	}
	t := s.spellOut(n, hint)
	if len(n.get("properties").names()) > 0 && (len(t.text) > maxInline || strings.Contains(t.text, "\n")) {
		name := s.name(t.text, cmp.Or(n.get("title").text(), hint))
		s.define(name, t.text)
		t.text, t.compound = name, false
	}
	return t
}

// spellOut is spell without a name for n itself.
func (s *speller) spellOut(n *node, hint string) spelling {
	switch {
	case n.is("false"):
		return spelling{text: "Never"}
	case len(n.names()) == 0:
		return spelling{text: anything}
	case s.left <= 0 || s.depth == maxDepth:
		return spelling{text: s.omit()}
	}
	s.left -= len("list[] | None")
	s.depth++
	defer func() { s.depth-- }()

	// A value must satisfy all of these parts.
	own := spelling{note: s.note(n, hint), byDefault: s.literal(n.get("default"))}
	parts := []spelling{s.plain(n, hint)}
	if ref := n.ref(); ref != "" {
		parts = append(parts, s.follow(ref, hint))
	}
	for _, part := range n.get("allOf").list() {
		if s.left <= 0 {
			parts = append(parts, spelling{text: s.omit()})
			break
		}
		s.left -= len(" & ")
		parts = append(parts, s.spell(part, hint))
	}
	t := intersection(own, append(parts, s.unions(n, hint)...))
	if n.get("nullable").is("true") && t.text != anything {
		t.text, t.compound = t.operand()+" | None", true
	}
	return t
}

// intersection adds to t the types and notes of parts, all of which hold.
func intersection(t spelling, parts []spelling) spelling {
	for _, part := range parts {
		if part.note != t.note {
			t.note = join("; ", t.note, part.note)
		}
		t.byDefault = cmp.Or(t.byDefault, part.byDefault)
	}
	parts = slices.DeleteFunc(parts, func(part spelling) bool { return part.text == anything })
	if len(parts) > 1 && parts[0].text == "dict" { // the other parts say which
		parts = parts[1:]
	}
	switch len(parts) {
	case 0:
		t.text = anything
	case 1:
		t.text, t.compound = parts[0].text, parts[0].compound
	default:
		for _, part := range parts {
			t.text = join(" & ", t.text, part.operand())
		}
		t.compound = true
	}
	return t
}

// union returns the type that has the given alternatives.
func union(options []string) spelling {
	options = slices.Compact(options)
	return spelling{text: cmp.Or(strings.Join(options, " | "), anything), compound: len(options) > 1}
}

// unions spells the anyOf and the oneOf of n.
func (s *speller) unions(n *node, hint string) (unions []spelling) {
	for _, key := range []string{"anyOf", "oneOf"} {
		options := each(s, n.get(key).list(), func(option *node) string { return s.spell(option, cmp.Or(tag(option), hint)).inline() })
		if len(options) > 0 {
			unions = append(unions, union(options))
		}
	}
	return unions
}

// tag returns the constant that tells an object from the others in a union, if it has one.
func tag(n *node) string {
	properties := n.get("properties")
	for _, name := range properties.names() {
		if tag := properties.get(name).get("const").text(); tag != "" {
			return tag
		}
	}
	return ""
}
