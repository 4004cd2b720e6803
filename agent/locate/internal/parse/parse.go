// Package parse turns one file into symbols, each with the names that it uses
// and the terms by which it is found. The result depends on the file's content
// and [Language] alone, so it can be cached by them.
package parse

import (
	"context"
	"path"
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

// A Language says how a file is read.
type Language uint8

// The languages.
const (
	Text   Language = iota // prose, configuration and data
	Source                 // code without a parser here
	Python
	Go
	Ignored // binary, or text in which no fault is ever repaired
)

// LanguageOf tells a file's language by its name.
func LanguageOf(name string) Language {
	switch strings.ToLower(path.Ext(name)) {
	case ".py", ".pyw":
		return Python
	case ".go":
		return Go
	case ".c", ".cc", ".cjs", ".cpp", ".cs", ".cu", ".cxx", ".dart", ".ex", ".f", ".f90", ".h", ".hpp", ".hs", ".java",
		".jl", ".js", ".jsx", ".kt", ".lua", ".m", ".mjs", ".ml", ".php", ".pl", ".pxd", ".pyx", ".r", ".rb", ".rs",
		".scala", ".sh", ".svelte", ".swift", ".ts", ".tsx", ".vue", ".zig":
		return Source
	case ".a", ".bin", ".bz2", ".class", ".dll", ".eps", ".exe", ".gif", ".gz", ".ico", ".jar", ".jpeg", ".jpg", ".lock",
		".map", ".mo", ".npy", ".npz", ".o", ".parquet", ".pdf", ".pkl", ".png", ".po", ".pyc", ".so", ".sum", ".svg",
		".ttf", ".wasm", ".whl", ".woff", ".woff2", ".xz", ".zip":
		return Ignored
	}
	return Text
}

// A File is a parsed file. Nothing changes it once it is made.
type File struct {
	Language Language
	Text     string
	// Symbols starts with the file itself, which stands for all that lies
	// outside its definitions. A container comes before its members.
	Symbols []Symbol
	Imports []Import
	// Words holds the terms of the whole file.
	Words search.Bag
	// Generated marks the output of a tool, Broken a syntax error, and Unparsed
	// a Python or Go file that was taken as plain text.
	Generated, Broken, Unparsed bool
}

// Span returns the offsets in the file's text between which the lines of s lie.
func (f *File) Span(s *Symbol) (start, end int) {
	number := 0
	for line := range strings.Lines(f.Text) {
		if number++; number > s.End {
			break
		}
		if end += len(line); number < s.Start {
			start = end
		}
	}
	return start, end
}

// A Kind is a kind of symbol.
type Kind uint8

// The kinds of symbol.
const (
	Module Kind = iota
	Class       // a Python class or a Go type
	Function
	Method
)

// A Symbol is a definition. What a function defines is part of that function.
type Symbol struct {
	// Name is qualified by the classes around it, as in Class.method.
	Name string
	Kind Kind
	// Start and End are its first and last line, decorators included.
	Start, End int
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
}

// The qualifiers that are no names.
const (
	Bare    search.Term = iota // the name stands alone
	Self                       // self, cls, or a Go method's receiver
	Super                      // super()
	Unknown                    // any other expression
)

// An Import binds a name to a module, or to a member of one.
type Import struct {
	// Name is "*" when all of the module's names are bound.
	Name string
	// Module is as it was written: dotted, perhaps relative, or a Go path.
	Module, Member string
}

// A Parser parses one file at a time. Its zero value is ready to use.
type Parser struct{ python pythonParser }

// Close frees the parser's memory.
func (p *Parser) Close() { p.python.close() }

// Parse reads text, making the most of it if it is broken. The result is void
// if ctx has ended.
func (p *Parser) Parse(ctx context.Context, lang Language, text string) *File {
	f := &File{Language: lang, Text: text, Generated: isGenerated(text)}
	f.Symbols = []Symbol{{Start: 1, End: strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1}}
	parsed := false
	switch {
	case len(text) > MaxSource:
	case lang == Python:
		parsed = p.python.parse(ctx, f)
	case lang == Go:
		parsed = parseGo(f)
	}
	if !parsed {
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
	f.Unparsed = f.Language == Python || f.Language == Go
	var c content
	if (f.Language == Text || f.Generated || len(f.Text) > MaxSource) && len(f.Text) > maxPlain {
		f.Text = strings.Clone(f.Text[:maxPlain])
	}
	if f.Language == Text {
		c.doc = []string{f.Text}
	} else {
		c.code = []string{f.Text}
	}
	c.fill(&f.Symbols[0])
}

// isGenerated looks for a generator's notice, or the long lines of minified
// code and data.
func isGenerated(text string) bool {
	if len(text) > 4096 && len(text) > 500*(strings.Count(text, "\n")+1) {
		return true
	}
	head := strings.ToLower(text[:min(len(text), 600)])
	return strings.Contains(head, "@generated") || strings.Contains(head, "generated") &&
		slices.ContainsFunc([]string{"do not edit", "do not modify", "file was automatically generated", "file is automatically generated"},
			func(notice string) bool { return strings.Contains(head, notice) })
}
