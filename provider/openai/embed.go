package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// embedBatch is within every preset's limit on texts in one request.
const embedBatch = 64

// Embed returns a vector for each text, from the client's model, which must be
// an embedding model. It sends the texts in batches, and halves a batch that is
// too large. A single text that is too large fails with [provider.ErrOverflow].
func (c *Client) Embed(ctx context.Context, req provider.EmbedRequest) (provider.Embeddings, error) {
	out := provider.Embeddings{Model: c.config.Model}
	for texts, size := req.Texts, embedBatch; len(texts) > 0; {
		batch := texts[:min(size, len(texts))]
		vectors, used, err := c.embed(ctx, batch)
		out.Usage = out.Usage.Add(used)
		if errors.Is(err, provider.ErrOverflow) && len(batch) > 1 {
			size = len(batch) / 2
			continue
		}
		if err != nil {
			out.Vectors = nil
			return out, err
		}
		out.Vectors, texts = append(out.Vectors, vectors...), texts[len(batch):]
	}
	return out, nil
}

func (c *Client) embed(ctx context.Context, texts []string) (vectors [][]float32, used provider.Usage, err error) {
	texts = slices.Clone(texts)
	guess := 0
	for i, text := range texts {
		if guess += tokens.Estimate(text); text == "" {
			texts[i] = " " // an empty text is refused
		}
	}
	body := encoded(map[string]any{"model": c.config.Model, "input": texts})
	r := retrier{Client: c}
	err = r.run(ctx, func(ctx context.Context, secret string) *failure {
		resp, f := c.post(ctx, "embeddings", secret, body)
		if f != nil {
			return f
		}
		defer resp.Body.Close()
		data, err := io.ReadAll(resp.Body)
		if err != nil {
			return c.broken(err)
		}
		var list embeddingList
		if json.Unmarshal(data, &list) != nil || len(list.Data) == 0 {
			return c.refused(resp, data)
		}
		if used = list.Usage.usage(); used.Input == 0 {
			used.Input, used.Estimated = guess, true
		}
		if vectors, err = list.vectors(len(texts)); err != nil {
			return c.broken(err)
		}
		return nil
	})
	return vectors, used, err
}

type embeddingList struct {
	Data  []embedding `json:"data"`
	Usage wireUsage   `json:"usage"`
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

// vectors returns the n vectors in the order of their texts.
func (l embeddingList) vectors(n int) ([][]float32, error) {
	if len(l.Data) != n {
		return nil, fmt.Errorf("got %d vectors for %d texts", len(l.Data), n)
	}
	slices.SortStableFunc(l.Data, func(a, b embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, n)
	for i, item := range l.Data {
		if vectors[i] = item.Vector; len(item.Vector) == 0 || len(item.Vector) != len(vectors[0]) {
			return nil, errors.New("the vectors are empty or differ in length")
		}
	}
	return vectors, nil
}
