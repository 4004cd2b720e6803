package rank

import (
	"math"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// issueTerms holds an issue's terms in several weightings. Each has only terms
// that all has too, so one match serves them all.
type issueTerms struct {
	all, title, prose search.Bag
	// names holds what the sentences write as code.
	names search.Bag
}

func (is *issue) terms() issueTerms {
	var names []search.Term
	for _, m := range is.mentions {
		for _, part := range m.parts {
			if term := search.WholeTerm(part); m.code && m.place != inCode && term != 0 {
				names = append(names, term)
			}
		}
	}
	title := search.NewBag(is.title).Plus(search.NewBag(compounds(is.title)), 0.5)
	return issueTerms{
		all:   search.NewBag(is.text).Plus(title, 3),
		title: title,
		prose: search.NewBag(is.prose).Plus(title, 1),
		names: search.BagOf(names),
	}
}

// bodyWords scores the whole text of every node against the whole issue.
func (k *Ranking) bodyWords() {
	k.matches = search.Match(k.terms.all, k.bodies)
	for n, score := range relative(k.matches.BM25(k.terms.all), func(n int) bool { return !k.notProduct(n) }) {
		k.Signals[body][n] = float32(score)
	}
}

// symbolWords scores parts of each symbol against parts of the issue. Code is
// scored apart from documentation, whose examples resemble any report's.
func (k *Ranking) symbolWords() {
	set := func(s signal, scores []float64) {
		for i, score := range relative(scores, func(i int) bool { return !k.notProduct(k.own[i]) }) {
			k.Signals[s][k.own[i]] = float32(score)
		}
	}
	m := search.Match(k.terms.prose, k.ownBodies)
	set(bodyTitle, m.BM25(k.terms.title))
	for i, score := range relative(m.BM25(k.terms.prose), func(i int) bool { return !k.notProduct(k.own[i]) }) {
		k.raiseFile(fileBestProse, k.g.Nodes[k.own[i]].File, score)
	}
	for i, share := range m.Shares(k.terms.prose) {
		k.raise(bodyRare, k.own[i], squash(share/2))
	}
	m = search.Match(k.terms.all, k.ownCode)
	set(code, m.BM25(k.terms.all))
	set(codeNames, m.BM25(k.terms.names))
	m = search.Match(k.terms.prose, k.ownNames)
	set(nameTitle, m.BM25(k.terms.title))
	set(nameProse, m.BM25(k.terms.prose))
	for i, parts := range k.nameParts {
		said := 0
		for _, part := range parts {
			if k.terms.all.Count(part) > 0 {
				said++
			}
		}
		k.raise(nameCovered, k.own[i], float64(said)/float64(max(len(parts), 1)))
	}
}

// classOf returns the class of a method, and any other node itself.
func (r *Ranker) classOf(n int) int {
	if node := &r.g.Nodes[n]; node.Kind == parse.Method {
		return node.Parent
	}
	return n
}

// fileWords scores each file, its path and its history.
func (k *Ranking) fileWords() {
	k.raiseFiles(fileBest, body)
	m := search.Match(k.terms.prose, k.files)
	k.setFiles(fileTitle, m.BM25(k.terms.title))
	inProse := m.Shares(k.terms.prose)
	for file, share := range m.Shares(k.terms.title) {
		k.raiseFile(fileRareTitle, file, squash(share))
		k.raiseFile(fileRareProse, file, squash(inProse[file]/5))
	}
	k.setFiles(pathWords, search.BM25(k.terms.all, k.paths))
	k.setFiles(pastTitle, search.BM25(k.terms.title, k.messages))
}

// setFiles gives the nodes of each file its score, relative to the best file of the product.
func (k *Ranking) setFiles(s signal, scores []float64) {
	for file, score := range relative(scores, func(i int) bool { return k.g.Files[i].Role == graph.Product }) {
		k.raiseFile(s, file, score)
	}
}

// quotes scores the symbols whose messages or lines the issue repeats.
func (k *Ranking) quotes() {
	var terms []search.Term
	for line := range strings.Lines(k.issue.text) {
		// Diffs and IPython put marks and numbers before a line.
		terms = parse.Lines(terms, strings.TrimLeft(line, "+->0123456789 \t"))
	}
	lines, phrases := search.BagOf(terms), search.BagOf(parse.Phrases(nil, k.issue.text))
	m := search.Match(lines.Plus(phrases, 1), k.quotable)
	for s, bag := range map[signal]search.Bag{quoted: lines, message: phrases} {
		for n, share := range m.Shares(bag) {
			k.raise(s, n, math.Tanh(share/2))
		}
	}
}
