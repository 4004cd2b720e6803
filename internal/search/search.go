// Package search ranks documents for a query: by their words (BM25 over terms
// that suit source code), by embeddings, or by a fusion of rankings.
//
// Documents are known by their position in a slice. Scoring functions return a
// score for each, [Top] turns scores into a ranking, and [Fuse] turns several
// rankings into scores again.
package search

import (
	"cmp"
	"math"
	"slices"
)

// Top returns the positions of the n highest scores above zero, best first.
// Equal scores keep their order.
func Top(scores []float64, n int) []int {
	if n <= 0 {
		return nil
	}
	var top []int
	floor := 0.0
	trim := func() {
		slices.SortFunc(top, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
		if len(top) > n {
			top = top[:n]
			floor = scores[top[n-1]]
		}
	}
	for i, score := range scores {
		if score > floor {
			top = append(top, i)
		}
		if len(top)/2 > n { // sorting only then keeps the time near linear
			trim()
		}
	}
	trim()
	return top
}

// Fuse scores n documents by reciprocal rank fusion: each ranking, a list of
// positions with the best first, gives a document 1/(60+rank).
func Fuse(n int, rankings ...[]int) []float64 {
	scores := make([]float64, n)
	for _, ranking := range rankings {
		for i, doc := range ranking {
			scores[doc] += 1 / float64(60+i+1)
		}
	}
	return scores
}

// The parameters of BM25.
const (
	saturation      = 1.2  // k1: how soon repeats in a document stop counting
	lengthPenalty   = 0.75 // b
	querySaturation = 4.0  // k3: the same for repeats in a query
)

// BM25 returns the Okapi BM25 score of each document for query. A document
// that shares no term with it scores zero.
//
// It keeps no inverted index: one pass over the bags takes a few milliseconds
// for a large repository, and a changed document costs only its own bag.
func BM25(query Bag, docs []Bag) []float64 { return Match(query, docs).BM25(query) }

// Matches records where the terms of a query occur, so that several
// weightings of those terms can be scored from one pass over the documents.
type Matches struct {
	index map[Term]int32 // each term's place in the query
	found []int          // for each term, the number of documents that hold it
	hits  []hit          // in order of document
	norms []float64      // for each document, BM25's correction for its length
}

// A hit is how often a document holds a term, by its place in the query.
type hit struct {
	doc, term int32
	n         float32
}

// Match finds the terms of query in docs.
func Match(query Bag, docs []Bag) *Matches {
	var maybe [1 << 16]bool // spares nearly all of the map's lookups
	index := make(map[Term]int32, len(query))
	for i, c := range query {
		maybe[uint16(c.Term)], index[c.Term] = true, int32(i)
	}
	m := &Matches{index: index, found: make([]int, len(query)), norms: make([]float64, len(docs))}
	total := 0.0
	for d, doc := range docs {
		var length float32
		for _, c := range doc {
			length += c.N
			if !maybe[uint16(c.Term)] {
				continue
			}
			if i, ok := index[c.Term]; ok {
				m.found[i]++
				m.hits = append(m.hits, hit{int32(d), i, c.N})
			}
		}
		m.norms[d] = float64(length)
		total += float64(length)
	}
	mean := max(total, 1) / float64(max(len(docs), 1))
	for d, length := range m.norms {
		m.norms[d] = saturation * (1 - lengthPenalty + lengthPenalty*length/mean)
	}
	return m
}

// BM25 scores each document for query, whose terms must be among those matched.
func (m *Matches) BM25(query Bag) []float64 {
	weights := make([]float64, len(m.found))
	for term, i := range m.index {
		n := float64(query.Count(term))
		weights[i] = m.Rarity(term) * n * (querySaturation + 1) / (n + querySaturation)
	}
	scores := make([]float64, len(m.norms))
	for _, h := range m.hits {
		n := float64(h.n)
		scores[h.doc] += weights[h.term] * n * (saturation + 1) / (n + m.norms[h.doc])
	}
	return scores
}

// Rarity returns the inverse document frequency of a matched term, and zero for
// any other.
func (m *Matches) Rarity(t Term) float64 {
	i, ok := m.index[t]
	if !ok {
		return 0
	}
	found := float64(m.found[i])
	return math.Log(1 + (float64(len(m.norms))-found+0.5)/(found+0.5))
}

// Shares divides one point for each term of query among the documents that
// hold it, and returns each document's sum. It suits terms that are evidence
// only when they are nearly unique, such as quoted phrases.
func (m *Matches) Shares(query Bag) []float64 {
	shares := make([]float64, len(m.found))
	for _, c := range query {
		if i, ok := m.index[c.Term]; ok {
			shares[i] = 1 / float64(max(m.found[i], 1))
		}
	}
	scores := make([]float64, len(m.norms))
	for _, h := range m.hits {
		scores[h.doc] += shares[h.term]
	}
	return scores
}
