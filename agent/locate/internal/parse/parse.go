// Package parse turns one file into symbols, each with the names that it uses
// and the terms by which it is found. The result depends on the file's content
// and [Language] alone, so it can be cached by them.
package parse

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/search"
)

const (
	// MaxSource is the size past which a file is not parsed.
	MaxSource = 1 << 20
	// maxPlain is how much is kept of a file that is prose, data or generated.
	maxPlain = 32 << 10
)

// A File is a parsed file. Nothing changes it once it is made.
type File struct {
	Language Language
	Text     string
	// Symbols starts with the file itself, which stands for all that lies
	// outside its definitions. A container comes before its members.
	Symbols []Symbol
	Imports []Import
	// Package names the scope that a Java file shares with others.
	Package string
	// Inert holds the offsets between which comments and strings lie, in any language but Python.
	Inert [][2]int32
	// Words holds the terms of the whole file.
	Words search.Bag
	// Generated marks the output of a tool, Broken a syntax error, and Unparsed
	// a file that was taken as plain text although its language has a parser.
	Generated, Broken, Unparsed bool
}

// Span returns the offsets in the file's text between which the lines of s lie.
func (f *File) Span(s *Symbol) (start, end int) {
	number := 1
	for line := range strings.Lines(f.Text) {
		if number > s.End {
			break
		}
		end += len(line)
		if number < s.Start {
			start = end
		}
		number++
	}
	return start, end
}

// Uses returns the lines whose code has name as a word, outside comments and strings.
func (f *File) Uses(name string) (lines []int) {
	if name == "" || !strings.Contains(f.Text, name) {
		return nil
	}
	code := []byte(f.Text)
	for _, inert := range f.Inert {
		// Rust names code in format strings and in attributes.
		text := f.Text[inert[0]:inert[1]]
		inString := f.Language == Rust && strings.HasSuffix(text, `"`) &&
			(text == `"`+name+`"` || strings.Contains(text, "{"+name+"}") || strings.Contains(text, "{"+name+":"))
		if !inString {
			clear(code[inert[0]:inert[1]])
		}
	}
	inName := func(i int) bool { return 0 <= i && i < len(code) && (isNameByte(code[i]) || code[i] == '$') }
	for at, line := 0, 1; ; at += len(name) {
		skipped := bytes.Index(code[at:], []byte(name))
		if skipped < 0 {
			return slices.Compact(lines)
		}
		line, at = line+strings.Count(f.Text[at:at+skipped], "\n"), at+skipped
		if !inName(at-1) && !inName(at+len(name)) {
			lines = append(lines, line)
		}
	}
}

// A Kind is a kind of symbol. Saved caches hold its value.
type Kind uint8

// The kinds of symbol.
const (
	Module Kind = iota
	Class       // or another type
	Function
	Method
)

// A Symbol is a definition. In Python and Go, what a function defines is part of that function.
type Symbol struct {
	// Name is qualified by the definitions around it, as in Class.method.
	Name string
	Kind Kind
	// Start and End are its first and last line, decorators included.
	Start, End int
	// Outer, if not zero, is the index of the symbol around it, where its name might mean several.
	Outer int
	// Test marks a test in a file of other code, and Private what no other file can name.
	Test, Private bool
	// Branches counts its conditions and loops.
	Branches int
	// Bases are a class's base classes, or what a Go type embeds.
	Bases []Ref
	// Refs are the names that it uses, once each.
	Refs []Ref
	// The bags leave out what belongs to the symbol's members. Code holds the
	// terms outside documentation, Words all terms, Names those of Name, and
	// Quotes the [Lines] and [Phrases] by which an issue may quote it.
	Code, Words, Names, Quotes search.Bag
}

// Short returns the last part of the symbol's name.
func (s *Symbol) Short() string { return s.Name[strings.LastIndexByte(s.Name, '.')+1:] }

// Owner returns the name of the symbol's class, or "".
func (s *Symbol) Owner() string { return s.Name[:max(strings.LastIndexByte(s.Name, '.'), 0)] }

// A Ref is a use of a name, as in Qualifier.Name. Both are hashed.
type Ref struct {
	Qualifier, Name search.Term
	Call            bool
	// Path tells Qualifier::Name, whose qualifier is no value.
	Path bool
}

func (r Ref) key() uint64 { return uint64(r.Name)<<32 | uint64(r.Qualifier) }

// The qualifiers that are no names.
const (
	Bare    search.Term = iota // the name stands alone
	Self                       // self, cls, this, or a Go method's receiver
	Super                      // super()
	Unknown                    // any other expression
)

