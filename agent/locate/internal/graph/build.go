package graph

import (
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
	"sync"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// The limits of one tree.
const (
	maxFiles = 200_000
	maxBytes = 512 << 20
)

// Build indexes the regular files of fsys. The cache may be nil.
func Build(ctx context.Context, fsys fs.FS, cache *Cache) (*Graph, error) {
	if cache == nil {
		cache = new(Cache)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	b := &builder{fsys: fsys, cache: cache, fail: cancel}
	if err := b.list(ctx, "."); err != nil {
		return nil, err
	}
	defer cache.trim()
	files := make([]File, len(b.entries))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var parser parse.Parser
			defer parser.Close()
			for i := int(next.Add(1)) - 1; i < len(files) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				files[i] = b.file(ctx, &parser, b.entries[i])
			}
		})
	}
	workers.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	g := &Graph{Files: slices.DeleteFunc(files, func(f File) bool { return f.File == nil }), Reused: int(b.reused.Load())}
	g.Skipped = b.skipped + len(files) - len(g.Files)
	link(g)
	return g, nil
}

type builder struct {
	fsys          fs.FS
	cache         *Cache
	fail          context.CancelCauseFunc
	entries       []entry
	seen, skipped int
	bytes, reused atomic.Int64
}

type entry struct {
	path string
	id   string // of the content, if the file system knows it
}

// Wanted reports whether a file at this path would be indexed. Hidden files are
// not, which keeps keys in .env out of every prompt.
func Wanted(name string) bool {
	return parse.LanguageOf(name) != parse.Ignored && !slices.ContainsFunc(strings.Split(name, "/"), skipped)
}

func skipped(base string) bool {
	return strings.HasPrefix(base, ".") && base != ".github" || base == "node_modules" || base == "__pycache__" || base == "site-packages"
}

// list walks dir without following links.
func (b *builder) list(ctx context.Context, dir string) error {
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
	if b.seen += len(entries); b.seen > maxFiles {
		return fmt.Errorf("the tree has more than %d files: index a part of it", maxFiles)
	}
	for _, d := range entries {
		switch name := path.Join(dir, d.Name()); {
		case skipped(d.Name()):
		case d.IsDir():
			if err := b.list(ctx, name); err != nil {
				return err
			}
		case d.Type().IsRegular() && parse.LanguageOf(name) != parse.Ignored:
			e := entry{path: name}
			if known, ok := d.(interface{ ContentID() string }); ok {
				e.id = known.ContentID()
			}
			b.entries = append(b.entries, e)
		}
	}
	return nil
}

func marksEnvironment(d fs.DirEntry) bool {
	return d.Name() == "pyvenv.cfg" || d.Name() == "conda-meta"
}

// file returns the zero File for one that cannot be indexed.
func (b *builder) file(ctx context.Context, parser *parse.Parser, e entry) File {
	f := b.parse(ctx, parser, e)
	if f == nil || f.Language == parse.Ignored {
		return File{}
	}
	if b.bytes.Add(int64(len(f.Text))) > maxBytes {
		b.fail(fmt.Errorf("the tree has more than %d MiB of source: index a part of it", maxBytes>>20))
	}
	return File{File: f, Path: e.path, Role: roleOf(e.path, f), PathWords: search.NewBag(strings.TrimSuffix(e.path, path.Ext(e.path)))}
}

func (b *builder) parse(ctx context.Context, parser *parse.Parser, e entry) *parse.File {
	k := key{parse.LanguageOf(e.path), e.id}
	var data []byte
	var err error
	if k.ID == "" {
		if data, err = b.read(e.path); err != nil {
			return nil
		}
		sum := sha256.Sum256(data)
		k.ID = string(sum[:])
	}
	if f := b.cache.get(k); f != nil {
		b.reused.Add(1)
		return f
	}
	if e.id != "" {
		if data, err = b.read(e.path); err != nil {
			// A partial clone may lack large data files. A store that lacks source
			// is broken, and a ranking without the file would hide that.
			if k.Language != parse.Text || !errors.Is(err, fs.ErrNotExist) {
				b.fail(err)
			}
			return nil
		}
	}
	f := &parse.File{Language: parse.Ignored}
	if text, ok := decode(data); ok {
		f = parser.Parse(ctx, k.Language, text)
	}
	if ctx.Err() == nil {
		b.cache.put(k, f)
	}
	return f
}

// read returns enough of a file to tell whether it is too large to parse.
func (b *builder) read(name string) ([]byte, error) {
	f, err := b.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, parse.MaxSource+2))
}
