package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/search"
)

// content gathers what a language's reader finds in one symbol.
type content struct {
	code, doc, literals []string
	refs                []Ref
	branches            int
}

// fill stores the content in s.
func (c *content) fill(s *Symbol) {
	s.Branches = c.branches
	s.Names = search.NewBag(s.Name)
	s.Code = search.NewBag(c.code...)
	s.Words = s.Code
	if len(c.doc) > 0 {
		s.Words = s.Code.Plus(search.NewBag(c.doc...), 1)
	}
	var quotes []search.Term
	for _, code := range c.code {
		quotes = Lines(quotes, code)
	}
	for _, literal := range c.literals {
		quotes = Phrases(quotes, literal)
	}
	s.Quotes = search.BagOf(quotes)

	// Calls sort first, so that a name which is both called and used is a call.
	slices.SortFunc(c.refs, func(a, b Ref) int {
		if order := cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Qualifier, b.Qualifier)); order != 0 || a.Call == b.Call {
			return order
		}
		if a.Call {
			return -1
		}
		return 1
	})
	s.Refs = slices.Clone(slices.CompactFunc(c.refs, func(a, b Ref) bool { return a.Name == b.Name && a.Qualifier == b.Qualifier }))
}

// Lines appends a hash of each line of code that is long enough to be known
// when it is quoted.
func Lines(terms []search.Term, code string) []search.Term {
	for line := range strings.Lines(code) {
		if line = strings.TrimSpace(line); len(line) >= 16 {
			terms = append(terms, search.Hash(line))
		}
	}
	return terms
}

// Phrases appends a hash of every three words in a row. They survive the
// formatting that turns a string literal into an error message.
func Phrases(terms []search.Term, text string) []search.Term {
	var a, b search.Term
	for _, word := range search.Words(text) {
		c := search.Hash(word)
		if a != 0 {
			terms = append(terms, (a*31+b)*31+c)
		}
		a, b = b, c
	}
	return terms
}
