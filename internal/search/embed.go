package search

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/agentsmith/agentsmith/provider"
)

// embedBatch is how many texts one request holds. Every known endpoint takes
// this many.
const embedBatch = 32

// Embed returns a vector for each text, and what the requests used, also when
// one fails.
func Embed(ctx context.Context, e provider.Embedder, texts []string) ([][]float32, provider.Usage, error) {
	var usage provider.Usage
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, embedBatch) {
		got, err := e.Embed(ctx, provider.EmbedRequest{Texts: batch})
		usage = usage.Add(got.Usage)
		if err != nil {
			return nil, usage, fmt.Errorf("embedding: %w", err)
		}
		if len(got.Vectors) != len(batch) {
			return nil, usage, fmt.Errorf("embedding: got %d vectors for %d texts", len(got.Vectors), len(batch))
		}
		vectors = append(vectors, got.Vectors...)
	}
	for _, v := range vectors {
		if len(v) == 0 || len(v) != len(vectors[0]) {
			return nil, usage, fmt.Errorf("embedding: got vectors of %d and %d dimensions", len(vectors[0]), len(v))
		}
	}
	return vectors, usage, nil
}

// Similarity scores each document by the cosine of its angle to query, mapped
// to the range from 0 (opposite) to 1 (alike), so that [Top] ranks them all.
// A vector that is zero, not finite or of another length scores zero.
func Similarity(query []float32, docs [][]float32) []float64 {
	scores := make([]float64, len(docs))
	length := math.Sqrt(dot(query, query))
	for i, doc := range docs {
		if len(doc) != len(query) {
			continue
		}
		if cos := dot(query, doc) / (length * math.Sqrt(dot(doc, doc))); !math.IsNaN(cos) {
			scores[i] = (1 + cos) / 2
		}
	}
	return scores
}

func dot(a, b []float32) (sum float64) {
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}
