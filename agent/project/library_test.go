package project

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/provider"
)

var sampleDocs = fstest.MapFS{
	"dates.md":     {Data: []byte("\n\nParse dates with strptime.\r\n")},
	"lib/money.py": {Data: []byte("def round_cents(amount): ...\n")},
	"keys.json":    {Data: []byte(`{"dates": "secret"}`)},
	".notes.md":    {Data: []byte("dates secret")},
	"blob.txt":     {Data: []byte("dates \x00\x01\x02\x03\x04\x05\x06\x07\x08")},
}

// meanings embeds what is about money apart from the rest.
type meanings struct{}

func (meanings) Embed(_ context.Context, req provider.EmbedRequest) (e provider.Embeddings, _ error) {
	for _, text := range req.Texts {
		if strings.Contains(text, "cents") || strings.Contains(text, "price") {
			e.Vectors = append(e.Vectors, []float32{1, 0})
		} else {
			e.Vectors = append(e.Vectors, []float32{0, 1})
		}
	}
	return e, nil
}

func TestLibrary(t *testing.T) {
	versions := map[string]bool{}
	for _, c := range []struct {
		embedder    provider.Embedder
		query, want string
	}{
		{nil, "parsing a date", "[{dates.md 3 Parse dates with strptime.}]"},
		{nil, "secret price", "[]"},
		{meanings{}, "price", "[{lib/money.py 1 def round_cents(amount): ...}]"},
	} {
		library, err := NewLibrary(t.Context(), sampleDocs, LibraryOptions{Embedder: c.embedder})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := library.Search(t.Context(), c.query, 1); err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, %v", c.query, got, err)
		}
		versions[Generator{Library: library}.Version()] = true
	}
	if len(versions) != 2 || versions[Generator{}.Version()] {
		t.Errorf("the versions %v do not follow the library and its embedder", versions)
	}
	if _, err := NewLibrary(t.Context(), fstest.MapFS{"a.pdf": {}}, LibraryOptions{}); err == nil {
		t.Error("a folder without documents makes a library")
	}
}

func TestSplitLosesNothing(t *testing.T) {
	rng, pieces := rand.New(rand.NewPCG(3, 4)), []string{"word", " ", "\n", "\n\n", "\n\n# Title\n", strings.Repeat("語", 700)}
	for range 200 {
		var text, joined string
		for range rng.IntN(400) {
			text += pieces[rng.IntN(len(pieces)-1+rng.IntN(20)/19)]
		}
		lines := strings.Split(text, "\n")
		for _, p := range split("f", text) {
			first, _, _ := strings.Cut(p.Text, "\n")
			if joined += p.Text; len(p.Text) > passageBytes || !utf8.ValidString(p.Text) || !strings.Contains(lines[p.Line-1], first) {
				t.Fatalf("bad passage %+v", p)
			}
		}
		if strings.Join(strings.Fields(joined), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("the passages of %q are not its text", text)
		}
	}
}
