package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/endpoint"
	"github.com/agentsmith/agentsmith/provider/internal/wire"
)

// embedBatch is within every preset's limit on texts in one request.
const embedBatch = 64

// Embed returns a vector for each text, from the client's model, which must be
// an embedding model. It sends the texts in batches, and halves a batch that is
// too large. A single text that is too large fails with [provider.ErrOverflow].
func (c *Client) Embed(ctx context.Context, req provider.EmbedRequest) (provider.Embeddings, error) {
	out := provider.Embeddings{Model: c.Model()}
	for texts, size := req.Texts, embedBatch; len(texts) > 0; {
		batch := texts[:min(size, len(texts))]
		var input []string
		for _, text := range batch {
			input = append(input, cmp.Or(text, " ")) // an empty text is refused
		}
		body := map[string]any{"model": c.Model(), "input": input}
		_, err := c.endpoint.Call(ctx, nil, func(ctx context.Context, call *endpoint.Call) (provider.Reply, error) {
			return provider.Reply{}, post(ctx, call, "embeddings", body, func(r io.Reader) error { return readVectors(r, batch, &out) })
		})
		if errors.Is(err, provider.ErrOverflow) && len(batch) > 1 {
			size = len(batch) / 2
			continue
		}
		if err != nil {
			out.Vectors = nil
			return out, err
		}
		texts = texts[len(batch):]
	}
	return out, nil
}

// readVectors adds the response's usage to out, and its vectors if all are sound.
func readVectors(r io.Reader, texts []string, out *provider.Embeddings) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	var list struct {
		Data  []wire.Embedding
		Usage wire.Usage
	}
	if json.Unmarshal(data, &list) != nil || len(list.Data) == 0 {
		return endpoint.ErrorBody(data)
	}
	used := list.Usage.Counts()
	if used.Input == 0 {
		for _, text := range texts {
			used.Input += tokens.Estimate(text)
		}
		used.Estimated = true
	}
	out.Usage = out.Usage.Add(used)
	if len(list.Data) != len(texts) {
		return fmt.Errorf("got %d vectors for %d texts", len(list.Data), len(texts))
	}
	size := len(list.Data[0].Vector)
	if size == 0 || slices.ContainsFunc(list.Data, func(e wire.Embedding) bool { return len(e.Vector) != size }) {
		return errors.New("the vectors are empty or differ in length")
	}
	// The sort is stable, so that without indexes the order stays the server's.
	slices.SortStableFunc(list.Data, func(a, b wire.Embedding) int { return cmp.Compare(a.Index, b.Index) })
	for _, e := range list.Data {
		out.Vectors = append(out.Vectors, e.Vector)
	}
	return nil
}
