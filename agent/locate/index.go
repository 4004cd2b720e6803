package locate

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// An Index holds the symbols of a tree as they were when it was built. It is safe for
// concurrent use.
type Index struct {
	graph    *graph.Graph
	ranker   func() *rank.Ranker // made on first use, since the edges alone often do
	commits  int
	follower *follower // if the tree is a sandbox's
}

func newIndex(g *graph.Graph, h *History) *Index {
	log := cmp.Or(h, new(History)).log
	return &Index{graph: g, commits: log.Commits, ranker: sync.OnceValue(func() *rank.Ranker { return rank.New(g, log.Words) })}
}

// Options say how an index is built. The zero value parses every file.
type Options struct {
	// Cache, if set, spares the parse of content that it has seen. A file whose
	// [fs.DirEntry] has the method ContentID() string, such as a git blob's id, is
	// then not even read.
	Cache *Cache
	// History, if set, has a part in the ranking. Otherwise [BuildDir] and [BuildWorkspace]
	// read that of HEAD, if there is one, unless NoHistory is set.
	History   *History
	NoHistory bool
	// NoIgnore indexes what git would ignore too. It suits a tree that holds only tracked files.
	NoIgnore bool
}

// Build indexes the regular files of fsys, in parallel. It follows no symbolic
// link, and leaves out what the tree's .gitignore files name, hidden files, binary files,
// virtual environments and node_modules. It makes what it can of a broken file, and reads
// only the start of one over 1 MiB. A tree of over 200,000 files or 512 MiB is refused. For a
// directory that others can change meanwhile, pass the FS of an [os.Root].
func Build(ctx context.Context, fsys fs.FS, o Options) (*Index, error) {
	return build(ctx, fsys, o, func() *History { return o.History })
}

func build(ctx context.Context, fsys fs.FS, o Options, past func() *History) (*Index, error) {
	g, err := graph.Build(ctx, fsys, graph.Options{Cache: (*graph.Cache)(o.Cache), NoIgnore: o.NoIgnore})
	if err != nil {
		return nil, fmt.Errorf("locate: indexing: %w", err)
	}
	index := newIndex(g, past())
	index.ranker() // so that the first query is as quick as the rest
	return index, nil
}

// BuildDir is [Build] for a directory of the host, with its git history. It follows no
// link out of dir. It asks git what is ignored, so a tracked file is indexed even if an
// ignore rule names it. Ignored files are left out because they may hold secrets, which
// a model could be shown.
func BuildDir(ctx context.Context, dir string, o Options) (*Index, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if hostgit.IsBare(dir) {
		return nil, fmt.Errorf("%s is a bare clone, which has no files to index: name a checkout", dir)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	past, files := o.readHistory(func() (*History, error) { return ReadHistory(ctx, dir, "HEAD") }), root.FS()
	if !o.NoIgnore {
		files, err = hostgit.Unignored(ctx, dir, files)
		if err != nil {
			return nil, err
		}
	}
	o.NoIgnore = true // git has had its say
	return build(ctx, files, o, past)
}

// A Symbol is a definition.
type Symbol struct {
	Path string `json:"path"`
	// Name is qualified by what it lies in, as in Class.method. In Python and Go,
	// what a function defines counts as part of that function.
	Name string `json:"name"`
	// Kind is "function", "method", "class" or, in Go, Rust and C, "type".
	Kind string `json:"kind"`
	// StartLine and EndLine count from 1 and include decorators.
	StartLine int `json:"start_line"`
	EndLine   int `json:"end_line"`
}

// String returns the symbol as path:start-end name.
func (s Symbol) String() string {
	return fmt.Sprintf("%s:%d-%d %s", printable(s.Path), s.StartLine, s.EndLine, s.Name)
}

// printable quotes a path that could pass for several lines or drive a terminal.
func printable(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || 0x7F <= r && r < 0xA0 }) {
		return fmt.Sprintf("%q", path)
	}
	return path
}

// Symbols returns the definitions in a file, each class before its members.
func (ix *Index) Symbols(path string) []Symbol {
	var symbols []Symbol
	for _, f := range ix.graph.Files {
		for i := 1; f.Path == path && i < len(f.Symbols); i++ {
			symbols = append(symbols, ix.symbol(f.Node+i))
		}
	}
	return symbols
}

// Definitions returns the symbols with a name, which may be qualified as for
// [Index.Callers].
func (ix *Index) Definitions(name string) (symbols []Symbol) {
	for _, n := range ix.find(name) {
		if ix.graph.Nodes[n].Kind != parse.Module {
			symbols = append(symbols, ix.symbol(n))
		}
	}
	return symbols
}

// Uses returns, by path, the numbers of the lines that have word in their code, outside
// comments and strings. It covers the parsed files of every language but Python. A file
// that has the word only elsewhere in its text is listed with no lines.
func (ix *Index) Uses(word string) map[string][]int {
	uses := map[string][]int{}
	for _, f := range ix.graph.Files {
		if f.Language.HasParser() && f.Language != parse.Python && !f.Unparsed && strings.Contains(f.Text, word) {
			uses[f.Path] = f.Uses(word)
		}
	}
	return uses
}

// symbol describes node n.
func (ix *Index) symbol(n int) Symbol {
	node, f := ix.graph.Nodes[n], ix.graph.FileOf(n)
	kind := [...]string{parse.Module: "file", parse.Class: "class", parse.Function: "function", parse.Method: "method"}[node.Kind]
	if node.Kind == parse.Class && (f.Language == parse.Go || f.Language == parse.Rust || f.Language == parse.C) {
		kind = "type"
	}
	name := node.Name
	if node.Kind == parse.Module {
		name = "(top level)"
	}
	return Symbol{Path: f.Path, Name: name, Kind: kind, StartLine: node.Start, EndLine: node.End}
}

// Stats counts what an index holds.
type Stats struct {
	Files, Symbols, Edges, Commits int
	// Of the files, Broken have a syntax error, and Unparsed were taken as plain text
	// although their language has a parser. An error inside a Python statement may go uncounted.
	Broken, Unparsed int
	// Skipped counts the files left out as binary or unreadable, and Cached
	// those that the cache spared a parse.
	Skipped, Cached int
}

// Stats returns the index's counts.
func (ix *Index) Stats() Stats {
	g := ix.graph
	s := Stats{Files: len(g.Files), Symbols: len(g.Nodes) - len(g.Files), Commits: ix.commits, Skipped: g.Skipped, Cached: g.Reused}
	for _, n := range g.Nodes {
		s.Edges += len(n.Out) + len(n.Supers)
	}
	for _, f := range g.Files {
		s.Edges += len(f.Imported)
		if f.Broken {
			s.Broken++
		}
		if f.Unparsed {
			s.Unparsed++
		}
	}
	return s
}
