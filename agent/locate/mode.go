package locate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/rank"
)

// A Mode is a way to rank.
type Mode string

// The modes without a model.
const (
	// BM25 compares the words with each function's.
	BM25 Mode = "bm25"
	// Graph starts from what the issue names (identifiers, paths, tracebacks,
	// error messages) and follows the edges from there.
	Graph Mode = "graph"
	// Text weighs words and what the issue names, and follows no edge.
	Text Mode = "text"
	// Hybrid weighs all three.
	Hybrid Mode = "hybrid"
)

// The modes that add a model to [Hybrid].
const (
	// Dense adds the similarity of embeddings.
	Dense Mode = "dense"
	// Extract has a model name symbols, which count like names in the issue.
	Extract Mode = "extract"
	// Rerank has a model order the best candidates.
	Rerank Mode = "rerank"
	// ExtractRerank does both.
	ExtractRerank Mode = "extract_rerank"
)

// Modes returns every mode.
func Modes() []Mode { return []Mode{BM25, Graph, Text, Hybrid, Dense, Extract, Rerank, ExtractRerank} }

// ParseMode returns the mode of that name, or an error that lists them all.
func ParseMode(name string) (Mode, error) {
	if slices.Contains(Modes(), Mode(name)) {
		return Mode(name), nil
	}
	return "", fmt.Errorf("unknown mode %q: want one of %s", name, strings.Trim(fmt.Sprint(Modes()), "[]"))
}

// NeedsProvider reports whether the mode asks a chat model.
func (m Mode) NeedsProvider() bool { return m.extracts() || m.reranks() }

func (m Mode) extracts() bool { return m == Extract || m == ExtractRerank }
func (m Mode) reranks() bool  { return m == Rerank || m == ExtractRerank }

func (m Mode) formula() rank.Formula {
	switch m {
	case BM25:
		return rank.Words
	case Graph:
		return rank.Graph
	case Text:
		return rank.Text
	}
	return rank.Hybrid
}
