package graph

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// The limits of one tree.
const (
	maxFiles = 200_000
	maxBytes = 512 << 20
)

// Options say how a graph is built.
type Options struct {
	Cache *Cache // may be nil
	// NoIgnore leaves .gitignore files unread.
	NoIgnore bool
	// Kept are files of an earlier graph that belong to the tree, although fsys lacks them.
	Kept []File
}

// Build indexes the regular files of fsys.
func Build(ctx context.Context, fsys fs.FS, o Options) (*Graph, error) {
	b := &builder{fsys: fsys, cache: cmp.Or(o.Cache, new(Cache)), noIgnore: o.NoIgnore}
	// What is kept counts, or a tree could grow past the limits a little at a time.
	b.seen = len(o.Kept)
	for _, f := range o.Kept {
		b.bytes.Add(int64(len(f.Text)))
	}
	if err := b.list(ctx, ".", nil); err != nil {
		return nil, err
	}
	defer b.cache.trim()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range b.files {
		group.Go(func() error { return b.load(ctx, &b.files[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	g := &Graph{Files: slices.DeleteFunc(b.files, func(f File) bool { return f.File == nil }), Reused: int(b.reused.Load())}
	g.Skipped = b.skipped + len(b.files) - len(g.Files)
	g.keep(o.Kept)
	link(g)
	return g, nil
}

// keep adds files, without their links, where a walk would have found them.
func (g *Graph) keep(files []File) {
	if len(files) == 0 {
		return
	}
	for _, f := range files {
		g.Files = append(g.Files, File{File: f.File, Path: f.Path, Role: f.Role, PathWords: f.PathWords})
	}
	slices.SortFunc(g.Files, func(a, b File) int { return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/")) })
}

// A builder lists a tree's files, and then loads them in parallel.
type builder struct {
	fsys          fs.FS
	cache         *Cache
	noIgnore      bool
	files         []File
	seen, skipped int
	bytes, reused atomic.Int64
}

// Wanted reports whether a file at this path would be indexed. Hidden files are
// not, which keeps keys in .env out of every prompt.
func Wanted(name string) bool {
	return parse.LanguageOf(name) != parse.Ignored && !slices.ContainsFunc(strings.Split(name, "/"), skipped)
}

// skipped reports whether a file or directory of this name is left out, with all below it.
func skipped(base string) bool {
	return strings.HasPrefix(base, ".") && base != ".github" || base == "node_modules" || base == "__pycache__" || base == "site-packages"
}

// list walks dir without following links, under the rules of the .gitignore files above it.
func (b *builder) list(ctx context.Context, dir string, rules []ignoreRule) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := fs.ReadDir(b.fsys, dir)
	switch {
	case err != nil && dir == ".":
		return err
	case err != nil:
		b.skipped++
	case dir != "." && slices.ContainsFunc(entries, marksEnvironment):
		return nil
	}
	b.seen += len(entries)
	if b.seen > maxFiles {
		return fmt.Errorf("the tree has more than %d files: index a part of it", maxFiles)
	}
	if !b.noIgnore && slices.ContainsFunc(entries, func(d fs.DirEntry) bool { return d.Name() == ".gitignore" && d.Type().IsRegular() }) {
		text, _ := b.read(path.Join(dir, ".gitignore")) // git too goes on without one that it cannot read
		rules = withRules(rules, dir, string(text))
	}
	for _, d := range entries {
		switch name := path.Join(dir, d.Name()); {
		case skipped(d.Name()), ignores(rules, name, d.IsDir()):
		case d.IsDir():
			if err := b.list(ctx, name, rules); err != nil {
				return err
			}
		case d.Type().IsRegular() && parse.LanguageOf(name) != parse.Ignored:
			f := File{Path: name}
			if known, ok := d.(interface{ ContentID() string }); ok {
				f.contentID = known.ContentID()
			}
			b.files = append(b.files, f)
		}
	}
	return nil
}

// marksEnvironment reports whether d shows that its directory holds installed packages.
func marksEnvironment(d fs.DirEntry) bool {
	return d.Name() == "pyvenv.cfg" || d.Name() == "conda-meta"
}

// load fills in f, unless it cannot be indexed.
func (b *builder) load(ctx context.Context, f *File) error {
	parsed, err := b.parse(ctx, f)
	if err != nil || parsed == nil || parsed.Language == parse.Ignored {
		return err
	}
	if b.bytes.Add(int64(len(parsed.Text))) > maxBytes {
		return fmt.Errorf("the tree has more than %d MiB of source: index a part of it", maxBytes>>20)
	}
	f.File, f.Role = parsed, roleOf(f.Path, parsed)
	f.PathWords = search.NewBag(strings.TrimSuffix(f.Path, path.Ext(f.Path)))
	return nil
}

// parse returns f as the cache has it, or else parses it. It returns nil for a
// file that is unreadable.
func (b *builder) parse(ctx context.Context, f *File) (*parse.File, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	k := key{parse.LanguageOf(f.Path), f.contentID}
	if k.Language.Queried() && isVendored(f.Path) { // often most of the bytes, and seldom what is to be mended
		k.Language = parse.Source
	}
	if parsed := b.cached(k); parsed != nil {
		return parsed, nil
	}
	data, err := b.read(f.Path)
	switch {
	// A partial clone may lack large data files. A store that lacks source
	// is broken, and a ranking without the file would hide that.
	case err != nil && (k.ID == "" || k.Language == parse.Text && errors.Is(err, fs.ErrNotExist)):
		return nil, nil
	case err != nil:
		return nil, err
	case k.ID == "":
		sum := sha256.Sum256(data)
		k.ID = string(sum[:])
	}
	if parsed := b.cached(k); parsed != nil {
		return parsed, nil
	}
	// Bytes that are not UTF-8 stay as they are. They match nothing, and the rest is indexed.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	parsed := &parse.File{Language: parse.Ignored}
	if err == nil && bytes.IndexByte(text, 0) < 0 {
		parsed = parse.Outline(ctx, k.Language, string(text))
	}
	if ctx.Err() == nil { // or the parse may have been given up
		b.cache.put(k, parsed)
	}
	return parsed, context.Cause(ctx)
}

// cached returns the cache's file for k, if it has one, and counts that use.
func (b *builder) cached(k key) *parse.File {
	r, ok := b.cache.records.Load(k)
	if !ok {
		return nil
	}
	b.reused.Add(1)
	b.cache.put(k, r.(record).File)
	return r.(record).File
}

// read returns enough of a file to tell whether it is too large to parse.
func (b *builder) read(name string) ([]byte, error) {
	f, err := b.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		data.Grow(int(min(max(info.Size(), 0), parse.MaxSource)) + bytes.MinRead)
	}
	_, err = data.ReadFrom(io.LimitReader(f, parse.MaxSource+2))
	return data.Bytes(), err
}
