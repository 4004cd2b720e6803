package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider"
)

func termsOf(text string) (terms []string) {
	eachTerm(text, func(term []byte) { terms = append(terms, string(term)) })
	return terms
}

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"parseHTTPDate":            "pars http dat parsehttpdat",
		"parse_http_date":          "pars http dat parsehttpdat",
		"__init__ of a URLs":       "init url",
		"Größe 文件":                 "größ 文 件",
		"x = \xff1":                "",
		strings.Repeat("ab", 1000): "",
	} {
		if got := strings.Join(termsOf(text), " "); got != want {
			t.Errorf("Terms(%.20q) = %q, want %q", text, got, want)
		}
	}
}

func TestFormsOfAWordMeet(t *testing.T) {
	for _, forms := range []string{
		"serialize serializes serializer serialization serializing", "query queries queried", "map mapping mapped maps",
		"validate validator validation validated", "simplify simplified simplification", "class classes", "order ordering ordered",
	} {
		if terms := termsOf(forms); len(slices.Compact(terms)) != 1 {
			t.Errorf("Terms(%q) = %q", forms, termsOf(forms))
		}
	}
}

func TestBM25FollowsTheFormula(t *testing.T) {
	got := BM25(NewBag("cat"), []Bag{NewBag("cat cat dog"), NewBag("dog"), nil, NewBag("fox hen")})
	want := math.Log(1+3.5/1.5) * 2 * 2.2 / (2 + 1.2*(0.25+0.75*3/1.5))
	if math.Abs(got[0]-want) > 1e-9 || got[1] != 0 || got[2] != 0 {
		t.Errorf("scores = %v, want %v and zeros", got, want)
	}
	if got := BM25(nil, nil); len(got) != 0 {
		t.Errorf("scores of no documents = %v", got)
	}
}

func TestShares(t *testing.T) {
	got := Match(NewBag("cat dog hen"), []Bag{NewBag("cat dog hen"), NewBag("dog dog")}).Shares(NewBag("cat dog"))
	if want := []float64{1.5, 0.5}; !slices.Equal(got, want) {
		t.Errorf("Shares = %v, want %v", got, want)
	}
}

func TestTopAgreesWithSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		scores := make([]float64, rng.IntN(100))
		var want []int
		for i := range scores {
			scores[i] = float64(rng.IntN(9) - 1)
			if scores[i] > 0 {
				want = append(want, i)
			}
		}
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
		n := rng.IntN(20)
		if got := Top(scores, n); !slices.Equal(got, want[:min(n, len(want))]) {
			t.Fatalf("Top(%v, %d) = %v", scores, n, got)
		}
	}
}

type embedFunc func([]string) ([][]float32, error)

func (f embedFunc) Embed(_ context.Context, req provider.EmbedRequest) (provider.Embeddings, error) {
	vectors, err := f(req.Texts)
	return provider.Embeddings{Vectors: vectors, Usage: provider.Usage{Input: len(req.Texts)}}, err
}

func TestEmbed(t *testing.T) {
	ones := embedFunc(func(texts []string) ([][]float32, error) { return slices.Repeat([][]float32{{1}}, len(texts)), nil })
	if vectors, usage, err := Embed(t.Context(), ones, make([]string, 70)); err != nil || len(vectors) != 70 || usage.Input != 70 {
		t.Errorf("got %d vectors, %+v, %v", len(vectors), usage, err)
	}
	for want, e := range map[string]embedFunc{
		"down":                  func([]string) ([][]float32, error) { return nil, errors.New("down") },
		"1 vectors for 2 texts": func([]string) ([][]float32, error) { return [][]float32{{1}}, nil },
		"1 and 2 dimensions":    func([]string) ([][]float32, error) { return [][]float32{{1}, {1, 2}}, nil },
	} {
		if _, usage, err := Embed(t.Context(), e, make([]string, 2)); err == nil || !strings.Contains(err.Error(), want) || usage.Input != 2 {
			t.Errorf("got %+v, %v; want %q", usage, err, want)
		}
	}
}

func TestSimilarity(t *testing.T) {
	got := Similarity([]float32{2, 0}, [][]float32{{5, 0}, {0, 1}, {-1, 0}, {0, 0}, {1}})
	if want := []float64{1, 0.5, 0, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("Similarity = %v, want %v", got, want)
	}
}

func FuzzBag(f *testing.F) {
	f.Add("parseHTTPDate(x)", "dates İȺ \xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		if sum, both := NewBag(a).Plus(NewBag(b), 1), NewBag(a, b); !slices.Equal(sum, both) {
			t.Errorf("Plus = %v, want %v", sum, both)
		}
	})
}
