package parse

// This file makes symbols of what a language's queries capture:
//
//	@function, @class  a definition, with its @name
//	@method            a function that is a member, even where no class is around it
//	@extension         a block that adds methods to the class of that @name
//	@base              a base of the innermost class or extension around it
//	@wrapper           a node that ends with a definition and belongs to it, as an export does
//	@attribute         one that belongs to the definition after it
//	@test              an attribute that makes a test of that definition, or of all in that @group
//	@private           keeps the definition around it from other files
//	@renamed           a definition that another names better, as a typedef does a struct
//	@items             brackets whose content is parsed as a file's is
//	@package           the name of the scope that the file shares with others
//	@import.module     what is imported from, and perhaps an @import.name for all of it
//	@import.members    a list of names from there, as in {a, b as c}; @import.default is one for its default export
//	@import.path       the two in one, as in a.b.C or a::{b, c as d}
//	@comment, @string  text that is no code
//	@declared          code that uses no name
//
// Calls and other uses are left to [content.scanBraces], since a call into C for each
// name would cost more than the parse.

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/search"
)

// maxNesting bounds the definitions around a symbol, all of which are in its name.
const maxNesting = 6

// A span is the bytes from start up to end.
type span struct{ start, end int }

type capture struct {
	name string
	span
}

// A match holds the captures of one pattern.
type match []capture

func (m match) get(name string) (span, bool) {
	if i := slices.IndexFunc(m, func(c capture) bool { return c.name == name }); i >= 0 {
		return m[i].span, true
	}
	return span{}, false
}

// A definition is a function, class, extension or group, on its way to a symbol.
type definition struct {
	capture      // with its wrapper and its attributes
	named   span // its name
	doc     int  // where the comments before it start
	test    bool
	symbol  int // its index, or zero if it is none
	members []*definition
}

// A reader turns the matches in a file into its symbols.
type reader struct {
	*File
	spans    map[string][]span // of each capture, by their start
	code     []byte            // the text, with all blanked that uses no name
	newlines []int
	extended map[string][]Ref // the bases that extensions give to classes
}

// parseQueried reports whether the file could be read.
func parseQueried(ctx context.Context, f *File) bool {
	matches, ok := query(ctx, f)
	if !ok {
		return false
	}
	r := &reader{File: f, spans: map[string][]span{}, code: []byte(f.Text), extended: map[string][]Ref{}}
	for i := range len(f.Text) {
		if f.Text[i] == '\n' {
			r.newlines = append(r.newlines, i)
		}
	}
	for _, m := range matches {
		for _, c := range m {
			r.spans[c.name] = append(r.spans[c.name], c.span)
		}
	}
	for name, spans := range r.spans {
		slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, a.end-b.end) })
		r.spans[name] = slices.Compact(spans)
	}
	for _, m := range matches {
		r.addImports(m)
	}
	for _, s := range slices.Concat(r.spans["comment"], r.spans["string"]) {
		f.Inert = append(f.Inert, [2]int32{int32(s.start), int32(s.end)})
		clear(r.code[s.start:s.end])
	}
	for _, s := range r.spans["declared"] {
		clear(r.code[s.start:s.end])
	}
	if packages := r.spans["package"]; len(packages) > 0 {
		f.Package = r.text(packages[0])
	}
	root := &definition{capture: capture{"file", span{0, len(f.Text)}}}
	nest(root, r.definitions(matches))
	r.fill(root, "")
	for i := range f.Symbols {
		if s := &f.Symbols[i]; s.Kind == Class {
			s.Bases = append(s.Bases, r.extended[s.Name]...)
		}
	}
	return true
}

func (r *reader) text(s span) string { return r.Text[s.start:s.end] }

// line returns the number of the line in which an offset lies.
func (r *reader) line(offset int) int {
	n, _ := slices.BinarySearch(r.newlines, offset)
	return n + 1
}

// within returns the captures of a name that start in s.
func (r *reader) within(name string, s span) []span {
	first := func(offset int) int {
		i, _ := slices.BinarySearchFunc(r.spans[name], offset, func(s span, offset int) int { return s.start - offset })
		return i
	}
	return r.spans[name][first(s.start):first(s.end)]
}

// before returns the capture of a name that only white space, and no empty line, parts from offset.
func (r *reader) before(name string, offset int) (span, bool) {
	earlier := r.within(name, span{0, offset})
	if len(earlier) == 0 || earlier[len(earlier)-1].end > offset {
		return span{}, false
	}
	last := earlier[len(earlier)-1]
	return last, r.line(offset)-r.line(last.end-1) < 2 && strings.TrimSpace(r.Text[last.end:offset]) == ""
}

