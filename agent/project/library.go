package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/search"
	"github.com/agentsmith/agentsmith/provider"
)

const (
	maxDocumentBytes = 1 << 20
	maxLibraryBytes  = 32 << 20
	passageBytes     = 1200
)

// documentTypes are the extensions that a library reads. Settings and data are
// left out, since they are where secrets lie.
const documentTypes = ".md .markdown .mdx .rst .txt .adoc .html .py .pyi .sql .go .js .ts .rs .java .c .h .cpp"

// A Library holds passages of documents and code. It is safe for concurrent use.
type Library struct {
	passages []Passage
	bags     []search.Bag
	embedder provider.Embedder
	vectors  [][]float32
	hash     string
}

// A Passage is a few paragraphs of one file.
type Passage struct {
	Path string
	// Line is the number of its first line, from 1.
	Line int
	Text string
}

// LibraryOptions say how a library ranks. The zero value ranks by BM25.
type LibraryOptions struct {
	// Embedder, if set, embeds every passage, and the ranking by nearness is fused
	// with BM25's.
	Embedder provider.Embedder
}

// NewLibrary reads the documents and code in a folder, up to 32 MiB. It passes over
// files of more than 1 MiB, and over those that [Load] passes over.
func NewLibrary(ctx context.Context, folder fs.FS, o LibraryOptions) (*Library, error) {
	names, err := documents(folder)
	if err != nil {
		return nil, err
	}
	l := &Library{embedder: o.Embedder}
	var texts []string
	for _, name := range names {
		_, text, err := readText(folder, name, maxDocumentBytes)
		if errors.Is(err, errBinary) {
			continue
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, p := range split(name, text) {
			l.passages, l.bags, texts = append(l.passages, p), append(l.bags, search.NewBag(name, p.Text)), append(texts, name+"\n"+p.Text)
		}
	}
	if len(texts) == 0 {
		return nil, fmt.Errorf("there are no documents to retrieve from: the folder has no text in %s files", documentTypes)
	}
	model := ""
	if l.embedder != nil {
		l.vectors, _, err = search.Embed(ctx, l.embedder, texts)
		if err != nil {
			return nil, err
		}
		// The model's name is part of the library's identity, and only a reply gives it.
		probe, err := l.embedder.Embed(ctx, provider.EmbedRequest{Texts: texts[:1]})
		if err != nil {
			return nil, err
		}
		model = "embeddings by " + probe.Model
	}
	l.hash = records.Hash([]any{l.passages, model})
	return l, nil
}

// documents lists the files to read, so that a folder which is too large is refused
// before any is read.
func documents(folder fs.FS) (names []string, err error) {
	var size int64
	err = walk(folder, func(name string) error {
		if !slices.Contains(strings.Fields(documentTypes), strings.ToLower(path.Ext(name))) {
			return nil
		}
		info, err := fs.Stat(folder, name)
		if err != nil || info.Size() > maxDocumentBytes {
			return err
		}
		names, size = append(names, name), size+info.Size()
		if size > maxLibraryBytes {
			return fmt.Errorf("the documents have more than %d MiB: name a smaller folder", maxLibraryBytes>>20)
		}
		return nil
	})
	return names, err
}

// Search returns at most n passages for query, the best first.
func (l *Library) Search(ctx context.Context, query string, n int) ([]Passage, error) {
	scores := search.BM25(search.NewBag(query), l.bags)
	if l.embedder != nil {
		vectors, _, err := search.Embed(ctx, l.embedder, []string{query})
		if err != nil {
			return nil, err
		}
		all := len(l.passages)
		scores = search.Fuse(all, search.Top(scores, all), search.Top(search.Similarity(vectors[0], l.vectors), all))
	}
	var found []Passage
	for _, i := range search.Top(scores, max(n, 0)) {
		found = append(found, l.passages[i])
	}
	return found, nil
}

// split cuts text into passages: before a heading or a definition where it can,
// and else between paragraphs, lines or characters.
func split(name, text string) []Passage {
	var all []Passage
	for line := 1; text != ""; {
		n := len(text)
		if n > passageBytes {
			n = cutPoint(text)
		}
		piece := strings.TrimLeft(text[:n], "\n")
		if strings.TrimSpace(piece) != "" {
			all = append(all, Passage{name, line + n - len(piece), strings.TrimRight(piece, " \t\n")})
		}
		line, text = line+strings.Count(text[:n], "\n"), text[n:]
	}
	return all
}

// cutPoint returns the length of the first passage of a long text.
func cutPoint(text string) int {
	for _, boundary := range []string{"\n\n#", "\n\n\n", "\n\n", "\n", " "} {
		if i := strings.LastIndex(text[:passageBytes], boundary); i > passageBytes/5 {
			return i + 1
		}
	}
	return len(strings.ToValidUTF8(text[:passageBytes], ""))
}

// LoadLibrary is [NewLibrary] for a directory of the host. It leaves out what git
// ignores, since such files hold secrets and passages go to a model.
func LoadLibrary(ctx context.Context, dir string, o LibraryOptions) (*Library, error) {
	files, err := hostgit.Unignored(ctx, dir, os.DirFS(dir))
	if err != nil {
		return nil, err
	}
	return NewLibrary(ctx, files, o)
}
