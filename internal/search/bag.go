package search

import (
	"cmp"
	"slices"
)

// A Term is the hash of a search term. Hashing spares a shared vocabulary, so
// bags can be made in parallel and cached one by one. Two words in four
// billion pairs share a hash, which a ranking does not notice.
type Term uint32

// Hash returns the Term of s, taken as it is.
func Hash[S string | []byte](s S) Term {
	h := Term(2166136261) // FNV-1a
	for i := range len(s) {
		h = (h ^ Term(s[i])) * 16777619
	}
	return h
}

// A Count is how often a term occurs, or the weight that it has in a query.
type Count struct {
	Term Term
	N    float32
}

// A Bag holds the terms of a document or a query, sorted by Term.
type Bag []Count

// NewBag returns the bag of the terms of texts.
func NewBag(texts ...string) Bag {
	var terms []Term
	for _, text := range texts {
		terms = slices.Grow(terms, len(text)/8)
		eachTerm(text, func(term []byte) { terms = append(terms, Hash(term)) })
	}
	return BagOf(terms)
}

// BagOf counts terms, which it sorts.
func BagOf(terms []Term) Bag {
	slices.Sort(terms)
	distinct := 0
	for i, t := range terms {
		if i == 0 || t != terms[i-1] {
			distinct++
		}
	}
	bag := make(Bag, 0, distinct) // an index holds many, so none has room to spare
	for i, t := range terms {
		if i == 0 || t != terms[i-1] {
			bag = append(bag, Count{Term: t})
		}
		bag[len(bag)-1].N++
	}
	return bag
}

// Plus returns a new bag that holds b, and other weight times.
func (b Bag) Plus(other Bag, weight float32) Bag {
	sum := make(Bag, 0, len(b)+len(other))
	for _, c := range other {
		for len(b) > 0 && b[0].Term < c.Term {
			sum, b = append(sum, b[0]), b[1:]
		}
		c.N *= weight
		if len(b) > 0 && b[0].Term == c.Term {
			c.N, b = c.N+b[0].N, b[1:]
		}
		sum = append(sum, c)
	}
	return append(sum, b...)
}

// Count returns how often t is in b.
func (b Bag) Count(t Term) float32 {
	if i, ok := slices.BinarySearchFunc(b, t, func(c Count, t Term) int { return cmp.Compare(c.Term, t) }); ok {
		return b[i].N
	}
	return 0
}

// Sum returns a bag that holds all of bags. It may be one of them. Merging by
// halves keeps the time near linear for a file of many symbols.
func Sum(bags ...Bag) Bag {
	switch len(bags) {
	case 0:
		return nil
	case 1:
		return bags[0]
	}
	half := len(bags) / 2
	return Sum(bags[:half]...).Plus(Sum(bags[half:]...), 1)
}
