package rank

import (
	"math"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// words holds an issue's terms in several weightings. Each has only terms that
// all has too.
type words struct {
	all, title, prose search.Bag
	// names holds what is written as code, and proseNames that in sentences.
	names, proseNames search.Bag
}

func (is *issue) weighWords() words {
	var names, proseNames []search.Term
	for _, m := range is.mentions {
		for _, part := range m.parts {
			if term := termOf(part); m.code && term != 0 {
				if names = append(names, term); m.place != inCode {
					proseNames = append(proseNames, term)
				}
			}
		}
	}
	title := search.NewBag(is.title).Plus(search.NewBag(compounds(is.title)), 0.5)
	return words{
		all:   search.NewBag(is.text).Plus(title, 3),
		title: title,
		prose: search.NewBag(is.prose).Plus(title, 1),
		names: search.BagOf(names), proseNames: search.BagOf(proseNames),
	}
}

// termOf returns the term for an identifier as a whole, or 0.
func termOf(word string) search.Term {
	if terms := search.Terms(word); len(terms) > 0 {
		return search.Hash(terms[len(terms)-1])
	}
	return 0
}

// bodyWords scores the whole text of every node against the whole issue.
func (q *query) bodyWords() {
	q.matches = search.Match(q.issue.words.all, q.bodies)
	for n, score := range relative(q.matches.BM25(q.issue.words.all), func(n int) bool { return !q.notProduct(n) }) {
		q.signals[body][n] = float32(score)
	}
}

// symbolWords scores parts of each symbol against parts of the issue. Code is
// scored apart from documentation, whose examples resemble any report's.
func (q *query) symbolWords() {
	set := func(s signal, scores []float64) {
		for i, score := range relative(scores, func(i int) bool { return !q.notProduct(q.own.nodes[i]) }) {
			q.signals[s][q.own.nodes[i]] = float32(score)
		}
	}
	w := q.issue.words
	m := search.Match(w.prose, q.own.bodies)
	set(bodyTitle, m.BM25(w.title))
	set(bodyProse, m.BM25(w.prose))
	for i, share := range m.Shares(w.prose) {
		q.raise(bodyRare, q.own.nodes[i], squash(share/2))
	}
	m = search.Match(w.all, q.own.code)
	set(code, m.BM25(w.all))
	set(codeProse, m.BM25(w.prose))
	set(codeNames, m.BM25(w.proseNames))
	m = search.Match(w.prose, q.own.names)
	set(nameTitle, m.BM25(w.title))
	set(nameProse, m.BM25(w.prose))

	for _, n := range q.own.nodes {
		q.raise(classBest, q.classOf(n), float64(q.signals[bodyProse][n]))
	}
	for _, n := range q.own.nodes {
		q.raise(classBest, n, float64(q.signals[classBest][q.classOf(n)]))
	}
}

// classOf returns the class of a method, and any other node itself.
func (r *Ranker) classOf(n int) int {
	if node := &r.g.Nodes[n]; node.Kind == parse.Method {
		return node.Parent
	}
	return n
}

// fileWords scores each file and its path.
func (q *query) fileWords() {
	w := q.issue.words
	q.raiseFiles(fileBest, body)
	m := search.Match(w.all, q.files)
	q.setFiles(fileTitle, m.BM25(w.title))
	q.setFiles(fileProse, m.BM25(w.prose))
	q.setFiles(fileNames, m.BM25(w.names))
	inProse := m.Shares(w.prose)
	for file, share := range m.Shares(w.title) {
		q.raiseFile(fileRareTitle, file, squash(share))
		q.raiseFile(fileRareProse, file, squash(inProse[file]/5))
	}
	m = search.Match(w.all, q.paths)
	q.setFiles(pathWords, m.BM25(w.all))
	q.setFiles(pathTitle, m.BM25(w.title))
}

func (q *query) setFiles(s signal, scores []float64) {
	for file, score := range relative(scores, func(i int) bool { return q.g.Files[i].Role == graph.Product }) {
		q.raiseFile(s, file, score)
	}
}

// quotes scores the symbols whose messages or lines the issue repeats.
func (q *query) quotes() {
	var terms []search.Term
	for line := range strings.Lines(q.issue.text) {
		// Diffs and IPython put marks and numbers before a line.
		terms = parse.Lines(terms, strings.TrimLeft(line, "+->0123456789 \t"))
	}
	lines, phrases := search.BagOf(terms), search.BagOf(parse.Phrases(nil, q.issue.text))
	m := search.Match(lines.Plus(phrases, 1), q.quotable)
	for s, bag := range map[signal]search.Bag{quoted: lines, message: phrases} {
		for n, share := range m.Shares(bag) {
			if share > 0 {
				q.raise(s, n, math.Tanh(share/2))
			}
		}
	}
}