// definitions returns those of the matches, each before those within it.
func (r *reader) definitions(matches []match) (all []*definition) {
	wrappers := map[int]int{} // the start of the widest, by its end without a semicolon
	for _, s := range slices.Backward(r.spans["wrapper"]) {
		wrappers[s.start+len(strings.TrimRight(r.text(s), "; "))] = s.start
	}
	for _, m := range matches {
		i := slices.IndexFunc(m, func(c capture) bool {
			return c.name == "function" || c.name == "method" || c.name == "class" || c.name == "extension" || c.name == "group"
		})
		if i < 0 || slices.Contains(r.within("renamed", span{m[i].start, m[i].start + 1}), m[i].span) {
			continue
		}
		d := &definition{capture: m[i]}
		d.named, _ = m.get("name")
		if d.name != "group" && plainName(r.text(d.named)) == "" {
			continue
		}
		// What a wrapper holds before the definition may be another, as in: const a = () => 1, b = () => 2
		start, wrapped := wrappers[d.start+len(strings.TrimRight(r.text(d.span), "; "))]
		if wrapped && start < d.start && len(r.within("name", span{start, d.start})) == 0 {
			d.start = start
		}
		r.addLead(d)
		all = append(all, d)
	}
	slices.SortStableFunc(all, func(a, b *definition) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return all
}

// addLead gives d the attributes and the comments before it.
func (r *reader) addLead(d *definition) {
	for d.doc = d.start; ; {
		attribute, isAttribute := r.before("attribute", d.doc)
		comment, isComment := r.before("comment", d.doc)
		switch {
		case isAttribute:
			d.start, d.doc, d.test = attribute.start, attribute.start, d.test || len(r.within("test", attribute)) > 0
		case isComment:
			d.doc = comment.start
		default:
			return
		}
	}
}

// nest makes each of the sorted definitions a member of the innermost one around it.
func nest(root *definition, sorted []*definition) {
	stack := []*definition{root}
	for _, d := range sorted {
		for len(stack) > 1 && d.start >= stack[len(stack)-1].end {
			stack = stack[:len(stack)-1]
		}
		// Two patterns may match one node, and in broken code two nodes may overlap.
		if outer := stack[len(stack)-1]; len(stack) <= maxNesting && d.end <= outer.end && (outer == root || d.span != outer.span) {
			d.test = d.test || outer.test
			outer.members, stack = append(outer.members, d), append(stack, d)
		}
	}
}

// fill completes the symbol of d, and adds those within it.
func (r *reader) fill(d *definition, name string) {
	var own content
	if d.doc < d.start {
		own.doc = []string{r.Text[d.doc:d.start]}
	}
	bases, private := r.read(&own, d, name)
	s := &r.Symbols[d.symbol]
	s.Private = private && s.Kind == Function
	if s.Kind == Class {
		s.Bases = bases
	}
	own.fill(s)
}

// read adds to own what d holds outside its members, and makes symbols of those.
func (r *reader) read(own *content, d *definition, owner string) (bases []Ref, private bool) {
	add := func(s span) {
		own.code = append(own.code, r.text(s))
		own.scanBraces(string(r.code[s.start:s.end]))
		for _, literal := range r.within("string", s) {
			own.literals = append(own.literals, r.text(literal))
		}
		for _, base := range r.within("base", s) {
			bases = append(bases, refTo(plainName(r.text(base))))
		}
		private = private || len(r.within("private", s)) > 0
	}
	// A declarator of C holds the parameters too, whose types are uses.
	clear(r.code[d.named.start : d.named.start+len(before(r.text(d.named), "("))])
	done := d.start
	for _, m := range d.members {
		m.doc = max(m.doc, done)
		add(span{done, m.doc})
		r.addMember(own, m, d, owner)
		done = m.end
	}
	add(span{done, d.end})
	return bases, private
}

// addMember adds m, which lies in outer. An extension or a group is no symbol, so what
// it holds beside its members goes to around.
func (r *reader) addMember(around *content, m, outer *definition, owner string) {
	name := plainName(r.text(m.named))
	switch m.name {
	case "group":
		r.read(around, m, owner)
		return
	case "extension":
		name = name[strings.LastIndexByte(name, '.')+1:]
		bases, _ := r.read(around, m, name)
		r.extended[name] = append(r.extended[name], bases...)
		return
	}
	s := Symbol{Name: name, Kind: Function, Test: m.test, Start: r.line(m.start)}
	if s.Owner() == "" {
		s.Outer = outer.symbol
	}
	s.End = r.line(m.start + max(len(strings.TrimRight(r.text(m.span), " \t\r\n"))-1, 0))
	if m.name == "class" {
		s.Kind = Class
	} else if m.name == "method" || outer.name == "class" || outer.name == "extension" || s.Owner() != "" {
		s.Kind = Method
	}
	if owner != "" {
		s.Name = owner + "." + name
	}
	m.symbol, r.Symbols = len(r.Symbols), append(r.Symbols, s)
	r.fill(m, s.Name)
}

var (
	operator  = regexp.MustCompile(`\boperator\s*(?:\(\)|[^\w\s(.]+)`)
	arguments = regexp.MustCompile(`<[^<>]*>`)
	colons    = regexp.MustCompile(`\s*::\s*`)
	// lastName matches the end of a type or a declarator, and its last qualifier.
	lastName = regexp.MustCompile(`(?:[\pL\d_$]+\.)?[~#]?[\pL\d_$]+$`)
	// noOwner matches what JavaScript assigns functions to, and is no class.
	noOwner = regexp.MustCompile(`\b(?:prototype|module|exports|this|window)\.`)
)

// plainName returns Cart.add for each of Cart.prototype.add, *shop::Cart<T>::add(int n) and the like.
func plainName(text string) string {
	text = text[:min(len(text), 400)]
	symbol := ""
	if at := operator.FindStringIndex(text); at != nil {
		text, symbol = text[:at[0]]+"operator", strings.TrimSpace(text[at[0]+len("operator"):at[1]])
	}
	for arguments.MatchString(text) {
		text = arguments.ReplaceAllString(text, "")
	}
	text = strings.TrimSpace(before(strings.TrimLeft(text, "(*& "), "("))
	return lastName.FindString(noOwner.ReplaceAllString(colons.ReplaceAllString(text, "."), "")) + symbol
}

// refTo returns the reference that a result of [plainName] makes.
func refTo(name string) Ref {
	if qualifier, last, ok := strings.Cut(name, "."); ok {
		return Ref{Qualifier: search.Hash(qualifier), Name: search.Hash(last), Path: true}
	}
	return Ref{Name: search.Hash(name)}
}
