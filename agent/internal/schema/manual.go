package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/pytext"
)

// The bounds on what is spelled of one function's schemas.
const (
	maxBytes = 16_000
	maxDepth = 32
	// maxParams is how many parameters are still named once maxBytes are spent.
	maxParams = 100
)

// cutNote ends the help of a function that met a bound.
var cutNote = fmt.Sprintf("(%s stands for what is left out: a schema is shown up to about %d bytes and %d levels.)", cut, maxBytes, maxDepth)

// A Manual spells functions for a model that knows Python. It gives a name to each
// type that is shared, recursive or too long for a line, and defines it under the
// first function that uses it. The zero value is ready to use.
type Manual struct {
	names    map[string]string // by what they stand for
	taken    map[string]int    // how often each name was asked for
	defined  map[string]bool
	unlisted []string // the definitions that the next Function will hold
}

// A Function is an entry of a [Manual].
type Function struct {
	Params  string // the likes of `sku: str, days: int = 3`
	Returns string // a type, or nothing if it is not known
	// Help has a line for each parameter about which there is more to say, and
	// then the definitions of new types.
	Help string
}

// Function spells a function by the schemas of its arguments and its result. The
// parameters in order come first.
func (m *Manual) Function(name string, order []string, args, result json.RawMessage) Function {
	if m.names == nil {
		m.names, m.taken, m.defined = map[string]string{}, map[string]int{}, map[string]bool{}
	}
	s := &speller{Manual: m, left: maxBytes}
	s.open(args)
	params, help := s.params(order)

	s.open(result)
	returns := s.spell(s.doc.root, name+" result")
	if returns.note != "" {
		help = append(help, "Returns: "+returns.note)
	}
	if returns.text == anything {
		returns.text = ""
	}
	help = append(help, m.unlisted...)
	m.unlisted = nil
	if s.cut {
		help = append(help, cutNote)
	}
	return Function{strings.Join(params, ", "), returns.text, strings.Join(help, "\n")}
}

// params spells the parameters that the document describes.
func (s *speller) params(order []string) (params, help []string) {
	properties := s.doc.properties()
	listed := map[string]bool{}
	for _, name := range slices.Concat(order, properties.Names) {
		if listed[name] {
			continue
		}
		listed[name] = true
		if s.left <= 0 && len(params) >= maxParams {
			params = append(params, s.omit())
			break
		}
		n := properties.schemas[name]
		name, required := s.shorten(name, 64), properties.required[name]
		s.left -= len(name)
		t := s.spell(n, name)
		param := name + ": " + t.text
		if t.byDefault != "" || !required {
			param += " = " + cmp.Or(t.byDefault, "None")
		}
		params = append(params, param)
		if t.note != "" {
			help = append(help, name+": "+t.note)
		}
	}
	for _, n := range s.doc.expand(s.doc.root) {
		if s.left <= 0 {
			s.omit()
			break
		}
		s.left -= len("Further arguments: The arguments together: ")
		// A bare "true" is how many servers write that they do not check.
		if extra := n.get("additionalProperties"); len(extra.names())+len(n.get("patternProperties").names()) > 0 {
			help = append(help, "Further arguments: "+mapping(s.otherKeys(n, "argument")))
		}
		rules := s.rules(n, "arguments")
		for _, union := range s.unions(n, "arguments") {
			rules = append(rules, union.inline())
		}
		if len(rules) > 0 {
			help = append(help, "The arguments together: "+strings.Join(rules, ", "))
		}
	}
	return params, help
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// reserved holds the names that mean something else in a manual.
var reserved = []string{"Any", "Literal", "Never", "NotRequired"}

// name returns the name of the type that key stands for. A new one is made of hint.
func (m *Manual) name(key, hint string) string {
	if name, ok := m.names[key]; ok {
		return name
	}
	base := ""
	for _, w := range word.FindAllString(hint[:min(len(hint), 48)], -1) {
		base += strings.ToUpper(w[:1]) + w[1:]
	}
	if !pytext.IsName(base) || slices.Contains(reserved, base) {
		base = "Type"
	}
	m.taken[base]++
	name := base
	if m.taken[base] > 1 {
		name = fmt.Sprintf("%s_%d", base, m.taken[base]) // no base has an underscore
	}
	m.names[key] = name
	return name
}

// define lists the definition of a name, unless it has been listed before.
func (m *Manual) define(name, definition string) {
	if !m.defined[name] {
		m.defined[name] = true
		m.unlisted = append(m.unlisted, name+" = "+definition)
	}
}
