package provider

import "context"

// An Embedder turns texts into vectors.
// Implementations are safe for concurrent use.
type Embedder interface {
	Embed(context.Context, EmbedRequest) (Embeddings, error)
}

// An EmbedRequest asks for one vector for each text.
type EmbedRequest struct {
	Texts []string
}

// Embeddings holds one vector for each text of a request, in its order.
type Embeddings struct {
	Vectors [][]float32
	Model   string
	Usage   Usage
}