// An Import binds a name to a module, or to a member of one.
type Import struct {
	// Name is "*" when all of the module's names are bound, and empty for an #include.
	Name string
	// Module is as it was written: dotted, perhaps relative, or a path.
	Module, Member string
}

// Parse reads text, making the most of it if it is broken. The result is void
// if ctx has ended.
func Parse(ctx context.Context, lang Language, text string) *File {
	return parse(ctx, lang, text, false)
}

// Outline is [Parse] in a fraction of the time, but may overlook a syntax error
// inside a Python statement.
func Outline(ctx context.Context, lang Language, text string) *File {
	return parse(ctx, lang, text, len(text) >= minOutlined)
}

func parse(ctx context.Context, lang Language, text string, outlined bool) *File {
	f := &File{Language: lang, Text: text, Generated: isGenerated(text)}
	f.Symbols = []Symbol{{Start: 1, End: strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1}}
	switch fits := len(text) <= MaxSource; {
	case fits && lang == Python && parsePython(ctx, f, outlined):
	case fits && lang == Go && parseGo(f):
	case fits && lang.Queried() && !isMinified(text) && parseQueried(ctx, f):
	default:
		f.readPlain()
	}
	bags := make([]search.Bag, len(f.Symbols))
	for i := range f.Symbols {
		bags[i] = f.Symbols[i].Words
	}
	f.Words = search.Sum(bags...)
	return f
}

// readPlain makes the whole file one symbol.
func (f *File) readPlain() {
	f.Unparsed = f.Language.HasParser()
	if (f.Language == Text || f.Generated || len(f.Text) > MaxSource) && len(f.Text) > maxPlain {
		f.Text = strings.Clone(f.Text[:maxPlain]) // a copy lets the rest be freed
	}
	c := content{code: []string{f.Text}}
	if f.Language == Text {
		c = content{doc: []string{f.Text}}
	}
	c.fill(&f.Symbols[0])
}

// isMinified looks for the long lines of minified code and data.
func isMinified(text string) bool {
	return len(text) > 4096 && len(text) > 500*(strings.Count(text, "\n")+1)
}

// isGenerated looks for those, or for a generator's notice.
func isGenerated(text string) bool {
	if isMinified(text) {
		return true
	}
	head := strings.ToLower(text[:min(len(text), 600)])
	return strings.Contains(head, "@generated") || strings.Contains(head, "generated") &&
		slices.ContainsFunc([]string{"do not edit", "do not modify", "file was automatically generated", "file is automatically generated"},
			func(notice string) bool { return strings.Contains(head, notice) })
}

// content gathers what a language's reader finds in one symbol.
type content struct {
	code, doc, literals []string
	refs                []Ref
	branches            int
}

// fill stores the content in s.
func (c *content) fill(s *Symbol) {
	s.Branches = c.branches
	s.Names = search.NewBag(s.Name)
	s.Code = search.NewBag(c.code...)
	s.Words = s.Code
	if len(c.doc) > 0 {
		s.Words = s.Code.Plus(search.NewBag(c.doc...), 1)
	}
	var quotes []search.Term
	for _, code := range c.code {
		quotes = Lines(quotes, code)
	}
	for _, literal := range c.literals {
		quotes = Phrases(quotes, literal)
	}
	s.Quotes = search.BagOf(quotes)

	// Of equal references the first is kept. A name that is both called and used counts as a call.
	slices.SortFunc(c.refs, func(a, b Ref) int { return cmp.Compare(a.key(), b.key()) })
	for i := len(c.refs) - 1; i > 0; i-- {
		if c.refs[i].Call && c.refs[i].key() == c.refs[i-1].key() {
			c.refs[i-1].Call = true
		}
	}
	s.Refs = slices.Clone(slices.CompactFunc(c.refs, func(a, b Ref) bool { return a.key() == b.key() }))
}

// Lines appends a hash of each line of code that is long enough to be known
// when it is quoted.
func Lines(terms []search.Term, code string) []search.Term {
	for line := range strings.Lines(code) {
		line = strings.TrimSpace(line)
		if len(line) >= 16 {
			terms = append(terms, search.Hash(line))
		}
	}
	return terms
}

// Phrases appends a hash of every three words in a row. They survive the
// formatting that turns a string literal into an error message.
func Phrases(terms []search.Term, text string) []search.Term {
	var a, b search.Term
	for word := range search.Words(text) {
		c := search.Hash(word)
		if a != 0 {
			terms = append(terms, (a*31+b)*31+c)
		}
		a, b = b, c
	}
	return terms
}
