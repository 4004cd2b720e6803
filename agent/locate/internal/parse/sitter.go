//go:build cgo

package parse

import (
	"context"
	"embed"
	"regexp"
	"strings"
	"sync"
	"time"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// HasCgo reports whether this build has tree-sitter.
const HasCgo = true

//go:embed queries/*.scm
var queries embed.FS

// grammars holds each language that is read by queries.
var grammars = map[Language]func() grammar{
	TypeScript: newGrammar(typescript.LanguageTypescript, "typescript"),
	TSX:        newGrammar(typescript.LanguageTSX, "typescript", "jsx"),
	Rust:       newGrammar(rust.Language, "rust"),
	Java:       newGrammar(java.Language, "java"),
	C:          newGrammar(c.Language, "c"),
	Cpp:        newGrammar(cpp.Language, "c", "cpp"),
}

type grammar struct {
	language *sitter.Language
	query    *sitter.Query
}

// newGrammar puts off compiling the queries until a file needs them, since that takes
// longer than indexing a small repository.
func newGrammar(language func() unsafe.Pointer, files ...string) func() grammar {
	return sync.OnceValue(func() grammar {
		var source []byte
		for _, name := range files {
			text, _ := queries.ReadFile("queries/" + name + ".scm") // what is embedded can be read
			source = append(source, text...)
		}
		l := sitter.NewLanguage(language())
		query, err := sitter.NewQuery(l, string(source))
		if err != nil {
			panic(err) // no input has a part in it
		}
		return grammar{l, query}
	})
}

// Some input takes tree-sitter quadratic time, so the work on a large file is
// watched, and given up in favour of plain text.
const (
	watchedSize  = 32 << 10
	maxParseTime = 20 * time.Second
)

// parseTree returns nil if it has given up.
func parseTree(ctx context.Context, language *sitter.Language, source []byte) *sitter.Tree {
	parser := sitter.NewParser()
	defer parser.Close()
	if parser.SetLanguage(language) != nil {
		return nil
	}
	var options *sitter.ParseOptions
	if len(source) > watchedSize {
		ctx, cancel := context.WithTimeout(ctx, maxParseTime)
		defer cancel()
		options = &sitter.ParseOptions{ProgressCallback: func(sitter.ParseState) bool { return ctx.Err() != nil }}
		defer func() { options.ProgressCallback = nil }() // the binding never lets go of options
	}
	// The binding copies each piece and keeps it to the end, and a parser that backs up asks again.
	const piece = 16 << 10
	return parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		return source[min(offset, len(source)):min(offset+piece, len(source))]
	}, nil, options)
}

// query returns what the queries of f's language match, and false if it has given up.
func query(ctx context.Context, f *File) ([]match, bool) {
	ctx, cancel := context.WithTimeout(ctx, maxParseTime)
	defer cancel()
	q := querier{grammar: grammars[f.Language](), source: []byte(f.Text)}
	if f.Language == Cpp {
		for _, m := range exportMacro.FindAllSubmatchIndex(q.source, -1) {
			if string(q.source[m[4]:m[5]]) != "final" {
				copy(q.source[m[2]:], strings.Repeat(" ", m[3]-m[2]))
			}
		}
	}
	f.Broken = q.run(ctx, span{0, len(f.Text)}, 0)
	return q.matches, ctx.Err() == nil
}

// exportMacro matches the API in "class API Cart {", which the grammar would take for the class's name.
var exportMacro = regexp.MustCompile(`(?:class|struct) +([A-Z][A-Z\d_]+) +(\w+)\s*(?:final\s*)?(?:\{|:[^:])`)

// A querier collects the matches in one file.
type querier struct {
	grammar
	source  []byte
	matches []match
}

// run reads a part of the source, and reports whether it has a syntax error.
func (q *querier) run(ctx context.Context, part span, depth int) (broken bool) {
	text := q.source[part.start:part.end]
	tree := parseTree(ctx, q.language, text)
	if tree == nil {
		return true
	}
	defer tree.Close()
	cursor := sitter.NewQueryCursor()
	defer cursor.Close()
	// Each further level makes every match below it slower, and no definition lies so deep.
	cursor.SetMaxStartDepth(new(uint(200)))
	cursor.SetTimeoutMicros(uint64(maxParseTime.Microseconds())) // it can be long in finding one match
	names := q.query.CaptureNames()
	found := cursor.Matches(q.query, tree.RootNode(), text)
	for m := found.Next(); m != nil && ctx.Err() == nil; m = found.Next() {
		captures := make(match, len(m.Captures))
		for i, c := range m.Captures {
			start, end := c.Node.ByteRange()
			captures[i] = capture{names[c.Index], span{part.start + int(start), part.start + int(end)}}
		}
		if items, ok := captures.get("items"); !ok {
			q.matches = append(q.matches, captures)
		} else if depth < 3 && items.end-items.start > 2 {
			q.run(ctx, span{items.start + 1, items.end - 1}, depth+1) // a macro has its own syntax, so an error says nothing
		}
	}
	return tree.RootNode().HasError()
}
