package locate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
	"github.com/agentsmith/agentsmith/internal/search"
	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// embedTokens bounds each text, by a rough count that leaves room in the 512
// tokens of the smallest models.
const embedTokens = 220

// addMeaning adds to the ranking how near each of nodes is to the issue.
func (q *query) addMeaning(ctx context.Context, ranking *rank.Ranking, nodes []int) error {
	if len(nodes) == 0 {
		return nil
	}
	texts := []string{head(q.issue)}
	for _, n := range nodes {
		s := q.ix.symbol(n)
		texts = append(texts, head(s.Path+" "+s.Name+"\n"+excerpt(q.ix.graph.Source(n), 8*embedTokens)))
	}
	vectors, usage, err := search.Embed(ctx, q.Embedder, texts)
	q.result.Usage = q.result.Usage.Add(usage)
	if err != nil {
		return err
	}
	ranking.AddMeaning(nodes, search.Similarity(vectors[0], vectors[1:]))
	return nil
}

// head returns as much of the start of text as an embedding model takes.
func head(text string) string {
	runes := []rune(text[:min(len(text), 4*embedTokens)])
	for tokens.Estimate(string(runes)) > embedTokens {
		runes = runes[:len(runes)*7/8]
	}
	return string(runes)
}

// RememberEmbeddings returns an embedder that asks e once for each text, so
// that later issues pay only for code that is new. When it holds 50,000
// vectors it starts afresh.
func RememberEmbeddings(e provider.Embedder) provider.Embedder {
	return &embeddingCache{embedder: e, vectors: map[[sha256.Size]byte][]float32{}}
}

// An embeddingCache holds vectors by the hash of their text. It stores and returns
// copies, since a caller may change them.
type embeddingCache struct {
	embedder provider.Embedder
	mu       sync.Mutex
	vectors  map[[sha256.Size]byte][]float32
}

func (m *embeddingCache) Embed(ctx context.Context, req provider.EmbedRequest) (provider.Embeddings, error) {
	vectors := make([][]float32, len(req.Texts))
	var missing []int
	ask := req
	ask.Texts = nil
	m.mu.Lock()
	for i, text := range req.Texts {
		vectors[i] = slices.Clone(m.vectors[sha256.Sum256([]byte(text))])
		if vectors[i] == nil {
			missing, ask.Texts = append(missing, i), append(ask.Texts, text)
		}
	}
	m.mu.Unlock()
	if len(missing) == 0 {
		return provider.Embeddings{Vectors: vectors}, nil
	}
	got, err := m.embedder.Embed(ctx, ask)
	if err != nil {
		return got, err
	}
	if len(got.Vectors) != len(missing) {
		return got, fmt.Errorf("got %d vectors for %d texts", len(got.Vectors), len(missing))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.vectors) >= 50_000 {
		clear(m.vectors)
	}
	for j, i := range missing {
		vectors[i], m.vectors[sha256.Sum256([]byte(req.Texts[i]))] = got.Vectors[j], slices.Clone(got.Vectors[j])
	}
	got.Vectors = vectors
	return got, nil
}
