// Package search ranks documents for a query: by their words (BM25 over terms
// that suit source code), by embeddings, or by a fusion of rankings.
//
// Documents are known by their position in a slice. Scoring functions return a
// score for each, [Top] turns scores into a ranking, and [Fuse] turns several
// rankings into scores again.
package search

import (
	"cmp"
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
			if top = append(top, i); len(top)/2 > n {
				trim()
			}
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
