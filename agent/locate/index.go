package locate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/sandbox"
)

// An Index holds the symbols of a tree as they were when it was built. It keeps
// no hold on the tree, and is safe for concurrent use.
type Index struct {
	graph  *graph.Graph
	ranker *rank.Ranker
}

// Options say how an index is built. The zero value parses every file.
type Options struct {
	// Cache, if set, spares the parse of content that it has seen. A file whose
	// [fs.DirEntry] has the method ContentID() string, such as a git blob's id, is
	// then not even read.
	Cache *Cache
}

// Build indexes the regular files of fsys, in parallel. It follows no symbolic
// link, and leaves out hidden files, binary files, virtual environments and
// node_modules. It makes what it can of a broken file, and reads only the start
// of one over 1 MiB. A tree of over 200,000 files or 512 MiB is refused. For a
// directory that others can change meanwhile, pass the FS of an [os.Root].
func Build(ctx context.Context, fsys fs.FS, o Options) (*Index, error) {
	g, err := graph.Build(ctx, fsys, (*graph.Cache)(o.Cache))
	if err != nil {
		return nil, fmt.Errorf("locate: indexing: %w", err)
	}
	return &Index{graph: g, ranker: rank.New(g)}, nil
}

// A Cache keeps parsed files by their content, so that another commit of a
// repository is quick to index. Its zero value is empty and keeps up to 64 MiB
// of source, which takes about three times as much memory; set the field Limit, in
// bytes, for another size. It is safe for concurrent use, and must not be copied.
type Cache graph.Cache

// MarshalBinary encodes the cache, source text included, to be saved.
func (c *Cache) MarshalBinary() ([]byte, error) { return (*graph.Cache)(c).MarshalBinary() }

// UnmarshalBinary adds the files of a saved cache. One from an earlier release
// may add nothing, and one from a later release is refused.
func (c *Cache) UnmarshalBinary(data []byte) error { return (*graph.Cache)(c).UnmarshalBinary(data) }

// A Symbol is a definition.
type Symbol struct {
	Path string `json:"path"`
	// Name is qualified by its class or type, as in Class.method. What a
	// function defines counts as part of that function.
	Name string `json:"name"`
	// Kind is "function", "method", "class" or, in Go, "type".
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

// symbol describes node n.
func (ix *Index) symbol(n int) Symbol {
	node, f := ix.graph.Nodes[n], ix.graph.FileOf(n)
	kind := [...]string{parse.Module: "file", parse.Class: "class", parse.Function: "function", parse.Method: "method"}[node.Kind]
	if node.Kind == parse.Class && f.Language == parse.Go {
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
	Files, Symbols, Edges int
	// Of the files, Broken have a syntax error, and Unparsed are Python or Go
	// that was taken as plain text. An error inside a Python statement may go uncounted.
	Broken, Unparsed int
	// Skipped counts the files left out as binary or unreadable, and Cached
	// those that the cache spared a parse.
	Skipped, Cached int
}

// Stats returns the index's counts.
func (ix *Index) Stats() Stats {
	g := ix.graph
	s := Stats{Files: len(g.Files), Symbols: len(g.Nodes) - len(g.Files), Skipped: g.Skipped, Cached: g.Reused}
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

// BuildDir is [Build] for a directory of the host, which no link leads out of. It
// leaves out what git ignores, since such files hold secrets and a model may be
// shown code.
func BuildDir(ctx context.Context, dir string, o Options) (*Index, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := hostgit.Unignored(ctx, dir, root.FS())
	if err != nil {
		return nil, err
	}
	return Build(ctx, files, o)
}

// Survey indexes the workspace of a sandbox and ranks it for an issue, with no model.
func Survey(ctx context.Context, workspace sandbox.Commander, issue string, o Options) (*Index, Result, error) {
	files, err := Snapshot(ctx, workspace)
	if err != nil {
		return nil, Result{}, err
	}
	index, err := Build(ctx, files, o)
	if err != nil {
		return nil, Result{}, err
	}
	found, err := Locator{}.Locate(ctx, index, issue)
	return index, found, err
}

// Load adds the files of the cache that [Cache.Save] has left at path. A file that
// is missing or empty adds nothing.
func (c *Cache) Load(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || len(data) == 0 {
		return err
	}
	return c.UnmarshalBinary(data)
}

// Save replaces the file at path with the cache, source text included.
func (c *Cache) Save(path string) error {
	data, err := c.MarshalBinary()
	if err != nil {
		return err
	}
	return textfile.Write(path, data)
}
